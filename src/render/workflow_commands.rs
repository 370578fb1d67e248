//! Annotations as lines for GitHub's runner, which need no token.

use patchgate_core::Error;
use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_policy::Level;

use super::findings::Finding;

/// The runner keeps the first ten of each level. <https://github.com/actions/toolkit/blob/main/docs/problem-matchers.md>
const MAX_PER_LEVEL: usize = 10;

pub fn annotations(findings: &[Finding]) -> String {
    let mut commands = String::new();
    let mut count_by_level = [0; 3];
    for Finding { annotation, .. } in findings {
        count_by_level[annotation.level as usize] += 1;
        if count_by_level[annotation.level as usize] > MAX_PER_LEVEL {
            continue;
        }
        let level = match annotation.level {
            Level::Block => "error",
            Level::Warn => "warning",
            Level::Note => "notice",
        };
        let line = annotation.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let (file, title) = (escape_property(&inert(&annotation.path)), escape_property(&annotation.title));
        commands += &format!("::{level} file={file}{line},title={title}::{}\n", escape_data(&annotation.message));
    }
    commands
}

pub fn error(error: &Error) -> String {
    format!("::error title=patchgate could not decide::{}\n", escape_data(&inert(&redact(&error.to_string()))))
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
