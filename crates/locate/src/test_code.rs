//! What the change did to the failing tests, and when the fault is theirs.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::{FileChange, Status};

use super::candidates::{Candidate, Tie};
use super::extra::ExtraSuspect;
use super::failure::{Failure, TestBody};
use super::group::Group;
use super::program::Program;
use super::source::{Edit, SourceFile};

/// Errors that show that the code cannot work as written, whatever it is given.
const SLIPS: &[&str] = &["NameError", "SyntaxError", "IndentationError", "ReferenceError", "ParseError"];
const MAX_SUPPORT_FILES: usize = 5;
const MAX_SUPPORT_LINES: usize = 10;

/// Whether one of the tests stands as it did before the change. It passed then, so the change broke it.
pub(crate) fn has_old_test(group: &Group, program: &Program) -> bool {
    let changed = program.changed_files().iter().filter(|file| file.kind == Kind::Test).collect_vec();
    let test_data_changed = changed.iter().any(|file| file.language.is_none());
    group.witnesses.iter().any(|witness| match &witness.body {
        Some(body) => !test_data_changed && !is_edited(body),
        None => changed.is_empty(),
    })
}

fn is_edited(body: &TestBody) -> bool {
    // The lines right above a test hold its parameters.
    let blank_above = (1..*body.lines.start()).rfind(|&line| body.file.line(line).is_empty()).unwrap_or(0);
    body.file.edits.range(blank_above + 1..=*body.lines.end()).any(|(_, &edit)| edit > Edit::Cosmetic)
}

/// Test code is suspected only where the change touched it and nothing else that the failures depend on.
pub(crate) fn suspects(group: &Group, program: &Program, candidates: &[Candidate]) -> Vec<ExtraSuspect> {
    let product = Product {
        changed: candidates.iter().any(Candidate::is_live_edit) || !program.bumps().is_empty(),
        ran: candidates.iter().any(|candidate| candidate.edit.is_none() || candidate.tie != Tie::NotRun),
    };
    let stops = group.witnesses.iter().filter_map(|witness| blamed_stop(witness.failure, program, product));
    let mut found = stops.unique_by(|suspect| (suspect.path.clone(), suspect.line)).collect_vec();
    if found.is_empty() && !product.changed && has_old_test(group, program) {
        found = changed_support(program);
    }
    let count = found.len() as f64;
    found.iter_mut().for_each(|suspect| suspect.share /= count);
    found
}

/// What is known of the code under test.
#[derive(Clone, Copy)]
struct Product {
    /// Something that the failures depend on was changed.
    changed: bool,
    /// The failures ran some of it.
    ran: bool,
}

/// The line of test code where a failure stopped, if there is cause to blame it.
fn blamed_stop(failure: &Failure, program: &Program, product: Product) -> Option<ExtraSuspect> {
    let frame = failure.frames.first()?;
    let file = program.file(&frame.path);
    let statement = file.statement_at(frame.line).filter(|_| file.is_test_code(frame.line))?;
    let lines = statement.first_line..=statement.last_line;
    let hunk = file.change?.hunks.iter().find(|hunk| hunk.new_lines().any(|line| lines.contains(&line)))?;
    let summary = failure.summary();
    let (share, reason) = if SLIPS.iter().any(|slip| summary.contains(slip)) {
        (0.9, "changed here, and the test's own code is what throws")
    } else if product.changed {
        return None;
    } else if !hunk.deleted.is_empty() {
        // A corrected expectation may as well have found an old fault.
        (0.45, "the change rewrote this line of the test, and nothing that the test runs")
    } else if !product.ran {
        (0.7, "a new line of the test, which fails before it reaches any other code")
    } else {
        return None;
    };
    Some(suspect(&file, statement.first_line, share, reason))
}

/// The changed lines of helpers and fixtures.
fn changed_support(program: &Program) -> Vec<ExtraSuspect> {
    let is_support = |file: &&FileChange| file.kind == Kind::Test && file.status != Status::Deleted;
    let reason = "changed test code, where neither the failing test nor the code under test changed";
    let in_file = |change: &FileChange| {
        let file = program.file(&change.path);
        let changed = file.edits.iter().filter(|&(_, &edit)| edit > Edit::Cosmetic);
        let statements = changed.filter_map(|(&line, _)| Some(file.statement_at(line)?.first_line));
        statements.dedup().take(MAX_SUPPORT_LINES).map(|line| suspect(&file, line, 0.7, reason)).collect_vec()
    };
    program.changed_files().iter().filter(is_support).take(MAX_SUPPORT_FILES).flat_map(in_file).collect()
}

fn suspect(file: &SourceFile, line: u32, share: f64, reason: &str) -> ExtraSuspect {
    let source = file.line(line).to_owned();
    ExtraSuspect { path: file.path.clone(), line, source, share, reasons: vec![reason.to_owned()] }
}
