//! The sentences that every view of an outcome shares. None is escaped yet.

use patchgate_core::words::count;
use patchgate_policy::{Level, RuleResult, RuleStatus, Verdict};
use patchgate_risk::Risk;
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
    let (above, probability, base_rate) = (risk.percentile.floor(), 100.0 * risk.probability, 100.0 * risk.base_rate);
    format!(
        "{level}, above {above}% of changes. Of those that scored like this, {probability:.0}% later needed a fix (all changes: {base_rate:.0}%)."
    )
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
