//! A linear SVM and Naive Bayes on the selected features, joined in one [`Scorer`].

use itertools::Itertools;
use linfa::Dataset;
use linfa::traits::Fit;
use linfa_bayes::{BernoulliNb, NaiveBayes};
use linfa_svm::Svm;
use ndarray::{Array1, Array2, Axis};
use patchgate_core::{Context, Result};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::gain::Ranked;
use super::rows::Row;
use super::scorer::{Scorer, Term};
use crate::history::Feature;

const SVM_C: f64 = 0.1;
const SVM_SHARE: f64 = 0.85;
/// Too few changes are larger than this, in tokens, to learn from. The weight of size is shared out among features
/// that usually grow together, so without a step at each doubling a huge change of one kind would look ordinary.
const BULK_FROM: f32 = 4_000.0;
const BULK_DOUBLINGS: i32 = 6;
const BULK_STEP: f64 = 0.3;

/// The SVM is the mean of many small fits, since `linfa-svm` builds a kernel of every pair of rows.
#[derive(Clone, Copy)]
pub(crate) struct Bagging {
    pub bags: u64,
    pub rows_of_a_class: usize,
}

/// The two classifiers' scores, averaged. The rows must have both classes.
///
/// A negative weight becomes 0: otherwise padding a change could lower its score.
pub(crate) fn fit(rows: &[Row], selected: &[Ranked], bagging: Bagging) -> Result<Scorer> {
    if selected.is_empty() {
        return Ok(Scorer::default());
    }
    let scorer = |slopes: Array1<f64>, steps: Array1<f64>| {
        let term = |(at, kept): (usize, &Ranked)| Term {
            feature: kept.feature,
            slope: slopes[at].max(0.0),
            cut: kept.cut,
            step: steps[at].max(0.0),
        };
        Scorer { floor: 0.0, terms: selected.iter().enumerate().map(term).collect() }.standardised(rows)
    };
    let none = || Array1::zeros(selected.len());
    let (svm, bayes) = (scorer(svm(rows, selected, bagging)?, none()), scorer(none(), bayes(rows, selected)?));
    let mut joined = svm.blend(SVM_SHARE, &bayes);
    let bulk = |at| Term { feature: Feature::Code, slope: 0.0, cut: BULK_FROM * 2_f32.powi(at), step: BULK_STEP };
    joined.terms.extend((0..BULK_DOUBLINGS).map(bulk));
    Ok(joined)
}

fn table(rows: &[Row], selected: &[Ranked], cell: impl Fn(f32, &Ranked) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), selected.len()), |(row, at)| {
        cell(rows[row].features[selected[at].feature], &selected[at])
    })
}

/// The mean weight of each ln(1 + value) over balanced samples.
fn svm(rows: &[Row], selected: &[Ranked], bagging: Bagging) -> Result<Array1<f64>> {
    let values = table(rows, selected, |value, _| f64::from(value).ln_1p());
    let deviations = values.std_axis(Axis(0), 0.0).mapv(|deviation| deviation.max(1e-6));
    let scaled = (&values - values.mean_axis(Axis(0)).unwrap_or_default()) / &deviations;
    let (buggy, clean): (Vec<usize>, Vec<usize>) = (0..rows.len()).partition(|&row| rows[row].is_buggy);
    let each = bagging.rows_of_a_class.min(buggy.len()).min(clean.len());
    let fit_bag = |seed: u64| -> Result<Array1<f64>> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let bag = [&buggy, &clean]
            .into_iter()
            .flat_map(|class| class.choose_multiple(&mut random, each))
            .copied()
            .collect_vec();
        let data = Dataset::new(
            scaled.select(Axis(0), &bag),
            bag.iter().map(|&row| rows[row].is_buggy).collect::<Array1<_>>(),
        );
        let params = Svm::<f64, bool>::params().pos_neg_weights(SVM_C, SVM_C).eps(1e-2).linear_kernel();
        let svm = params.fit(&data).context("cannot fit the SVM")?;
        Ok(Array2::eye(selected.len()).rows().into_iter().map(|unit| svm.weighted_sum(&unit)).collect())
    };
    let weights: Vec<_> = (0..bagging.bags).into_par_iter().map(fit_bag).collect::<Result<_>>()?;
    Ok(weights.iter().fold(Array1::zeros(selected.len()), |sum: Array1<f64>, bag| sum + bag) / deviations)
}

/// What each feature adds to the log-odds by being above its cut.
fn bayes(rows: &[Row], selected: &[Ranked]) -> Result<Array1<f64>> {
    let bits = table(rows, selected, |value, kept| f64::from(value > kept.cut));
    let data = Dataset::new(bits, rows.iter().map(|row| row.is_buggy).collect::<Array1<_>>());
    let model = BernoulliNb::params().fit(&data).context("cannot fit Naive Bayes")?;
    let log_odds = |probes: Array2<f64>| {
        let (classes, _) = model.predict_log_proba(probes.view());
        &classes.column(1) - &classes.column(0)
    };
    Ok(log_odds(Array2::eye(selected.len())) - log_odds(Array2::zeros((1, selected.len())))[0])
}
