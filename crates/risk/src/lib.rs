//! A change's bug risk, learned from the repository's history.
//!
//! [`history`] reads the commits, measures each and traces fixes to their bugs. `rows` labels past changes with that.
//! `gain` selects features, `classifiers` weighs them, and `fit` blends the result with the built-in prior into a
//! [`Fitted`] model. `reasons`, `read_first` and `project` then explain one change's score.

mod calibration;
mod classifiers;
mod fit;
mod fitted;
mod gain;
pub mod history;
pub mod metrics;
mod model;
mod model_format;
pub mod paper;
mod prior;
mod project;
mod read_first;
mod reasons;
mod rows;
mod score;
mod scorer;
mod settings;
mod signals;
mod study;
mod train;

use std::collections::hash_map::Entry;

pub use fitted::{Fitted, Score};
pub use gain::gain_ratio;
pub use model::Model;
use patchgate_core::words::count;
use patchgate_core::{Known, Result, progress};
use patchgate_git::{Change, Oid, Repo};
pub use prior::fit_prior;
pub use rows::exposed;
use rustc_hash::FxHashMap;
pub use score::{FileRisk, HunkRisk, Passage, ProjectRisk, Risk, RiskLevel, Similar};
use serde::Serialize;
pub use settings::Settings;
pub use study::{Study, study};
pub use train::{Caught, Quality, SelectedFeature, SelectionStep, Training, train};

pub use crate::history::{FixPatterns, Labels};
use crate::history::{History, Node};

/// The risk of a change, judged from the history behind its merge base.
pub fn assess(repo: &Repo, change: &Change, settings: &Settings) -> Known<Risk> {
    Ok(risk_of(repo, change, settings)?)
}

/// Like [`assess`], for a caller that cannot go on without it.
#[tracing::instrument(name = "risk", skip_all)]
pub fn risk_of(repo: &Repo, change: &Change, settings: &Settings) -> Result<Risk> {
    let mut history = settings.history(repo)?;
    let base = history.reach(change.base)?;
    let risk = risk_in(&mut history, base, change, settings).and_then(|risk| match &settings.model {
        Some(Model::Paper(_)) => Ok(risk),
        _ => {
            let model = model_for(&mut history, Some(base), settings)?;
            Ok(Risk { project: project::standing(&mut history, base, &model, &risk)?, ..risk })
        }
    });
    history.save();
    risk
}

/// The risk of a change whose merge base, `base`, has been reached. It leaves out the standing in a project.
pub fn risk_in(history: &mut History, base: Node, change: &Change, settings: &Settings) -> Result<Risk> {
    if let Some(Model::Paper(model)) = &settings.model {
        return model.risk(history, change);
    }
    let model = model_for(history, Some(base), settings)?;
    let measures = history.measure(change)?;
    let Score { probability, percentile, level } = model.score(&measures.features);
    let files = reasons::files(&model.scorer, &measures);
    let mut basis = model.basis.clone();
    if let absent @ 1.. = history.file_changes(base).absent {
        basis += &format!(" The clone lacks {} of history.", count(absent as usize, "file version"));
    }
    Ok(Risk {
        probability,
        percentile,
        level,
        base_rate: model.base_rate,
        similar: model.similar(&measures.features),
        project: None,
        basis,
        read_first: read_first::passages(&measures.written),
        files,
        past: model.quantiles(),
    })
}

/// A past commit's score.
#[derive(Debug, Clone, Serialize)]
pub struct CommitScore {
    pub sha: String,
    #[serde(flatten)]
    pub score: Score,
}

/// Scores each commit against its first parent, from its own past only.
#[tracing::instrument(name = "score commits", skip_all)]
pub fn score_commits(repo: &Repo, commits: &[Oid], settings: &Settings) -> Result<Vec<CommitScore>> {
    settings.history(repo)?.in_each_window(commits, |history, nodes| {
        let scores = score_nodes(history, nodes, settings)?;
        history.save();
        Ok(nodes
            .iter()
            .zip(scores)
            .map(|(&node, score)| CommitScore { sha: history[node].id.to_string(), score })
            .collect())
    })
}

/// Like [`score_commits`], for commits that have been reached.
pub fn score_nodes(history: &mut History, nodes: &[Node], settings: &Settings) -> Result<Vec<Score>> {
    history.measure_merges(nodes)?;
    if let Some(Model::Paper(model)) = &settings.model {
        return nodes.iter().map(|&node| model.score_commit(history, node, &settings.kinds)).collect();
    }
    let (mut models, mut scores) = (FxHashMap::default(), Vec::new());
    for &node in progress::bar("scoring", nodes.len()).wrap_iter(nodes.iter()) {
        let base = history[node].parent;
        let model = match models.entry(base.map(|base| fit::fitting_point(history, base))) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(model_for(history, base, settings)?),
        };
        scores.push(model.score(&history[node].features.unwrap_or_default()));
    }
    Ok(scores)
}

fn model_for(history: &mut History, base: Option<Node>, settings: &Settings) -> Result<Fitted> {
    match &settings.model {
        Some(Model::Default(model)) => Ok(model.clone()),
        _ => fit::as_of(history, base, &settings.labels),
    }
}
