//! Fills in what a test case leaves out, as it would follow in a real change.

use patchgate_core::{Content, FileKinds, Known, Language, Status, Unknown};

use super::declare::Fact;
use super::{Coverage, Facts, File, Line, PullRequest, Tests};

pub(super) fn facts(mut facts: Facts, given: &[&str]) -> Facts {
    let unknown = Facts::default();
    let lacks = |name| !given.contains(&name);
    if lacks("pr") {
        facts.pr = pull_request(facts.pr, &[]);
    }
    if lacks("risk") {
        facts.risk = unknown.risk;
    }
    if lacks("tests") {
        facts.tests = unknown.tests;
    }
    if lacks("coverage") {
        facts.coverage = unknown.coverage;
    }
    if lacks("now") {
        facts.now = unknown.now;
    }
    facts.change.is_empty = facts.change.files.is_empty();
    if facts.change.head.is_empty() {
        facts.change.head = "HEAD".to_owned();
    }
    facts
}

pub(super) fn pull_request(mut pr: PullRequest, given: &[&str]) -> PullRequest {
    if !given.contains(&"base_branch") {
        pr.base_branch = Ok("main".to_owned());
    }
    pr
}

pub(super) fn tests(mut tests: Tests, given: &[&str]) -> Tests {
    if let Some(Ok(new_failures)) = tests.new_failures
        && !given.contains(&"failed")
    {
        tests.failed = new_failures;
    }
    tests
}

pub(super) fn coverage(mut coverage: Coverage, given: &[&str]) -> Coverage {
    if given.contains(&"base") && !given.contains(&"delta") {
        coverage.delta = coverage.total.clone().and_then(|total| Ok(total - coverage.base.clone()?));
    }
    coverage
}

pub(super) fn file(mut file: File, given: &[&str]) -> File {
    let lacks = |name| !given.contains(&name);
    if lacks("kind") {
        file.kind = FileKinds::default().of(&file.path);
    }
    if lacks("language") {
        file.language = Language::of(&file.path);
    }
    if lacks("status") && file.old_path.is_some() {
        file.status = Status::Renamed;
    }
    if file.content == Content::Unread {
        let unread = Unknown(format!("{} is unread", file.path));
        file.text = Err(unread.clone());
        file.added_lines = Err(unread.clone());
        file.deleted_lines = Err(unread);
    }
    let (added, deleted) = (number_and_count(&mut file.added_lines), number_and_count(&mut file.deleted_lines));
    if lacks("added") {
        file.added = added;
    }
    if lacks("deleted") {
        file.deleted = deleted;
    }
    file
}

/// Numbers the lines that have no number, and counts them all.
fn number_and_count(lines: &mut Known<Vec<Line>>) -> Known<usize> {
    let lines = lines.as_mut().map_err(|unknown| unknown.clone())?;
    for (line, number) in lines.iter_mut().zip(1..).filter(|(line, _)| line.number == u32::blank()) {
        line.number = number;
    }
    Ok(lines.len())
}
