//! The page of `train --preset paper`.

use patchgate_core::Result;
use patchgate_risk::paper::{Experiment, Figures};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, Series};
use super::page;
use crate::render::paper as words;

pub fn experiment(experiment: &Experiment) -> Result<String> {
    let trial = experiment.time_order.as_ref();
    let all_buggy = trial.map(|trial| ("calling every change buggy", trial.all_buggy.buggy.f_measure));
    let by_size = trial.map(|trial| ("counting added lines", trial.lines_added_roc_auc));
    let values = json!({
        "revision": experiment.revision,
        "overview": words::overview(experiment),
        "headings": words::HEADINGS,
        "results": words::results(experiment),
        "conclusions": words::conclusions(experiment),
        "step_headings": words::STEP_HEADINGS,
        "steps": words::steps(experiment),
        "charts": [
            curve(experiment, "F-measure", |figures| figures.buggy.f_measure, all_buggy),
            curve(experiment, "ROC AUC", |figures| figures.roc_auc, by_size),
        ],
    });
    page("paper.html", &values)
}

fn curve(
    experiment: &Experiment,
    measure: &'static str,
    value: fn(Figures) -> f64,
    baseline: Option<(&'static str, f64)>,
) -> Value {
    let steps = || experiment.steps.iter().map(|step| (step.features as f64, step));
    let most = experiment.steps.first().map_or(1, |step| step.features);
    let mut series = vec![Series::solid("as published", steps().map(|(at, step)| (at, value(step.cross_validated))))];
    if let Some((name, level)) = baseline {
        let later = steps().filter_map(|(at, step)| Some((at, value(step.time_ordered?))));
        series
            .extend([Series::solid("in time order", later), Series::dashed(name, steps().map(|(at, _)| (at, level)))]);
    }
    Chart::new(measure, Axis::counts("features kept", most), Axis::shares(measure, 1.0), series).layout()
}
