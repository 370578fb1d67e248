//! The default model: the repository's own classifiers, weighed against the prior and calibrated.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike};
use itertools::Itertools;
use patchgate_core::Result;
use patchgate_core::words::count;
use serde::{Deserialize, Serialize};

use super::gain::{self, Ranked};
use super::metrics::{Ranking, Scored};
use super::rows::{self, Row, Rows};
use super::scorer::{Scorer, sigmoid};
use super::{RiskLevel, classifiers};
use crate::history::{Features, History, Labels, Node};

/// Features that selection keeps.
pub(crate) const KEPT: usize = 12;
const BAGS: u64 = 20;
/// The share of history that a trial model learns from; it is judged on the rest.
const TRIAL_SHARE: f64 = 0.7;
/// The own model's share of the score if it beat the prior in the trial, and if not.
const WINNING_SHARE: f64 = 0.6;
const LOSING_SHARE: f64 = 0.3;
/// Changes that a percentile needs, and the most that it uses.
const LEAST_RECENT: usize = 100;
const MOST_RECENT: usize = 500;
const MEDIUM_FROM: f64 = 70.0;
const HIGH_FROM: f64 = 90.0;

/// The default model, fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub(crate) scorer: Scorer,
    /// The scores of recent changes, lowest first.
    pub(crate) recent: Vec<f64>,
    /// The share of all changes that need a fix.
    pub base_rate: f64,
    /// What the model stands on, in a sentence.
    pub basis: String,
}

/// Where a change stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    pub probability: f64,
    pub percentile: f64,
    pub level: RiskLevel,
}

const PRIOR_TEXT: &str = include_str!("prior.json");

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

impl Fitted {
    /// The model for changes that start from `base`. It is fitted at the last first-parent commit before that
    /// commit's month, so one fit serves a month and a cache cannot change it.
    pub fn as_of(history: &mut History, base: Option<Node>, labels: &Labels) -> Result<Self> {
        match base.and_then(|base| Self::fitting_point(history, base)) {
            Some(point) => {
                let key = format!("model {} {} {}", history[point].id, PRIOR_TEXT, labels.key());
                history.remember(&key, |history| Ok(Fit::of(&Rows::at(history, point, labels)?)?.model))
            }
            None => Ok(Fit::of(&Rows::default())?.model),
        }
    }

    /// Changes with the same point have the same model.
    pub fn fitting_point(history: &History, base: Node) -> Option<Node> {
        let month =
            |node: Node| DateTime::from_timestamp(history[node].time, 0).map(|time| (time.year(), time.month()));
        history.mainline(base).find(|&node| month(node) < month(base))
    }

    pub fn score(&self, features: &Features) -> Score {
        let score = self.scorer.score(features);
        let percentile = 100.0 * self.recent.partition_point(|&other| other < score) as f64 / self.recent.len() as f64;
        Score { probability: self.scorer.probability(features), percentile, level: level_at(percentile) }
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

/// A model, and how it came about.
pub(crate) struct Fit {
    pub model: Fitted,
    pub ranked: Vec<Ranked>,
    pub own_share: f64,
    pub trial: Option<Trial>,
}

/// A model fitted earlier, on the labels known then, and the commits since.
pub(crate) struct Trial {
    pub earlier: Rows,
    pub later: Vec<Row>,
    pub ranked: Vec<Ranked>,
    pub own: Scorer,
    pub own_ranking: Ranking,
    pub prior_ranking: Ranking,
}

impl Fit {
    #[tracing::instrument(name = "fit", skip_all)]
    pub fn of(rows: &Rows) -> Result<Self> {
        let (commits, prior) = (rows.commits(), built_in_prior());
        let (own, trial) = rayon::join(|| own_scorer(rows, BAGS), || Trial::of(rows));
        let (own, trial) = (own?, trial?);
        let is_better = trial.as_ref().map(|trial| trial.own_ranking.roc_auc > trial.prior_ranking.roc_auc);
        let mut fit = Self { model: prior.clone(), ranked: Vec::new(), own_share: 0.0, trial };
        let has_recent = rows.recent_landings().count() >= LEAST_RECENT;
        let model = &mut fit.model;
        if let Some((ranked, own)) = own {
            (fit.ranked, fit.own_share) = (ranked, if is_better == Some(true) { WINNING_SHARE } else { LOSING_SHARE });
            let landings = rows.landings();
            model.scorer = own.blend(fit.own_share, &prior.scorer).calibrated(&landings);
            let like_these = if landings.is_empty() { &commits } else { &landings };
            model.base_rate = mean_probability(&model.scorer, like_these);
        }
        if has_recent || fit.own_share > 0.0 {
            let landed = rows.recent_landings().take(MOST_RECENT).chain(commits.iter().map(|row| &row.features));
            let enough = rows.recent_landings().count().clamp(LEAST_RECENT, MOST_RECENT);
            model.recent =
                landed.take(enough).map(|change| model.scorer.score(change)).sorted_by(f64::total_cmp).collect();
        }
        let (seen, buggy) = (count(commits.len(), "commit"), indicatif::HumanCount(rows::buggy(&commits) as u64));
        model.basis = match (fit.own_share > 0.0, is_better) {
            (true, Some(true)) => format!("Learned from {seen} of this repository, {buggy} of which needed a fix."),
            (true, Some(false)) => {
                format!("Leans on the built-in prior: a model of this repository's {seen} ranked no better.")
            }
            (true, None) => {
                format!("Leans on the built-in prior: this repository's {seen} are too few to test a model.")
            }
            (false, _) if has_recent => {
                "The probability comes from the built-in prior: too few of this repository's bugs are known.".to_owned()
            }
            (false, _) => {
                "The probability and percentile come from the built-in prior: this repository has too little history."
                    .to_owned()
            }
        };
        Ok(fit)
    }
}

impl Trial {
    fn of(rows: &Rows) -> Result<Option<Self>> {
        let (earlier, later) = rows.split(TRIAL_SHARE);
        let Some((ranked, own)) = own_scorer(&earlier, BAGS)? else { return Ok(None) };
        let rankings = Ranking::of(&scored(&own, &later)).zip(Ranking::of(&scored(&built_in_prior().scorer, &later)));
        Ok(rankings.map(|(own_ranking, prior_ranking)| Self {
            earlier,
            later,
            ranked,
            own,
            own_ranking,
            prior_ranking,
        }))
    }
}

/// Selects features and fits on them, if the rows are enough.
fn own_scorer(rows: &Rows, bags: u64) -> Result<Option<(Vec<Ranked>, Scorer)>> {
    let (commits, examples) = (rows.commits(), rows.examples());
    if !rows::has_both_classes(&commits) {
        return Ok(None);
    }
    let ranked = gain::rank(&examples);
    let scorer = classifiers::fit(&examples, &ranked[..KEPT.min(ranked.len())], bags)?;
    Ok(Some((ranked, scorer.calibrated(&commits))))
}

pub(crate) fn scored(scorer: &Scorer, rows: &[Row]) -> Vec<Scored> {
    rows.iter().map(|row| (scorer.score(&row.features), row.is_buggy)).collect()
}

pub(crate) fn mean_probability(scorer: &Scorer, rows: &[Row]) -> f64 {
    rows.iter().map(|row| scorer.probability(&row.features)).sum::<f64>() / rows.len() as f64
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::history::Feature;

    /// Changes with random features, of which only `Concurrency` brings bugs. One in 25 is buggy.
    fn trial(shuffle: bool) -> Trial {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
        let mut change = |_| {
            let mut features = Features::default();
            Feature::ALL.iter().for_each(|&feature| features[feature] = random.gen_range(0..50_u8).into());
            (features, features[Feature::Concurrency] >= 48.0)
        };
        let (features, mut labels): (Vec<_>, Vec<_>) = (0..3000).map(&mut change).unzip();
        if shuffle {
            labels.shuffle(&mut random);
        }
        let (earlier, later) = Rows::daily(features.into_iter().zip(labels)).split(0.3);
        let (ranked, own) = own_scorer(&earlier, 4).unwrap().unwrap();
        let ranking = Ranking::of(&scored(&own, &later)).unwrap();
        Trial { earlier, later, ranked, own, own_ranking: ranking, prior_ranking: ranking }
    }

    #[test]
    fn the_feature_that_matters_is_selected_first_and_learned() {
        let trial = trial(false);
        assert_eq!(trial.ranked[1].feature, Feature::Concurrency);
        assert!(trial.own_ranking.roc_auc > 0.9, "{:?}", trial.own_ranking);
    }

    #[test]
    fn shuffled_labels_rank_no_better_than_chance() {
        let ranking = trial(true).own_ranking;
        assert!((ranking.roc_auc - 0.5).abs() < 0.07, "{ranking:?}");
    }
}
