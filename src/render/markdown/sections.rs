//! The parts of a comment. Every line begins with our own text.

use itertools::Itertools;
use patchgate_core::words::{count, some_of};
use patchgate_git::short;
use patchgate_policy::{Level, RuleResult, RuleStatus, Verdict};
use patchgate_risk::{FileRisk, Passage};

use super::{Detail, Links, code, prose};
use crate::outcome::Outcome;
use crate::render::summary;

pub(super) const REASONS: usize = 3;
const FOLDED_ITEMS: usize = 20;
/// A line break within a list item.
pub(super) const BREAK: &str = "<br>";

pub(super) struct Page<'a> {
    pub outcome: &'a Outcome,
    pub links: &'a Links,
    pub detail: Detail,
}

impl Page<'_> {
    pub fn overridden(&self) -> String {
        let given = self.outcome.overridden.iter();
        given.map(|given| format!("**Overridden** by {}: {}", code(&given.by), prose(&given.reason))).join("")
    }

    /// The rules that need attention, those that block first.
    pub fn rules(&self) -> String {
        list(&summary::worth_showing(&self.outcome.rules), self.detail.rules, "- ", |rule| self.rule(rule))
    }

    /// These say why an approval or a waiver did not count, so they are folded only on a pass.
    pub fn warnings(&self) -> String {
        let shown = self.outcome.warnings.iter().take(self.unfolded_warnings());
        shown.map(|warning| format!("> ℹ️ {}", prose(warning))).join("\n>\n")
    }

    fn unfolded_warnings(&self) -> usize {
        if self.outcome.enforced() == Verdict::Pass { 0 } else { self.detail.items }
    }

    fn rule(&self, rule: &RuleResult) -> String {
        let (icon, label) = match (rule.status, rule.level) {
            (RuleStatus::Waived, _) => ("☑️", ""),
            (RuleStatus::Unknown, _) => ("❓", " could not be checked"),
            (_, Level::Note) => ("ℹ️", ""),
            (_, Level::Warn) => ("⚠️", ""),
            _ if rule.advisory || self.outcome.enforced() == Verdict::Pass => ("⚠️", " would block"),
            _ if rule.waits_for_people => ("⏳", ""),
            _ => ("❌", ""),
        };
        let to = if rule.level == Level::Block { "To unblock" } else { "To clear" };
        let step = rule.unblock.as_ref().filter(|_| rule.status != RuleStatus::Waived);
        let step = step.map(|step| format!("**{to}:** {}", prose(step)));
        // The condition is in the details, unless there is nothing else to say.
        let said = rule.message.as_deref().map(prose).or_else(|| step.is_none().then(|| self.condition(rule)));
        let said = said.into_iter().chain(step).join(BREAK);
        let mut lines = vec![format!("{icon} **{}**{label} · {said}", code(&rule.id))];
        if rule.status != RuleStatus::Waived {
            let who = rule.waivable_by.iter().take(self.detail.items).map(|who| code(who)).join(", ");
            let offer = |line: &String| format!("Or waive it with the comment {} (allowed: {who})", code(line));
            lines.extend(rule.waiver_line.iter().map(offer));
        }
        let offenders = list(&rule.offenders, self.detail.items, "  - ", |offender| {
            let own_message = offender.message.as_ref().filter(|&message| Some(message) != rule.message.as_ref());
            let message = own_message.map(|message| format!(" {}", prose(message))).unwrap_or_default();
            self.link(&offender.path, offender.line) + &message
        });
        lines_of([lines.join(BREAK), offenders], "\n")
    }

    fn condition(&self, rule: &RuleResult) -> String {
        let values = rule.values.iter().take(self.detail.items);
        let values = values.map(|(name, value)| code(&format!("{name} = {value}"))).join(", ");
        lines_of([code(&rule.source.text), values], ", with ")
    }

    pub fn risk(&self) -> String {
        let Ok(risk) = &self.outcome.risk else { return String::new() };
        let summary = format!("**Risk:** {}", prose(&summary::risk(risk)));
        let passages = summary::read_first(risk).map(|passage| self.passage(passage));
        let items = passages.chain(summary::riskier_files(risk).map(|file| self.risky_file(file)));
        lines_of([summary, items.take(self.detail.items).map(|item| format!("- {item}")).join("\n")], "\n\n")
    }

    fn passage(&self, passage: &Passage) -> String {
        format!(
            "Read first: {} {}",
            self.link(&passage.path, Some(passage.line)),
            prose(&summary::passage_reason(passage))
        )
    }

    fn risky_file(&self, file: &FileRisk) -> String {
        format!("{} {}", self.link(&file.path, None), prose(&file.reasons.iter().take(REASONS).join("; ")))
    }

    pub fn preview(&self) -> String {
        let Some(preview) = &self.outcome.preview else { return String::new() };
        let result = match (&preview.error, preview.verdict) {
            (Some(error), _) => format!("It does not load: {}", prose(error)),
            (_, Some(Verdict::Pass)) => "It would pass this change.".into(),
            (_, Some(Verdict::Blocked)) => "It would block this change.".into(),
            (_, Some(Verdict::Undecided)) => "It could not decide on this change.".into(),
            (None, None) => String::new(),
        };
        let removed = preview.removed.iter().take(FOLDED_ITEMS).map(|id| code(id)).join(", ");
        let removed = if removed.is_empty() { removed } else { format!("It removes {removed}.") };
        let edits = format!("**This change edits {}**, which takes effect once merged.", code(&preview.file));
        lines_of([edits, result, removed], " ")
    }

    pub fn folded(&self) -> String {
        let Outcome { change, ranking, .. } = self.outcome;
        let tests = self.outcome.tests.as_ref().ok();
        let names =
            |title: &str, names: Option<&Vec<String>>| titled(title, names.map_or(&[], Vec::as_slice), |n| code(n));
        let risk = self.outcome.risk.as_ref().map_or_else(|why| format!("unknown: {why}"), |risk| risk.basis.clone());
        let notes = self.outcome.warnings.iter().skip(self.unfolded_warnings()).chain(&ranking.notes).collect_vec();
        let blocks = [
            titled("Rules", &self.outcome.rules, |rule| self.decision(rule)),
            titled("Failures", &ranking.causes, |cause| {
                let tests = some_of(&cause.tests.iter().map(|test| code(test)).collect_vec(), self.detail.items);
                format!("{}{BREAK}in {}: {tests}", code(&cause.summary), count(cause.tests.len(), "test"))
            }),
            names("Failing tests", tests.filter(|_| ranking.causes.is_empty()).map(|tests| &tests.failing)),
            names("Suites that failed to run", tests.map(|tests| &tests.suite_errors)),
            names("Passed on a retry", tests.map(|tests| &tests.flaky)),
            names("Failed in quarantine", tests.map(|tests| &tests.quarantined)),
            titled("Notes", &notes, |note| format!("ℹ️ {}", prose(note))),
            format!("**Risk:** {}", prose(&risk)),
            format!(
                "**Change:** {} at {}, {}, +{} −{}",
                code(&change.name),
                short(&change.head),
                count(change.files, "file"),
                change.added,
                change.deleted
            ),
        ];
        format!(
            "<details>\n<summary>Every rule, and other details</summary>\n<br>\n\n{}\n\n</details>",
            lines_of(blocks, "\n\n")
        )
    }

    fn decision(&self, rule: &RuleResult) -> String {
        let status = match rule.status {
            RuleStatus::Passed => "passed",
            RuleStatus::Failed => "failed",
            RuleStatus::Skipped => "does not apply",
            RuleStatus::Unknown => "is unknown",
            RuleStatus::Waived => "was waived",
        };
        let place = code(&format!("{}:{}", rule.source.file, rule.source.line));
        let why = if needs_attention(rule) { format!(" at {place}: {}", self.condition(rule)) } else { String::new() };
        format!("{} {status}{why}", code(&rule.id))
    }

    pub(super) fn link(&self, path: &str, line: Option<u32>) -> String {
        self.links.to(&self.outcome.change.head, path, line)
    }
}

fn needs_attention(rule: &RuleResult) -> bool {
    !matches!(rule.status, RuleStatus::Passed | RuleStatus::Skipped)
}

pub(super) fn lines_of<const N: usize>(parts: [String; N], between: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).join(between)
}

fn list<T>(items: &[T], most: usize, bullet: &str, show: impl Fn(&T) -> String) -> String {
    let rest = (most > 0 && items.len() > most).then(|| format!("and {} more", items.len() - most));
    items.iter().take(most).map(show).chain(rest).map(|item| format!("{bullet}{item}")).join("\n")
}

fn titled<T>(title: &str, items: &[T], show: impl Fn(&T) -> String) -> String {
    if items.is_empty() { String::new() } else { format!("**{title}**\n\n{}", list(items, FOLDED_ITEMS, "- ", show)) }
}

/// `text` with a capital and a full stop, unless it begins with a name from the code.
pub(super) fn sentence(text: &str) -> String {
    let mut sentence = text.trim_end_matches('.').to_owned();
    if sentence.split(' ').next().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())) {
        sentence.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    if sentence.is_empty() { sentence } else { sentence + "." }
}
