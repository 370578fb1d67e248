//! The default model once it is fitted: what it says of a change.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::calibration::sigmoid;
use super::scorer::Scorer;
use super::{RiskLevel, Similar};
use crate::history::{Counting, Features};

const MEDIUM_FROM: f64 = 70.0;
const HIGH_FROM: f64 = 90.0;
/// The past changes that one is compared with: this many, or this share of all if that is fewer.
const MOST_SIMILAR: usize = 50;
const SIMILAR_ONE_IN: usize = 5;

/// The default model, fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub(crate) scorer: Scorer,
    /// The scores of recent changes, lowest first.
    pub(crate) recent: Vec<f64>,
    /// An estimate of the share of all changes that ever need a fix.
    pub base_rate: f64,
    /// What the model stands on, in a sentence.
    pub basis: String,
    /// Empty if too little is known of this repository.
    #[serde(default)]
    pub(crate) outcomes: Outcomes,
    /// How the features were measured that it learned from.
    #[serde(default = "Counting::of_version_1")]
    pub(crate) counting: Counting,
}

/// The scores of past changes that have had time to show a bug, by what became of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcomes {
    pub fixed: Vec<f64>,
    pub sound: Vec<f64>,
}

/// Where a change stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    pub probability: f64,
    pub percentile: f64,
    pub level: RiskLevel,
}

pub(crate) const PRIOR_TEXT: &str = include_str!("prior.json");

pub(crate) fn built_in_prior() -> &'static Fitted {
    static PRIOR: LazyLock<Fitted> = LazyLock::new(|| serde_json::from_str(PRIOR_TEXT).expect("the prior is valid"));
    &PRIOR
}

/// The level of a change at this percentile.
pub fn level_at(percentile: f64) -> RiskLevel {
    match percentile {
        HIGH_FROM.. => RiskLevel::High,
        MEDIUM_FROM.. => RiskLevel::Medium,
        _ => RiskLevel::Low,
    }
}

/// The share of `others` that are lower, from 0 to 100.
pub(crate) fn percentile(score: f64, others: &[f64]) -> f64 {
    100.0 * others.iter().filter(|&&other| other < score).count() as f64 / others.len() as f64
}

impl Fitted {
    pub fn score(&self, features: &Features) -> Score {
        let percentile = percentile(self.scorer.score(features), &self.recent);
        Score { probability: self.scorer.probability(features), percentile, level: level_at(percentile) }
    }

    /// What became of the past changes whose score is nearest. All that tie with the last of them count.
    pub(crate) fn similar(&self, features: &Features) -> Option<Similar> {
        let (score, Outcomes { fixed, sound }) = (self.scorer.score(features), &self.outcomes);
        let distance = |other: &f64| (other - score).abs();
        let all_changes = fixed.len() + sound.len();
        let last = MOST_SIMILAR.min(all_changes / SIMILAR_ONE_IN).checked_sub(1)?;
        let reach = fixed.iter().chain(sound).map(distance).sorted_by(f64::total_cmp).nth(last)?;
        let within_reach = |scores: &[f64]| scores.iter().filter(|other| distance(other) <= reach).count();
        Some(Similar {
            changes: within_reach(fixed) + within_reach(sound),
            fixed: within_reach(fixed),
            all_changes,
            all_fixed: fixed.len(),
        })
    }

    pub(crate) fn quantiles(&self) -> Vec<f64> {
        (0..100).map(|at| sigmoid(self.recent[self.recent.len() * at / 100])).collect()
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.scorer.is_sound()
            && !self.recent.is_empty()
            && self.recent.is_sorted()
            && (0.0..=1.0).contains(&self.base_rate)
    }
}
