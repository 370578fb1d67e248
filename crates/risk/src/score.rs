//! A change's risk, and the reasons for it.

pub use patchgate_core::RiskLevel;
use serde::Serialize;

/// How likely a change is to need a fix later.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Risk {
    /// Calibrated, from 0 to 1.
    pub probability: f64,
    /// The share of this repository's recent changes that scored lower, from 0 to 100.
    pub percentile: f64,
    /// The score in a word.
    pub level: RiskLevel,
    /// The share of all past changes that needed a fix, from 0 to 1.
    pub base_rate: f64,
    /// What the score stands on, in a sentence: this repository's history, or the built-in prior and why.
    pub basis: String,
    /// The files that add to the score, most first.
    pub files: Vec<FileRisk>,
    /// The probabilities of the changes behind the percentile, as 100 quantiles, lowest first.
    #[serde(skip)]
    pub past: Vec<f64>,
}

/// One file's part in a change's risk.
#[derive(Debug, Clone, PartialEq, Serialize)]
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
