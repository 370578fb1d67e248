//! Compares a change's test run with the record of the default branch.

use std::rc::Rc;

use chrono::NaiveDate;
use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_git::{Oid, Repo};
use patchgate_policy::facts::Tests;
use patchgate_policy::{Needs, Policy, QuarantineEntry};
use patchgate_records::{Baseline, Edits, Record, Store, SuiteRun, TestChanges};
use patchgate_runs::{Coverage, TestRun};

use super::suites::TestResults;
use super::{Request, Target};
use crate::outcome::Comparison;

/// A quarantine has done its work once its tests have passed this many recorded runs in a row.
const LONG_GREEN: usize = 20;

/// The record that the change is compared with. Having none yet is normal, and no cause for a warning.
pub fn baseline(
    request: &Request,
    target: &Target,
    results: &TestResults,
    edits: &Edits,
    needs: &Needs,
    warnings: &mut Vec<String>,
) -> Known<Baseline> {
    if results.reports.files.is_empty() {
        return Err(Unknown::because("no report was read, so there is nothing to compare with the default branch"));
    }
    let named = request.folder_of_records().map(|folder| Rc::new(folder) as Rc<dyn Store>);
    let store = named.or_else(|| target.records.clone()).ok_or_else(|| {
        Unknown::because("this job has no records of the default branch; name their folder with --records")
    })?;
    match Baseline::find(store.as_ref(), edits.repo, edits.tested.base) {
        Ok(Some(baseline)) => Ok(baseline),
        Ok(None) => Err(Unknown::because(format_args!("the base has no record yet; {}", store.advice()))),
        Err(why) => {
            let would_tell = needs.record() || results.tests.as_ref().is_ok_and(|tests| tests.failed > 0);
            warnings.extend(would_tell.then(|| why.to_string()));
            Err(why)
        }
    }
}

/// Gives the failures in `results` their origins, and its facts what became of the recorded tests.
pub fn compare_tests(
    baseline: &Known<Baseline>,
    results: &mut TestResults,
    edits: &Edits,
    branch: &str,
) -> Known<Comparison> {
    let baseline = baseline.as_ref().map_err(Unknown::clone).inspect_err(|why| {
        let changes = TestChanges::unknown(why);
        let facts = results.suites.values_mut().chain([&mut results.tests]).flatten();
        facts.filter(|tests| !tests.not_needed).for_each(|tests| add_changes(tests, &[&changes]));
    })?;
    attribute(baseline, results, edits, branch);

    let runs = suite_runs(results);
    let changes = baseline.test_changes(&runs, edits);
    let names = runs.iter().map(|run| run.name.to_owned()).collect_vec();
    for (name, changes) in names.iter().zip(&changes) {
        results.suites.get_mut(name).into_iter().flatten().for_each(|tests| add_changes(tests, &[changes]));
    }
    results.tests.iter_mut().for_each(|tests| add_changes(tests, &changes.iter().collect_vec()));

    // What is known of some suites is shown even if the fact for all of them is not.
    let known = |names: fn(&TestChanges) -> &Known<Vec<String>>| {
        changes.iter().flat_map(names).flatten().unique().cloned().collect()
    };
    let is_compared = |suite: &str| names.iter().any(|name| name == suite);
    Ok(Comparison {
        branch: branch.to_owned(),
        commit: baseline.record.commit.clone(),
        commits_older: baseline.commits_older,
        coverage_commit: baseline.record.coverage_carried_from(is_compared).map(str::to_owned),
        incomplete: changes.iter().find_map(|changes| changes.removed.as_ref().err()).map(ToString::to_string),
        removed: known(|changes| &changes.removed),
        newly_skipped: known(|changes| &changes.newly_skipped),
        slower: changes.iter().flat_map(|it| &it.slower).flatten().unique_by(|test| &test.name).cloned().collect(),
        lost_coverage: Vec::new(),
    })
}

fn attribute(baseline: &Baseline, results: &mut TestResults, edits: &Edits, branch: &str) {
    let reports = &mut results.reports;
    let all = reports.tests.as_mut().unwrap_or(&mut reports.partial_tests);
    if !baseline.attribute(&mut all.cases, edits, branch) {
        return;
    }
    results.tests.iter_mut().for_each(|tests| *tests = crate::facts::tests(all));
    for part in &mut reports.parts {
        // Where suites share a test, the failure that was compared may be another suite's.
        for (case, &position) in part.run.cases.iter_mut().zip(&part.positions) {
            if let (Some(own), Some(compared)) = (&mut case.failure, &all.cases[position].failure)
                && (&own.message, &own.text) == (&compared.message, &compared.text)
            {
                own.attribution = compared.attribution.clone();
            }
        }
        let facts = part.suite.as_ref().and_then(|name| results.suites.get_mut(name));
        facts.into_iter().flatten().for_each(|tests| *tests = crate::facts::tests(&part.run));
    }
}

fn add_changes(tests: &mut Tests, suites: &[&TestChanges]) {
    let joined = |names: fn(&TestChanges) -> Known<Vec<String>>| {
        let lists: Vec<_> = suites.iter().map(|changes| names(changes)).try_collect::<_, _, Unknown>()?;
        Ok(lists.into_iter().flatten().unique().collect())
    };
    tests.removed = joined(|changes| changes.removed.clone());
    tests.newly_skipped = joined(|changes| changes.newly_skipped.clone());
    tests.slower = joined(|changes| Ok(changes.slower.clone()?.into_iter().map(|test| test.name).collect()));
}

/// What each suite that was read did.
pub fn suite_runs(results: &TestResults) -> Vec<SuiteRun<'_>> {
    let reports = &results.reports;
    if reports.parts.is_empty() {
        let (run, whole) = match &reports.tests {
            Ok(run) => (run, Ok(())),
            Err(why) => (&reports.partial_tests, Err(why.clone())),
        };
        return vec![suite_run("", run, whole, Some(&reports.coverage), reports.expects_coverage)];
    }
    let runs = reports.parts.iter().map(|part| {
        let name = part.suite.as_deref().unwrap_or("");
        suite_run(name, &part.run, part.whole.clone(), part.coverage.as_ref(), part.expects_coverage)
    });
    runs.collect()
}

fn suite_run<'a>(
    name: &'a str,
    run: &'a TestRun,
    read: Known<()>,
    coverage: Option<&'a Known<Coverage>>,
    expects_coverage: bool,
) -> SuiteRun<'a> {
    let error = || run.suite_errors.first().map(|error| format!("{} failed outside any test", error.name));
    let broke_off = run.cut_short.clone().or_else(error).map(|why| Unknown(format!("the run was not whole: {why}")));
    SuiteRun {
        name,
        cases: run.cases.iter().collect(),
        whole: read.and(broke_off.map_or(Ok(()), Err)),
        coverage: coverage.and_then(|coverage| coverage.as_ref().ok()),
        expects_coverage,
    }
}

/// What people call the default branch, whose tip is `trusted`.
pub fn branch_name(repo: &Repo, trusted: Oid) -> String {
    let full_name = repo.default_branch().filter(|name| repo.resolve(name) == Ok(trusted));
    full_name.as_deref().map_or("the default branch", short_name).to_owned()
}

pub fn short_name(full_name: &str) -> &str {
    full_name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/origin/")
}

/// A sentence for each quarantine entry whose tests have all long been green.
pub fn idle_quarantines(record: &Record, policy: &Policy, today: NaiveDate) -> Vec<String> {
    let entries = policy.quarantine().iter().filter(|entry| today <= entry.until).collect_vec();
    if entries.is_empty() || record.runs.len() < LONG_GREEN {
        return Vec::new();
    }
    let streaks = record.green_streaks(|name| policy.quarantines(name, today));
    let if_idle = |entry: &QuarantineEntry| {
        let streak = streaks.iter().filter(|(name, _)| entry.names(name)).map(|&(_, streak)| streak).min()?;
        (streak >= LONG_GREEN).then(|| {
            format!(
                "{}: {} has passed its last {streak} recorded runs, so its quarantine can go",
                entry.place, entry.test
            )
        })
    };
    entries.into_iter().filter_map(if_idle).collect()
}
