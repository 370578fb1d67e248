//! A score as a sum of terms, none of which can fall as its feature grows.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::calibration::{self, Line, sigmoid};
use super::metrics::{Ranking, Scored};
use super::rows::Row;
use crate::history::{Feature, Features};

/// One feature's part in a score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub feature: Feature,
    /// For each unit of ln(1 + value), from the SVM.
    pub slope: f64,
    pub cut: f32,
    /// For a value above the cut, from Naive Bayes.
    pub step: f64,
}

impl Term {
    fn of(&self, features: &Features) -> f64 {
        let value = features[self.feature];
        self.slope * f64::from(value).ln_1p() + if value > self.cut { self.step } else { 0.0 }
    }
}

/// Gives log-odds once it is calibrated.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scorer {
    /// The score of an empty change.
    pub floor: f64,
    pub terms: Vec<Term>,
}

impl Scorer {
    pub fn score(&self, features: &Features) -> f64 {
        self.floor + self.terms.iter().map(|term| term.of(features)).sum::<f64>()
    }

    pub fn probability(&self, features: &Features) -> f64 {
        sigmoid(self.score(features))
    }

    pub fn mean_probability(&self, rows: &[Row]) -> f64 {
        rows.iter().map(|row| self.probability(&row.features)).sum::<f64>() / rows.len() as f64
    }

    pub fn scored(&self, rows: &[Row]) -> Vec<Scored> {
        rows.iter().map(|row| Scored { score: self.score(&row.features), is_buggy: row.is_buggy }).collect()
    }

    /// How well it ranks these rows, if they have both classes.
    pub fn ranking(&self, rows: &[Row]) -> Option<Ranking> {
        Ranking::of(&self.scored(rows))
    }

    /// What one feature adds to the floor.
    pub fn contribution(&self, feature: Feature, features: &Features) -> f64 {
        self.terms.iter().filter(|term| term.feature == feature).map(|term| term.of(features)).sum()
    }

    pub fn scaled(&self, factor: f64, offset: f64) -> Self {
        let scale = |term: &Term| Term { slope: term.slope * factor, step: term.step * factor, ..*term };
        Self { floor: self.floor * factor + offset, terms: self.terms.iter().map(scale).collect() }
    }

    /// This share of this score, and the rest of the other.
    pub fn blend(&self, share: f64, other: &Self) -> Self {
        let (mut sum, other) = (self.scaled(share, 0.0), other.scaled(1.0 - share, 0.0));
        sum.floor += other.floor;
        for term in other.terms {
            match sum.terms.iter_mut().find(|known| (known.feature, known.cut) == (term.feature, term.cut)) {
                Some(known) => (known.slope, known.step) = (known.slope + term.slope, known.step + term.step),
                None => sum.terms.push(term),
            }
        }
        sum
    }

    /// With a mean of 0 and a deviation of 1 on these rows.
    pub fn standardised(&self, rows: &[Row]) -> Self {
        let scores = ndarray::Array1::from_iter(rows.iter().map(|row| self.score(&row.features)));
        let factor = Some(scores.std(0.0)).filter(|&deviation| deviation > 1e-9).map_or(0.0, f64::recip);
        self.scaled(factor, -factor * scores.mean().unwrap_or_default())
    }

    /// Rescaled to the log-odds that a change ever needs a fix, allowing for bugs that have yet to be found.
    pub fn calibrated(&self, rows: &[Row]) -> Self {
        let Line { slope, offset } =
            calibration::fit(&rows.iter().map(|row| self.score(&row.features)).collect_vec(), rows);
        self.scaled(slope, offset)
    }

    /// Whether it is one that a fit could have made.
    pub fn is_sound(&self) -> bool {
        let is_weight = |weight: f64| (0.0..1e3).contains(&weight);
        self.floor.abs() < 1e3 && self.terms.iter().all(|term| is_weight(term.slope) && is_weight(term.step))
    }
}
