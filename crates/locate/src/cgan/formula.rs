//! Spectrum formulas: a statement's suspiciousness from how many failing and passing tests ran it.

use super::Tally;

/// How one statement splits the tests. The counts are real numbers because expected rows have fractions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Counts {
    /// Failing tests that ran it.
    pub ef: f64,
    /// Passing tests that ran it.
    pub ep: f64,
    /// Failing tests that did not.
    pub nf: f64,
    /// Passing tests that did not.
    pub np: f64,
}

/// The formulas of the paper.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Formula {
    Ochiai,
    DStar,
    Barinel,
    Gp02,
}

/// DStar's denominator where it would be 0. Any other is at least 1, so such a statement still ranks first.
const ALMOST_ZERO: f64 = 0.5;

impl Formula {
    /// Finite and not negative.
    pub fn score(self, Counts { ef, ep, nf, np }: Counts) -> f64 {
        // Each ratio is one division of exact numbers, so that equal ratios are ties.
        match self {
            Self::Gp02 => 2.0 * (ef + np.sqrt()) + ep.sqrt(),
            _ if ef == 0.0 => 0.0,
            Self::Ochiai => (ef * ef / ((ef + nf) * (ef + ep))).sqrt(),
            Self::DStar => ef * ef / (ep + nf).max(ALMOST_ZERO),
            Self::Barinel => ef / (ep + ef),
        }
    }

    /// The score of each column.
    pub fn scores(self, failing: &Tally, passing: &Tally) -> Vec<f64> {
        let score = |(&ef, &ep): (&u32, &u32)| {
            let (ef, ep) = (f64::from(ef), f64::from(ep));
            self.score(Counts { ef, ep, nf: failing.rows as f64 - ef, np: passing.rows as f64 - ep })
        };
        failing.ran.iter().zip(&passing.ran).map(score).collect()
    }
}
