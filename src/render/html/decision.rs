//! The pages of `check` and `locate`.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_core::words::some_of;
use patchgate_locate::Ranking;
use patchgate_policy::RuleStatus;
use patchgate_risk::Risk;
use serde_json::{Value, json};

use super::chart::{Axis, Chart, Marker, Series};
use super::excerpts::excerpts;
use super::page;
use crate::outcome::{Outcome, Sources};
use crate::render::failures::{self, Group};
use crate::render::summary;

const MOST_SUSPECTS: usize = 30;
const MOST_NAMED_TESTS: usize = 10;

pub fn outcome(outcome: &Outcome) -> Result<String> {
    let rules = summary::worth_showing(&outcome.rules).into_iter();
    let rules = rules.map(|rule| json!({ "standing": summary::rule(rule, outcome.advisory), "result": rule }));
    let ids = |status| outcome.rules.iter().filter(|rule| rule.status == status).map(|rule| &rule.id).collect_vec();
    let notable = outcome
        .tests
        .iter()
        .flat_map(summary::other_notable_tests)
        .map(|(what, names)| (what, some_of(names, MOST_NAMED_TESTS)));
    let unknown = |why| format!("unknown: {why}");
    let values = json!({
        "headline": summary::headline(outcome),
        "change": summary::change(outcome),
        "rules": rules.collect_vec(),
        "passed": ids(RuleStatus::Passed),
        "skipped": ids(RuleStatus::Skipped),
        "tests": outcome.tests.as_ref().map_or_else(unknown, summary::tests),
        "notable_tests": notable.collect_vec(),
        "patch_coverage": outcome.coverage.patch.map(|percent| percent as u8),
        "failures": failures::groups(outcome).iter().map(failure).collect::<Vec<_>>(),
        "comparison": outcome.comparison.is_ok().then(|| crate::render::comparison::lines(outcome, MOST_NAMED_TESTS)),
        "ranking": shaded(&outcome.ranking, &outcome.sources),
        "risk_summary": outcome.risk.as_ref().map_or_else(unknown, summary::risk),
        "risk": outcome.risk.as_ref().ok(),
        "read_first": outcome.risk.as_ref().ok().map(read_first),
        "standing": outcome.risk.as_ref().ok().map(standing),
        "preview": outcome.preview,
        "preview_summary": outcome.preview.as_ref().map(summary::preview),
        "reports": some_of(&outcome.reports, MOST_NAMED_TESTS),
        "warnings": outcome.warnings,
    });
    page("check.html", &values)
}

pub fn ranking(ranking: &Ranking, sources: &Sources) -> Result<String> {
    page("locate.html", &json!({ "ranking": shaded(ranking, sources) }))
}

fn failure(group: &Group) -> Value {
    let command = &group.first.failure.command;
    json!({"name": group.first.name, "others": group.others_in_words(), "origin": group.origin(), "said": group.said, "command": command})
}

fn shaded(ranking: &Ranking, sources: &Sources) -> Value {
    let suspects = &ranking.suspects[..ranking.suspects.len().min(MOST_SUSPECTS)];
    json!({
        "suspects": suspects,
        "causes": ranking.causes,
        "notes": ranking.notes,
        "excerpts": excerpts(suspects, sources),
    })
}

/// Where the change falls among past ones.
fn read_first(risk: &Risk) -> Value {
    let item =
        |passage| json!({ "place": summary::passage_place(passage), "reason": summary::passage_reason(passage) });
    summary::read_first(risk).map(item).collect()
}

fn standing(risk: &Risk) -> Value {
    let last = risk.past.len().saturating_sub(1).max(1) as f64;
    let series = vec![
        Series::solid(
            "past changes",
            risk.past.iter().enumerate().map(|(at, &probability)| (at as f64 / last, probability)),
        ),
        Series::dashed("their average", [(0.0, risk.base_rate), (1.0, risk.base_rate)]),
    ];
    let most = risk.past.iter().fold(risk.probability, |most, &past| most.max(past));
    let (x, y) = (Axis::shares("past changes, safest first", 1.0), Axis::shares("chance of a later fix", most));
    let mut chart = Chart::new("This change among past ones", x, y, series);
    chart.marker = Some(Marker { name: "this change", x: risk.percentile / 100.0, y: risk.probability });
    chart.layout()
}
