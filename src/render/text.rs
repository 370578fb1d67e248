//! An outcome, for a person at a terminal or reading a CI log.

use anstyle::{AnsiColor, Style};

use super::ranking::top_lines;
use super::terminal::inert;
use super::words::{clip, count, some_of};
use crate::Known;
use crate::outcome::{Outcome, Preview, TestSummary};
use crate::policy::{Level, RuleResult, RuleStatus, Verdict};
use crate::risk::{Risk, RiskLevel};

const MOST_LISTED: usize = 5;
const MOST_SUSPECTS: usize = 3;
const MOST_RISKY_FILES: usize = 3;
const LONGEST_LINE: usize = 600;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

pub fn outcome(outcome: &Outcome) -> String {
    let mut page = Page::default();
    page.headline(outcome);
    let mut shown: Vec<&RuleResult> = outcome.rules.iter().filter(|rule| !is_quiet(rule)).collect();
    shown.sort_by_key(|rule| (rule.level as u8, rule.advisory, rule.status == RuleStatus::Waived));
    shown.into_iter().for_each(|rule| page.rule(rule, outcome.advisory));
    page.gap();
    page.tests(outcome);
    page.risk(&outcome.risk);
    outcome.preview.iter().for_each(|preview| page.preview(preview));
    page.gap();
    if !outcome.reports.is_empty() {
        page.line(DIM, "reports:", &some_of(&outcome.reports, MOST_LISTED));
    }
    outcome.warnings.iter().for_each(|warning| page.line(YELLOW, "note:", warning));
    page.0.trim_end().to_owned() + "\n"
}

fn is_quiet(rule: &RuleResult) -> bool {
    matches!(rule.status, RuleStatus::Passed | RuleStatus::Skipped)
}

/// Every line goes through [`Page::line`], so no outside text is printed raw.
#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, style: Style, label: &str, text: &str) {
        let gap = if label.trim().is_empty() || text.is_empty() { "" } else { " " };
        self.0 += &format!("{style}{}{style:#}{gap}{}\n", inert(label), inert(&clip(text, LONGEST_LINE)));
    }

    fn indented(&mut self, text: &str) {
        self.line(Style::new(), "    ", text);
    }

    fn gap(&mut self) {
        if !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    fn headline(&mut self, outcome: &Outcome) {
        let rules = count(outcome.rules.len(), "rule");
        let blockers = |status| outcome.blockers().filter(|rule| rule.status == status).count();
        let (failed, unknown) = (blockers(RuleStatus::Failed), blockers(RuleStatus::Unknown));
        let would_block =
            outcome.rules.iter().filter(|rule| rule.advisory && rule.level == Level::Block && !is_quiet(rule));
        let would_block = would_block.filter(|rule| rule.status != RuleStatus::Waived).count();
        let (style, label, text) = match (outcome.verdict, &outcome.overridden) {
            (_, Some(given)) => (YELLOW, "! overridden:", format!("{} let it pass: {}", given.by, given.reason)),
            (Verdict::Pass, _) if outcome.policies.is_empty() => {
                (GREEN, "✓ passed:", "no policy, so nothing blocks".into())
            }
            (Verdict::Pass, _) if would_block > 0 => {
                (YELLOW, "✓ passed:", format!("{would_block} of {rules} would block"))
            }
            (Verdict::Pass, _) => (GREEN, "✓ passed:", format!("{rules} checked, none blocks")),
            (Verdict::Blocked, _) if outcome.advisory => {
                (YELLOW, "! would block:", format!("{failed} of {rules} failed"))
            }
            (Verdict::Blocked, _) => (RED, "✗ blocked:", format!("{failed} of {rules} failed")),
            (Verdict::Undecided, _) => {
                let label = if outcome.advisory { "! would block:" } else { "? undecided:" };
                (YELLOW, label, format!("{unknown} of {rules} could not be decided"))
            }
        };
        let change = &outcome.change;
        let size = format!("{}, +{} -{}", count(change.files, "file"), change.added, change.deleted);
        self.line(style, label, &format!("{text}   ({}, {size})", change.name));
    }

    fn rule(&mut self, rule: &RuleResult, gate_is_advisory: bool) {
        let advisory = rule.advisory || gate_is_advisory;
        let (style, mark, remark) = match (rule.status, rule.level) {
            (RuleStatus::Waived, _) => (GREEN, "~", " (waived)"),
            (_, Level::Block) if advisory => (YELLOW, "!", " (would block)"),
            (RuleStatus::Unknown, Level::Block) => (YELLOW, "?", ""),
            (RuleStatus::Unknown, _) => (DIM, "?", " (does not block)"),
            (_, Level::Block) => (RED, "✗", ""),
            (_, Level::Warn) => (YELLOW, "!", " (warning)"),
            (_, Level::Note) => (BOLD, "i", " (note)"),
        };
        self.gap();
        let message = rule.message.as_ref().map(|message| format!("  {message}"));
        self.line(style, &format!("{mark} {}{remark}", rule.id), &message.unwrap_or_default());
        if rule.status == RuleStatus::Waived {
            return;
        }
        if !rule.source.text.is_empty() {
            self.line(DIM, "    ╭─", &format!("{}:{}", rule.source.file, rule.source.line));
            self.line(DIM, "    │ ", &rule.source.text);
            rule.values.iter().for_each(|(name, value)| self.line(DIM, "    │ ", &format!("  {name} = {value}")));
        }
        for offender in rule.offenders.iter().take(MOST_LISTED) {
            let line = offender.line.map(|line| format!(":{line}")).unwrap_or_default();
            self.indented(
                format!("{}{line}   {}", offender.path, offender.message.as_deref().unwrap_or_default()).trim_end(),
            );
        }
        if rule.offenders.len() > MOST_LISTED {
            self.indented(&format!("and {} more", rule.offenders.len() - MOST_LISTED));
        }
        let label = if rule.level == Level::Block { "    to unblock:" } else { "    to clear:" };
        rule.unblock.iter().for_each(|unblock| self.line(BOLD, label, unblock));
        if let Some(line) = &rule.waiver_line {
            self.line(BOLD, "    to waive:", &format!("{} can comment `{line}`", rule.waivable_by.join(" or ")));
        }
    }

    fn tests(&mut self, outcome: &Outcome) {
        let tests = match &outcome.tests {
            Ok(tests) => tests,
            Err(unknown) => return self.line(BOLD, "tests:", &format!("unknown: {unknown}")),
        };
        self.line(BOLD, "tests:", &test_counts(tests));
        for (what, names) in [
            ("failed", &tests.failing),
            ("failed outside any test", &tests.suite_errors),
            ("passed on a retry", &tests.flaky),
            ("failed in quarantine", &tests.quarantined),
        ] {
            if !names.is_empty() {
                self.indented(&format!("{what}: {}", some_of(names, MOST_SUSPECTS)));
            }
        }
        let ranking = &outcome.ranking;
        let last_confident = ranking.suspects.iter().rposition(|suspect| suspect.confident).map_or(0, |at| at + 1);
        if !ranking.suspects.is_empty() {
            self.line(BOLD, "most suspicious:", "");
            top_lines(ranking, last_confident.max(MOST_SUSPECTS)).iter().for_each(|line| self.indented(line));
        }
        ranking.notes.iter().for_each(|note| self.indented(note));
        if let Some(patch) = outcome.coverage.patch {
            self.line(BOLD, "coverage:", &format!("{}% of the changed lines", patch.floor()));
        }
    }

    fn risk(&mut self, risk: &Known<Risk>) {
        self.gap();
        let risk = match risk {
            Ok(risk) => risk,
            Err(unknown) => return self.line(BOLD, "risk:", &format!("unknown: {unknown}")),
        };
        self.line(BOLD, "risk:", &risk_sentence(risk));
        for file in risk.files.iter().take(MOST_RISKY_FILES).filter(|_| risk.level > RiskLevel::Low) {
            self.indented(&format!("{}   {}", file.path, file.reasons.join("; ")));
        }
        self.indented(&risk.basis);
    }

    fn preview(&mut self, preview: &Preview) {
        self.gap();
        let said = match preview.verdict {
            Some(Verdict::Pass) => "this change would pass",
            Some(Verdict::Blocked) => "this change would be blocked",
            Some(Verdict::Undecided) => "this change would be undecided",
            None => "it would not load",
        };
        self.line(
            BOLD,
            "policy:",
            &format!("this change edits {}, which takes effect once merged. Then {said}.", preview.file),
        );
        preview.error.iter().flat_map(|error| error.lines()).for_each(|line| self.indented(line));
        if !preview.removed.is_empty() {
            self.indented(&format!("it removes: {}", some_of(&preview.removed, MOST_LISTED)));
        }
        for rule in preview.rules.iter().filter(|rule| !is_quiet(rule)) {
            let status = if rule.status == RuleStatus::Unknown { "is unknown" } else { "fails" };
            self.indented(&format!("{} {status}: {}", rule.id, rule.message.as_ref().unwrap_or(&rule.source.text)));
        }
    }
}

fn test_counts(tests: &TestSummary) -> String {
    let ran = tests.passed + tests.failing.len() + tests.flaky.len() + tests.quarantined.len();
    let skipped = if tests.skipped > 0 { format!(", {} skipped", tests.skipped) } else { String::new() };
    match (tests.failing.len(), tests.suite_errors.len()) {
        (0, 0) if ran == 0 => "no suite applies to this change".into(),
        (0, 0) => format!("{} passed{skipped}", tests.passed + tests.flaky.len()),
        (0, errors) => format!("{} outside any test; {} passed{skipped}", count(errors, "error"), tests.passed),
        (failed, _) => format!("{failed} of {ran} failed{skipped}"),
    }
}

pub(super) fn risk_sentence(risk: &Risk) -> String {
    let level = format!("{:?}", risk.level).to_lowercase();
    let (probability, base_rate) = (100.0 * risk.probability, 100.0 * risk.base_rate);
    format!(
        "{level}, above {:.0}% of changes. Of those that scored like this, {probability:.0}% later needed a fix (all changes: {base_rate:.0}%).",
        risk.percentile.floor()
    )
}
