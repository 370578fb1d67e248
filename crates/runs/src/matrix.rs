//! Joins coverage reports into one matrix, with their paths and test ids matched.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_core::words::{clip, count, some_of};
use patchgate_git::Snapshot;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::branches::FileBranches;
use super::find::CoverageFile;
use super::measured::{MAX_LINES, Measured, Source, flag, too_many_lines};
use super::packed::Packed;
use super::paths::{PathResolver, Resolved, spelling};
use super::test_ids::TestMatcher;
use super::{Coverage, Line, LineId, Row, TestCase, TestStatus, fit};

/// What could not be matched or trusted.
#[derive(Debug, Clone, Default)]
pub struct Matching {
    /// Paths that mean no file of the repository, other than those of dependencies.
    pub unmatched_paths: BTreeSet<String>,
    /// Each path, and the files that it could mean.
    pub ambiguous_paths: BTreeMap<String, Vec<String>>,
    /// Files whose coverage is of another version of them.
    pub mismatched_files: BTreeSet<String>,
    /// Ids in per-test coverage that mean no test, or several.
    pub unmatched_tests: BTreeSet<String>,
    /// Why per-test data was set aside.
    pub distrust: Option<Distrust>,
}

impl Matching {
    /// The mismatches that weaken a result, each with its remedy.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some((path, files)) = self.ambiguous_paths.first_key_value() {
            warnings.push(format!(
            "the coverage of {} is left out as ambiguous: {path} could be {}; keep each report in its project's folder, \
             or have the tool write paths from the repository's top",
            count(self.ambiguous_paths.len(), "path"),
            some_of(files, 3),
        ));
        }
        if !self.mismatched_files.is_empty() {
            let files = some_of(&self.mismatched_files.iter().collect_vec(), 3);
            warnings.push(format!(
                "the coverage of {files} is of another version of the source; run the tests on this revision"
            ));
        }
        warnings.extend(self.distrust.map(|distrust| match distrust {
        Distrust::FirstTestOnly => "per-test coverage is incomplete, and is not used: each line is credited only to the \
            first test that ran it, as by Python 3.14's default core; set COVERAGE_CORE=ctrace"
            .to_owned(),
        Distrust::OtherSources => "per-test coverage is not used, since most of it is of other sources".to_owned(),
        Distrust::OtherTests => format!(
            "per-test coverage is not used, since most of its tests, such as {}, are in no JUnit report; use reports of one run",
            clip(self.unmatched_tests.first().map_or("", String::as_str), 200),
        ),
    }));
        warnings
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distrust {
    FirstTestOnly,
    OtherSources,
    OtherTests,
}

pub struct MatrixBuilder<'a> {
    snapshot: Option<&'a Snapshot>,
    resolver: Option<PathResolver<'a>>,
    cases: &'a [TestCase],
    matcher: TestMatcher<'a>,
    /// Reports are added from several threads, in any order; `finish` sorts.
    joined: Mutex<Joined>,
}

#[derive(Default)]
struct Joined {
    files: Vec<(String, Vec<u8>)>,
    file_ids: FxHashMap<String, u32>,
    /// By path, and then by format.
    branches: BTreeMap<String, BTreeMap<&'static str, FileBranches>>,
    /// The first so many files take no more lines.
    settled: usize,
    lines: usize,
    /// For each report, the position in `files` of each of its sources.
    reports: Vec<Vec<Option<u32>>>,
    pieces: Vec<Piece>,
    matching: Matching,
}

/// What one report says that one test ran.
struct Piece {
    test: usize,
    report: usize,
    lines: Packed,
    by_file_name: bool,
    from_coverage_py: bool,
}

impl<'a> MatrixBuilder<'a> {
    pub fn new(
        snapshot: Option<&'a Snapshot>,
        cases: &'a [TestCase],
        namesakes: &'a [(String, usize)],
    ) -> Result<Self> {
        let resolver = snapshot.map(PathResolver::new).transpose()?;
        Ok(Self { snapshot, resolver, cases, matcher: TestMatcher::new(cases, namesakes), joined: Mutex::default() })
    }

    /// Later reports add only the files that no report has listed so far.
    pub fn settle(&mut self) {
        let joined = self.joined.get_mut().unwrap_or_else(PoisonError::into_inner);
        joined.settled = joined.files.len();
    }

    pub fn add(&self, file: &CoverageFile) -> io::Result<()> {
        let mut report = (file.format.read)(&file.path)?;
        report.roots.extend(file.root.clone());
        let resolved = self.resolver.as_ref().map(|all| all.resolve_all(&report.sources, &report.roots, &file.folder));
        let has_test_ids = !report.tests.is_empty();
        let (mut pieces, unmatched) = self.pieces(&mut report, file);
        let mut joined = self.joined.lock().unwrap_or_else(PoisonError::into_inner);
        let keep = flag::LISTED | flag::RAN | if has_test_ids { flag::UNCLAIMED } else { 0 };
        let extra = if report.omits_misses { 0 } else { flag::COVERABLE };
        let mut ids = Vec::with_capacity(report.sources.len());
        for (at, source) in report.sources.iter().enumerate() {
            let path = match resolved.as_ref().map(|resolved| &resolved[at]) {
                // A file without hits here is not known to be without code.
                _ if report.omits_misses && source.flags.is_empty() => None,
                None => Some(source.path.as_str()),
                Some(resolved) => joined.matching.note(source, resolved),
            };
            let path = path.filter(|path| joined.file_ids.get(*path).is_none_or(|&id| id as usize >= joined.settled));
            if let Some(path) = path.filter(|_| !report.omits_misses && !source.branches.is_empty()) {
                joined
                    .branches
                    .entry(path.to_owned())
                    .or_default()
                    .entry(file.format.name)
                    .or_default()
                    .join(&source.branches);
            }
            ids.push(path.map(|path| joined.add_lines(path, &source.flags, keep, extra)).transpose()?);
        }
        if joined.settled > 0 && ids.iter().all(Option::is_none) {
            return Ok(());
        }
        pieces.iter_mut().for_each(|piece| piece.report = joined.reports.len());
        joined.reports.push(if pieces.is_empty() { Vec::new() } else { ids });
        joined.pieces.append(&mut pieces);
        joined.matching.unmatched_tests.extend(unmatched);
        Ok(())
    }

    /// The report's rows, and the ids that match no test.
    fn pieces(&self, report: &mut Measured, file: &CoverageFile) -> (Vec<Piece>, Vec<String>) {
        let from_coverage_py = file.format.is_coverage_py();
        let piece = |test, lines, by_file_name| Piece { test, report: 0, lines, by_file_name, from_coverage_py };
        if self.cases.is_empty() {
            return (Vec::new(), Vec::new());
        }
        if !report.tests.is_empty() && report.label.is_none() {
            return report.tests.drain(..).partition_map(|(id, lines)| match self.matcher.find(&id) {
                Some(test) => itertools::Either::Left(piece(test, lines.finish(), false)),
                None => itertools::Either::Right(id),
            });
        }
        let labelled = report.label.as_deref().and_then(|label| self.matcher.find(label));
        let Some(test) = labelled.or_else(|| self.matcher.find(&file.stem())) else {
            // A whole run's report can have a name too, such as `gcovr_report`.
            return (Vec::new(), report.label.take().filter(|label| label.contains("::")).into_iter().collect());
        };
        let lines = match report.tests.pop() {
            Some((_, lines)) => lines.finish(),
            None => (0..).zip(&report.sources).flat_map(|(id, source)| hits(id, source)).collect(),
        };
        (vec![piece(test, lines, labelled.is_none())], Vec::new())
    }

    #[tracing::instrument(name = "coverage matrix", skip_all)]
    pub fn finish(self) -> (Coverage, Matching) {
        let Joined { mut files, reports, mut pieces, mut matching, branches, .. } =
            self.joined.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(self.matcher);
        let fits: Vec<bool> = (files.par_iter_mut())
            .map(|(path, flags)| {
                let text = self.snapshot.filter(|_| !flags.is_empty()).and_then(|sources| sources.text(path).ok()?);
                text.is_none_or(|text| fit::fits(path, &text, flags))
            })
            .collect();
        matching.mismatched_files =
            files.iter().zip(&fits).filter(|(_, fits)| !**fits).map(|(file, _)| file.0.clone()).collect();
        let (mut coverage, columns) = columns(files, &fits);
        let fitting = branches.into_iter().filter(|(path, _)| !matching.mismatched_files.contains(path));
        coverage.branches = fitting.map(|(path, formats)| (path, FileBranches::best_of(formats.values()))).collect();

        // One whole-run report can be named like a test by chance.
        if pieces.iter().filter(|piece| piece.by_file_name).count() == 1 && self.cases.len() > 1 {
            pieces.retain(|piece| !piece.by_file_name);
        }
        pieces.retain(|piece| self.cases[piece.test].status != TestStatus::Skipped);
        let from_coverage_py: BTreeSet<usize> =
            pieces.iter().filter(|piece| piece.from_coverage_py).map(|piece| piece.test).collect();
        coverage.rows = rows(pieces, &reports, &columns);

        let python_rows = coverage.rows.iter().filter(|row| from_coverage_py.contains(&row.test)).collect_vec();
        matching.distrust = if matching.unmatched_tests.len() > coverage.rows.len() {
            Some(Distrust::OtherTests)
        } else if !coverage.rows.is_empty() && matching.mismatched_files.len() * 2 > coverage.paths.len() {
            Some(Distrust::OtherSources)
        } else if fit::credits_first_test_only(&python_rows, self.cases, coverage.lines.len()) {
            Some(Distrust::FirstTestOnly)
        } else {
            None
        };
        if matching.distrust.is_some() {
            coverage.rows.clear();
        }
        (coverage, matching)
    }
}

fn hits(id: u64, source: &Source) -> impl Iterator<Item = u64> + '_ {
    (0..).zip(&source.flags).filter(|(_, flags)| **flags & flag::RAN != 0).map(move |(number, _)| id << 32 | number)
}

/// The matrix without rows, and each file's column for each line number. A file that does not fit has none.
fn columns(files: Vec<(String, Vec<u8>)>, fits: &[bool]) -> (Coverage, Vec<Vec<LineId>>) {
    let (mut coverage, mut columns) = (Coverage::default(), vec![Vec::new(); files.len()]);
    let by_path = files.into_iter().enumerate().sorted_unstable_by(|(_, (one, _)), (_, (other, _))| one.cmp(other));
    for (at, (path, flags)) in by_path {
        let file = coverage.paths.len() as u32;
        for (number, flags) in (0..).zip(flags) {
            if fits[at] {
                columns[at].push(coverage.lines.len() as LineId);
            }
            if flags != 0 {
                let has = |flag: u8| flags & flag != 0;
                let (ran_outside_tests, coverable) =
                    (fits[at] && has(flag::UNCLAIMED), fits[at] && has(flag::COVERABLE));
                coverage.lines.push(Line { file, number, ran: has(flag::RAN), ran_outside_tests, coverable });
            }
        }
        // With no lines left it would pass for a file without code.
        if fits[at] || coverage.lines.last().is_some_and(|line| line.file == file) {
            coverage.paths.push(path);
        }
    }
    (coverage, columns)
}

/// Each piece is freed once it is converted, so the matrix is in memory only once.
fn rows(mut pieces: Vec<Piece>, reports: &[Vec<Option<u32>>], columns: &[Vec<LineId>]) -> Vec<Row> {
    pieces.sort_unstable_by_key(|piece| piece.test);
    let tests = pieces.chunk_by_mut(|a, b| a.test == b.test).collect_vec();
    let row = |pieces: &mut [Piece]| {
        let mut lines = Vec::new();
        for piece in pieces.iter_mut() {
            for run in std::mem::take(&mut piece.lines).runs() {
                let Some(file) = reports[piece.report][(run.start >> 32) as usize] else { continue };
                let (first, length) = (run.start as u32 as usize, (run.end - run.start) as usize);
                lines.extend(columns[file as usize].iter().skip(first).take(length));
            }
        }
        Row::new(pieces[0].test, lines)
    };
    tests.into_par_iter().map(row).collect()
}

impl Joined {
    fn add_lines(&mut self, path: &str, flags: &[u8], keep: u8, extra: u8) -> io::Result<u32> {
        let id = self.file_ids.get(path).copied().unwrap_or_else(|| {
            self.file_ids.insert(path.to_owned(), self.files.len() as u32);
            self.files.push((path.to_owned(), Vec::new()));
            self.files.len() as u32 - 1
        });
        let all = &mut self.files[id as usize].1;
        self.lines += flags.len().saturating_sub(all.len());
        if self.lines > MAX_LINES {
            return Err(too_many_lines());
        }
        all.resize(all.len().max(flags.len()), 0);
        for (all, &new) in all.iter_mut().zip(flags) {
            *all |= if new == 0 { 0 } else { new & keep | extra };
        }
        Ok(id)
    }
}

impl Matching {
    fn note<'a>(&mut self, source: &Source, resolved: &Resolved<'a>) -> Option<&'a str> {
        match resolved {
            Resolved::File(file) => return Some(file),
            _ if source.flags.is_empty() || spelling::is_dependency(&spelling::normalise(&source.path)) => {}
            Resolved::Missing => drop(self.unmatched_paths.insert(source.path.clone())),
            Resolved::Ambiguous(files) => {
                self.ambiguous_paths.insert(source.path.clone(), files.iter().map(|&file| file.to_owned()).collect());
            }
        }
        None
    }
}
