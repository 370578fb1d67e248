//! What a commit's message says: whether it fixes a bug, and whose.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::{Error, Result};
use regex::bytes::Regex;
use regex::{RegexSet, RegexSetBuilder};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Words for what goes wrong, looked for in the first paragraph.
const TROUBLE: &str = r"\b(fix(e[sd]|ing)?|bugs?|bugfix|hotfix|defects?|crash(es|ed)?|regression|npe|\w*exception|leaks?|races?|deadlocks?|hangs?|broken|incorrect(ly)?|wrong(ly)?|fail(s|ed|ure|ures|ing)?|errors?|overflow|segfault|panics?|corrupt\w*|cannot|can't|doesn't|does not|not work\w*|should not|missing|invalid|avoid|prevent)\b";
/// Things that get "fixed" without having been bugs.
const TIDYING: &str = r"\b(typos?|spelling|javadocs?|docs?|documentation|comments?|checkstyle|findbugs|clippy|warnings?|formatting|whitespace|indentation|style|lint(er|ing)?|license)\b";
const CONVENTIONAL: &str =
    r"^(fix|bugfix|hotfix|revert|feat|docs|style|refactor|perf|test|build|ci|chore)(\([^)\n]*\))?!?: ";
const BUG_REFERENCE: &str =
    r"(?m)\b(fix(e[sd])?|bug):? +(\S*#|[a-z]+-|https?://\S+/)\d+\b|\bcve-\d+-\d+|^(closes-)?bug(zilla)?: *\S";
const COMMIT_REFERENCE: &str = r"(?m)^(?:fixes: *(?:commit )?|(this reverts commit ))([0-9a-f]{7,64})\b";
const BOT: &str = r"\[bot\]|^(dependabot|renovate|snyk|greenkeeper|pyup|scala steward)\b";
const BOT_BRANCH: &str = r"^merge .*[ /'](dependabot|renovate)/";

/// A pattern over the bytes of a message, blind to letter case.
macro_rules! message_pattern {
    ($text:expr) => {{
        static COMPILED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("(?i-u){}", $text)).expect("the pattern is valid"));
        &*COMPILED
    }};
}

/// A team's own words for fixes. An empty list leaves the built-in one in force.
#[derive(Debug, Clone, Default)]
pub struct FixPatterns {
    fixes: RegexSet,
    not_fixes: RegexSet,
}

impl FixPatterns {
    /// Regular expressions, blind to letter case, for the messages of fixes and of what only looks like one.
    pub fn new(fixes: &[String], not_fixes: &[String]) -> Result<Self> {
        Ok(Self { fixes: compile(fixes)?, not_fixes: compile(not_fixes)? })
    }

    /// Whether a commit with this message fixes a bug.
    pub fn is_fix(&self, message: &str) -> bool {
        if self.not_fixes.is_match(message) {
            return false;
        }
        if message_pattern!(COMMIT_REFERENCE).is_match(message.as_bytes()) {
            return true;
        }
        if !self.fixes.is_empty() {
            return self.fixes.is_match(message);
        }
        let summary = message.split("\n\n").next().and_then(|text| text.split("\r\n\r\n").next());
        let summary = summary.unwrap_or_default().as_bytes();
        let sounds_like_one = match message_pattern!(CONVENTIONAL).captures(summary) {
            Some(found) => matches!(&found[1].to_ascii_lowercase()[..], b"fix" | b"bugfix" | b"hotfix" | b"revert"),
            None => {
                message_pattern!(TROUBLE).is_match(summary)
                    || message_pattern!(BUG_REFERENCE).is_match(message.as_bytes())
            }
        };
        sounds_like_one && !(self.not_fixes.is_empty() && message_pattern!(TIDYING).is_match(summary))
    }

    /// Equal for two values that judge alike; for keying caches.
    pub(super) fn key(&self) -> String {
        format!("{:?} {:?}", self.fixes.patterns(), self.not_fixes.patterns())
    }
}

fn compile(patterns: &[String]) -> Result<RegexSet> {
    let compiled = RegexSetBuilder::new(patterns).case_insensitive(true).multi_line(true).build();
    compiled.map_err(|error| Error::new("a fix pattern is not a regular expression").with_details(error))
}

/// A commit that a message blames, by a `Fixes:` trailer or by reverting it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Reference {
    /// The start of its id, in lower case.
    pub prefix: String,
    pub is_revert: bool,
}

pub(super) fn references(message: &str) -> Vec<Reference> {
    let reference = |found: regex::bytes::Captures| Reference {
        prefix: String::from_utf8_lossy(&found[2]).to_lowercase(),
        is_revert: found.get(1).is_some(),
    };
    message_pattern!(COMMIT_REFERENCE).captures_iter(message.as_bytes()).map(reference).collect()
}

/// The first telling words of a subject line, hashed. A fix often shares some with the commit that it repairs.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Topic([u16; 10]);

impl Topic {
    pub fn of(message: &str) -> Self {
        let subject = message.lines().next().unwrap_or_default().to_ascii_lowercase();
        let is_common = |word| matches!(word, "the" | "for" | "and" | "fix" | "add" | "with" | "when" | "use" | "from");
        let words =
            subject.split(|c: char| !c.is_ascii_alphanumeric()).filter(|&word| word.len() > 2 && !is_common(word));
        let mut topic = Self::default();
        let hashes = words.map(|word| (xxh3_64(word.as_bytes()) as u16).max(1)).unique();
        topic.0.iter_mut().zip(hashes).for_each(|(slot, hash)| *slot = hash);
        topic
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let words = |topic: &Self| topic.0.into_iter().filter(|&hash| hash != 0);
        let shared = words(self).filter(|word| other.0.contains(word)).count();
        shared as f64 / ((words(self).count() * words(other).count() + 1) as f64).sqrt()
    }
}

/// Whether a bot wrote the commit, or the branch that it merges.
pub(super) fn is_by_bot(author: &[u8], message: &str) -> bool {
    message_pattern!(BOT).is_match(author) || message_pattern!(BOT_BRANCH).is_match(message.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_tell_fixes() {
        for (message, is_fix) in [
            ("Fix the rounding of prices", true),
            ("Avoid NullPointerException on close", true),
            ("fix(cart): round half up", true),
            ("feat: show errors inline", false),
            ("Round half up\n\nFixes #12", true),
            ("Round half up\n\nFixes: 0123abc (\"Add prices\")", true),
            ("Revert \"Add prices\"\n\nThis reverts commit 0123abc.", true),
            ("Fix a typo", false),
            ("Add a prefix option\r\n\r\nIt cannot be set twice.", false),
        ] {
            assert_eq!(FixPatterns::default().is_fix(message), is_fix, "{message}");
        }
    }
}
