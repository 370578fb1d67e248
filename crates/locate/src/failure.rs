//! The failures to explain: what each one ran, and where it stopped.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use patchgate_core::words::clip;
use patchgate_core::{Kind, Result, pattern};
use patchgate_runs as reports;
use patchgate_runs::{LineId, PathResolver, Row, TestCase, TestRun, TestStatus};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::broken_line::{BrokenLine, broken_line};
use super::places::Surroundings;
use super::program::Program;
use super::source::{Function, SourceFile};
use super::stack::{self, Frame};

/// Runaway recursion repeats its frames; other stacks are far shorter.
const MAX_FRAMES: usize = 64;
/// The frames of dependencies count here too.
const MAX_FRAMES_READ: usize = 512;
const MAX_SUMMARY_CHARS: usize = 160;

/// A failed test, or an error that belongs to no test.
pub(crate) struct Failure<'a> {
    pub name: String,
    pub case: Option<&'a TestCase>,
    pub report: Option<&'a reports::Failure>,
    /// The frames within the repository, innermost first, and the root cause's before the others.
    pub frames: Vec<Frame>,
    /// The paths of the other frames, in the same order.
    pub foreign_paths: Vec<String>,
    /// The line that did not compile or load, if that is what went wrong.
    pub broken: Option<BrokenLine>,
    row: Option<&'a Row>,
    /// Lines on the stack that the row lacks: some tools miss the line that throws.
    missed: Vec<LineId>,
}

/// A test's own code.
pub(crate) struct TestBody<'a> {
    pub file: Arc<SourceFile<'a>>,
    pub lines: RangeInclusive<u32>,
}

/// Every failure that may accuse a line, sorted by name. Excused, flaky and quarantined ones may not.
#[tracing::instrument(name = "frames", skip_all)]
pub(crate) fn failures<'a>(tests: &'a TestRun, program: &Program<'a>) -> Result<Vec<Failure<'a>>> {
    let rows = &program.coverage.rows;
    let row = |test: usize| rows.binary_search_by_key(&test, |row| row.test).ok().map(|at| &rows[at]);
    let failed = tests.cases.iter().enumerate().filter(|(_, case)| case.status == TestStatus::Failed);
    let cases =
        failed.map(|(test, case)| Failure::new(case.id.to_string(), Some(case), case.failure.as_deref(), row(test)));
    let errors =
        tests.suite_errors.iter().map(|error| Failure::new(error.name.clone(), None, Some(&error.failure), None));
    let mut failures = cases.chain(errors).collect_vec();
    if failures.is_empty() {
        return Ok(failures);
    }
    let covered = &program.coverage.paths;
    let resolver = match program.sources {
        Some(sources) => Some(PathResolver::new(sources)?),
        None => (!covered.is_empty()).then(|| PathResolver::among(covered.iter().map(String::as_str))),
    };
    failures.par_iter_mut().for_each(|failure| failure.read_stack(resolver.as_ref(), program));
    fold_parents(&mut failures);
    failures.retain(|failure| failure.report.is_none_or(|report| report.attribution.may_accuse()));
    failures.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(failures)
}

/// Go fails a test when its subtest `Test/case` fails, and coverage may be recorded for the parent alone.
fn fold_parents<'a>(failures: &mut Vec<Failure<'a>>) {
    let id = |failure: &Failure<'a>| failure.case.map(|case| (case.id.classname.as_str(), case.id.name.as_str()));
    let rows: FxHashMap<_, _> = failures.iter().filter_map(|failure| Some((id(failure)?, failure.row))).collect();
    let mut parents = FxHashSet::default();
    for failure in failures.iter_mut() {
        let Some((class, name)) = id(failure) else { continue };
        for parent in name.rmatch_indices('/').map(|(at, _)| (class, &name[..at])) {
            if let Some(&row) = rows.get(&parent) {
                failure.row = failure.row.or(row);
                parents.insert(parent);
            }
        }
    }
    // A parent with a frame of its own failed by itself too.
    failures.retain(|failure| !failure.frames.is_empty() || id(failure).is_none_or(|id| !parents.contains(&id)));
}

impl<'a> Failure<'a> {
    fn new(
        name: String,
        case: Option<&'a TestCase>,
        report: Option<&'a reports::Failure>,
        row: Option<&'a Row>,
    ) -> Self {
        // A crash leaves an empty row, which says nothing of what ran.
        let row = row.filter(|row| row.lines().next().is_some());
        Self {
            name,
            case,
            report,
            frames: Vec::new(),
            foreign_paths: Vec::new(),
            broken: None,
            row,
            missed: Vec::new(),
        }
    }

    fn read_stack(&mut self, resolver: Option<&PathResolver<'a>>, program: &Program<'a>) {
        let Some(report) = self.report else { return };
        let (text, message) = (plain_text(&report.text), plain_text(&report.message));
        let mut traces = stack::traces(&text);
        if traces.is_empty() {
            traces = stack::traces(&message);
        }
        let all_frames = traces.into_iter().flatten().unique().take(MAX_FRAMES_READ).collect_vec();
        self.frames = all_frames.iter().filter(|frame| !frame.is_foreign()).cloned().collect();
        if let Some(resolver) = resolver {
            let around = Surroundings { resolver, program, report, case: self.case };
            self.frames = around.resolve(&self.frames);
            self.broken =
                [text, message].iter().find_map(|text| broken_line(text, &self.frames, self.is_traced(), &around));
        }
        let is_ours = |frame: &Frame| {
            self.frames.iter().any(|ours| ours.line == frame.line && ours.file_name() == frame.file_name())
        };
        self.foreign_paths =
            all_frames.iter().filter(|frame| !is_ours(frame)).map(|frame| frame.path.clone()).collect();
        self.frames.truncate(MAX_FRAMES);
        if let Some(row) = self.row {
            self.missed = self
                .frames
                .iter()
                .flat_map(|at| program.columns(&at.path, at.line, at.line))
                .sorted()
                .dedup()
                .collect();
            let ran = row.lines().filter(|line| self.missed.binary_search(line).is_ok()).collect_vec();
            self.missed.retain(|line| !ran.contains(line));
        }
    }

    /// Whether it is known which lines this failure ran.
    pub fn is_traced(&self) -> bool {
        self.row.is_some()
    }

    /// Ascending.
    pub fn executed(&self) -> impl Iterator<Item = LineId> {
        self.row.into_iter().flat_map(Row::lines).merge(self.missed.iter().copied())
    }

    pub fn ran(&self, line: LineId) -> bool {
        self.executed().find(|&ran| ran >= line) == Some(line)
    }

    /// The innermost frame outside test files.
    pub fn throw_site(&self, program: &Program) -> Option<&Frame> {
        self.frames.iter().find(|frame| program.kind(&frame.path) != Kind::Test)
    }

    /// The function on the stack that bears the test's name, or else the outermost test code.
    pub fn body(&self, program: &Program<'a>) -> Option<TestBody<'a>> {
        let in_tests = self.frames.iter().filter_map(|frame| {
            let file = program.file(&frame.path);
            let Function { name, lines } =
                file.function_at(frame.line).unwrap_or(Function { name: "", lines: frame.line..=frame.line });
            let is_named = !name.is_empty() && self.case.is_some_and(|case| case.id.name.contains(name));
            file.is_test_code(frame.line).then_some((is_named, TestBody { file, lines }))
        });
        in_tests.max_by_key(|&(is_named, _)| is_named).map(|(_, body)| body)
    }

    /// What went wrong, on one line.
    pub fn summary(&self) -> String {
        let Some(report) = self.report else { return "no message".to_owned() };
        // Go's message is always "Failed", and Rust's only names the place.
        let is_banner = |line: &str| {
            line == "Failed" || ["=== ", "--- FAIL", "thread '"].iter().any(|start| line.starts_with(start))
        };
        let build_error = self.broken.iter().map(|broken| broken.message.as_str());
        // An error outside the tests may be only a traceback, which starts with a frame.
        pattern!(EXCEPTION, r"(?m)^(?:E   )?([\w.]*(?:Error|Exception|Warning)\b.*)");
        let is_traceback = self.case.is_none() && report.text.starts_with(&report.message);
        let thrown = if is_traceback { EXCEPTION.captures(&report.text).and_then(|found| found.get(1)) } else { None };
        let said = report.message.lines().chain(report.text.lines()).chain([report.kind.as_str()]);
        let lines = build_error.chain(thrown.map(|found| found.as_str())).chain(said);
        let first = lines.map(str::trim).find(|line| !line.is_empty() && !is_banner(line)).unwrap_or("no message");
        clip(first, MAX_SUMMARY_CHARS).split_whitespace().join(" ")
    }
}

/// Without a terminal's colours and without carriage returns.
fn plain_text(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string().replace('\r', "")
}

/// At most `most` of the items, evenly spaced.
pub(crate) fn sample<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    items.iter().copied().step_by(items.len().div_ceil(most).max(1)).collect()
}
