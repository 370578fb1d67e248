//! Fits the default model: the repository's own classifiers, blended with the prior and calibrated.

use indicatif::HumanCount;
use itertools::Itertools;
use patchgate_core::Result;
use patchgate_core::words::count;

use super::classifiers::{self, Bagging};
use super::fitted::{Fitted, Outcomes, PRIOR_TEXT, built_in_prior};
use super::gain::{self, Ranked};
use super::rows::{self, Row, Rows};
use super::scorer::Scorer;
use crate::history::{History, Labels, Node};

/// Features that selection keeps.
pub(crate) const KEPT: usize = 12;
/// On a repository's own history, larger samples rank no better.
pub(crate) const BAGGING: Bagging = Bagging { bags: 20, rows_of_a_class: 30 };
/// The own model's share of the score. The blend ranks better than either part.
pub(crate) const OWN_SHARE: f64 = 0.5;
/// Changes that a percentile or a count of similar changes needs.
const LEAST_CHANGES: usize = 100;
/// A model serves until history has grown by up to this part of itself, or by this many changes.
const REFIT_ONE_IN: u32 = 8;
const LONGEST_SERVICE: u32 = 128;

/// The model for changes that start from `base`.
pub(crate) fn as_of(history: &mut History, base: Option<Node>, labels: &Labels) -> Result<Fitted> {
    let Some(base) = base else { return Ok(Fit::of(&Rows::default(), KEPT)?.model) };
    let point = fitting_point(history, base);
    let key = format!("model {} {} {}", history[point].id, PRIOR_TEXT, labels.key());
    history.remember(&key, |history| Ok(Fit::of(&Rows::at(history, point, labels)?, KEPT)?.model))
}

/// The commit at which that model is fitted. It follows from `base` alone, so one fit serves many changes and a cache
/// cannot change it.
pub(crate) fn fitting_point(history: &History, base: Node) -> Node {
    let depth = history[base].depth;
    let service = 1 << (depth / REFIT_ONE_IN).clamp(1, LONGEST_SERVICE).ilog2();
    history.mainline(base).nth((depth % service) as usize).unwrap_or(base)
}

/// A model, and how it came about.
pub(crate) struct Fit {
    pub model: Fitted,
    /// Absent if the prior stands alone.
    pub own: Option<Own>,
}

/// What the repository's commits teach by themselves.
pub(crate) struct Own {
    /// In the order of selection.
    pub ranked: Vec<Ranked>,
    pub scorer: Scorer,
}

impl Own {
    /// Selects features and fits on the first [`KEPT`], if the commits are enough.
    pub fn of(commits: &[Row], features_to_rank: usize) -> Result<Option<Self>> {
        if !rows::has_both_classes(commits) {
            return Ok(None);
        }
        let ranked = gain::rank(commits, features_to_rank);
        let scorer = classifiers::fit(commits, &ranked[..KEPT.min(ranked.len())], BAGGING)?.calibrated(commits);
        Ok(Some(Self { ranked, scorer }))
    }

    pub fn with_prior(&self) -> Scorer {
        self.scorer.blend(OWN_SHARE, &built_in_prior().scorer)
    }
}

impl Fit {
    #[tracing::instrument(name = "fit", skip_all)]
    pub fn of(rows: &Rows, features_to_rank: usize) -> Result<Self> {
        let own = Own::of(&rows.commits, features_to_rank)?;
        let mut model = built_in_prior().clone();
        if let Some(own) = &own {
            model.scorer = own.with_prior().calibrated(&rows.landings);
            let like_these = if rows.landings.is_empty() { &rows.commits } else { rows.latest_landings() };
            model.base_rate = model.scorer.mean_probability(like_these);
            model.outcomes = outcomes(&model.scorer, rows.latest_landings());
        }
        let has_recent = rows.recent.len() >= LEAST_CHANGES;
        if has_recent || own.is_some() {
            model.recent = recent_scores(&model.scorer, rows);
        }
        model.basis = match own {
            Some(_) => format!(
                "Learned from {} of this repository, {} of which needed a fix, and from the built-in prior.",
                count(rows.commits.len(), "commit"),
                HumanCount(rows::buggy(&rows.commits) as u64)
            ),
            None if has_recent => {
                "The probability comes from the built-in prior: too few of this repository's bugs are known.".to_owned()
            }
            None => {
                "The probability and percentile come from the built-in prior: this repository has too little history."
                    .to_owned()
            }
        };
        Ok(Self { model, own })
    }
}

/// Lowest first. Where few changes have landed, single commits make up the number.
fn recent_scores(scorer: &Scorer, rows: &Rows) -> Vec<f64> {
    let changes = rows.recent.iter().chain(rows.commits.iter().map(|row| &row.features));
    let enough = rows.recent.len().max(LEAST_CHANGES);
    changes.take(enough).map(|change| scorer.score(change)).sorted_by(f64::total_cmp).collect()
}

fn outcomes(scorer: &Scorer, landings: &[Row]) -> Outcomes {
    if landings.len() < LEAST_CHANGES {
        return Outcomes::default();
    }
    let scores = |is_buggy: bool| {
        let rows = landings.iter().filter(|row| row.is_buggy == is_buggy);
        rows.map(|row| scorer.score(&row.features)).sorted_by(f64::total_cmp).collect()
    };
    Outcomes { fixed: scores(true), sound: scores(false) }
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::history::{Feature, Features};
    use crate::metrics::Ranking;
    use crate::rows::Split;

    /// Changes with random features, of which only `Concurrency` brings bugs. One in 25 is buggy.
    fn trial(shuffle: bool) -> (Own, Ranking) {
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
        let rows =
            itertools::izip!(0.., features, labels).map(|(day, features, label)| Row::on_day(day, features, label));
        let Split { earlier, later } = Split::at(&rows.collect_vec(), 0.3).unwrap();
        let own = Own::of(&earlier, KEPT).unwrap().unwrap();
        let ranking = own.scorer.ranking(&later).unwrap();
        (own, ranking)
    }

    #[test]
    fn the_feature_that_matters_is_selected_first_and_learned() {
        let (own, ranking) = trial(false);
        assert_eq!(own.ranked[1].feature, Feature::Concurrency);
        assert!(ranking.roc_auc > 0.9, "{ranking:?}");
    }

    #[test]
    fn shuffled_labels_rank_no_better_than_chance() {
        let (_, ranking) = trial(true);
        assert!((ranking.roc_auc - 0.5).abs() < 0.07, "{ranking:?}");
    }
}
