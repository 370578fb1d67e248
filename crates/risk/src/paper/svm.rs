//! A linear SVM with hinge loss, by coordinate descent on its dual, the method of LIBLINEAR.
//!
//! `linfa-svm` multiplies every pair of dense rows for each fit, and Algorithm 1 makes some 600 fits on thousands of
//! sparse ones. Here a pass costs only the terms that are present, and each fit starts from the one before.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use super::linear::{Example, Linear};

/// The paper's "standard values for slack".
const C: f64 = 1.0;
/// How far any margin may be from where the solution has it. LIBLINEAR allows 0.1 between the two furthest.
const TOLERANCE: f64 = 0.05;
const MOST_PASSES: usize = 1000;

pub(super) fn fit(examples: &[&Example], sizes: &[usize]) -> Vec<Linear> {
    let leaders = leaders(examples, sizes.iter().copied().max().unwrap_or(0));
    let merge = |example: &&Example| Example {
        terms: example
            .best(leaders.len())
            .iter()
            .copied()
            .filter(|&rank| leaders[rank as usize] == rank as usize)
            .collect(),
        is_buggy: example.is_buggy,
    };
    let (merged, mut alphas) = (examples.iter().map(merge).collect_vec(), vec![0.0; examples.len()]);
    let fit_size = |&size: &usize| {
        let mut copies = vec![0.0; size];
        leaders[..size].iter().for_each(|&leader| copies[leader] += 1.0);
        let Linear { bias, weights } = solve(&merged, &copies, &mut alphas);
        Linear { bias, weights: leaders[..size].iter().map(|&leader| weights[leader] / copies[leader]).collect() }
    };
    sizes.iter().map(fit_size).collect()
}

/// For each term, the first that exactly the same examples have. Most terms follow another, and get its weight.
fn leaders(examples: &[&Example], size: usize) -> Vec<usize> {
    let mut holders = vec![Vec::new(); size];
    for (row, example) in examples.iter().enumerate() {
        example.best(size).iter().for_each(|&rank| holders[rank as usize].push(row));
    }
    let mut first = FxHashMap::default();
    holders.into_iter().enumerate().map(|(rank, rows)| *first.entry(rows).or_insert(rank)).collect()
}

/// Each term stands for so many copies, and gets the sum of their weights. The bias is the weight of a term that
/// every example has.
fn solve(examples: &[Example], copies: &[f64], alphas: &mut [f64]) -> Linear {
    let rows = examples.iter().map(|it| (it.best(copies.len()), if it.is_buggy { 1.0 } else { -1.0 })).collect_vec();
    let lengths =
        rows.iter().map(|(terms, _)| terms.iter().fold(1.0, |sum, &rank| sum + copies[rank as usize])).collect_vec();
    let shift = |model: &mut Linear, terms: &[u32], by: f64| {
        model.bias += by;
        terms.iter().for_each(|&rank| model.weights[rank as usize] += by * copies[rank as usize]);
    };
    let mut model = Linear { bias: 0.0, weights: vec![0.0; copies.len()] };
    rows.iter().zip(&*alphas).for_each(|(&(terms, sign), alpha)| shift(&mut model, terms, sign * alpha));
    let (mut random, mut active) = (Xoshiro256PlusPlus::seed_from_u64(0), Vec::from_iter(0..rows.len()));
    let mut is_fresh = true;
    for _ in 0..MOST_PASSES {
        let (is_whole, mut worst) = (active.len() == rows.len(), 0.0_f64);
        active.shuffle(&mut random);
        active.retain(|&row| {
            let ((terms, sign), alpha) = (rows[row], alphas[row]);
            let gradient = sign * model.sum(terms) - 1.0;
            if (alpha == 0.0 && gradient >= 0.0) || (alpha == C && gradient <= 0.0) {
                // After one pass over all, a row held at its bound is left alone until the others have settled.
                return is_fresh;
            }
            worst = worst.max(gradient.abs());
            alphas[row] = (alpha - gradient / lengths[row]).clamp(0.0, C);
            shift(&mut model, terms, sign * (alphas[row] - alpha));
            true
        });
        match (worst < TOLERANCE, is_whole) {
            (true, true) => break,
            (true, false) => (active, is_fresh) = ((0..rows.len()).collect(), true),
            (false, _) => is_fresh = false,
        }
    }
    model
}

#[cfg(test)]
mod tests {
    use linfa::traits::Fit;
    use linfa_svm::Svm;

    use super::*;
    use crate::paper::linear::random_examples;

    #[test]
    fn it_finds_the_solution_of_linfa_svm() {
        let (examples, dense) = random_examples(150);
        let theirs = Svm::<f64, bool>::params().pos_neg_weights(C, C).eps(1e-4).linear_kernel().fit(&dense).unwrap();
        let weights = ndarray::Array2::eye(12).rows().into_iter().map(|unit| theirs.weighted_sum(&unit)).collect();
        let theirs = Linear { bias: -theirs.rho, weights };
        // The fit on 12 terms starts from the one on more.
        let ours = fit(&Vec::from_iter(&examples), &[13, 12]).remove(1);
        let cost = |model: &Linear| {
            let loss = |it: &Example| (1.0 - model.margin(it) * if it.is_buggy { 1.0 } else { -1.0 }).max(0.0);
            model.weights.iter().map(|weight| weight * weight / 2.0).sum::<f64>()
                + C * examples.iter().map(loss).sum::<f64>()
        };
        assert!((cost(&ours) / cost(&theirs) - 1.0).abs() < 0.02, "{} {}", cost(&ours), cost(&theirs));
        let differ = examples.iter().filter(|it| (ours.margin(it) > 0.0) != (theirs.margin(it) > 0.0)).count();
        assert!(differ <= 4, "{differ}");
    }
}
