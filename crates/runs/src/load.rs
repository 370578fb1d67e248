//! From patterns to verdicts and coverage.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::words::some_of;
use patchgate_core::{Known, Result, Unknown};
use patchgate_git::{Change, Revision, Snapshot};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::find::{CoverageFile, Found, ResultFile, Site, find, fixed_start, shards};
use crate::judged::Merging;
use crate::matrix::{Matching, MatrixBuilder};
use crate::request::{Request, Role};
use crate::results::Results;
use crate::shelf::Shelf;
use crate::trials::{Trials, Tried};
use crate::unread::{Sweep, Titles};
use crate::verdicts::{self, Quarantine, Verdicts};
use crate::wholeness::{Ending, Inspection};
use crate::{Coverage, TestRun, TestStatus, unloaded};

/// What the reports say.
#[derive(Debug, Clone)]
pub struct Reports {
    /// Unknown if a report or a shard is missing, or no test ran.
    pub tests: Known<TestRun>,
    /// The verdicts of the judged code that were read, if `tests` is unknown all the same.
    pub partial_tests: TestRun,
    /// Its rows index `tests`, and are empty while that is unknown.
    pub coverage: Known<Coverage>,
    /// Coverage was named, or some was found, so without it no total is whole.
    pub expects_coverage: bool,
    pub files: Vec<ReportFile>,
    pub matching: Matching,
    pub warnings: Vec<String>,
    /// Each suite alone. Empty if there was only one, without a name.
    pub parts: Vec<Part>,
}

/// What one of several suites' reports say.
#[derive(Debug, Clone)]
pub struct Part {
    pub suite: Option<String>,
    /// Its verdicts of the judged code, as far as they were read.
    pub run: TestRun,
    /// Whether those are all of its tests.
    pub whole: Known<()>,
    /// For each of its cases, that test's position among all the suites' tests.
    pub positions: Vec<usize>,
    /// Its own lines, without rows, if the loader was asked for them.
    pub coverage: Option<Known<Coverage>>,
    /// A report of its coverage was named or found.
    pub expects_coverage: bool,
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

/// Like [`load`]. A quarantine excuses its tests' failures, and nothing else.
pub fn load_with_quarantine(request: &Request, snapshot: Option<&Snapshot>, quarantine: Quarantine) -> Result<Reports> {
    let mut loader = Loader::new(request.workdir.as_deref(), snapshot, quarantine, None)?;
    let mut suites = [loader.read(request.clone())?];
    if request.junit.is_empty() {
        loader.heed_unread_failures(&mut suites)?;
    }
    loader.join(suites.into(), false)
}

/// Reads the reports of any number of suites. It searches the repository once, and reads each file once.
pub struct Loader<'a> {
    site: Site,
    shelf: Shelf,
    snapshot: Option<&'a Snapshot>,
    quarantine: Quarantine<'a>,
}

/// What a [`Loader`] found for one request.
pub struct Suite {
    request: Request,
    found: Found,
    ending: Ending,
    tried: Vec<Tried>,
}

impl Suite {
    /// Whether any file of test results or of coverage was found.
    pub fn has_reports(&self) -> bool {
        !self.found.results.is_empty() || !self.found.coverage.is_empty()
    }

    fn results(&self) -> impl Iterator<Item = &ResultFile> {
        self.found.results.iter().unique_by(|file| &file.real_path)
    }

    fn report_file(&self, path: &Path, format: &'static str, role: Role) -> ReportFile {
        ReportFile { path: path.to_owned(), format, discovered: self.request.patterns(role).is_empty() }
    }

    fn expects_coverage(&self) -> bool {
        !self.request.coverage.is_empty() || !self.found.coverage.is_empty() || self.found.coverage_gap.is_some()
    }
}

impl<'a> Loader<'a> {
    /// Runs are compared with the snapshot's revision, or else with the working tree.
    ///
    /// A gate passes `merging`. Then named reports are checked for their age too.
    pub fn new(
        workdir: Option<&Path>,
        snapshot: Option<&'a Snapshot>,
        quarantine: Quarantine<'a>,
        merging: Option<Merging>,
    ) -> Result<Self> {
        let site = Site::open(workdir, snapshot.map_or(Revision::WorkingTree, Snapshot::revision), merging)?;
        Ok(Self { site, shelf: Shelf::default(), snapshot, quarantine })
    }

    /// Finds a suite's reports, and reads its test results.
    #[tracing::instrument(name = "reports", skip_all)]
    pub fn read(&mut self, request: Request) -> Result<Suite> {
        let mut found = find(&self.site, &request)?;
        let of_outdated = found.outdated.iter().flat_map(|outdated| &outdated.results);
        let of_unnamed = found.unnamed_runs.iter().flat_map(|(_, results)| results);
        self.shelf.read(found.results.iter().chain(&found.beside_runs).chain(of_outdated).chain(of_unnamed));
        for file in found.results.clone() {
            if let Some(cause) = self.shelf.why_broken(&file) {
                found.broken(&request, Role::Results, &file.path, cause)?;
            }
        }
        let tried = self.apply_trials(&mut found);
        self.adopt_other_runners(&mut found);
        let inspection = Inspection { site: &self.site, shelf: &self.shelf, snapshot: self.snapshot, found: &found };
        let mut ending = inspection.ending()?;
        if let Some(gap) = ending.gap.take() {
            found.gap(Role::Results, gap);
        }
        if ending.suite_errors.is_empty() {
            self.note_missing_reports(&request, &mut found);
        }
        Ok(Suite { request, found, ending, tried })
    }

    /// Gives each run's failures the origins that its trials found, and returns the statements that were tried.
    fn apply_trials(&mut self, found: &mut Found) -> Vec<Tried> {
        let mut tried = Vec::new();
        for run in &found.runs {
            let mut trials = Trials::read(&run.folder)
                .inspect_err(|error| found.warnings.push(error.to_string()))
                .unwrap_or_default();
            trials.keep_about(|commit| self.site.judged.as_ref().is_none_or(|judged| judged.may_have_base(commit)));
            for file in found.results.iter().filter(|file| file.run.as_ref() == Some(&run.folder)) {
                self.shelf.get_mut(file).into_iter().for_each(|results| trials.explain(&mut results.cases));
            }
            tried.extend(trials.statements);
        }
        tried
    }

    /// A report beside the runs that has none of their tests is no copy, and counts.
    fn adopt_other_runners(&self, found: &mut Found) {
        if found.beside_runs.is_empty() {
            return;
        }
        let collected = Titles::of(self.shelf.each(&found.results).flat_map(|results| &results.cases));
        let is_other = |results: &Results| !results.cases.is_empty() && !collected.has_tests_of(results);
        let others = found.beside_runs.drain(..).filter(|file| self.shelf.get(file).is_some_and(is_other));
        found.results.extend(others);
    }

    fn note_missing_reports(&self, request: &Request, found: &mut Found) {
        let paths = found.results.iter().map(|file| file.path.as_path()).collect_vec();
        let says_something =
            |results: &Results| results.is_red() || results.cases.iter().any(|case| case.status != TestStatus::Skipped);
        let gap = if paths.is_empty() && request.junit.is_empty() {
            "no JUnit report was found; run the tests under `patchgate collect`, or name one with --junit".into()
        } else if paths.is_empty() {
            format!("{} holds no JUnit report; check that the tests ran before this step", some_of(&request.junit, 3))
        } else if !self.shelf.each(&found.results).any(says_something) {
            let files = some_of(&paths.iter().map(|path| request.shown(path)).collect_vec(), 3);
            format!("no test ran, according to {files}; check the test command's filters")
        } else {
            let Some(expected) = request.shards.filter(|_| found.runs.is_empty()) else { return };
            let start = request.relative_to.clone().unwrap_or_default();
            let named = request.junit.iter().map(|pattern| start.join(fixed_start(pattern)));
            let starts = named.chain(request.workdir.clone().filter(|_| request.junit.is_empty())).collect_vec();
            let Some(gap) = shards::missing_files(&paths, &starts, expected) else { return };
            found.gap(Role::Coverage, &gap);
            gap
        };
        found.gap(Role::Results, gap);
    }

    /// Keeps these suites from passing if their plain Jest reports lack a test file that `change` may have broken.
    pub fn heed_unloaded_files(&self, suites: &mut [Suite], change: &Change) {
        let is_plain_jest = |file: &ResultFile| {
            let is_jest = |results: &Results| results.places.first().is_some_and(|place| place.is_jest_file);
            file.run.is_none() && self.shelf.get(file).is_some_and(is_jest)
        };
        // Under `collect`, the exit status tells.
        let in_doubt =
            suites.iter().positions(|suite| suite.found.runs.is_empty() && suite.results().any(is_plain_jest));
        let in_doubt = in_doubt.collect_vec();
        let Some(files) = self.snapshot.filter(|_| !in_doubt.is_empty()) else { return };
        let all_results = suites.iter().flat_map(|suite| self.shelf.each(&suite.found.results));
        let Some(path) = unloaded::missing_test_file(all_results.flat_map(|results| &results.cases), files, change)
        else {
            return;
        };
        for at in in_doubt {
            suites[at].ending.cut_short.get_or_insert(format!(
                "Jest's report has no test of {path}, which may have failed to load; run the tests under `patchgate collect`"
            ));
        }
    }

    /// Keeps these suites from passing if a red run or report lies there that none of them has read, and says why.
    pub fn heed_unread_failures(&mut self, suites: &mut [Suite]) -> Result<Option<Unknown>> {
        let mut sweep = Sweep {
            site: &self.site,
            shelf: &mut self.shelf,
            suites: suites.iter().map(|suite| &suite.found).collect(),
            quarantine: self.quarantine,
            minds_broken: suites.iter().any(|suite| suite.request.junit.is_empty()),
        };
        let Some(problem) = sweep.first_problem()? else { return Ok(None) };
        for suite in suites {
            if suite.found.test_gap.is_none() {
                suite.found.warnings.push(problem.clone());
            }
            suite.ending.cut_short.get_or_insert_with(|| problem.clone());
        }
        Ok(Some(Unknown(problem)))
    }

    /// The suites as one, in which a file that several name counts once.
    ///
    /// The tests are unknown if any suite's are. The coverage is unknown if a suite's was named or found but is not
    /// whole. With `measures_parts`, each suite's coverage is also read alone.
    pub fn join(mut self, mut suites: Vec<Suite>, measures_parts: bool) -> Result<Reports> {
        let has_parts = suites.len() > 1 || suites.iter().any(|suite| suite.request.suite.is_some());
        let alone = suites.iter().filter(|_| has_parts).map(|suite| self.verdicts_of(suite)).collect_vec();

        let results = suites.iter().flat_map(|suite| self.readable(suite).map(move |file| (file, suite)));
        let results = results.unique_by(|(file, _)| &file.real_path).collect_vec();
        let mut files = results
            .iter()
            .map(|(file, suite)| suite.report_file(&file.path, file.format.name, Role::Results))
            .collect_vec();
        let results = results.into_iter().map(|(file, _)| file.clone()).collect_vec();
        let reports = results.iter().filter_map(|file| Some((file.project.as_str(), self.shelf.take(file)?)));
        let mut verdicts = verdicts::join(reports.collect(), self.quarantine);
        self.shelf = Shelf::default();
        let test_gap = conclude(&mut verdicts.run, &suites);

        let joined: FxHashMap<_, _> = results.iter().map(|file| &file.real_path).zip(&verdicts.positions).collect();
        let no_tests = Verdicts::default();
        let mut parts = Vec::new();
        for (Verdicts { mut run, positions: own, .. }, suite) in alone.into_iter().zip(suites.chunks_mut(1)) {
            let mut positions = vec![0; run.cases.len()];
            let among_all = suite[0].results().filter_map(|file| joined.get(&file.real_path).copied());
            for (&own, &among_all) in own.iter().flatten().zip(among_all.flatten()) {
                positions[own] = among_all;
            }
            let whole = conclude(&mut run, suite).map_or(Ok(()), Err);
            let coverage = measures_parts.then(|| self.read_coverage(suite, &no_tests)).transpose()?;
            let coverage = coverage.map(|(coverage, _)| coverage);
            let (name, expects_coverage) = (suite[0].request.suite.clone(), suite[0].expects_coverage());
            parts.push(Part { suite: name, run, whole, positions, coverage, expects_coverage });
        }

        let (coverage, matching) =
            self.read_coverage(&mut suites, if test_gap.is_none() { &verdicts } else { &no_tests })?;
        let coverage_files = coverage_files(&suites).into_iter();
        files.extend(
            coverage_files.map(|(at, file)| suites[at].report_file(&file.path, file.format.name, Role::Coverage)),
        );
        let expects_coverage = suites.iter().any(Suite::expects_coverage);
        let warnings =
            suites.into_iter().flat_map(|suite| suite.found.warnings).chain(matching.warnings()).unique().collect();
        let (tests, partial_tests) = match test_gap {
            Some(unknown) => (Err(unknown), verdicts.run),
            None => (Ok(verdicts.run), TestRun::default()),
        };
        Ok(Reports { tests, partial_tests, coverage, expects_coverage, files, matching, warnings, parts })
    }

    fn readable<'s>(&self, suite: &'s Suite) -> impl Iterator<Item = &'s ResultFile> {
        suite.results().filter(|file| self.shelf.get(file).is_some())
    }

    fn verdicts_of(&self, suite: &Suite) -> Verdicts {
        let reports = suite.results().filter_map(|file| Some((file.project.as_str(), self.shelf.get(file)?.clone())));
        verdicts::join(reports.collect(), self.quarantine)
    }

    #[tracing::instrument(name = "read coverage", skip_all)]
    fn read_coverage(&self, suites: &mut [Suite], tests: &Verdicts) -> Result<(Known<Coverage>, Matching)> {
        let files = coverage_files(suites);
        let shown = files.iter().map(|(_, file)| self.site.shown(&file.path)).collect_vec();
        let mut builder =
            MatrixBuilder::new(self.snapshot.filter(|_| !files.is_empty()), &tests.run.cases, &tests.namesakes)?;
        let (extra, main): (Vec<_>, Vec<_>) = files.into_iter().partition(|(_, file)| file.is_extra);
        let add = |builder: &MatrixBuilder, files: Vec<(usize, &CoverageFile)>| -> Vec<_> {
            files
                .into_par_iter()
                .filter_map(|(at, file)| Some((at, file.path.clone(), builder.add(file).err()?)))
                .collect()
        };
        let broken = add(&builder, main);
        builder.settle();
        let broken_extra = add(&builder, extra);
        for (at, path, cause) in broken {
            let Suite { request, found, .. } = &mut suites[at];
            found.broken(request, Role::Coverage, &path, cause)?;
        }
        for (at, path, cause) in broken_extra {
            suites[at].found.warnings.push(format!("{} is left out: {cause}", self.site.shown(&path)));
        }
        let (coverage, matching) = builder.finish();

        let gap = suites.iter().find_map(|suite| {
            let Suite { request, found, .. } = suite;
            let holds_none = || Unknown(format!("{} holds no coverage report", some_of(&request.coverage, 3)));
            found.coverage_gap.clone().or((found.coverage.is_empty() && !request.coverage.is_empty()).then(holds_none))
        });
        let files = some_of(&shown, 3);
        let example = matching.unmatched_paths.first().or(matching.ambiguous_paths.keys().next());
        let reason = match (gap, example) {
            (Some(unknown), _) => unknown.0,
            _ if !coverage.lines.is_empty() => return Ok((Ok(coverage), matching)),
            _ if shown.is_empty() => {
                "no coverage report was found; run the tests under `patchgate collect`, or name one with --coverage"
                    .into()
            }
            (_, Some(path)) => format!("no path in {files}, such as {path}, means one file of this repository"),
            (_, None) => {
                format!("no line of this repository is listed in {files}; check which sources the tool measures")
            }
        };
        Ok((Err(Unknown(reason)), matching))
    }
}

/// Each file once, with the position of the first suite that has it.
fn coverage_files(suites: &[Suite]) -> Vec<(usize, &CoverageFile)> {
    let all = suites.iter().enumerate().flat_map(|(at, suite)| suite.found.coverage.iter().map(move |file| (at, file)));
    all.sorted_by_key(|(_, file)| file.is_extra).unique_by(|(_, file)| &file.real_path).collect()
}

/// Adds how the suites' runs ended to their verdicts, and says why the tests are unknown, if they are.
fn conclude(run: &mut TestRun, suites: &[Suite]) -> Option<Unknown> {
    let errors = suites.iter().flat_map(|suite| &suite.ending.suite_errors);
    run.suite_errors.extend(errors.unique_by(|error| (&error.name, &error.failure.text)).cloned());
    run.cut_short = suites.iter().find_map(|suite| suite.ending.cut_short.clone());
    let tried = suites.iter().flat_map(|suite| &suite.tried);
    run.tried = tried.unique_by(|tried| (&tried.path, tried.line, &tried.test)).cloned().collect();
    run.collected = suites.iter().any(|suite| !suite.found.runs.is_empty());
    if suites.is_empty() {
        return Some(Unknown::because("no report was read"));
    }
    let gap = suites.iter().find_map(|suite| suite.found.test_gap.clone());
    // A red run blocks whatever else it left out. One that looks green proves nothing unless it is whole.
    gap.or_else(|| run.cut_short.clone().filter(|_| !run.is_red()).map(Unknown))
}
