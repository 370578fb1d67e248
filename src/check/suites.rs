//! Reads the reports of each suite that applies.

use std::collections::{BTreeMap, HashSet};
use std::path::{self, Path};

use patchgate_core::{Known, Result, Unknown};
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_policy::facts::Tests;
use patchgate_policy::{Facts, Policy, Suite, facts};
use patchgate_runs as reports;
use patchgate_runs::{ChangedCoverage, Coverage, Reports, TestRun};

use super::Request;

pub struct TestResults {
    /// Every suite that applies, as one.
    pub reports: Reports,
    pub tests: Known<Tests>,
    pub suites: BTreeMap<String, Known<Tests>>,
    pub changed_lines: ChangedCoverage,
}

impl TestResults {
    pub fn read(
        repo: &Repo,
        request: &Request,
        policy: &Policy,
        facts: &Facts,
        sources: &Snapshot,
        change: &Change,
        trusted: &Snapshot,
    ) -> Result<Self> {
        let today = request.today;
        let quarantine = |test: &str| policy.quarantines(test, today);
        let load = |wanted: &reports::Request| reports::load_with_quarantine(wanted, Some(sources), &quarantine);
        let lacks_patterns = |suite: &Suite| suite.junit.is_empty() && !suite.is_catch_all();
        let without_patterns = policy.suites().iter().filter(|suite| lacks_patterns(suite)).count();
        let named = reports::Request {
            junit: request.junit.clone(),
            coverage: request.coverage.clone(),
            workdir: repo.workdir().map(Path::to_owned),
            ..reports::Request::default()
        };
        let not_needed = || Ok(Tests::not_needed());
        let (mut loaded, mut suites) = (Vec::new(), BTreeMap::new());
        let mut named_were_read = false;
        for suite in policy.suites() {
            if suite.applies(facts) {
                let needs_own_runs = lacks_patterns(suite) && without_patterns > 1;
                let reports = load(&reports::Request { needs_own_runs, ..suite_request(suite, &named) })?;
                suites.insert(suite.name.clone(), tests_fact(&reports.tests));
                named_were_read |= suite.junit.is_empty();
                loaded.push(reports);
            } else {
                suites.insert(suite.name.clone(), not_needed());
            }
        }
        // A report that the caller names counts, even if no suite asks for it.
        if policy.suites().is_empty() || (!request.junit.is_empty() && !named_were_read) {
            let reports = load(&named)?;
            // Where no suite applies, the step that writes it may not have run.
            if policy.suites().is_empty() || !loaded.is_empty() || !reports.files.is_empty() {
                loaded.push(reports);
            }
        }
        let none_applies = loaded.is_empty();
        let reports = Reports::merge(without_repeats(loaded));
        let tests = if none_applies { not_needed() } else { tests_fact(&reports.tests) };
        let changed_lines = changed_lines(&reports.coverage, policy, change, sources, trusted);
        Ok(Self { changed_lines, reports, tests, suites })
    }

    pub fn coverage(&self) -> facts::Coverage {
        facts::Coverage {
            total: self
                .reports
                .coverage
                .as_ref()
                .map_err(Unknown::clone)
                .and_then(Coverage::total)
                .map(|tally| tally.percent()),
            patch: self.changed_lines.tally().map(|tally| tally.percent()),
            ..facts::Coverage::default()
        }
    }
}

/// The policy's patterns start at the repository's root. Where it has none, the caller's stand in.
fn suite_request(suite: &Suite, named: &reports::Request) -> reports::Request {
    let patterns = |own: &[String], callers: &[String]| match own {
        [] => callers
            .iter()
            .map(|pattern| path::absolute(pattern).map_or(pattern.clone(), |path| path.display().to_string()))
            .collect(),
        own => own.to_vec(),
    };
    reports::Request {
        suite: (!suite.is_catch_all()).then(|| suite.name.clone()),
        junit: patterns(&suite.junit, &named.junit),
        coverage: patterns(&suite.coverage, &named.coverage),
        shards: suite.shards.map(|shards| u32::try_from(shards).unwrap_or(u32::MAX)),
        relative_to: named.workdir.clone(),
        ..named.clone()
    }
}

/// Suites may name the same files, whose tests count once.
fn without_repeats(mut loaded: Vec<Reports>) -> Vec<Reports> {
    let mut seen = HashSet::new();
    loaded.retain_mut(|reports| {
        let new_files = reports.files.iter().filter(|file| seen.insert(path::absolute(&file.path).ok())).count();
        let repeats = new_files == 0 && reports.tests.as_ref().is_ok_and(|run| run.suite_errors.is_empty());
        let lacks_coverage = reports.expects_coverage && reports.coverage.is_err();
        if repeats && lacks_coverage {
            reports.tests = Ok(TestRun::default());
        }
        !repeats || lacks_coverage
    });
    loaded
}

/// Without coverage, parsing the change can only show that it needs none, which matters only if a rule asks.
fn changed_lines(
    coverage: &Known<Coverage>,
    policy: &Policy,
    change: &Change,
    sources: &Snapshot,
    trusted: &Snapshot,
) -> ChangedCoverage {
    let is_asked = || policy.needs().names.iter().any(|name| name.contains("coverage") || name == "line.covered");
    match coverage {
        Err(unknown) if !is_asked() => ChangedCoverage::unknown(change, unknown),
        _ => ChangedCoverage::measure(coverage, change, sources, trusted),
    }
}

fn tests_fact(run: &Known<TestRun>) -> Known<Tests> {
    run.as_ref().map(crate::facts::tests).map_err(Unknown::clone)
}
