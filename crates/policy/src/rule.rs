//! Judges a change by one rule.

use std::collections::BTreeSet;

use patchgate_core::words::{clip, count};
use patchgate_core::{Known, Role, Unknown};

use super::explain::{advice, deciding_values};
use super::expr::{Evaluator, Expr, FILE_VARIABLE, LINE_VARIABLE, Template, Value};
use super::facts::{Approvals, File, Line, Person, Waiver, Who};
use super::layout::Each;
use super::{Facts, Level, Needs, Offender, PolicyLine, RuleResult, RuleStatus};

const MAX_OFFENDERS: usize = 10_000;
/// More approvals than any rule asks for.
const CROWD: usize = 50;

/// A checked rule.
#[derive(Debug, Clone)]
pub struct Rule {
    /// Its id.
    pub id: String,
    /// What its failure does.
    pub level: Level,
    /// It only says that it would block.
    pub advisory: bool,
    /// The facts that it may read.
    pub needs: Needs,
    pub(crate) each: Option<Each>,
    pub(crate) when: Option<Condition>,
    pub(crate) require: Condition,
    /// It asks only about tests and coverage, so it has nothing to judge if no suite applies.
    pub(crate) is_about_tests: bool,
    pub(crate) message: Option<Template>,
    pub(crate) unblock: Option<Template>,
    pub(crate) waivable_by: Vec<Who>,
    /// Whom to ask for a review while it fails.
    pub(crate) reviewers: Vec<Who>,
    pub(crate) skips_if_unknown: bool,
    /// The logins that it names.
    pub(crate) people: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Condition {
    pub expr: Expr,
    pub source: PolicyLine,
}

/// The change, a file or a line.
#[derive(Clone, Copy, Default)]
struct Subject<'a> {
    file: Option<&'a File>,
    line: Option<&'a Line>,
}

/// What a rule made of all its subjects.
#[derive(Default)]
struct Findings<'a> {
    /// Some subject met `when` and `require`.
    has_passed_any: bool,
    failures: usize,
    /// The first [`MAX_OFFENDERS`] of them.
    failed: Vec<Subject<'a>>,
    /// The first condition that could not be decided.
    unknown: Option<Undecided<'a>>,
}

struct Undecided<'a> {
    condition: &'a Condition,
    why: Unknown,
}

/// A rule's result, and the steps that it took.
pub(crate) struct Judged {
    pub result: RuleResult,
    pub steps: usize,
}

impl<'a> Subject<'a> {
    fn bind(self, evaluator: &mut Evaluator<'a>) {
        if let Some(file) = self.file {
            evaluator.bind(FILE_VARIABLE, Ok(Value::Record(file)));
        }
        if let Some(line) = self.line {
            evaluator.bind(LINE_VARIABLE, Ok(Value::Record(line)));
        }
    }
}

impl<'a> Findings<'a> {
    fn note_unknown(&mut self, condition: &'a Condition, why: Unknown) {
        self.unknown.get_or_insert(Undecided { condition, why });
    }

    fn status(&self) -> RuleStatus {
        match self {
            Self { failures: 1.., .. } => RuleStatus::Failed,
            Self { unknown: Some(_), .. } => RuleStatus::Unknown,
            Self { has_passed_any: true, .. } => RuleStatus::Passed,
            _ => RuleStatus::Skipped,
        }
    }
}

impl Rule {
    /// Stops once it has taken `budget` steps.
    pub(crate) fn judge(&self, facts: &Facts, budget: usize) -> Judged {
        let mut result = RuleResult {
            id: self.id.clone(),
            status: RuleStatus::Skipped,
            level: self.level,
            advisory: self.advisory,
            message: None,
            source: self.require.source.clone(),
            values: Vec::new(),
            unblock: None,
            waivable_by: self.waivable_by.iter().map(Who::to_string).collect(),
            waiver_line: None,
            waits_for_people: false,
            offenders: Vec::new(),
        };
        if self.is_about_tests && facts.tests.as_ref().is_ok_and(|tests| tests.not_needed) {
            result.message = Some("no suite of tests applies to this change".to_owned());
            return Judged { result, steps: 0 };
        }
        let mut evaluator = Evaluator::new(facts, None, budget);
        let findings = self.examine(&mut evaluator);
        result.status = findings.status();
        match (result.status, &findings.unknown) {
            (RuleStatus::Failed, _) => self.describe_failure(&findings, &mut evaluator, &mut result),
            (_, Some(Undecided { condition, why })) => {
                result.source = condition.source.clone();
                result.message = Some(why.to_string());
            }
            _ if self.each.is_some() => {}
            (RuleStatus::Passed, _) => result.values = self.values(&mut evaluator),
            _ => {
                let when = self.when.as_ref().unwrap_or(&self.require);
                result.source = when.source.clone();
                result.values = deciding_values([&when.expr], &mut evaluator);
            }
        }
        if result.status == RuleStatus::Unknown && self.skips_if_unknown {
            result.status = RuleStatus::Skipped;
        }
        let mut steps = evaluator.steps();
        if matches!(result.status, RuleStatus::Failed | RuleStatus::Unknown) {
            self.apply_waivers(facts, &mut result);
        }
        if result.status == RuleStatus::Failed && self.needs.approvals() && facts.approvals.is_ok() {
            let approvals = self.ample_approvals(facts);
            let mut evaluator = Evaluator::new(facts, Some(&approvals), budget);
            let status = self.examine(&mut evaluator).status();
            result.waits_for_people = matches!(status, RuleStatus::Passed | RuleStatus::Skipped);
            steps += evaluator.steps();
        }
        Judged { result, steps }
    }

    fn examine<'a>(&'a self, evaluator: &mut Evaluator<'a>) -> Findings<'a> {
        let mut findings = Findings::default();
        let Some(each) = self.each else {
            self.check(Subject::default(), self.when.as_ref(), evaluator, &mut findings);
            return findings;
        };
        let files = match evaluator.facts.change.known_files() {
            Ok(files) => files,
            Err(why) => {
                findings.note_unknown(&self.require, why);
                return findings;
            }
        };
        for file in files {
            let subject = Subject { file: Some(file), line: None };
            match each {
                Each::File => self.check(subject, self.when.as_ref(), evaluator, &mut findings),
                Each::Line => self.check_lines(file, evaluator, &mut findings),
            }
            if evaluator.is_exhausted() && findings.unknown.is_some() {
                break;
            }
        }
        findings
    }

    /// Most `when`s are settled by the file alone, so one is first tried with the line unknown.
    fn check_lines<'a>(&'a self, file: &'a File, evaluator: &mut Evaluator<'a>, findings: &mut Findings<'a>) {
        let subject = Subject { file: Some(file), line: None };
        subject.bind(evaluator);
        let no_line = file.added_lines.as_ref().err().cloned().unwrap_or(Unknown(String::new()));
        evaluator.bind(LINE_VARIABLE, Err(no_line));
        let when = match self.when.as_ref().map_or(Ok(true), |when| evaluator.test(&when.expr)) {
            Ok(false) => return,
            Ok(true) => None,
            Err(_) => self.when.as_ref(),
        };
        match &file.added_lines {
            Ok(lines) => {
                for line in lines {
                    self.check(Subject { line: Some(line), ..subject }, when, evaluator, findings);
                }
            }
            Err(_) if evaluator.test(&self.require.expr) == Ok(true) && when.is_none() => {
                findings.has_passed_any = true
            }
            Err(why) => findings.note_unknown(&self.require, why.clone()),
        }
    }

    fn check<'a>(
        &'a self,
        subject: Subject<'a>,
        when: Option<&'a Condition>,
        evaluator: &mut Evaluator<'a>,
        findings: &mut Findings<'a>,
    ) {
        subject.bind(evaluator);
        if let Some(when) = when {
            match evaluator.test(&when.expr) {
                Ok(true) => {}
                Ok(false) => return,
                Err(why) => return findings.note_unknown(when, why),
            }
        }
        match evaluator.test(&self.require.expr) {
            Ok(true) => findings.has_passed_any = true,
            Ok(false) => {
                findings.failures += 1;
                if findings.failures <= MAX_OFFENDERS {
                    findings.failed.push(subject);
                }
            }
            Err(why) => findings.note_unknown(&self.require, why),
        }
    }

    fn values<'a>(&'a self, evaluator: &mut Evaluator<'a>) -> Vec<(String, String)> {
        deciding_values([&self.require].into_iter().chain(&self.when).map(|condition| &condition.expr), evaluator)
    }

    fn describe_failure<'a>(&'a self, findings: &Findings<'a>, evaluator: &mut Evaluator<'a>, result: &mut RuleResult) {
        for subject in &findings.failed {
            subject.bind(evaluator);
            result.offenders.extend(subject.file.map(|file| Offender {
                path: file.path.clone(),
                line: subject.line.map(|line| line.number),
                message: self.message.as_ref().map(|message| message.fill(evaluator)),
            }));
        }
        // The values and the advice speak of the first offender.
        if let Some(first) = findings.failed.first() {
            first.bind(evaluator);
        }
        let noun = self.each.map(|each| if each == Each::File { "file" } else { "line" });
        let tally = noun.map(|noun| count(findings.failures, noun));
        result.message = match (&self.message, &tally) {
            (Some(message), _) if !message.varies() && findings.failures <= MAX_OFFENDERS => {
                Some(message.fill(evaluator))
            }
            (_, Some(tally)) => Some(format!("broken by {tally}")),
            _ => None,
        };
        // The text of a line may be the very secret that the rule has caught.
        if self.each != Some(Each::Line) {
            result.values = self.values(evaluator);
        }
        if let Some(first) = result.offenders.first().filter(|_| self.each == Some(Each::File)) {
            result.values.retain(|(name, _)| name != "file.path" && name != "file");
            result.values.insert(0, ("file.path".to_owned(), Value::Str(&first.path).quoted()));
        }
        result.unblock = match (&self.unblock, tally) {
            (Some(unblock), _) => Some(unblock.fill(evaluator)),
            (None, Some(tally)) if self.require.expr.reads_variables() || self.require.expr.is_constant() => {
                Some(format!("change or take out the {} listed", tally.strip_prefix("1 ").unwrap_or(&tally)))
            }
            _ if self.require.expr.is_constant() => {
                self.when.as_ref().and_then(|when| advice(&when.expr, false, evaluator))
            }
            _ => advice(&self.require.expr, true, evaluator),
        };
    }

    /// Whether `person` is among those who may waive it.
    pub fn is_waivable_by(&self, person: &Person) -> Known<bool> {
        super::expr::decide(true, self.waivable_by.iter().map(|who| who.includes(person)))
    }

    fn apply_waivers(&self, facts: &Facts, result: &mut RuleResult) {
        if self.waivable_by.is_empty() {
            return;
        }
        let counts = |waiver: &&Waiver| {
            waiver.rule.eq_ignore_ascii_case(&self.id)
                && !waiver.reason.trim().is_empty()
                && facts.pr.author.as_ref().is_ok_and(|author| !author.login.eq_ignore_ascii_case(&waiver.by.login))
                && self.is_waivable_by(&waiver.by) == Ok(true)
        };
        if let Some(waiver) = facts.waivers.iter().find(counts) {
            result.status = RuleStatus::Waived;
            result.message = Some(format!("waived by {}: {}", waiver.by.login, clip(waiver.reason.trim(), 500)));
            result.unblock = None;
        } else {
            let head = Some(facts.change.head.as_str()).filter(|head| !head.is_empty()).unwrap_or("SHA");
            result.waiver_line = Some(format!("patchgate waive {} {head}: REASON", self.id));
        }
    }

    /// Everyone who could approve has done so.
    fn ample_approvals(&self, facts: &Facts) -> Approvals {
        let is_author =
            |login: &String| facts.pr.author.as_ref().is_ok_and(|author| author.login.eq_ignore_ascii_case(login));
        let named = self.people.iter().filter(|login| !is_author(login)).cloned();
        let teams = || self.needs.teams.iter().map(|team| (team.clone(), Ok(true))).collect();
        let logins = named.chain((0..CROWD).map(|number| format!("reviewer {number}")));
        Approvals {
            users: logins.map(|login| Person { login, role: Ok(Role::Admin), teams: teams() }).collect(),
            changes_requested_by: Vec::new(),
            awaiting_owners: Ok(Vec::new()),
        }
    }
}
