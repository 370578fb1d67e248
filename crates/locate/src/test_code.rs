//! What the change did to the failing tests, and when the fault is theirs.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::{FileChange, Status};

use super::candidates::{Candidate, Tie};
use super::edits::edits;
use super::failure::{Failure, TestBody};
use super::group::Group;
use super::program::Program;
use super::source::SourceFile;

/// Errors that show that the code cannot work as written, whatever it is given.
const SLIPS: &[&str] = &["NameError", "SyntaxError", "IndentationError", "ReferenceError", "ParseError"];
const MAX_SUPPORT_FILES: usize = 5;
const MAX_SUPPORT_LINES: usize = 10;

/// A line of test code that may be at fault.
pub(crate) struct TestSuspect {
    pub path: String,
    pub line: u32,
    pub source: String,
    /// Its share of the blame. The code under test has the rest.
    pub share: f64,
    pub reason: &'static str,
}

/// Whether one of the tests stands as it did before the change. It passed then, so the change broke it.
pub(crate) fn has_old_test(group: &Group, program: &Program) -> bool {
    let mut changed = program.changed_files().iter().filter(|file| file.kind == Kind::Test);
    let (any_test, any_data) = (changed.clone().next().is_some(), changed.any(|file| file.language.is_none()));
    group.witnesses.iter().any(|(_, body)| body.as_ref().map_or(!any_test, |body| !any_data && !is_edited(body)))
}

fn is_edited(body: &TestBody) -> bool {
    let Some(change) = body.file.change else { return false };
    // The lines right above a test hold its parameters.
    let first = (1..*body.lines.start()).rfind(|&line| body.file.line(line).is_empty()).unwrap_or(0) + 1;
    change.hunks.iter().any(|hunk| hunk.new_start <= *body.lines.end() && hunk.new_lines().end > first)
}

/// Test code is suspected only where the change touched it and nothing else that the failures depend on.
pub(crate) fn suspects(group: &Group, program: &Program, candidates: &[Candidate]) -> Vec<TestSuspect> {
    let product_changed = candidates.iter().any(Candidate::is_live_edit);
    let product_ran = candidates.iter().any(|candidate| candidate.edit.is_none() || candidate.tie != Tie::NotRun);
    let stops = group.witnesses.iter().filter_map(|(failure, _)| stop(failure, program, product_changed, product_ran));
    let mut found = stops.unique_by(|suspect| (suspect.path.clone(), suspect.line)).collect_vec();
    if found.is_empty() && !product_changed && has_old_test(group, program) {
        found = changed_support(program);
    }
    let many = found.len() as f64;
    found.iter_mut().for_each(|suspect| suspect.share /= many);
    found
}

/// The line of test code where a failure stopped, if there is cause to blame it.
fn stop(failure: &Failure, program: &Program, product_changed: bool, product_ran: bool) -> Option<TestSuspect> {
    let frame = failure.frames.first()?;
    let file = program.file(&frame.path);
    let (change, statement) = (file.change?, file.statement_at(frame.line)?);
    let lines = statement.first_line..=statement.last_line;
    let hunk = change.hunks.iter().find(|hunk| hunk.new_lines().any(|line| lines.contains(&line)))?;
    let summary = failure.summary();
    let (share, reason) = if !file.is_test_code(frame.line) {
        return None;
    } else if SLIPS.iter().any(|slip| summary.contains(slip)) {
        (0.9, "changed here, and the test's own code is what throws")
    } else if product_changed {
        return None;
    } else if !hunk.deleted.is_empty() {
        // A corrected expectation may as well have found an old fault.
        (0.45, "the change rewrote this line of the test, and nothing that the test runs")
    } else if !product_ran {
        (0.7, "a new line of the test, which fails before it reaches any other code")
    } else {
        return None;
    };
    Some(suspect(&file, statement.first_line, share, reason))
}

/// The changed lines of helpers and fixtures.
fn changed_support(program: &Program) -> Vec<TestSuspect> {
    let is_support = |file: &&FileChange| file.kind == Kind::Test && file.status != Status::Deleted;
    let reason = "changed test code, where neither the failing test nor the code under test changed";
    let in_file = |change: &FileChange| {
        let file = program.file(&change.path);
        let statements = edits(&file).into_keys().filter_map(|line| Some(file.statement_at(line)?.first_line));
        statements.dedup().take(MAX_SUPPORT_LINES).map(|line| suspect(&file, line, 0.7, reason)).collect_vec()
    };
    program.changed_files().iter().filter(is_support).take(MAX_SUPPORT_FILES).flat_map(in_file).collect()
}

fn suspect(file: &SourceFile, line: u32, share: f64, reason: &'static str) -> TestSuspect {
    TestSuspect { path: file.path.clone(), line, source: file.line(line).to_owned(), share, reason }
}
