//! A change's bug risk, learned from the repository's history.

mod model;
mod score;
mod settings;

pub use crate::history::{FixPatterns, Labels};
pub use model::Model;
pub use score::{FileRisk, HunkRisk, Risk, RiskLevel};
pub use settings::Settings;

use crate::git::{Change, Repo};
use crate::{Known, Unknown};

/// The risk of a change, judged from the history behind its merge base.
pub fn assess(_repo: &Repo, _change: &Change, _settings: &Settings) -> Known<Risk> {
    Err(Unknown::because("the risk model is not built yet"))
}
