//! Change classification as published in "Reducing Features to Improve Bug Prediction" (Shivaji, Whitehead, Akella
//! and Kim, ASE 2009), and the same method judged in time order.

mod bayes;
mod corpus;
mod edits;
mod figures;
mod linear;
mod model;
mod selection;
mod svm;
mod terms;
mod trials;

use std::ops::RangeInclusive;

use corpus::Corpus;
pub use figures::{ClassFigures, Figures};
use itertools::Itertools;
pub use model::PaperModel;
use patchgate_core::Result;
use patchgate_git::{Oid, Repo};
use selection::Selection;
use serde::{Deserialize, Serialize};
pub use trials::TimeOrder;

use crate::history::{History, Labels};

/// What tells buggy changes from clean ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Classifier {
    /// Naive Bayes
    #[default]
    Bayes,
    /// A linear support vector machine
    Svm,
}

/// What the best step of feature selection is best at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// The F-measure of buggy changes
    #[default]
    FMeasure,
    /// The share of all changes that are classified rightly
    Accuracy,
}

/// The choices that the paper leaves open. The defaults are its best.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub classifier: Classifier,
    pub metric: Metric,
    /// The commits to learn from, numbered from 1 without merges, if not the latest that are old enough.
    pub revisions: Option<RangeInclusive<usize>>,
}

/// What the method read, and how it did.
#[derive(Debug, Clone, Serialize)]
pub struct Experiment {
    /// The last commit that was read.
    pub revision: String,
    pub classifier: Classifier,
    pub metric: Metric,
    /// The commits learned from, numbered from 1 without merges.
    pub revisions: RangeInclusive<usize>,
    /// Their changes to files of code.
    pub changes: usize,
    /// Those of them that a fix points to.
    pub buggy: usize,
    /// How many features they have in all.
    pub features: usize,
    /// Each step of Algorithm 1, most features first.
    pub steps: Vec<Step>,
    /// The place in `steps` of the one whose model is kept.
    pub best: usize,
    /// That step with features selected inside each fold, and folds of consecutive commits.
    pub held_out: Figures,
    /// Absent if too few bugs were known at the cut, or have been found since.
    pub time_order: Option<TimeOrder>,
}

/// One step of Algorithm 1.
#[derive(Debug, Clone, Serialize)]
pub struct Step {
    /// How many features it keeps.
    pub features: usize,
    /// Their share of all features, from 0 to 1.
    pub share: f64,
    /// As published: ten folds, with features selected on all of them.
    pub cross_validated: Figures,
    /// With the same share of features, selected and fitted before the cut and judged after it.
    pub time_ordered: Option<Figures>,
}

/// A repository's history, and how a team reads it.
pub struct Past<'a> {
    pub history: History,
    pub kinds: &'a patchgate_core::FileKinds,
    pub labels: &'a Labels,
}

/// Runs the paper's method on the history behind `revision`.
pub fn train(repo: &Repo, revision: Oid, options: &Options, past: Past) -> Result<(PaperModel, Experiment)> {
    let corpus = Corpus::read(repo, revision, options.revisions.clone(), past)?;
    let selection = Selection::of(corpus.examples(.., i64::MAX), &corpus.names);
    let shares = selection.shares();
    let (published, time_order) = rayon::join(
        || selection.cross_validate(options.classifier, &shares),
        || trials::in_time_order(&corpus, options, &shares),
    );
    let (published, (time_order, later)) = (published?, time_order?.unzip());
    let best = options.metric.best(&published);
    let held_out = trials::held_out(&corpus, options.classifier, shares[best])?;

    let fitted = selection.fit(options.classifier, &shares[best..=best])?.remove(0);
    let model = PaperModel::new(options.classifier, &fitted, &selection, &corpus, &held_out);
    let step = |(at, (&share, cross_validated)): (usize, (&f64, Figures))| Step {
        features: selection.size(share),
        share,
        cross_validated,
        time_ordered: later.as_ref().map(|later| later[at]),
    };
    let experiment = Experiment {
        revision: revision.to_string(),
        classifier: options.classifier,
        metric: options.metric,
        changes: corpus.rows.len(),
        buggy: corpus.rows.iter().filter(|row| row.found.is_some()).count(),
        features: corpus.names.len(),
        revisions: corpus.revisions,
        steps: shares.iter().zip(published).enumerate().map(step).collect_vec(),
        best,
        held_out: Figures::of(&held_out),
        time_order,
    };
    Ok((model, experiment))
}
