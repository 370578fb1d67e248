//! A change's risk, and the reasons for it.

use std::ops::RangeInclusive;

pub use patchgate_core::RiskLevel;
use serde::Serialize;

/// How likely a change is to need a fix later.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Risk {
    /// An estimate, from 0 to 1. It allows for bugs that have yet to be found.
    pub probability: f64,
    /// The share of this repository's recent changes that scored lower, from 0 to 100.
    pub percentile: f64,
    /// The score in a word.
    pub level: RiskLevel,
    /// The same estimate for the average change.
    pub base_rate: f64,
    /// What became of past changes that scored like it. Absent if too few are known.
    pub similar: Option<Similar>,
    /// Where it stands in its own project. Absent unless the repository has several, and most of the risk is in one.
    pub project: Option<ProjectRisk>,
    /// What the score stands on, in a sentence: this repository's history, or the built-in prior and why.
    pub basis: String,
    /// Up to three passages whose lines are likeliest to be fixed later, the likeliest first.
    pub read_first: Vec<Passage>,
    /// The files that add to the score, most first.
    pub files: Vec<FileRisk>,
    /// The probabilities of the changes behind the percentile, as 100 quantiles, lowest first.
    #[serde(skip)]
    pub past: Vec<f64>,
}

/// Past changes that have had time to show a bug, counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Similar {
    /// Those whose score is nearest.
    pub changes: usize,
    /// Those of them that a later fix was traced to.
    pub fixed: usize,
    /// All that they were picked from.
    pub all_changes: usize,
    /// Those of all that a later fix was traced to.
    pub all_fixed: usize,
}

/// A change's standing in one project of a monorepo.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProjectRisk {
    /// The project's folder.
    pub path: String,
    /// The share of its recent changes that scored lower, from 0 to 100.
    pub percentile: f64,
    /// How many changes that share is of.
    pub changes: usize,
}

/// A few lines for a reviewer to read first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Passage {
    /// The file's path.
    pub path: String,
    /// Its first line at the head.
    pub line: u32,
    /// Its last line at the head.
    pub end_line: u32,
    /// What is in it, and what that code has been through.
    pub reason: String,
    /// How many of its lines no test ran. Absent if no coverage report says.
    pub lines_not_run: Option<usize>,
}

impl Passage {
    /// Its lines at the head.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.line..=self.end_line
    }
}

/// One file's part in a change's risk.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileRisk {
    /// The file's path.
    pub path: String,
    /// Its share of the change's risk, from 0 to 1.
    pub share: f64,
    /// Why, in plain words, strongest first.
    pub reasons: Vec<String>,
    /// The hunks that add most, most first.
    pub hunks: Vec<HunkRisk>,
}

/// One hunk's part in a change's risk.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HunkRisk {
    /// Its first line at the head.
    pub line: u32,
    /// Its last line at the head.
    pub end_line: u32,
    /// Its share of the change's risk, from 0 to 1.
    pub share: f64,
    /// Why, in plain words, strongest first.
    pub reasons: Vec<String>,
}
