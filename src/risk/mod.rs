//! A change's bug risk, learned from the repository's history.

mod score;

pub use score::{FileRisk, HunkRisk, Risk, RiskLevel};
