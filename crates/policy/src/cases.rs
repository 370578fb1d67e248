//! A policy's own test cases: facts in, expected results out.

use std::collections::BTreeSet;

use itertools::Itertools;
use patchgate_core::Result;
use serde::Serialize;

use super::facts::{Coverage, Fact, Tests};
use super::layout::{self, STATUSES, VERDICTS, word};
use super::problem::{Code, Problem};
use super::yaml::{Data, Entry, Node, Reader};
use super::{Actions, Evaluation, Facts, Offender, Policy, RuleResult, RuleStatus, Verdict};

/// The policy files that a file of cases names, as it spells them.
pub fn policies(name: &str, text: &str) -> Result<Vec<String>> {
    Reader::read(name, text, |reader, root| {
        let fields = reader.fields(root, layout::CASES);
        reader.version(&fields);
        reader.texts(fields.get("policy"))
    })
}

/// Runs the cases in the file called `name` against `policy`.
pub fn run(name: &str, text: &str, policy: &Policy) -> Result<Report> {
    let cases: Vec<Case> = Reader::read(name, text, |reader, root| {
        let Some(node) = reader.fields(root, layout::CASES).get("cases") else { return Vec::new() };
        if node.is_null() || matches!(&node.data, Data::List(cases) if cases.is_empty()) {
            reader.report(Problem::new(Code::MissingKey, node.span.clone(), "there are no cases"));
        }
        reader.list(node).iter().filter_map(|node| Case::read(node, reader, policy)).collect()
    })?;
    let mut fired = BTreeSet::new();
    let results = cases.into_iter().map(|mut case| {
        settle(&mut case.facts, policy);
        let evaluation = policy.evaluate(&case.facts);
        fired.extend(evaluation.rules.iter().positions(|rule| rule.status == RuleStatus::Failed));
        CaseResult {
            mismatches: case.mismatches(&evaluation),
            name: case.name,
            line: case.line,
            actions: evaluation.actions,
        }
    });
    let cases = results.collect();
    let unfired = policy.rules.iter().enumerate().filter(|(at, _)| !fired.contains(at));
    Ok(Report { file: name.to_owned(), cases, unfired: unfired.map(|(_, rule)| rule.id.clone()).collect() })
}

/// How one file of cases came out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The file's name.
    pub file: String,
    /// Each case's result, in order.
    pub cases: Vec<CaseResult>,
    /// The ids of the rules that no case makes fail.
    pub unfired: Vec<String>,
}

/// How one case came out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CaseResult {
    /// Its name.
    pub name: String,
    /// Its first line.
    pub line: u32,
    /// Each way in which the result differs from the expected one. It passed if there are none.
    pub mismatches: Vec<String>,
    /// What would be done on the pull request.
    pub actions: Actions,
}

impl Report {
    /// The number of cases that did not pass.
    pub fn failures(&self) -> usize {
        self.cases.iter().filter(|case| !case.mismatches.is_empty()).count()
    }
}

struct Case {
    name: String,
    line: u32,
    facts: Facts,
    expected: Vec<Expected>,
    verdict: Option<Verdict>,
    actions: Option<Actions>,
}

struct Expected {
    rule: String,
    status: RuleStatus,
    message: Option<String>,
    unblock: Option<String>,
    offenders: Option<Vec<String>>,
}

impl Case {
    fn read(node: &Node, reader: &mut Reader, policy: &Policy) -> Option<Self> {
        let fields = reader.fields(node, layout::CASE);
        let nothing = Node { data: Data::Map([].into()), ..node.clone() };
        let facts = Facts::read(fields.get("facts").unwrap_or(&nothing), reader);
        let entries = reader.entries(fields.get("expect").unwrap_or(&nothing));
        if entries.is_empty() && fields.get("verdict").or(fields.get("actions")).is_none() {
            reader.report(
                Problem::new(Code::MissingKey, node.span.clone(), "this case checks nothing")
                    .help("add `expect`, `verdict` or `actions`"),
            );
        }
        let mut expected = Vec::new();
        for Entry { name: id, key, value: node } in entries {
            let ids = || policy.rules.iter().map(|rule| &rule.id);
            if !ids().any(|known| known == id) {
                reader.report(
                    Problem::new(Code::UnknownName, key.span.clone(), format_args!("there is no rule `{id}`"))
                        .suggest(id, ids()),
                );
            }
            expected.extend(Expected::read(id, node, reader));
        }
        let verdict = fields.get("verdict").and_then(|node| reader.word(node, VERDICTS));
        let actions = fields.get("actions").map(|node| {
            let fields = reader.fields(node, layout::PLANNED);
            let (labels, reviewers) = (reader.texts(fields.get("labels")), reader.texts(fields.get("reviewers")));
            Actions { labels, reviewers, ..Actions::default() }
        });
        Some(Self {
            actions,
            name: reader.text(fields.get("name")?)?.to_owned(),
            line: node.line,
            facts: facts?,
            expected,
            verdict,
        })
    }

    fn mismatches(&self, evaluation: &Evaluation) -> Vec<String> {
        let mut mismatches = Vec::new();
        for expected in &self.expected {
            let results = evaluation.rules.iter().filter(|result| result.id == expected.rule);
            // Of rules that share an id, the gravest speaks.
            let result = results.rev().max_by_key(|result| result.verdict());
            if let Some(mismatch) = result.and_then(|result| expected.mismatch(result)) {
                mismatches.push(format!("{}: {mismatch}", expected.rule));
            }
        }
        if let Some(verdict) = self.verdict.filter(|verdict| *verdict != evaluation.verdict) {
            let (expected, found) = (word(VERDICTS, verdict), word(VERDICTS, evaluation.verdict));
            let blockers = evaluation.rules.iter().filter(|rule| rule.verdict() != Verdict::Pass);
            let blockers = blockers.map(|rule| format!("; {} is {}", rule.id, word(STATUSES, rule.status))).join("");
            mismatches.push(format!("verdict: expected {expected}, got {found}{blockers}"));
        }
        if let Some(expected) = &self.actions {
            let found = &evaluation.actions;
            let as_set = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>();
            for (what, expected, found) in
                [("labels", &expected.labels, &found.labels), ("reviewers", &expected.reviewers, &found.reviewers)]
            {
                if as_set(expected) != as_set(found) {
                    mismatches.push(format!("{what}: expected {expected:?}, got {found:?}"));
                }
            }
        }
        mismatches
    }
}

impl Expected {
    fn read(rule: &str, node: &Node, reader: &mut Reader) -> Option<Self> {
        // It is a status alone, or a mapping that holds one.
        let fields = node.scalar().is_none().then(|| reader.fields(node, layout::EXPECTED));
        let field = |key| fields.as_ref()?.get(key);
        let [message, unblock] = ["message", "unblock"].map(|key| reader.text(field(key)?).map(str::to_owned));
        let offenders = field("offenders").map(|node| reader.texts(Some(node)));
        let status = reader.word(if fields.is_some() { field("status")? } else { node }, STATUSES)?;
        Some(Self { rule: rule.to_owned(), status, message, unblock, offenders })
    }

    fn mismatch(&self, result: &RuleResult) -> Option<String> {
        if result.status != self.status {
            let values = result.values.iter().map(|(name, value)| format!("; {name} = {value}"));
            let why = values.chain(result.message.iter().map(|message| format!("; {message}"))).join("");
            return Some(format!(
                "expected {}, got {}{why}",
                word(STATUSES, self.status),
                word(STATUSES, result.status)
            ));
        }
        let messages = result.message.iter().chain(result.offenders.iter().flat_map(|offender| &offender.message));
        for (what, part, found) in [
            ("message", &self.message, messages.collect_vec()),
            ("advice", &self.unblock, result.unblock.iter().collect()),
        ] {
            if let Some(part) = part.as_ref().filter(|part| !found.iter().any(|text| text.contains(*part))) {
                return Some(format!("expected {part:?} in the {what}, got {found:?}"));
            }
        }
        let expected = self.offenders.as_ref()?.iter().cloned().sorted().collect_vec();
        let found = result.offenders.iter().map(place_of).sorted().collect_vec();
        (expected != found).then(|| format!("expected the offenders {expected:?}, got {found:?}"))
    }
}

/// As a case spells it: `path` or `path:line`.
fn place_of(offender: &Offender) -> String {
    match offender.line {
        Some(line) => format!("{}:{line}", offender.path),
        None => offender.path.clone(),
    }
}

/// Does to a case's facts what `check` does while it gathers real ones.
fn settle(facts: &mut Facts, policy: &Policy) {
    let author = facts.pr.author.as_ref().ok().map(|author| author.login.to_lowercase());
    for approvals in facts.approvals.iter_mut() {
        approvals.users.retain(|user| Some(user.login.to_lowercase()) != author);
    }
    let teams = policy.needs().teams;
    let approvers = facts.approvals.iter_mut().flat_map(|approvals| &mut approvals.users);
    for person in approvers.chain(&mut facts.pr.author).chain(facts.waivers.iter_mut().map(|waiver| &mut waiver.by)) {
        for team in &teams {
            person.teams.entry(team.clone()).or_insert(Ok(false));
        }
    }
    let not_needed = || Ok(Tests::not_needed());
    let skipped = policy.suites.iter().filter(|suite| !suite.applies(facts)).collect_vec();
    facts.suites.extend(skipped.iter().map(|suite| (suite.name.clone(), not_needed())));
    facts.suite_coverage.extend(skipped.iter().map(|suite| (suite.name.clone(), Coverage::not_needed())));
    if !skipped.is_empty() && skipped.len() == policy.suites.len() {
        facts.tests = not_needed();
    }
}
