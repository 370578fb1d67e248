//! The sentences that every view of an outcome shares. None is escaped yet.

use patchgate_core::terminal::inert;
use patchgate_core::words::count;
use patchgate_policy::{Level, RuleResult, RuleStatus, Verdict};
use patchgate_risk::{FileRisk, Passage, Risk, RiskLevel, Similar};
use serde::Serialize;

use crate::outcome::{Outcome, Preview, TestSummary};

/// How a remark should strike the reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Caution,
    Bad,
    Plain,
}

/// A verdict or a rule's result: a sign, a word or two, and the rest.
#[derive(Serialize)]
pub struct Standing {
    pub tone: Tone,
    pub mark: &'static str,
    pub label: String,
    pub text: String,
}

pub fn headline(outcome: &Outcome) -> Standing {
    let standing = |tone, mark, label: &str, text| Standing { tone, mark, label: label.to_owned(), text };
    let mut headline = match (&outcome.overridden, outcome.verdict) {
        (Some(given), _) => {
            standing(Tone::Caution, "!", "overridden", format!("{} let it pass: {}", given.by, given.reason))
        }
        (None, Verdict::Pass) => {
            let (tone, text) = why_passed(outcome);
            standing(tone, "✓", "passed", text)
        }
        (None, Verdict::Blocked) => standing(Tone::Bad, "✗", "blocked", why_blocked(outcome)),
        (None, Verdict::Undecided) => {
            let text = format!("{} could not be decided", blockers_of_all(outcome, RuleStatus::Unknown));
            standing(Tone::Caution, "?", "undecided", text)
        }
    };
    if outcome.advisory && outcome.verdict != Verdict::Pass {
        headline = standing(Tone::Caution, "!", "would block", headline.text);
    }
    headline
}

fn why_passed(outcome: &Outcome) -> (Tone, String) {
    if outcome.policies.is_empty() {
        return (Tone::Good, "no policy is merged yet, so nothing blocks".into());
    }
    let would_block =
        |rule: &&RuleResult| rule.advisory && rule.level == Level::Block && rule.status != RuleStatus::Waived;
    let all_rules = count(outcome.rules.len(), "rule");
    match worth_showing(&outcome.rules).into_iter().filter(would_block).count() {
        0 => (Tone::Good, format!("{all_rules} checked, none blocks")),
        some => (Tone::Caution, format!("{some} of {all_rules} would block")),
    }
}

fn why_blocked(outcome: &Outcome) -> String {
    let new_failures = outcome.failures.iter().filter(|test| !test.failure.attribution.excused).count();
    let is_about_new_failures = |rule: &RuleResult| rule.source.text.ends_with("tests.new_failures == 0");
    if new_failures > 0 && outcome.blockers().all(is_about_new_failures) {
        count(new_failures, "new failure")
    } else {
        format!("{} failed", blockers_of_all(outcome, RuleStatus::Failed))
    }
}

/// `2 of 5 rules`, for the blocking rules that have this status.
fn blockers_of_all(outcome: &Outcome, status: RuleStatus) -> String {
    let blockers = outcome.blockers().filter(|rule| rule.status == status).count();
    format!("{blockers} of {}", count(outcome.rules.len(), "rule"))
}

/// `main..feature, 4 files, +212 -31`.
pub fn change(outcome: &Outcome) -> String {
    let change = &outcome.change;
    format!("{}, {}, +{} -{}", change.name, count(change.files, "file"), change.added, change.deleted)
}

/// The rules that did not simply pass, gravest first.
pub fn worth_showing(rules: &[RuleResult]) -> Vec<&RuleResult> {
    let mut shown: Vec<_> =
        rules.iter().filter(|rule| !matches!(rule.status, RuleStatus::Passed | RuleStatus::Skipped)).collect();
    shown.sort_by_key(|rule| (rule.status == RuleStatus::Waived, rule.level as u8, rule.advisory));
    shown
}

/// For a rule that is [`worth_showing`].
pub fn rule(rule: &RuleResult, gate_is_advisory: bool) -> Standing {
    let (tone, mark, remark) = match (rule.status, rule.level) {
        (RuleStatus::Waived, _) => (Tone::Good, "~", " (waived)"),
        (_, Level::Block) if rule.advisory || gate_is_advisory => (Tone::Caution, "!", " (would block)"),
        (RuleStatus::Unknown, Level::Block) => (Tone::Caution, "?", ""),
        (RuleStatus::Unknown, _) => (Tone::Plain, "?", " (does not block)"),
        (_, Level::Block) => (Tone::Bad, "✗", ""),
        (_, Level::Warn) => (Tone::Caution, "!", " (warning)"),
        (_, Level::Note) => (Tone::Plain, "i", " (note)"),
    };
    Standing { tone, mark, label: format!("{}{remark}", rule.id), text: rule.message.clone().unwrap_or_default() }
}

pub fn tests(tests: &TestSummary) -> String {
    let ran = tests.passed + tests.failing.len() + tests.flaky.len() + tests.quarantined.len();
    let skipped = if tests.skipped > 0 { format!(", {} skipped", tests.skipped) } else { String::new() };
    match (tests.failing.len(), tests.suite_errors.len()) {
        (0, 0) if ran == 0 => "no suite applies to this change".into(),
        (0, 0) => format!("{} passed{skipped}", tests.passed + tests.flaky.len()),
        (0, errors) => format!("{} outside any test; {} passed{skipped}", count(errors, "error"), tests.passed),
        (failed, _) => format!("{failed} of {ran} failed{skipped}"),
    }
}

/// The tests that did not simply pass and yet count as no failure, under what happened to them.
pub fn other_notable_tests(tests: &TestSummary) -> Vec<(&'static str, &[String])> {
    let groups = [("passed on a retry", &tests.flaky[..]), ("failed in quarantine", &tests.quarantined)];
    groups.into_iter().filter(|(_, names)| !names.is_empty()).collect()
}

pub fn risk(risk: &Risk) -> String {
    let level = format!("{:?}", risk.level).to_lowercase();
    let in_project =
        risk.project.as_ref().map(|it| format!(" ({}% of those to {})", it.percentile.floor(), inert(&it.path)));
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let outlook = match risk.similar {
        Some(Similar { changes, fixed, all_changes, all_fixed, .. }) => format!(
            "Of the {changes} past changes that scored most like this, {fixed} needed a fix (of all: {}).",
            percent(all_fixed as f64 / all_changes as f64)
        ),
        None => format!(
            "Estimated chance of needing a fix: {} (average change: {}).",
            percent(risk.probability),
            percent(risk.base_rate)
        ),
    };
    format!("{level}, above {}% of changes{}. {outlook}", risk.percentile.floor(), in_project.unwrap_or_default())
}

/// How many places a change of this risk is worth pointing to.
fn places_shown(risk: &Risk) -> usize {
    match risk.level {
        RiskLevel::Low => 0,
        RiskLevel::Medium => 1,
        RiskLevel::High => 3,
    }
}

pub fn read_first(risk: &Risk) -> impl Iterator<Item = &Passage> {
    risk.read_first.iter().take(places_shown(risk))
}

/// The files that add more to the risk than any with a passage does, such as configuration, which has none.
pub fn riskier_files(risk: &Risk) -> impl Iterator<Item = &FileRisk> {
    let has_no_passage = |file: &&FileRisk| risk.read_first.iter().all(|passage| passage.path != file.path);
    risk.files.iter().take_while(has_no_passage).filter(|file| !file.reasons.is_empty()).take(places_shown(risk))
}

/// Such as `src/cart.py:12-21`.
pub fn passage_place(Passage { path, line, end_line, .. }: &Passage) -> String {
    if line == end_line { format!("{path}:{line}") } else { format!("{path}:{line}-{end_line}") }
}

pub fn passage_reason(passage: &Passage) -> String {
    let untested = match passage.lines_not_run {
        None | Some(0) => String::new(),
        Some(lines) if lines == passage.lines().count() => "; no test ran it".to_owned(),
        Some(lines) => format!("; no test ran {lines} of its lines"),
    };
    format!("{}{untested}", passage.reason)
}

pub fn preview(preview: &Preview) -> String {
    let then = match preview.verdict {
        Some(Verdict::Pass) => "this change would pass",
        Some(Verdict::Blocked) => "this change would be blocked",
        Some(Verdict::Undecided) => "this change would be undecided",
        None => "it would not load",
    };
    format!("this change edits {}, which takes effect once merged. Then {then}.", preview.file)
}
