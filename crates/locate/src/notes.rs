//! What limits a ranking, and what would sharpen it.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_core::words::{count, some_of};
use patchgate_git::Status;
use patchgate_runs::{TestRun, TestStatus};

use super::failure::Failure;
use super::words::names;
use super::{Inputs, Ranking};

const SHARPEN: &str = "; run the tests with `patchgate collect -- TEST-COMMAND` to sharpen it";

/// `failures` are those that were ranked, and `untouched` of them ran nothing that was changed outside the tests.
pub(crate) fn notes(inputs: &Inputs, failures: &[Failure], untouched: usize, ranking: &Ranking) -> Vec<String> {
    let is_silent = ranking.suspects.iter().all(|suspect| !suspect.confident);
    let weak = match ranking.suspects.is_empty() {
        true => Some("nothing ties the failures to a line of code"),
        false if is_silent && untouched < failures.len() => Some("the evidence is too weak to single out a line"),
        false => None,
    };
    // Coverage has no part in what a compiler or a loader reports.
    let coverage = coverage(inputs, failures).filter(|_| !failures.is_empty());
    let notes = [
        (untouched > 0).then(|| nothing_changed(inputs, untouched, failures.len())),
        weak.map(str::to_owned),
        deleted_files(inputs, ranking),
        coverage,
        left_out(inputs.tests),
    ];
    notes.into_iter().flatten().collect()
}

fn nothing_changed(inputs: &Inputs, untouched: usize, failures: usize) -> String {
    let tests_changed = inputs.change.is_some_and(|change| change.files.iter().any(|file| file.kind == Kind::Test));
    let apart = if tests_changed { "outside the tests, " } else { "" };
    let tests = match failures {
        1 => "the failing test".to_owned(),
        _ if untouched == failures => "the failing tests".to_owned(),
        _ => format!("{untouched} of the failing tests"),
    };
    format!("{apart}the change touches nothing that {tests} ran")
}

fn coverage(inputs: &Inputs, failures: &[Failure]) -> Option<String> {
    let basis = if inputs.change.is_some() { "the diff and the stack traces" } else { "the stack traces" };
    let advice = if inputs.tests.collected { "" } else { SHARPEN };
    let untraced = failures.iter().filter(|failure| !failure.is_traced()).count();
    let Some(coverage) = inputs.coverage.filter(|coverage| !coverage.lines.is_empty()) else {
        return Some(format!("there is no coverage, so this ranking rests on {basis}{advice}"));
    };
    if coverage.rows.is_empty() {
        Some(format!("coverage is for the whole run, not per test, so this ranking rests on {basis}{advice}"))
    } else if untraced > 0 {
        Some(format!(
            "{} left no coverage, as after a crash; there the ranking rests on {basis}",
            count(untraced, "failure")
        ))
    } else if inputs.tests.count(TestStatus::Passed) == 0 {
        Some("no test passed, so coverage cannot clear any line that the failures ran".to_owned())
    } else {
        None
    }
}

/// A deleted file has no line to point at.
fn deleted_files(inputs: &Inputs, ranking: &Ranking) -> Option<String> {
    let messages = ranking.causes.iter().map(|cause| &cause.summary).join("\n");
    let mentioned = names(&messages).collect::<rustc_hash::FxHashSet<_>>();
    let gone = inputs.change?.files.iter().filter_map(|file| match file.status {
        Status::Deleted => Some(&file.path),
        _ => file.old_path.as_ref(),
    });
    let stem_is_mentioned =
        |path: &&String| names(patchgate_core::paths::name(path)).next().is_some_and(|stem| mentioned.contains(stem));
    let gone = gone.filter(stem_is_mentioned).collect_vec();
    (!gone.is_empty()).then(|| format!("the change deletes or moves {}, which a failure mentions", some_of(&gone, 3)))
}

/// Says how many failures accuse no line, because they are flaky, in quarantine or not the change's.
pub fn left_out(tests: &TestRun) -> Option<String> {
    let failed = tests.cases.iter().filter(|case| case.status == TestStatus::Failed);
    let excused = failed.filter_map(|case| case.failure.as_ref()).filter(|failure| !failure.attribution.may_accuse());
    let left_out = excused.count() + tests.count(TestStatus::Flaky) + tests.count(TestStatus::Quarantined);
    (left_out > 0).then(|| {
        format!("{} counted neither as failing nor as passing", count(left_out, "excused, flaky or quarantined test"))
    })
}
