//! An outcome, for a person at a terminal or reading a CI log.

use anstyle::{AnsiColor, Style};
use patchgate_core::Known;
use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_core::words::{clip, count, some_of};
use patchgate_locate::Suspect;
use patchgate_policy::{Level, RuleResult, RuleStatus};
use patchgate_risk::Risk;

use super::failures::{self, Group};
use super::style::{BAD, BOLD, CAUTION, DIM, GOOD};
use super::summary::{self, Tone};
use crate::outcome::{Outcome, Preview};

const MOST_LISTED: usize = 5;
const TESTS_NAMED: usize = 3;
const LONGEST_SOURCE: usize = 70;
const LONGEST_LINE: usize = 600;

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Caution => CAUTION,
        Tone::Bad => BAD,
        Tone::Plain => BOLD,
    }
}

pub fn outcome(outcome: &Outcome) -> String {
    let mut page = Page::default();
    let headline = summary::headline(outcome);
    let label = format!("{} {}:", headline.mark, headline.label);
    page.line(style(headline.tone), &label, &format!("{}   ({})", headline.text, summary::change(outcome)));
    page.failures(outcome);
    summary::worth_showing(&outcome.rules).into_iter().for_each(|rule| page.rule(rule, outcome.advisory));
    page.gap();
    page.tests(outcome);
    super::comparison::lines(outcome, MOST_LISTED).iter().for_each(|(label, text)| page.line(BOLD, label, text));
    page.risk(&outcome.risk);
    if !outcome.actions.adds_nothing() {
        page.line(BOLD, "on the pull request:", &super::policy::actions(&outcome.actions));
    }
    outcome.preview.iter().for_each(|preview| page.preview(preview));
    page.gap();
    if !outcome.reports.is_empty() {
        page.line(DIM, "reports:", &some_of(&outcome.reports, MOST_LISTED));
    }
    outcome.warnings.iter().for_each(|warning| page.line(style(Tone::Caution), "note:", warning));
    page.text.trim_end().to_owned() + "\n"
}

/// Every line goes through [`Page::line`], so no outside text is printed raw.
#[derive(Default)]
struct Page {
    text: String,
}

impl Page {
    fn line(&mut self, style: Style, label: &str, text: &str) {
        let gap = if label.trim().is_empty() || text.is_empty() { "" } else { " " };
        self.text += &format!("{style}{}{style:#}{gap}{}\n", inert(label), inert(&clip(text, LONGEST_LINE)));
    }

    fn indented(&mut self, text: &str) {
        self.line(Style::new(), "    ", text);
    }

    fn gap(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn failures(&mut self, outcome: &Outcome) {
        let groups = failures::groups(outcome);
        let (excused, counted): (Vec<&Group>, Vec<&Group>) = groups.iter().partition(|group| group.is_excused());
        for group in counted.iter().take(MOST_LISTED) {
            self.gap();
            self.failure_heading(style(Tone::Bad), "✗", group);
            group.said.iter().for_each(|line| self.indented(&redact(line)));
            if !group.suspects.is_empty() && !group.has_confident_suspect() {
                self.line(DIM, "    the evidence is too weak to name a line; these rank highest:", "");
            }
            group.suspects.iter().for_each(|suspect| self.suspect(suspect));
            group.first.failure.command.iter().for_each(|command| self.line(BOLD, "    to run it:", command));
        }
        self.gap();
        let left_out: usize = counted.iter().skip(MOST_LISTED).map(|group| 1 + group.others.len()).sum();
        if left_out > 0 {
            self.line(style(Tone::Bad), "✗", &format!("and {}", count(left_out, "more failure")));
        }
        excused.iter().for_each(|group| self.failure_heading(DIM, "·", group));
    }

    fn failure_heading(&mut self, style: Style, mark: &str, group: &Group) {
        let others = group.others_in_words().map(|others| format!(" {others}")).unwrap_or_default();
        let label = format!("{mark} {}{others}", clip(&group.first.name, LONGEST_LINE));
        self.line(style, &label, format!("  {}", group.origin()).trim_end());
    }

    fn suspect(&mut self, suspect: &Suspect) {
        let source = clip(suspect.source.as_deref().unwrap_or_default(), LONGEST_SOURCE);
        self.line(BOLD, &format!("    {}:{}", suspect.path, suspect.line), format!("  {source}").trim_end());
        self.indented(&format!("    {}", suspect.reasons.join("; ")));
        if let Some(fix) = &suspect.fix {
            self.line(AnsiColor::Red.on_default(), &format!("        - {}", fix.replaces.trim()), "");
            self.line(AnsiColor::Green.on_default(), &format!("        + {}", fix.text.trim()), "");
        }
    }

    fn rule(&mut self, rule: &RuleResult, gate_is_advisory: bool) {
        let standing = summary::rule(rule, gate_is_advisory);
        self.gap();
        self.line(
            style(standing.tone),
            &format!("{} {}", standing.mark, standing.label),
            format!("  {}", standing.text).trim_end(),
        );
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
            self.line(BOLD, "    to waive:", &format!("comment `{line}` (allowed: {})", rule.waivable_by.join(", ")));
        }
    }

    fn tests(&mut self, outcome: &Outcome) {
        let tests = match &outcome.tests {
            Ok(tests) => tests,
            Err(unknown) => return self.line(BOLD, "tests:", &format!("unknown: {unknown}")),
        };
        self.line(BOLD, "tests:", &summary::tests(tests));
        for (what, names) in summary::other_notable_tests(tests) {
            self.indented(&format!("{what}: {}", some_of(names, TESTS_NAMED)));
        }
        outcome.ranking.notes.iter().for_each(|note| self.indented(note));
    }

    fn risk(&mut self, risk: &Known<Risk>) {
        self.gap();
        let risk = match risk {
            Ok(risk) => risk,
            Err(unknown) => return self.line(BOLD, "risk:", &format!("unknown: {unknown}")),
        };
        self.line(BOLD, "risk:", &summary::risk(risk));
        for passage in summary::read_first(risk) {
            self.indented(&format!(
                "read first: {}   {}",
                summary::passage_place(passage),
                summary::passage_reason(passage)
            ));
        }
        for file in summary::riskier_files(risk) {
            self.indented(&format!("{}   {}", file.path, file.reasons.join("; ")));
        }
        self.indented(&risk.basis);
    }

    fn preview(&mut self, preview: &Preview) {
        self.gap();
        self.line(BOLD, "policy:", &summary::preview(preview));
        preview.error.iter().flat_map(|error| error.lines()).for_each(|line| self.indented(line));
        if !preview.removed.is_empty() {
            self.indented(&format!("it removes: {}", some_of(&preview.removed, MOST_LISTED)));
        }
        for rule in summary::worth_showing(&preview.rules) {
            let status = if rule.status == RuleStatus::Unknown { "is unknown" } else { "fails" };
            let label = summary::rule(rule, false).label;
            self.indented(&format!("{label} {status}: {}", rule.message.as_ref().unwrap_or(&rule.source.text)));
        }
    }
}
