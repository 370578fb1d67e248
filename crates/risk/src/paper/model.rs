//! The paper's classifier as a risk model. A change is as risky as its riskiest file.

use std::collections::BTreeMap;

use itertools::Itertools;
use linfa::ParamGuard;
use linfa::composing::platt_scaling::{PlattParams, platt_newton_method};
use ndarray::Array1;
use patchgate_core::words::count;
use patchgate_core::{FileKinds, Result};
use patchgate_git::{Change, FileChange, Revision};
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::linear::Linear;
use super::selection::Selection;
use super::{Classifier, edits, terms};
use crate::calibration::sigmoid;
use crate::fitted::level_at;
use crate::history::{History, Node};
use crate::metrics::Scored;
use crate::{FileRisk, Risk, Score};

const MOST_REASONS: usize = 3;
/// No fit comes near it, and no sum of smaller numbers overflows.
const MOST_WEIGHT: f64 = 1e9;

/// The classifier of the best step, with what turns its margins into a risk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PaperModel {
    classifier: Classifier,
    bias: f64,
    weights: BTreeMap<String, f64>,
    /// The margins of past commits while each was held out, lowest first.
    past: Vec<f64>,
    /// The log-odds that a commit is buggy, at the lowest of those and at the highest.
    log_odds: [f64; 2],
    base_rate: f64,
}

impl PaperModel {
    /// `held_out` has a margin for each of the corpus's rows.
    pub(super) fn new(
        classifier: Classifier,
        fitted: &Linear,
        selection: &Selection,
        corpus: &Corpus,
        held_out: &[Scored],
    ) -> Self {
        let names = selection.ranked.iter().map(|&term| corpus.names[term as usize].clone());
        let commits = corpus.rows.iter().zip(held_out).chunk_by(|(row, _)| row.commit);
        let worst = |a: Scored, b: Scored| Scored { score: a.score.max(b.score), is_buggy: a.is_buggy || b.is_buggy };
        let commits = commits.into_iter().filter_map(|(_, rows)| rows.map(|(_, scored)| *scored).reduce(worst));
        let (past, labels): (Vec<f64>, Vec<bool>) =
            commits.sorted_by(|a, b| a.score.total_cmp(&b.score)).map(|commit| (commit.score, commit.is_buggy)).unzip();
        let places = past.iter().map(|&margin| place(&past, margin)).collect();
        let buggy = labels.iter().filter(|&&is_buggy| is_buggy).count() as f64;
        let even = ((buggy + 0.5) / (labels.len() as f64 - buggy + 0.5)).ln();
        Self {
            classifier,
            bias: fitted.bias,
            weights: names.zip(fitted.weights.iter().copied()).filter(|(_, weight)| *weight != 0.0).collect(),
            base_rate: buggy / labels.len() as f64,
            log_odds: calibrate(&places, &labels.into()).unwrap_or([even; 2]),
            past,
        }
    }

    /// The risk of a change whose merge base has been reached.
    pub(crate) fn risk(&self, history: &History, change: &Change) -> Result<Risk> {
        edits::refuse_unread(history, change)?;
        let mut files = edits::map(history, change, |file, names| self.judge(file, &names))?;
        files.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Score { probability, percentile, level } = self.score(files.first().map(|(margin, _)| *margin));
        let alone = |margin: f64| self.score(Some(margin)).probability;
        let total: f64 = files.iter().map(|(margin, _)| alone(*margin)).sum();
        let classifier = self.classifier.name();
        Ok(Risk {
            probability,
            percentile,
            level,
            base_rate: self.base_rate,
            similar: None,
            project: None,
            read_first: Vec::new(),
            basis: format!(
                "From the paper preset: {classifier} on {}, among them the message, author and time.",
                count(self.weights.len(), "feature")
            ),
            files: files.into_iter().map(|(margin, file)| FileRisk { share: alone(margin) / total, ..file }).collect(),
            past: (0..100).map(|at| alone(self.past[self.past.len() * at / 100])).collect(),
        })
    }

    /// A commit's score against its first parent.
    pub(crate) fn score_commit(&self, history: &History, node: Node, kinds: &FileKinds) -> Result<Score> {
        let Some(parent) = history[node].parent else { return Ok(self.score(None)) };
        let change =
            history.repo().change(history[parent].id, Revision::Commit(history[node].id), &kinds.for_history())?;
        let margins = edits::map(history, &change, |file, names| self.judge(file, &names).0)?;
        Ok(self.score(margins.into_iter().reduce(f64::max)))
    }

    pub(crate) fn is_sound(&self) -> bool {
        let is_bounded = self.weights.values().chain([&self.bias]).all(|weight| weight.abs() < MOST_WEIGHT);
        let [lowest, highest] = self.log_odds;
        is_bounded
            && !self.past.is_empty()
            && self.past.is_sorted()
            && (-100.0..=highest).contains(&lowest)
            && (0.0..=1.0).contains(&self.base_rate)
    }

    /// A file's margin, and its strongest terms.
    fn judge(&self, file: &FileChange, names: &[String]) -> (f64, FileRisk) {
        let known = names.iter().filter_map(|name| Some((name, *self.weights.get(name)?)));
        let known = known.sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0))).collect_vec();
        let raising = known.iter().take_while(|(_, weight)| *weight > 0.0);
        let reasons = raising.map(|(name, _)| terms::describe(name)).unique().take(MOST_REASONS).collect();
        let margin = self.bias + known.iter().map(|(_, weight)| weight).sum::<f64>();
        (margin, FileRisk { path: file.path.clone(), share: 0.0, reasons, hunks: Vec::new() })
    }

    /// A change that edits no code has no margin, and stands lowest.
    fn score(&self, margin: Option<f64>) -> Score {
        let (place, [lowest, highest]) = (margin.map_or(0.0, |margin| place(&self.past, margin)), self.log_odds);
        let percentile = 100.0 * place;
        Score { probability: sigmoid(lowest + place * (highest - lowest)), percentile, level: level_at(percentile) }
    }
}

impl Classifier {
    /// As a sentence would have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bayes => "Naive Bayes",
            Self::Svm => "a linear SVM",
        }
    }
}

/// The share of `past` that is lower.
fn place(past: &[f64], margin: f64) -> f64 {
    past.partition_point(|&other| other < margin) as f64 / past.len() as f64
}

/// Platt scaling on places, since the margins of Naive Bayes run to the hundreds. Nothing, unless higher is buggier.
fn calibrate(places: &Array1<f64>, labels: &Array1<bool>) -> Option<[f64; 2]> {
    let params = PlattParams::<f64, ()>::default().check().ok()?;
    let (slope, offset) = platt_newton_method(places.view(), labels.view(), &params).ok()?;
    (slope < 0.0).then_some([-offset, -offset - slope])
}
