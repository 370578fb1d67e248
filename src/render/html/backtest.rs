//! The page of `backtest`.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_risk as risk;
use serde_json::json;

use super::{page, quality};
use crate::backtest::Backtest;
use crate::render::backtest as words;

/// `trial` is the model's own test at the last commit, which has the feature-selection curve.
pub fn backtest(backtest: &Backtest, trial: Option<&risk::Quality>) -> Result<String> {
    let measured = backtest.quality.as_ref();
    let charts = measured.iter().flat_map(|it| [quality::caught(&it.caught), quality::calibration(&it.calibration)]);
    let selection = trial.map(|trial| quality::selection(&trial.selection, trial.lines_added.roc_auc));
    let examples = backtest.rules.iter().filter_map(|rule| {
        let shas = &rule.firing.as_ref().filter(|firing| firing.fired > 0)?.examples;
        let changes = backtest.changes.iter().filter(|change| shas.contains(&change.sha));
        Some(json!({ "id": rule.id, "changes": changes.collect_vec() }))
    });
    let values = json!({
        "revision": backtest.revision,
        "overview": words::overview(backtest),
        "headings": words::HEADINGS,
        "rules": words::rules(backtest),
        "caveats": words::caveats(backtest),
        "examples": examples.collect_vec(),
        "quality": measured,
        "judged_on": measured.map(words::judged_on),
        "conclusions": words::conclusions(measured),
        "charts": charts.chain(selection).collect_vec(),
    });
    page("backtest.html", &values)
}
