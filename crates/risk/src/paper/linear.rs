//! What both classifiers take and give.

use patchgate_core::Result;

use super::{Classifier, bayes, svm};

/// One file's change, as the numbers of its terms.
pub(super) struct Example {
    pub terms: Vec<u32>,
    pub is_buggy: bool,
}

impl Example {
    /// Its terms among the best `size`. They must be numbered by rank, and in order.
    pub fn best(&self, size: usize) -> &[u32] {
        &self.terms[..self.terms.partition_point(|&rank| (rank as usize) < size)]
    }
}

/// A classifier on the best terms. A positive margin means buggy.
#[derive(Debug, Clone)]
pub(super) struct Linear {
    pub bias: f64,
    /// By rank.
    pub weights: Vec<f64>,
}

impl Linear {
    pub fn margin(&self, example: &Example) -> f64 {
        self.sum(example.best(self.weights.len()))
    }

    pub fn sum(&self, terms: &[u32]) -> f64 {
        self.bias + terms.iter().map(|&rank| self.weights[rank as usize]).sum::<f64>()
    }
}

impl Classifier {
    /// A classifier for each number of best terms, given largest first.
    pub(super) fn fit(self, examples: &[&Example], sizes: &[usize]) -> Result<Vec<Linear>> {
        let buggy = examples.iter().filter(|example| example.is_buggy).count();
        if buggy == 0 || buggy == examples.len() {
            let constant = Linear { bias: if buggy == 0 { -1.0 } else { 1.0 }, weights: Vec::new() };
            return Ok(vec![constant; sizes.len()]);
        }
        match self {
            Self::Bayes => bayes::fit(examples, sizes),
            Self::Svm => Ok(svm::fit(examples, sizes)),
        }
    }
}

/// For each of the first `size` terms, the clean examples and the buggy ones that have it.
pub(super) fn tally<'a>(examples: impl IntoIterator<Item = &'a Example>, size: usize) -> Vec<[u32; 2]> {
    let mut counts = vec![[0; 2]; size];
    for example in examples {
        for term in example.terms.iter().map(|&term| term as usize).filter(|&term| term < size) {
            counts[term][usize::from(example.is_buggy)] += 1;
        }
    }
    counts
}

/// Examples with 12 terms, of which the first three go with bugs and the last two repeat the first.
#[cfg(test)]
pub(super) fn random_examples(count: usize) -> (Vec<Example>, linfa::Dataset<f64, bool, ndarray::Ix1>) {
    use rand::{Rng, SeedableRng};

    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5);
    let example = |_| {
        let is_buggy = random.gen_bool(0.35);
        let mut terms =
            Vec::from_iter((0..10).filter(|&term| random.gen_bool(if is_buggy && term < 3 { 0.7 } else { 0.2 })));
        terms.extend([10, 11].into_iter().filter(|_| terms.first() == Some(&0)).collect::<Vec<_>>());
        Example { terms, is_buggy }
    };
    let examples: Vec<_> = (0..count).map(example).collect();
    let has = |(row, term): (usize, usize)| f64::from(examples[row].terms.contains(&(term as u32)));
    let labels: ndarray::Array1<_> = examples.iter().map(|example| example.is_buggy).collect();
    let dense = linfa::Dataset::new(ndarray::Array2::from_shape_fn((count, 12), has), labels);
    (examples, dense)
}
