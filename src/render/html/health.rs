//! The page of `tests`: how the default branch's tests have fared.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_core::words::clip;
use patchgate_records::{Run, TroubledTest};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, Series};
use super::page;
use crate::overview::Overview;
use crate::render::health::{headline, quarantine, rate, since};

const MOST_TESTS: usize = 200;
const LONGEST_MESSAGE: usize = 300;

pub fn health(overview: &Overview) -> Result<String> {
    let troubled = |test: &TroubledTest| {
        let story = format!("{}, since {}", rate(test), since(overview, test));
        json!({ "name": test.name, "story": story, "message": clip(&test.message, LONGEST_MESSAGE), "marks": test.marks })
    };
    let group = |title: &str, tests: &[TroubledTest]| {
        let shown = tests.iter().take(MOST_TESTS).map(troubled).collect_vec();
        json!({ "title": title, "more": tests.len() - shown.len(), "tests": shown })
    };
    let values = json!({
        "headline": headline(overview),
        "charts": charts(&overview.runs),
        "groups": [group("Broken", &overview.health.broken), group("Flaky", &overview.health.flaky)],
        "slow": overview.health.slow,
        "idle_quarantines": overview.idle_quarantines,
        "quarantine": quarantine(overview),
    });
    page("tests.html", &values)
}

/// One run makes no line, and a figure that no run has makes no chart.
fn charts(runs: &[Run]) -> Vec<Value> {
    type Figure = fn(&Run) -> Option<f64>;
    let chart = |title, label, figures: &[(&'static str, Figure)]| {
        let points = |figure: Figure| {
            runs.iter().rev().zip(1..).filter_map(move |(run, at)| Some((f64::from(at), figure(run)?)))
        };
        let most = figures.iter().flat_map(|&(_, figure)| points(figure)).map(|(_, value)| value).reduce(f64::max)?;
        let series = figures.iter().map(|&(name, figure)| Series::solid(name, points(figure))).collect();
        let x = Axis::amounts("runs, oldest first", runs.len() as f64);
        (runs.len() > 1).then(|| Chart::new(title, x, Axis::amounts(label, most), series).layout())
    };
    let failures: [(&str, Figure); 2] =
        [("failed", |run| Some(run.failed.into())), ("passed when run again", |run| Some(run.flaky.into()))];
    let seconds: Figure = |run| (run.milliseconds > 0).then(|| run.milliseconds as f64 / 1000.0);
    let charts = [
        chart("Failures", "tests", &failures),
        chart("Coverage", "% of all lines", &[("lines that ran", |run| run.coverage)]),
        chart("Tests", "tests", &[("tests that ran", |run| Some(run.tests.into()))]),
        chart("Time", "seconds", &[("all tests, added up", seconds)]),
    ];
    charts.into_iter().flatten().collect()
}
