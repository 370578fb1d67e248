//! Fits a model on request, and reports how good it is.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::{Oid, Repo};
use rayon::prelude::*;
use serde::Serialize;

use super::fit::{self, Fit, Own};
use super::fitted::built_in_prior;
use super::metrics::{self, Bin, Ranking, Scored, Tiers};
use super::rows::{self, Row, Rows, Split};
use super::{Model, Settings, classifiers};
use crate::history::{Counting, Feature};

const CURVE_SIZES: [usize; 7] = [1, 2, 4, 6, 9, fit::KEPT, Feature::ALL.len()];
/// The share of history that a trial model learns from; it is judged on the rest.
const TRIAL_SHARE: f64 = 0.7;
const CURVE_STEPS: u32 = 20;

/// What `train` read, and how good its model is.
#[derive(Debug, Clone, Serialize)]
pub struct Training {
    /// The commit at which it was fitted.
    pub revision: String,
    /// Commits in the window of history, merges included.
    pub commits: usize,
    /// Those whose message marks them as fixes.
    pub fixes: usize,
    /// File changes left out because the clone lacks their content.
    pub skipped_files: u64,
    /// Lines of the labels file that name a commit which this history lacks.
    pub unmatched_labels: usize,
    /// Commits old enough to learn from.
    pub rows: usize,
    /// Those of them that needed a fix.
    pub buggy: usize,
    /// What the model stands on, in a sentence.
    pub basis: String,
    /// The repository's own model's share of the score, from 0 to 1. The rest is the prior's.
    pub own_share: f64,
    /// In the order of selection. Empty if the prior stands alone.
    pub features: Vec<SelectedFeature>,
    /// Absent if history is too short to test a model on.
    pub quality: Option<Quality>,
}

/// How one feature fared in selection.
#[derive(Debug, Clone, Serialize)]
pub struct SelectedFeature {
    pub name: Feature,
    pub gain_ratio: f64,
    pub kept: bool,
}

/// How a model fitted earlier, on the labels known then, did on the commits since.
#[derive(Debug, Clone, Serialize)]
pub struct Quality {
    /// The commits that it was judged on.
    pub changes: usize,
    /// Those of them that needed a fix.
    pub buggy: usize,
    /// The own model and the prior, blended as in the model that was written.
    pub model: Ranking,
    pub own: Ranking,
    pub prior: Ranking,
    pub lines_added: Ranking,
    /// Predictions are for the time that each commit has had to show a bug.
    pub calibration: Vec<Bin>,
    pub calibration_error: f64,
    /// Bugs caught against changes flagged.
    pub caught: Vec<Caught>,
    /// The own model's ranking by the number of features kept.
    pub selection: Vec<SelectionStep>,
}

/// The share of buggy changes caught by flagging a share of all changes. All are from 0 to 1.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Caught {
    pub flagged: f64,
    pub model: f64,
    pub lines_added: f64,
}

impl Caught {
    pub fn curve(by_model: &[Scored], by_size: &[Scored]) -> Vec<Self> {
        let (by_model, by_size) = (Tiers::of(by_model), Tiers::of(by_size));
        let caught = |flagged| Self { flagged, model: by_model.caught(flagged), lines_added: by_size.caught(flagged) };
        (0..=CURVE_STEPS).map(|at| caught(f64::from(at) / f64::from(CURVE_STEPS))).collect()
    }
}

/// One point of the feature-selection curve.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct SelectionStep {
    pub features: usize,
    pub roc_auc: f64,
    pub pr_auc: f64,
}

/// Fits the default model on the history behind `revision`.
pub fn train(repo: &Repo, revision: Oid, settings: &Settings) -> Result<(Model, Training)> {
    let mut history = settings.history_counting(repo, Counting::Behaviour)?;
    let tip = history.reach(revision)?;
    let rows = Rows::at(&mut history, tip, &settings.labels)?;
    history.save();
    let (fit, quality) = rayon::join(|| Fit::of(&rows, Feature::ALL.len()), || quality(&rows.commits));
    let (Fit { model, own }, past) = (fit?, history.past(tip));
    let features = own.iter().flat_map(|own| &own.ranked).enumerate();
    let training = Training {
        revision: revision.to_string(),
        commits: past.len(),
        fixes: past.iter().filter(|&&node| history[node].is_fix).count(),
        skipped_files: history.file_changes(tip).absent,
        unmatched_labels: history.unmatched(tip, &settings.labels),
        rows: rows.commits.len(),
        buggy: rows::buggy(&rows.commits),
        basis: model.basis.clone(),
        own_share: if own.is_some() { fit::OWN_SHARE } else { 0.0 },
        features: features
            .map(|(at, ranked)| SelectedFeature {
                name: ranked.feature,
                gain_ratio: ranked.gain_ratio,
                kept: at < fit::KEPT,
            })
            .collect(),
        quality: quality?,
    };
    Ok((Model::Default(model), training))
}

/// Fits a model on the older commits alone, and judges it on the rest.
#[tracing::instrument(name = "judge the model", skip_all)]
fn quality(commits: &[Row]) -> Result<Option<Quality>> {
    let Some(split) = Split::at(commits, TRIAL_SHARE) else { return Ok(None) };
    let Some(own) = Own::of(&split.earlier, Feature::ALL.len())? else { return Ok(None) };
    let (scorer, later) = (own.with_prior().calibrated(&split.earlier), &split.later);
    let scored = |score: &dyn Fn(&Row) -> f64| {
        later.iter().map(|row| Scored { score: score(row), is_buggy: row.is_buggy }).collect_vec()
    };
    let (by_model, by_size) = (scorer.scored(later), scored(&|row| row.features.lines_added.into()));
    let calibration = metrics::calibration(&scored(&|row| scorer.probability(&row.features) * row.exposed));
    let selection = selection_curve(&own, &split)?;
    let judge = || {
        Some(Quality {
            changes: later.len(),
            buggy: rows::buggy(later),
            model: Ranking::of(&by_model)?,
            own: own.scorer.ranking(later)?,
            prior: built_in_prior().scorer.ranking(later)?,
            lines_added: Ranking::of(&by_size)?,
            calibration_error: metrics::calibration_error(&calibration),
            calibration,
            caught: Caught::curve(&by_model, &by_size),
            selection,
        })
    };
    Ok(judge())
}

fn selection_curve(own: &Own, split: &Split) -> Result<Vec<SelectionStep>> {
    let sizes = CURVE_SIZES.into_iter().map(|size| size.min(own.ranked.len())).dedup().collect_vec();
    let step = |&features: &usize| {
        let ranking = classifiers::fit(&split.earlier, &own.ranked[..features], fit::BAGGING)?.ranking(&split.later);
        Ok(ranking.map(|Ranking { roc_auc, pr_auc, .. }| SelectionStep { features, roc_auc, pr_auc }))
    };
    sizes.par_iter().map(step).filter_map(Result::transpose).collect()
}
