//! Bernoulli Naive Bayes, from `linfa-bayes`.
//!
//! What it learns of a term depends only on how many examples of each class have it. So one fit serves every
//! number of terms, and one column stands for all the terms with the same counts.

use itertools::Itertools;
use linfa::Dataset;
use linfa::traits::Fit;
use linfa_bayes::{BernoulliNb, NaiveBayes};
use ndarray::{Array1, Array2, s};
use patchgate_core::{Context, Result};
use rustc_hash::FxHashMap;

use super::linear::{self, Example, Linear};

/// Columns in one fit. `linfa-bayes` takes a dense table.
const COLUMNS: usize = 64;

/// What a term adds to the log-odds.
#[derive(Clone, Copy)]
struct Evidence {
    if_absent: f64,
    more_if_present: f64,
}

/// The examples must have both classes.
pub(super) fn fit(examples: &[&Example], sizes: &[usize]) -> Result<Vec<Linear>> {
    let counts = linear::tally(examples.iter().copied(), sizes.iter().copied().max().unwrap_or(0));
    let buggy = examples.iter().filter(|example| example.is_buggy).count();
    let clean = examples.len() - buggy;
    let mut learned = FxHashMap::default();
    for columns in counts.iter().copied().unique().collect_vec().chunks(COLUMNS) {
        learned.extend(columns.iter().copied().zip(learn(columns, clean, buggy)?));
    }
    let terms = counts.iter().map(|count| learned[count]).collect_vec();
    let linear = |&size: &usize| Linear {
        bias: (buggy as f64 / clean as f64).ln() + terms[..size].iter().map(|term| term.if_absent).sum::<f64>(),
        weights: terms[..size].iter().map(|term| term.more_if_present).collect(),
    };
    Ok(sizes.iter().map(linear).collect())
}

fn learn(columns: &[[u32; 2]], clean: usize, buggy: usize) -> Result<Vec<Evidence>> {
    let mut table = Array2::zeros((clean + buggy, columns.len()));
    for (at, [in_clean, in_buggy]) in columns.iter().enumerate() {
        table.slice_mut(s![clean - *in_clean as usize..clean + *in_buggy as usize, at]).fill(1.0);
    }
    let data = Dataset::new(table, Array1::from_shape_fn(clean + buggy, |row| row >= clean));
    let model = BernoulliNb::<f64, bool>::params().binarize(None).fit(&data).context("cannot fit Naive Bayes")?;
    // A row for each term alone, then a row with none.
    let probes = Array2::from_shape_fn((columns.len() + 1, columns.len()), |(row, at)| f64::from(row == at));
    let likelihoods = model.joint_log_likelihood(probes.view());
    let evidence = |at: usize| {
        let [clean, buggy] = [false, true].map(|class| likelihoods[&class][at] - likelihoods[&class][columns.len()]);
        Evidence { if_absent: clean.exp().ln_1p() - buggy.exp().ln_1p(), more_if_present: buggy - clean }
    };
    Ok((0..columns.len()).map(evidence).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gives_the_log_odds_of_a_fit_on_the_whole_table() {
        let (examples, dense) = linear::random_examples(80);
        let sizes = [12, 5, 1];
        for (size, ours) in sizes.into_iter().zip(fit(&Vec::from_iter(&examples), &sizes).unwrap()) {
            let table = dense.records.slice(s![.., ..size]).to_owned();
            let whole = BernoulliNb::params().fit(&Dataset::new(table.clone(), dense.targets.clone())).unwrap();
            for (example, classes) in examples.iter().zip(whole.predict_log_proba(table.view()).0.rows()) {
                assert!((ours.margin(example) - (classes[1] - classes[0])).abs() < 1e-9);
            }
        }
    }
}
