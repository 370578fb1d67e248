//! The page of `train`: how good the risk model is, beside counting added lines.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_risk::metrics::Bin;
use patchgate_risk::{Caught, SelectionStep, Training};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, Series};
use super::page;

pub fn training(training: &Training) -> Result<String> {
    let charts = training.quality.iter().flat_map(|quality| {
        [
            selection(&quality.selection, quality.lines_added.roc_auc),
            calibration(&quality.calibration),
            caught(&quality.caught),
        ]
    });
    page("train.html", &json!({ "training": training, "charts": charts.collect_vec() }))
}

pub fn selection(steps: &[SelectionStep], by_size: f64) -> Value {
    let most = steps.iter().map(|step| step.features).max().unwrap_or(1);
    let curve = |name, value: fn(&SelectionStep) -> f64| {
        Series::solid(name, steps.iter().map(|step| (step.features as f64, value(step))))
    };
    let series = vec![
        curve("ROC AUC", |step| step.roc_auc),
        Series::dashed("ROC AUC of added lines", [(1.0, by_size), (most as f64, by_size)]),
        curve("PR AUC", |step| step.pr_auc),
    ];
    Chart::new("Feature selection", Axis::counts("features kept", most), Axis::shares("on later changes", 1.0), series)
        .layout()
}

pub fn calibration(bins: &[Bin]) -> Value {
    let most = bins.iter().fold(0.0, |most: f64, bin| most.max(bin.predicted).max(bin.observed));
    let series = vec![
        Series::solid("the model, by tenths of all changes", bins.iter().map(|bin| (bin.predicted, bin.observed))),
        Series::dashed("perfect", [(0.0, 0.0), (1.0, 1.0)]),
    ];
    Chart::new("Calibration", Axis::shares("predicted to need a fix", most), Axis::shares("needed a fix", most), series)
        .layout()
}

pub fn caught(points: &[Caught]) -> Value {
    let series = vec![
        Series::solid("the model", points.iter().map(|point| (point.flagged, point.model))),
        Series::dashed("counting added lines", points.iter().map(|point| (point.flagged, point.lines_added))),
    ];
    Chart::new(
        "Bugs caught against changes flagged",
        Axis::shares("changes flagged", 1.0),
        Axis::shares("bugs caught", 1.0),
        series,
    )
    .layout()
}
