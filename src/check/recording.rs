//! Records a run of the default branch, and reads back how its tests have fared.

use chrono::{Days, NaiveDate};
use itertools::Itertools;
use patchgate_core::words::some_of;
use patchgate_core::{Error, Kind, Result, Unknown};
use patchgate_git::{Oid, Repo, Revision, Snapshot, short};
use patchgate_policy::{Facts, Policy};
use patchgate_records::{Ancestry, Baseline, Record, Store};
use patchgate_runs::Reports;

use super::comparison::{branch_name, idle_quarantines, short_name, suite_runs};
use super::suites::{Scene, TestResults};
use super::trusted::{Trusted, own_policy};
use super::{Request, Target};
use crate::overview::Overview;
use crate::subject::Subject;

/// How long the quarantine that `patchgate tests` offers lasts.
const QUARANTINE_DAYS: Days = Days::new(30);

/// A record that is not stored yet.
pub struct Made {
    pub record: Record,
    pub warnings: Vec<String>,
}

/// The record of the reports that `request` names or finds. The caller vouches that `commit` is of the default branch.
pub fn make(repo: &Repo, request: &Request, commit: Oid, earlier: &dyn Store) -> Result<Made> {
    let mut warnings = Vec::new();
    let target = Target::in_ci(&Subject::without_pull_request(commit, commit), commit);
    let trusted = Trusted::at(repo, commit)?;
    let policy = trusted.policies(repo, request, &target, &mut warnings)?.combined;
    let no_change = repo.change(commit, target.head, &trusted.kinds)?;
    // With no facts, every suite applies. One that left no report did not run, and is carried forward.
    let files = &trusted.files;
    let scene = Scene {
        repo,
        request,
        target: &target,
        sources: files,
        change: &no_change,
        trusted: files,
        measures_suites: true,
    };
    let results = TestResults::read(&scene, &policy, &Facts::default())?;
    warnings.extend(results.reports.warnings.iter().unique().cloned());

    let (ran, absent): (Vec<_>, Vec<_>) =
        suite_runs(&results).into_iter().partition(|run| !run.cases.is_empty() || run.coverage.is_some());
    if ran.is_empty() {
        let cause = absent.iter().find_map(|run| run.whole.as_ref().err()).map(|why| format!(": {why}"));
        return Err(Error::new(format!("there is no run to record{}", cause.unwrap_or_default())));
    }
    let partial = ran.iter().filter(|run| !run.cases.is_empty()).filter_map(|run| run.whole.as_ref().err());
    warnings.extend(partial.map(|why| format!("only a part is recorded: {why}")));
    warnings.extend(coverage_gaps(&results.reports).map(|why| format!("no coverage is recorded: {why}")));

    let time = repo.raw().find_commit(commit)?.time().seconds();
    let mut record = Record::of_run(&commit.to_string(), time, &ran);
    let suites = ran.iter().chain(&absent).map(|run| run.name).collect_vec();
    // Going on without the earlier records would drop their history for good.
    let unread = record.continue_from(earlier, &Ancestry::of(repo, commit), &suites);
    warnings.extend(unread.map_err(|why| Error::new(format!("the earlier records cannot be read: {why}")))?);
    Ok(Made { record, warnings })
}

/// Why the coverage that was named or found for a whole run of tests could not be had.
fn coverage_gaps(reports: &Reports) -> impl Iterator<Item = &Unknown> {
    let parts = reports.parts.iter().filter(|part| part.expects_coverage && part.whole.is_ok());
    let is_one_suite = reports.parts.is_empty() && reports.expects_coverage && reports.tests.is_ok();
    let expected = parts.filter_map(|part| part.coverage.as_ref()).chain(is_one_suite.then_some(&reports.coverage));
    expected.filter_map(|coverage| coverage.as_ref().err())
}

/// The commit that is checked out, if it is of the default branch and the files are as it has them.
pub fn checked_out_default_branch(repo: &Repo) -> Result<Oid> {
    let head = repo.resolve("HEAD")?;
    if !default_tips(repo)?.into_iter().any(|tip| repo.contains(tip, head)) {
        let message = format!("{} is not a commit of the default branch", short(&head.to_string()));
        return Err(Error::new(message).with_help("check that branch out, and run its tests"));
    }
    let kinds = Snapshot::new(repo, Revision::Commit(head))?.file_kinds()?;
    let edited = repo.changed_files(Some(head), Revision::WorkingTree, &kinds)?;
    let edited = edited.iter().filter(|file| file.kind != Kind::Docs).map(|file| &file.path).collect_vec();
    if !edited.is_empty() {
        let message = format!("a record is of a commit, and these differ from it: {}", some_of(&edited, 3));
        return Err(Error::new(message).with_help("commit or stash them, and run the tests again"));
    }
    Ok(head)
}

/// The newest commit of the default branch: the remote's, unless the local branch is ahead of it.
pub fn default_tip(repo: &Repo) -> Result<Oid> {
    let [usual, local] = default_tips(repo)?;
    Ok(if repo.contains(local, usual) { local } else { usual })
}

/// How the tests of the default branch have fared up to its commit `tip`.
pub fn overview(repo: &Repo, tip: Oid, store: &dyn Store, today: NaiveDate) -> Result<Overview> {
    let Baseline { record, .. } = Baseline::find(store, repo, tip)
        .map_err(Error::new)?
        .ok_or_else(|| Error::new("the default branch has no record yet").with_help(store.advice()))?;
    let own = own_policy(&Snapshot::new(repo, Revision::Commit(tip))?)?;
    let policy = own.map_or_else(Policy::default, |(_, policy)| policy);
    let health = record.health();
    let troubled = health.broken.iter().chain(&health.flaky).map(|test| test.name.clone());
    Ok(Overview {
        branch: branch_name(repo, default_tips(repo).map_or(tip, |[usual, _]| usual)),
        not_in_quarantine: troubled.filter(|name| !policy.quarantines(name, today)).collect(),
        quarantine_until: today + QUARANTINE_DAYS,
        idle_quarantines: idle_quarantines(&record, &policy, today),
        runs: record.runs,
        health,
    })
}

/// The default branch as `check` finds it, and the local branch of that name, or else the first again.
fn default_tips(repo: &Repo) -> Result<[Oid; 2]> {
    let name = repo.default_branch().ok_or_else(|| {
        Error::new("cannot tell which branch is the default").with_help("run `git remote set-head origin --auto`")
    })?;
    let usual = repo.resolve(&name)?;
    Ok([usual, repo.resolve(&format!("refs/heads/{}", short_name(&name))).unwrap_or(usual)])
}
