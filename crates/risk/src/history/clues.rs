//! How likely a commit is to have brought the bug that a fix repairs, from the votes of the fix's lines.
//!
//! It is a multinomial logit, with "none of them" as one choice. `benches/fit_szz.py` fits the weights.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::Feature;
use super::origins::DAY;
use super::store::Commit;
use super::szz::Vote;
use crate::signals::signals;

signals! {
    /// What speaks for one commit. A share is of all the fix's votes.
    struct Clues {
        /// Always 1: its weight sets any commit against none.
        constant,
        /// The logarithm of its share of the votes.
        log_share,
        /// That share.
        share,
        /// Its share of the lines of code that the fix removes.
        removed_share,
        /// Its share of the votes of lines beside removed code.
        beside_removed,
        /// Its share of the nearby lines with a name that the fix adds or drops.
        near_changed_name,
        /// Its share of the lines that the removed ones had replaced.
        earlier_share,
        /// The share of the fix's files in which it wrote a line within reach.
        file_share,
        /// 1 over the distance of its nearest line from the fix, plus one.
        nearness,
        /// It wrote only lines beside removed code, or ones since replaced.
        only_seconds,
        /// How alike the two subjects are, from 0 to 1.
        likeness,
        /// The logarithm of the new names that it brought.
        new_names,
        /// It is the first commit.
        is_first,
        /// The square of the logarithm of its age in days, over ten.
        age_squared,
        /// The logarithm of the number of candidates that came after it.
        newer,
    }
}

/// The fitted model.
#[derive(Deserialize)]
pub(super) struct Weights {
    pub clues: Clues,
    /// Naming a less likely commit adds more wrong links than right ones.
    pub least_confidence: f64,
    /// A second commit is named only if it comes this close to the first.
    pub least_share_of_best: f64,
}

pub(super) static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("clues.json")).expect("the weights are valid"));

/// Votes, summed.
#[derive(Default)]
pub(super) struct Tally {
    weight: f64,
    removed: f64,
    beside_removed: f64,
    near_changed_name: f64,
    earlier: f64,
    files: f64,
}

impl Tally {
    /// The votes of one file must be next to each other.
    pub fn of(votes: &[Vote]) -> Self {
        let sum = |part: fn(&Vote) -> f64| votes.iter().map(part).sum();
        Self {
            weight: sum(|vote| vote.weight),
            removed: sum(|vote| vote.worth * f64::from(vote.is_lost_code)),
            beside_removed: sum(|vote| vote.beside_removed),
            near_changed_name: sum(|vote| vote.near_changed_name),
            earlier: sum(|vote| vote.earlier),
            files: votes.iter().filter(|vote| vote.is_on_product()).map(|vote| vote.file).dedup().count() as f64,
        }
    }
}

impl Clues {
    /// `votes` are the candidate's, and `newer` is the number of candidates that came after it.
    pub(super) fn of(fix: &Commit, candidate: &Commit, newer: usize, votes: &[Vote], all: &Tally) -> Self {
        let own = Tally::of(votes);
        // A fix with little of some kind of evidence gives nobody a full share of it.
        let share = |part: fn(&Tally) -> f64| part(&own) / (part(all) + 0.3);
        let features = candidate.features.unwrap_or_default();
        let age = (fix.time.saturating_sub(candidate.time).max(0) as f64 / DAY as f64).ln_1p();
        let distances = votes.iter().filter(|vote| vote.is_on_product()).map(|vote| vote.distance);
        Self {
            constant: 1.0,
            log_share: (own.weight / all.weight + 1e-4).ln(),
            share: own.weight / all.weight,
            removed_share: share(|tally| tally.removed),
            beside_removed: share(|tally| tally.beside_removed),
            near_changed_name: share(|tally| tally.near_changed_name),
            earlier_share: share(|tally| tally.earlier),
            file_share: share(|tally| tally.files),
            nearness: distances.min().map_or(0.0, |distance| 1.0 / (1.0 + f64::from(distance))),
            only_seconds: votes.iter().all(|vote| vote.only_seconds).into(),
            likeness: fix.topic.likeness(&candidate.topic),
            new_names: f64::from(features[Feature::NewNames]).ln_1p(),
            is_first: (candidate.generation == 0).into(),
            age_squared: age * age / 10.0,
            newer: (newer as f64).ln_1p(),
        }
    }
}
