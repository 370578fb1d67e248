//! Reads the reports of each suite that applies.

use std::collections::BTreeMap;
use std::path::{self, Path};

use patchgate_core::{Known, Result, Unknown};
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_policy::facts::Tests;
use patchgate_policy::{Facts, Policy, Suite};
use patchgate_runs as reports;
use patchgate_runs::{ChangedCoverage, Coverage, Loader, Merging, Reports};

use super::{Request, Target};

/// Where the reports are, and what they must be of.
pub struct Scene<'a> {
    pub repo: &'a Repo,
    pub request: &'a Request,
    pub target: &'a Target,
    /// The files that were tested.
    pub sources: &'a Snapshot,
    /// The change, numbered as those files are.
    pub change: &'a Change,
    pub trusted: &'a Snapshot,
    /// Each suite's own coverage is wanted too, which takes reading it again.
    pub measures_suites: bool,
}

pub struct TestResults {
    /// Every suite that applies, as one.
    pub reports: Reports,
    pub tests: Known<Tests>,
    pub suites: BTreeMap<String, Known<Tests>>,
    pub changed_lines: ChangedCoverage,
}

impl TestResults {
    pub fn read(scene: &Scene, policy: &Policy, facts: &Facts) -> Result<Self> {
        let &Scene { repo, request, target, sources, change, trusted, measures_suites } = scene;
        let today = request.today;
        let quarantine = |test: &str| policy.quarantines(test, today);
        let mut loader = Loader::new(repo.workdir(), Some(sources), &quarantine, Some(merging(repo, target)?))?;
        let (applying, others): (Vec<_>, Vec<_>) = policy.suites().iter().partition(|suite| suite.applies(facts));
        let mut read = read_suites(&mut loader, repo, request, policy, &applying)?;
        loader.heed_unloaded_files(&mut read, change);
        let unread_failure = loader.heed_unread_failures(&mut read)?;
        let none_applies = read.is_empty();
        let mut reports = loader.join(read, measures_suites)?;

        let tests = match unread_failure {
            Some(unknown) if none_applies => {
                reports.tests = Err(unknown.clone());
                Err(unknown)
            }
            None if none_applies => Ok(Tests::not_needed()),
            _ => reports.tests.as_ref().map(crate::facts::tests).map_err(Unknown::clone),
        };
        let mut suites: BTreeMap<_, _> =
            others.iter().map(|suite| (suite.name.clone(), Ok(Tests::not_needed()))).collect();
        for (at, suite) in applying.iter().enumerate() {
            let own = reports.parts.get(at).map(|part| part.whole.clone().map(|()| crate::facts::tests(&part.run)));
            suites.insert(suite.name.clone(), own.unwrap_or_else(|| tests.clone()));
        }
        let changed_lines = changed_lines(&reports.coverage, policy, change, sources, trusted);
        Ok(Self { changed_lines, reports, tests, suites })
    }
}

/// A run counts whether it tested the change's head or its merge with the target.
fn merging(repo: &Repo, target: &Target) -> Result<Merging> {
    let head = target.tested.map(|_| repo.commit_at(target.head)).transpose()?;
    Ok(Merging { head, targets: target.tested.map(|tested| tested.base).into_iter().chain([target.base]).collect() })
}

/// The suites that apply, in order, and then the caller's own reports if none of those has taken them.
fn read_suites(
    loader: &mut Loader,
    repo: &Repo,
    request: &Request,
    policy: &Policy,
    applying: &[&Suite],
) -> Result<Vec<reports::Suite>> {
    let named = reports::Request {
        junit: request.junit.clone(),
        coverage: request.coverage.clone(),
        workdir: repo.workdir().map(Path::to_owned),
        ..reports::Request::default()
    };
    let lacks_patterns = |suite: &Suite| suite.junit.is_empty() && !suite.is_catch_all();
    let several_lack_patterns = policy.suites().iter().filter(|suite| lacks_patterns(suite)).count() > 1;
    let mut read = Vec::new();
    for suite in applying {
        let needs_own_runs = several_lack_patterns && lacks_patterns(suite);
        read.push(loader.read(reports::Request { needs_own_runs, ..suite_request(suite, &named) })?);
    }
    if policy.suites().is_empty() {
        read.push(loader.read(named)?);
    } else if !request.junit.is_empty() && applying.iter().all(|suite| !suite.junit.is_empty()) {
        let own = loader.read(named)?;
        // Where no suite applies, the step that writes them may not have run.
        if !applying.is_empty() || own.has_reports() {
            read.push(own);
        }
    }
    Ok(read)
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
