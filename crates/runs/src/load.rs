//! From patterns to verdicts and coverage.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::words::some_of;
use patchgate_core::{Known, Result, Unknown};
use patchgate_git::Snapshot;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::find::runs::{self, Run};
use super::find::{Found, Role, find, fixed_start};
use super::formats::{Content, recognise};
use super::matrix::{Matching, MatrixBuilder};
use super::verdicts::{Quarantine, Verdicts};
use super::{Coverage, Failure, SuiteError, TestRun, TestStatus, junit};

/// Which reports to read. Each kind that has no patterns is discovered under `workdir`.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The suite's name in the policy.
    pub suite: Option<String>,
    /// Other suites would find the same reports, so only runs that name this one count.
    pub needs_own_runs: bool,
    /// Files, folders or globs.
    pub junit: Vec<String>,
    pub coverage: Vec<String>,
    /// How many shards must have reported.
    pub shards: Option<u32>,
    /// Where relative patterns start, if not in the current folder.
    pub relative_to: Option<PathBuf>,
    /// The top of the working tree. Without one, nothing is discovered.
    pub workdir: Option<PathBuf>,
}

impl Request {
    pub(crate) fn patterns(&self, role: Role) -> &[String] {
        match role {
            Role::Junit => &self.junit,
            Role::Coverage => &self.coverage,
        }
    }

    /// A report's path for people: from the repository's top, if it lies inside.
    pub fn shown(&self, path: &Path) -> String {
        self.workdir.as_ref().and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path).display().to_string()
    }
}

/// What the reports say.
#[derive(Debug, Clone)]
pub struct Reports {
    /// Unknown if a report or a shard is missing, or no test ran.
    pub tests: Known<TestRun>,
    /// The verdicts that were read, if `tests` is unknown all the same.
    pub partial_tests: TestRun,
    /// Its rows index `tests`, and are empty while that is unknown.
    pub coverage: Known<Coverage>,
    /// Coverage was named, or some was found, so without it no total is whole.
    pub expects_coverage: bool,
    pub files: Vec<ReportFile>,
    pub matching: Matching,
    pub warnings: Vec<String>,
}

/// A file that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportFile {
    pub path: PathBuf,
    /// As people call it: `JUnit`, `LCOV`.
    pub format: &'static str,
    /// Nobody named it.
    pub discovered: bool,
}

/// Reads one suite's reports. Without a snapshot, paths stay as the reports spell them.
pub fn load(request: &Request, snapshot: Option<&Snapshot>) -> Result<Reports> {
    load_with_quarantine(request, snapshot, &|_| false)
}

/// Like [`load`]. A failure in quarantine explains a command's exit status, and nothing else.
#[tracing::instrument(name = "reports", skip_all)]
pub fn load_with_quarantine(request: &Request, snapshot: Option<&Snapshot>, quarantine: Quarantine) -> Result<Reports> {
    let mut found = find(request)?;
    let run = read_tests(request, &mut found, quarantine)?;
    let expects_coverage =
        !request.coverage.is_empty() || !found.coverage.is_empty() || found.gaps[Role::Coverage as usize].is_some();
    let (tests, partial_tests) = match found.gaps[Role::Junit as usize].take() {
        Some(unknown) => (Err(unknown), run),
        None => (Ok(run), TestRun::default()),
    };
    let (coverage, matching) = read_coverage(request, &mut found, snapshot, tests.as_ref().ok())?;
    let junit = found.junit.into_iter().map(|file| (file.path, "JUnit", Role::Junit));
    let files = junit.chain(found.coverage.into_iter().map(|file| (file.path, file.format.name, Role::Coverage)));
    let files =
        files.map(|(path, format, role)| ReportFile { path, format, discovered: request.patterns(role).is_empty() });
    found.warnings.extend(matching.warnings());
    Ok(Reports {
        tests,
        partial_tests,
        coverage,
        expects_coverage,
        files: files.collect(),
        matching,
        warnings: found.warnings,
    })
}

#[tracing::instrument(name = "read JUnit", skip_all)]
fn read_tests(request: &Request, found: &mut Found, quarantine: Quarantine) -> Result<TestRun> {
    let read = |path: &Path, command_passed| -> io::Result<Verdicts> {
        let mut verdicts = junit::read(path, command_passed)?;
        verdicts.quarantine(quarantine);
        Ok(verdicts)
    };
    let passed = |run: Option<usize>| run.is_some_and(|at| found.runs[at].manifest.exit_status == Some(0));
    let files: Vec<_> =
        found.junit.par_iter().map(|file| (file.path.clone(), file.run, read(&file.path, passed(file.run)))).collect();
    let (mut all, mut colours) = (Verdicts::default(), FxHashMap::<Option<usize>, Colour>::default());
    for (path, run, verdicts) in files {
        let colour = colours.entry(run).or_default();
        match verdicts {
            Ok(verdicts) => {
                *colour = Colour::of(&verdicts).max(*colour);
                all.absorb(verdicts);
            }
            Err(cause) => found.broken(request, Role::Junit, &path, cause)?,
        }
    }
    let (mut gaps, is_red) = (Vec::new(), all.is_red());
    for (at, run) in found.runs.iter().enumerate() {
        // A run that left no JUnit in its folder is judged by the loose files.
        let colour = colours.get(&Some(at)).or(colours.get(&None)).copied();
        if colour.is_none() && run.manifest.exit_status == Some(0) {
            gaps.push(format!(
                "the run of {} left no JUnit report; have the test runner write one, or name the runner with --runner",
                run.name()
            ));
        }
        gaps.extend(explain_status(run, colour.unwrap_or_default(), &mut all));
    }
    for (run, own) in found.unnamed_runs.iter().filter(|_| !is_red) {
        let own = own.iter().filter_map(|path| read(path, false).ok()).map(|verdicts| Colour::of(&verdicts)).max();
        // Its failures are not among the tests that were read, so they explain nothing.
        let colour = own.or(colours.get(&None).copied()).filter(|colour| *colour != Colour::Red);
        gaps.extend(explain_status(run, colour.unwrap_or_default(), &mut all));
    }
    let is_green =
        |path: &Path| matches!(recognise(path), Content::Junit) && read(path, false).is_ok_and(|copy| !copy.is_red());
    // A report beside green runs of `collect` may be another runner's, and not a copy after all.
    if !all.is_red()
        && let Some(path) = found.copies.iter().find(|path| !is_green(path))
    {
        gaps.push(format!(
            "{} is broken or has failures that did not run under `collect`; delete it, or name it and patchgate-reports with --junit",
            request.shown(path)
        ));
    }
    let run = all.finish();
    gaps.extend(shortfall(request, found, &run));
    gaps.into_iter().for_each(|gap| found.gap(Role::Junit, gap));
    Ok(run)
}

/// The worst that a run's reports hold.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Colour {
    #[default]
    Green,
    Quarantined,
    Red,
}

impl Colour {
    fn of(verdicts: &Verdicts) -> Self {
        match verdicts {
            _ if verdicts.is_red() => Self::Red,
            _ if verdicts.has_quarantined() => Self::Quarantined,
            _ => Self::Green,
        }
    }
}

/// Adds a suite error for a failed command that its reports do not explain, or says why tests may be missing.
fn explain_status(run: &Run, colour: Colour, all: &mut Verdicts) -> Option<String> {
    let status = run.manifest.exit_status.filter(|&status| status != 0)?;
    let killed = (129..160).contains(&status);
    match colour {
        Colour::Red => None,
        Colour::Quarantined => (killed || run.manifest.stops_early).then(|| {
            format!(
                "the run of {} may have stopped at a quarantined test; run every test, without fail-fast",
                run.name()
            )
        }),
        Colour::Green => {
            let message = format!("the test command exited with status {status}, though no test is reported as failed");
            all.add_suite_error(SuiteError { name: run.name(), failure: Failure { message, ..Failure::default() } });
            None
        }
    }
}

/// Why what was read is not a run of the whole suite.
fn shortfall(request: &Request, found: &mut Found, run: &TestRun) -> Option<String> {
    let paths = found.junit.iter().map(|file| file.path.as_path()).collect_vec();
    if paths.is_empty() && run.suite_errors.is_empty() {
        return Some(match &request.junit[..] {
            [] => "no JUnit report was found; run the tests under `patchgate collect`, or name one with --junit".into(),
            named => format!("{} holds no JUnit report; check that the tests ran before this step", some_of(named, 3)),
        });
    }
    if run.suite_errors.is_empty() && run.count(TestStatus::Skipped) == run.cases.len() {
        let files = some_of(&paths.iter().map(|path| request.shown(path)).collect_vec(), 3);
        return Some(format!("no test ran, according to {files}; check the test command's filters"));
    }
    let expected = request.shards.filter(|_| found.runs.is_empty())?;
    let start = request.relative_to.clone().unwrap_or_default();
    let named = request.junit.iter().map(|pattern| start.join(fixed_start(pattern)));
    let starts = named.chain(request.workdir.clone().filter(|_| request.junit.is_empty())).collect_vec();
    let gap = runs::missing_files(&paths, &starts, expected)?;
    found.gap(Role::Coverage, &gap);
    Some(gap)
}

#[tracing::instrument(name = "read coverage", skip_all)]
fn read_coverage(
    request: &Request,
    found: &mut Found,
    snapshot: Option<&Snapshot>,
    tests: Option<&TestRun>,
) -> Result<(Known<Coverage>, Matching)> {
    let snapshot = snapshot.filter(|_| !found.coverage.is_empty());
    let builder = MatrixBuilder::new(snapshot, tests.map_or(&[], |run| &run.cases))?;
    let broken: Vec<_> =
        found.coverage.par_iter().filter_map(|file| Some((builder.add(file).err()?, file.path.clone()))).collect();
    for (cause, path) in broken {
        found.broken(request, Role::Coverage, &path, cause)?;
    }
    let (coverage, matching) = builder.finish();
    let files = || some_of(&found.coverage.iter().map(|file| request.shown(&file.path)).collect_vec(), 3);
    let example = matching.unmatched_paths.first().or(matching.ambiguous_paths.keys().next());
    let reason = match (found.gaps[Role::Coverage as usize].take(), example) {
        (Some(unknown), _) => unknown.0,
        _ if !coverage.lines.is_empty() => return Ok((Ok(coverage), matching)),
        _ if found.coverage.is_empty() && request.coverage.is_empty() => {
            "no coverage report was found; run the tests under `patchgate collect`, or name one with --coverage".into()
        }
        _ if found.coverage.is_empty() => format!("{} holds no coverage report", some_of(&request.coverage, 3)),
        (_, Some(path)) => format!("no path in {}, such as {path}, means one file of this repository", files()),
        (_, None) => {
            format!("no line of this repository is listed in {}; check which sources the tool measures", files())
        }
    };
    Ok((Err(Unknown(reason)), matching))
}
