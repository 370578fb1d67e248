//! Algorithm 1: rank terms by gain ratio, keep half, then drop a tenth at a time and cross-validate each step.
//!
//! The paper computes gain ratios again at each step. A term's does not depend on the others, so once is the same.

use itertools::Itertools;
use patchgate_core::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::linear::{self, Example, Linear};
use super::{Classifier, Figures};
use crate::gain_ratio;
use crate::metrics::Scored;

pub(super) const FOLDS: usize = 10;
const LEAST_SHARE: f64 = 0.001;

/// Examples, with their terms ranked.
pub(super) struct Selection {
    /// The terms that the examples have, best first.
    pub ranked: Vec<u32>,
    /// Each term's place there.
    ranks: Vec<Option<u32>>,
    /// With ranks for terms.
    examples: Vec<Example>,
}

impl Selection {
    #[tracing::instrument(name = "rank terms", skip_all)]
    pub fn of(examples: Vec<Example>, names: &[String]) -> Self {
        let counts = linear::tally(&examples, names.len());
        let buggy = examples.iter().filter(|example| example.is_buggy).count() as f64;
        let (clean, mut ratios) = (examples.len() as f64 - buggy, FxHashMap::default());
        let mut merit = |term: usize| {
            let having = counts[term].map(f64::from);
            let ratio = || gain_ratio(&[having, [clean - having[0], buggy - having[1]]]);
            // Thousands of terms tie. Breaking ties by name would favour one source of them.
            (*ratios.entry(counts[term]).or_insert_with(ratio), xxh3_64(names[term].as_bytes()), term as u32)
        };
        let mut merits = (0..names.len()).filter(|&term| counts[term] != [0, 0]).map(&mut merit).collect_vec();
        merits.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let ranked = merits.into_iter().map(|(.., term)| term).collect_vec();
        let mut ranks = vec![None; names.len()];
        (0..).zip(&ranked).for_each(|(rank, &term)| ranks[term as usize] = Some(rank));
        let selection = Self { ranked, ranks, examples: Vec::new() };
        Self { examples: selection.by_rank(examples), ..selection }
    }

    /// The share of terms that each step keeps.
    pub fn shares(&self) -> Vec<f64> {
        let all = self.ranked.len() as f64;
        let sizes = std::iter::successors(Some(self.size(0.5)), |size| Some(size - size.div_ceil(10)));
        sizes.map(|size| size as f64 / all).take_while(|&share| share >= LEAST_SHARE).collect()
    }

    pub fn size(&self, share: f64) -> usize {
        ((self.ranked.len() as f64 * share).round() as usize).max(1)
    }

    /// A classifier for each share, fitted on every example.
    pub fn fit(&self, classifier: Classifier, shares: &[f64]) -> Result<Vec<Linear>> {
        classifier.fit(&Vec::from_iter(&self.examples), &self.sizes(shares))
    }

    /// For each share, the margins of examples that took no part in selection or fitting.
    pub fn judge(&self, classifier: Classifier, shares: &[f64], others: Vec<Example>) -> Result<Vec<Vec<Scored>>> {
        Ok(margins(&self.fit(classifier, shares)?, &Vec::from_iter(&self.by_rank(others))))
    }

    /// For each share, the figures of ten stratified folds, pooled.
    #[tracing::instrument(name = "cross-validate", skip_all)]
    pub fn cross_validate(&self, classifier: Classifier, shares: &[f64]) -> Result<Vec<Figures>> {
        let (mut dealt, sizes) = (Vec::from_iter(&self.examples), self.sizes(shares));
        dealt.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        dealt.sort_by_key(|example| example.is_buggy);
        let judge_fold = |fold: usize| {
            let part = |is_held: bool| {
                let places = (0..dealt.len()).filter(|at| (at % FOLDS == fold) == is_held);
                places.map(|at| dealt[at]).collect_vec()
            };
            Ok(margins(&classifier.fit(&part(false), &sizes)?, &part(true)))
        };
        let folds: Vec<_> = (0..FOLDS).into_par_iter().map(judge_fold).collect::<Result<_>>()?;
        let pooled = |step: usize| folds.iter().flat_map(|fold| &fold[step]).copied().collect_vec();
        Ok((0..shares.len()).map(|step| Figures::of(&pooled(step))).collect())
    }

    fn sizes(&self, shares: &[f64]) -> Vec<usize> {
        shares.iter().map(|&share| self.size(share)).collect()
    }

    fn by_rank(&self, mut examples: Vec<Example>) -> Vec<Example> {
        for Example { terms, .. } in &mut examples {
            let ranks = terms.iter().filter_map(|&term| self.ranks[term as usize]);
            *terms = ranks.sorted_unstable().collect();
        }
        examples
    }
}

fn margins(models: &[Linear], examples: &[&Example]) -> Vec<Vec<Scored>> {
    models
        .iter()
        .map(|model| examples.iter().map(|it| Scored { score: model.margin(it), is_buggy: it.is_buggy }).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    /// Examples with 30 of 4,000 terms each, and labels that have nothing to do with them.
    fn noise(seed: u64) -> (Vec<Example>, Vec<String>) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let example = |_| Example {
            terms: (0..30).map(|_| random.gen_range(0..4000)).unique().collect(),
            is_buggy: random.gen_bool(0.3),
        };
        ((0..400).map(example).collect(), (0..4000).map(|term| term.to_string()).collect())
    }

    #[test]
    fn steps_go_from_half_to_a_thousandth_by_tenths() {
        let example = Example { terms: (0..20_000).collect(), is_buggy: true };
        let selection = Selection::of(vec![example], &vec![String::new(); 20_000]);
        let sizes = selection.sizes(&selection.shares());
        assert_eq!(sizes[..4], [10_000, 9_000, 8_100, 7_290]);
        assert!((20..23).contains(sizes.last().unwrap()), "{sizes:?}");
    }

    #[test]
    fn terms_are_ranked_by_gain_ratio_rather_than_gain() {
        // Term 0 gains 0.19 bits and splits evenly. Term 1 gains only 0.14, but for a split of 0.54.
        let has = |row: usize| [[0, 1, 2, 4].contains(&row), row == 0, true];
        let example =
            |row| Example { terms: (0..3).filter(|&term| has(row)[term as usize]).collect(), is_buggy: row < 4 };
        assert_eq!(Selection::of((0..8).map(example).collect(), &vec![String::new(); 4]).ranked, [1, 0, 2]);
    }

    #[test]
    fn the_published_protocol_finds_bugs_in_noise_and_fresh_examples_do_not() {
        let (examples, names) = noise(1);
        let selection = Selection::of(examples, &names);
        for classifier in [Classifier::Bayes, Classifier::Svm] {
            let published = selection.cross_validate(classifier, &[0.2]).unwrap()[0];
            let fresh = Figures::of(&selection.judge(classifier, &[0.2], noise(2).0).unwrap()[0]);
            assert!(published.roc_auc > 0.85 && (fresh.roc_auc - 0.5).abs() < 0.1, "{published:?} {fresh:?}");
        }
    }
}
