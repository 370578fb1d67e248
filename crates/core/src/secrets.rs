//! Keeping this process's tokens out of what it writes. A failing test may well print one.

use std::borrow::Cow;
use std::sync::LazyLock;

/// The variables that hold tokens for a host.
pub const TOKEN_VARIABLES: [&str; 6] =
    ["PATCHGATE_TOKEN", "PATCHGATE_TEAMS_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN"];
/// A shorter value is a placeholder, and hiding it would garble ordinary words.
const SHORTEST_TOKEN: usize = 8;

static TOKENS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let values = TOKEN_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|token| token.trim().to_owned()).filter(|token| token.len() >= SHORTEST_TOKEN).collect()
});

/// `text` with `***` in place of each token in the environment.
pub fn redact(text: &str) -> Cow<'_, str> {
    let hide = |text: Cow<'_, str>, token: &String| text.replace(token, "***").into();
    TOKENS.iter().filter(|token| text.contains(*token)).fold(text.into(), hide)
}
