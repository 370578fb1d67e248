//! Whether this process runs in a CI job.

use std::env;

/// Set by GitHub and GitLab even where a job clears `CI`, and `CI` by nearly every other system.
const SWITCHES: [&str; 3] = ["CI", "GITHUB_ACTIONS", "GITLAB_CI"];

/// An environment variable. CI systems leave some of theirs empty rather than unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether a variable such as `CI` is set to anything but `0` or `false`.
pub fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
}

/// Whether this is a CI job, on any system.
pub fn is_job() -> bool {
    SWITCHES.into_iter().any(is_on)
}
