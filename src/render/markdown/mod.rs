//! An outcome as Markdown: the comment, the check run, the job summary and `--format markdown`.

mod comparison;
mod escape;
mod failures;
mod sections;

pub use escape::{code, prose};
use itertools::Itertools;
use patchgate_core::Error;
use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_core::words::clip;
use patchgate_policy::{RuleStatus, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::findings::Finding;
use super::headline::headline;
use crate::outcome::{Annotation, Outcome};

const PATH_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MAX_ERROR_LINES: usize = 40;
const MAX_ERROR_LINE_CHARS: usize = 200;
const LEFT_OUT: &str = "_Some of this was left out to fit. The job's log has the rest._";

/// How much to say.
#[derive(Clone, Copy)]
struct Detail {
    rules: usize,
    /// The length of every other list.
    items: usize,
    folded: bool,
}

/// Fullest first. The folded part goes first, then the tails of lists, and rules last.
const DETAILS: [Detail; 5] = [
    Detail { rules: 20, items: 5, folded: true },
    Detail { rules: 20, items: 5, folded: false },
    Detail { rules: 10, items: 2, folded: false },
    Detail { rules: 3, items: 1, folded: false },
    Detail { rules: 0, items: 0, folded: false },
];

/// Where a repository's files can be seen.
#[derive(Debug, Clone, Default)]
pub struct Links {
    /// The address that a commit id and a path follow, such as `https://HOST/OWNER/NAME/blob`.
    pub files: Option<String>,
}

/// The outcome as `--format markdown` prints it.
pub fn outcome(outcome: &Outcome) -> String {
    within(outcome, &Links::default(), usize::MAX) + "\n"
}

/// The outcome in at most `bytes` bytes, the least important text left out. Its first line is the verdict.
pub fn within(outcome: &Outcome, links: &Links, bytes: usize) -> String {
    let heading = format!("### {} patchgate {}", icon(outcome), headline(outcome));
    let render = |detail: Detail| {
        let page = sections::Page { outcome, links, detail };
        let last = if detail.folded { page.folded() } else { LEFT_OUT.into() };
        let blocks = [
            heading.clone(),
            page.overridden(),
            page.own_failures(),
            page.rules(),
            page.excused_failures(),
            page.warnings(),
            comparison::section(outcome, detail.items),
            page.risk(),
            page.preview(),
        ];
        blocks.into_iter().chain([last]).filter(|block| !block.is_empty()).join("\n\n")
    };
    DETAILS.into_iter().map(render).find(|text| text.len() <= bytes).unwrap_or(heading)
}

/// The outcomes of a merge queue's pull requests, each under its name, in at most `bytes` bytes.
pub fn several(outcomes: &[&Outcome], links: &Links, bytes: usize) -> String {
    if let [only] = outcomes {
        return within(only, links, bytes);
    }
    let named = |outcome: &&Outcome| {
        let name = format!("## {}\n\n", code(&outcome.change.name));
        let share = (bytes / outcomes.len()).saturating_sub(name.len() + 2);
        name + &within(outcome, links, share)
    };
    outcomes.iter().map(named).join("\n\n")
}

/// One annotation, for a thread beside its line.
pub fn finding(finding: &Finding) -> String {
    let Annotation { title, message, .. } = &finding.annotation;
    format!("**patchgate:** {}<br>{}", prose(title), message.lines().map(prose).join("<br>"))
}

/// Bad input, and what to do about it.
pub fn error(error: &Error) -> String {
    let mut text = format!("### ❓ patchgate could not decide\n\n**Cause:** {}", prose(error.message()));
    if let Some(details) = error.details() {
        // An indented block has no fence to close, and no line of it begins with outside text.
        let plain = anstream::adapter::strip_str(details).to_string();
        let indent = |line| format!("    │ {}", inert(&clip(line, MAX_ERROR_LINE_CHARS)));
        text += &format!("\n\n{}", redact(&plain).lines().take(MAX_ERROR_LINES).map(indent).join("\n"));
    }
    text + &error.help().map(|help| format!("\n\n**To unblock:** {}", prose(help))).unwrap_or_default()
}

fn icon(outcome: &Outcome) -> &'static str {
    let has_remarks =
        outcome.verdict != Verdict::Pass || outcome.rules.iter().any(|rule| rule.status == RuleStatus::Failed);
    match outcome.enforced() {
        Verdict::Pass if has_remarks => "⚠️",
        Verdict::Pass => "✅",
        Verdict::Blocked if outcome.waits_for_people() => "⏳",
        Verdict::Blocked => "❌",
        Verdict::Undecided => "❓",
    }
}

/// A path as it stands in a URL.
pub fn url_path(path: &str) -> String {
    utf8_percent_encode(path, PATH_IN_URL).to_string()
}

impl Links {
    /// `path:line`, as a link if there is somewhere to link to.
    fn to(&self, commit: &str, path: &str, line: Option<u32>) -> String {
        let (label, anchor) = match line {
            Some(line) => (code(&format!("{path}:{line}")), format!("#L{line}")),
            None => (code(path), String::new()),
        };
        // The bold marks keep a path from turning the line into a link definition.
        match &self.files {
            Some(files) => format!("**[{label}]({files}/{commit}/{}{anchor})**", url_path(path)),
            None => format!("**{label}**"),
        }
    }
}
