//! Suspicious lines, and the failures that they explain.

pub use patchgate_runs::trials::Fix;
use serde::Serialize;

/// A suspect names so many of the tests that it explains.
pub(crate) const MAX_TESTS_NAMED: usize = 5;

/// The answer to "which line is probably wrong?".
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// Best first.
    pub suspects: Vec<Suspect>,
    /// Groups of failing tests that seem to share a fault: broken builds, and then the largest first.
    pub causes: Vec<Cause>,
    /// What limits this ranking, and what would sharpen it.
    pub notes: Vec<String>,
}

impl Ranking {
    /// Puts the causes of `other` after these, and its suspects too.
    pub(crate) fn append(&mut self, other: Self) {
        let earlier_causes = self.causes.len();
        let renumbered = |suspect: Suspect| Suspect { cause: suspect.cause + earlier_causes, ..suspect };
        self.suspects.extend(other.suspects.into_iter().map(renumbered));
        self.causes.extend(other.causes);
    }
}

/// A line that may be at fault.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// The file's path.
    pub path: String,
    /// The first line of the statement.
    pub line: u32,
    /// Higher is more suspicious; equal scores are ties.
    pub score: f64,
    /// The evidence is strong enough to annotate it.
    pub confident: bool,
    /// The line's text, if the source is at hand.
    pub source: Option<String>,
    /// Why, in plain words, strongest first.
    pub reasons: Vec<String>,
    /// The index of the cause that it explains best.
    pub cause: usize,
    /// Some of the failing tests that it explains.
    pub tests: Vec<String>,
    /// Changing the statement in this way, alone or with the others so marked, made its failing tests pass.
    pub trial: Option<TrialKind>,
    /// One small edit of the statement, with which the whole suite passed.
    pub fix: Option<Fix>,
}

/// How a statement was changed in a trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TrialKind {
    /// Back to what it is on the base.
    Revert,
    /// By a small edit that nobody wrote.
    Edit,
}

impl Suspect {
    /// A suspect of the first cause, with nothing said of it yet.
    pub(crate) fn new(path: &str, line: u32, score: f64) -> Self {
        Self { path: path.to_owned(), line, score, ..Self::default() }
    }
}

/// Failing tests that seem to share a fault.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// The failure's message, on one line.
    pub summary: String,
    /// The tests' names.
    pub tests: Vec<String>,
}
