//! The paper's method, judged on changes that had no say in its features.

use itertools::Itertools;
use patchgate_core::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::corpus::Corpus;
use super::linear::Example;
use super::selection::{FOLDS, Selection};
use super::{Classifier, Figures, Options};
use crate::metrics::{Ranking, Scored};

/// The share of changes that come before the cut.
const EARLIER_SHARE: f64 = 0.7;

/// The whole method run on earlier changes, with the labels known then, and judged on the later ones.
#[derive(Debug, Clone, Serialize)]
pub struct TimeOrder {
    /// The changes before the cut.
    pub earlier: usize,
    /// Those of them that were known by then to be buggy.
    pub known_buggy: usize,
    /// The changes after the cut.
    pub later: usize,
    /// The place among the steps of the one that Algorithm 1 chose before the cut.
    pub best: usize,
    /// How that step did on the later changes.
    pub figures: Figures,
    /// How calling them all buggy does.
    pub all_buggy: Figures,
    /// How ranking them by added lines does.
    pub lines_added_roc_auc: f64,
}

/// Also gives the figures of every step.
#[tracing::instrument(name = "time order", skip_all)]
pub(super) fn in_time_order(
    corpus: &Corpus,
    options: &Options,
    shares: &[f64],
) -> Result<Option<(TimeOrder, Vec<Figures>)>> {
    let cut = corpus.cut(EARLIER_SHARE);
    let (earlier, later) = (corpus.examples(..cut, corpus.rows[cut].time), corpus.examples(cut.., i64::MAX));
    let known_buggy = earlier.iter().filter(|example| example.is_buggy).count();
    let by_size = corpus.rows[cut..]
        .iter()
        .map(|row| Scored { score: row.lines_added as f64, is_buggy: row.found.is_some() })
        .collect_vec();
    let Some(size) = Ranking::of(&by_size).filter(|_| known_buggy.min(cut - known_buggy) >= FOLDS) else {
        return Ok(None);
    };
    let all_buggy =
        Figures::of(&later.iter().map(|example| Scored { score: 1.0, is_buggy: example.is_buggy }).collect_vec());
    let selection = Selection::of(earlier, &corpus.names);
    let best = options.metric.best(&selection.cross_validate(options.classifier, shares)?);
    let steps = selection.judge(options.classifier, shares, later)?.iter().map(|step| Figures::of(step)).collect_vec();
    let trial = TimeOrder {
        earlier: cut,
        known_buggy,
        later: by_size.len(),
        best,
        figures: steps[best],
        all_buggy,
        lines_added_roc_auc: size.roc_auc,
    };
    Ok(Some((trial, steps)))
}

/// Every row's margin, from terms selected and weighed without the tenth of the commits that it is in.
#[tracing::instrument(name = "hold out", skip_all)]
pub(super) fn held_out(corpus: &Corpus, classifier: Classifier, share: f64) -> Result<Vec<Scored>> {
    let cuts = (0..=FOLDS).map(|fold| corpus.cut(fold as f64 / FOLDS as f64)).dedup().collect_vec();
    let judge_fold = |ends: &[usize]| {
        let mut rest = corpus.examples(.., i64::MAX);
        let held: Vec<Example> = rest.drain(ends[0]..ends[1]).collect();
        Ok(Selection::of(rest, &corpus.names).judge(classifier, &[share], held)?.concat())
    };
    Ok(cuts.par_windows(2).map(judge_fold).collect::<Result<Vec<_>>>()?.concat())
}
