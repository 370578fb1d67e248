//! What `record` and `tests` print.

use chrono::DateTime;
use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::{clip, count};
use patchgate_git::short;
use patchgate_records::{Mark, Record, Run, TroubledTest};
use serde_json::{Value, json};

use super::style::BOLD;
use crate::overview::Overview;

const MOST_LISTED: usize = 20;
const LONGEST_MESSAGE: usize = 120;

/// A new record, in a line.
pub fn recorded(record: &Record) -> String {
    let mut parts = vec![count(record.test_count(), "test")];
    if let Some(run) = record.runs.iter().find(|run| run.commit == record.commit) {
        parts.extend((run.failed > 0).then(|| format!("{} failed", run.failed)));
        parts.extend((run.flaky > 0).then(|| format!("{} flaky", run.flaky)));
        let source = record.coverage_carried_from(|_| true).map(|from| format!(" (carried from {})", short(from)));
        let source = source.unwrap_or_default();
        parts.extend(run.coverage.map(|percent| format!("{percent:.1}% of the lines ran{source}")));
    }
    let carried = record.carried_count();
    parts.extend((carried > 0).then(|| format!("{carried} carried forward")));
    format!("recorded {}: {}; {} so far\n", short(&record.commit), parts.join(", "), count(record.runs.len(), "run"))
}

pub fn text(overview: &Overview) -> String {
    let health = &overview.health;
    let troubled = |test: &TroubledTest| {
        let marks: String = test.marks.iter().map(|mark| sign(*mark)).collect();
        let message = (!test.message.is_empty()).then(|| format!("    {}", clip(&test.message, LONGEST_MESSAGE)));
        let record = format!("    {marks}  {}, since {}", rate(test), since(overview, test));
        [test.name.clone(), record].into_iter().chain(message).collect_vec()
    };
    let slow = health
        .slow
        .iter()
        .map(|test| vec![format!("{:>7.1} s  {:>3.0}%  {}", test.seconds, 100.0 * test.share, test.name)]);
    let sections = [
        format!("{BOLD}{}{BOLD:#}", inert(&headline(overview))),
        section("broken", health.broken.iter().map(troubled).collect()),
        section("flaky", health.flaky.iter().map(troubled).collect()),
        section("slow", slow.collect()),
        section("quarantines that can go", overview.idle_quarantines.iter().map(|it| vec![it.clone()]).collect()),
        quarantine(overview)
            .map(|entries| format!("{BOLD}to quarantine them, add to the policy:{BOLD:#}\n{entries}"))
            .unwrap_or_default(),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).join("\n\n") + "\n"
}

pub fn json(overview: &Overview) -> Value {
    let run = |run: &Run| {
        json!({
            "commit": run.commit,
            "date": date(run),
            "tests": run.tests,
            "failed": run.failed,
            "flaky": run.flaky,
            "seconds": run.milliseconds as f64 / 1000.0,
            "coverage": run.coverage,
        })
    };
    let troubled = |test: &TroubledTest| {
        let first = &overview.runs[test.since];
        json!({
            "name": test.name,
            "failures": test.failures,
            "runs": test.runs,
            "rate": test.rate(),
            "since": { "commit": first.commit, "date": date(first), "or_earlier": test.may_be_older },
            "message": test.message,
            "history": test.marks,
        })
    };
    json!({
        "branch": overview.branch,
        "runs": overview.runs.iter().map(run).collect_vec(),
        "broken": overview.health.broken.iter().map(troubled).collect_vec(),
        "flaky": overview.health.flaky.iter().map(troubled).collect_vec(),
        "slow": overview.health.slow,
        "quarantine": quarantine(overview),
        "idle_quarantines": overview.idle_quarantines,
    })
}

/// `main: 1 broken, 2 flaky and 0 slow tests in 60 runs, up to 3f9c2ab of 2027-01-04`.
pub(super) fn headline(overview: &Overview) -> String {
    let Overview { branch, runs, health, .. } = overview;
    let (broken, flaky, slow) = (health.broken.len(), health.flaky.len(), health.slow.len());
    let newest = runs.first().map(|run| format!(", up to {} of {}", short(&run.commit), date(run))).unwrap_or_default();
    format!("{branch}: {broken} broken, {flaky} flaky and {slow} slow tests in {}{newest}", count(runs.len(), "run"))
}

pub(super) fn rate(test: &TroubledTest) -> String {
    format!("failed in {} of {} ({:.0}%)", test.failures, count(test.runs as usize, "run"), 100.0 * test.rate())
}

pub(super) fn since(overview: &Overview, test: &TroubledTest) -> String {
    let run = &overview.runs[test.since];
    format!("{} ({}){}", date(run), short(&run.commit), if test.may_be_older { " or earlier" } else { "" })
}

/// The policy's section for the troubled tests that have no entry yet.
pub(super) fn quarantine(overview: &Overview) -> Option<String> {
    let entry = |name: &String| {
        // A JSON string is a YAML string too, whatever the name holds.
        format!("\n  - test: {}\n    until: {}", inert(&json!(name).to_string()), overview.quarantine_until)
    };
    let entries = overview.not_in_quarantine.iter().take(2 * MOST_LISTED).map(entry).join("");
    (!entries.is_empty()).then(|| format!("quarantine:{entries}"))
}

fn section(title: &str, items: Vec<Vec<String>>) -> String {
    if items.is_empty() {
        return String::new();
    }
    let rest = (items.len() > MOST_LISTED).then(|| format!("and {} more", items.len() - MOST_LISTED));
    let lines = items.into_iter().take(MOST_LISTED).flatten().chain(rest);
    format!("{BOLD}{title}:{BOLD:#}\n{}", lines.map(|line| format!("  {}", inert(&line))).join("\n"))
}

fn sign(mark: Mark) -> char {
    match mark {
        Mark::Passed => '·',
        Mark::Failed => '✗',
        Mark::Flaky => '~',
        Mark::Absent => ' ',
    }
}

fn date(run: &Run) -> String {
    DateTime::from_timestamp(run.time, 0).unwrap_or_default().date_naive().to_string()
}
