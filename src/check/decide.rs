//! Turns evidence into an [`Outcome`]. It is pure: nothing here reads git, a file, the host or the clock.

use patchgate_core::{Error, Known, Unknown};
use patchgate_locate::Ranking;
use patchgate_policy::{Actions, Evaluation, Facts, Policy, RuleResult, Verdict};
use patchgate_runs::{Attribution, Failure, Reports, TestStatus};

use super::gather::{Evidence, Proposed};
use super::suites::TestResults;
use super::{advice, preview};
use crate::outcome::{ChangeSummary, CoverageSummary, FailedTest, Outcome, Preview, Sources, TestSummary};

/// What is known of a check before any policy is read.
pub struct Heading {
    pub change: ChangeSummary,
    pub trusted: String,
    pub advisory: bool,
}

pub fn outcome(heading: Heading, evidence: Evidence) -> Outcome {
    let Evidence { policy, facts, approvals, risk, results, comparison, ranking, sources, reports, proposed, warnings } =
        evidence;
    let Evaluation { mut rules, actions, .. } = tracing::info_span!("policy").in_scope(|| policy.evaluate(&facts));
    advice::add(&mut rules, &policy, &approvals, &results);
    rules.extend(proposed.as_ref().and_then(|proposed| proposed.proposal.objection()));
    Outcome {
        verdict: rules.iter().map(RuleResult::verdict).max().unwrap_or(Verdict::Pass),
        advisory: heading.advisory,
        overridden: None,
        change: heading.change,
        trusted: heading.trusted,
        policies: policy.files().to_vec(),
        rules,
        actions,
        approved_by: approvals.ok().map(|approvals| approvals.logins()),
        risk,
        tests: tests(&results),
        failures: failures(&results.reports),
        coverage: coverage(&facts, &results),
        comparison,
        ranking,
        sources,
        reports,
        preview: proposed.map(|proposed| try_proposed(proposed, &policy, facts)),
        warnings,
    }
}

/// The outcome of a check that bad input stopped. It is shown only if an override lets the change pass.
pub fn stopped(heading: Heading, error: &Error) -> Outcome {
    let stopped = Unknown::because("the check stopped early");
    Outcome {
        verdict: Verdict::Undecided,
        advisory: heading.advisory,
        overridden: None,
        change: heading.change,
        trusted: heading.trusted,
        policies: Vec::new(),
        rules: Vec::new(),
        actions: Actions::default(),
        approved_by: None,
        risk: Err(stopped.clone()),
        tests: Err(stopped.clone()),
        comparison: Err(stopped),
        failures: Vec::new(),
        coverage: CoverageSummary::default(),
        ranking: Ranking::default(),
        sources: Sources::new(),
        reports: Vec::new(),
        preview: None,
        warnings: vec![error.to_string()],
    }
}

fn try_proposed(proposed: Proposed, current: &Policy, mut facts: Facts) -> Preview {
    if let Some(results) = proposed.results {
        facts.tests = results.tests;
        facts.suites = results.suites;
    }
    if proposed.is_from_stranger {
        preview::withhold_fact_files(&mut facts);
    }
    proposed.proposal.preview(current, &facts)
}

fn tests(results: &TestResults) -> Known<TestSummary> {
    if results.tests.as_ref().is_ok_and(|tests| tests.not_needed) {
        return Ok(TestSummary::default());
    }
    let run = results.reports.tests.as_ref().map_err(Unknown::clone)?;
    let names =
        |status| run.cases.iter().filter(|case| case.status == status).map(|case| case.id.to_string()).collect();
    Ok(TestSummary {
        passed: run.count(TestStatus::Passed),
        skipped: run.count(TestStatus::Skipped),
        failing: names(TestStatus::Failed),
        flaky: names(TestStatus::Flaky),
        quarantined: names(TestStatus::Quarantined),
        suite_errors: run.suite_errors.iter().map(|error| error.name.clone()).collect(),
    })
}

/// Errors outside any test come first, as they often explain the rest. Excused failures come last.
fn failures(reports: &Reports) -> Vec<FailedTest> {
    let run = reports.tests.as_ref().unwrap_or(&reports.partial_tests);
    let errors = run.suite_errors.iter().map(|error| {
        let attribution = Attribution { excused: false, ..error.failure.attribution.clone() };
        let failure = Failure { attribution, ..error.failure.clone() };
        FailedTest { name: error.name.clone(), outside_tests: true, failure }
    });
    let tests = run.cases.iter().filter(|case| case.status == TestStatus::Failed).map(|case| FailedTest {
        name: case.id.to_string(),
        outside_tests: false,
        failure: case.failure.as_deref().cloned().unwrap_or_default(),
    });
    let mut failures: Vec<FailedTest> = errors.chain(tests).collect();
    failures
        .sort_by_key(|test| (!test.outside_tests, test.failure.attribution.excused, test.failure.attribution.origin));
    failures
}

fn coverage(facts: &Facts, results: &TestResults) -> CoverageSummary {
    let has_lines_to_cover = results.changed_lines.tally().is_ok_and(|tally| tally.coverable > 0);
    let known = |share: &Known<f64>| share.as_ref().ok().copied();
    CoverageSummary {
        total: known(&facts.coverage.total),
        patch: known(&facts.coverage.patch).filter(|_| has_lines_to_cover),
        base: known(&facts.coverage.base),
        delta: known(&facts.coverage.delta),
    }
}
