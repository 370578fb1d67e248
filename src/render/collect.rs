//! What `collect` says after the tests.

use itertools::Itertools;
use patchgate_collect::{Collected, RUNNERS};
use patchgate_core::words::{count, some_of};

const TESTS_NAMED: usize = 3;

/// What is missing from the run's reports, and how to supply it.
pub fn warnings(collected: &Collected) -> Vec<String> {
    let mut warnings = collected.warnings.clone();
    let running = match &collected.unfinished[..] {
        [] => String::new(),
        tests => format!("; still running: {}", some_of(tests, TESTS_NAMED)),
    };
    warnings.extend(collected.cut_short.iter().map(|reason| format!("the run is not whole: {reason}{running}")));
    if !collected.has_verdicts && warnings.is_empty() {
        let cause = if collected.status.success() { "" } else { ", as when the build breaks first" };
        let remedy = match collected.expected[..] {
            [runner] => format!("If {} did run tests, {}", runner.name(), runner.remedy()),
            _ => format!(
                "If tests did run, let the command's environment reach their runner ({}), or have it write JUnit XML",
                RUNNERS.iter().map(|runner| runner.name()).join(", ")
            ),
        };
        warnings.push(format!("no test runner reported{cause}. {remedy}"));
    }
    warnings
}

/// Whose the failures are, a line for each kind of evidence.
pub fn findings(collected: &Collected) -> Vec<String> {
    let tried = collected.trials.failures.iter().filter(|failure| !failure.attribution.evidence.is_empty());
    let by_evidence = tried.into_group_map_by(|failure| (failure.attribution.origin, &failure.attribution.evidence));
    let mut lines = Vec::new();
    for ((_origin, evidence), failures) in by_evidence.into_iter().sorted_by_key(|(key, _)| *key) {
        let tests = failures.iter().map(|failure| &failure.id).collect_vec();
        lines.push(format!("{}: {evidence}", some_of(&tests, 1)));
    }
    lines
}

pub fn summary(collected: &Collected) -> String {
    let folder = collected.folder.display();
    match (collected.has_verdicts, collected.tests_with_lines) {
        (false, _) => format!("recorded the command's exit status in {folder}"),
        (true, 0) => format!("reports are in {folder}"),
        (true, tests) if collected.status.success() => {
            format!("reports are in {folder}, with the lines of {}", count(tests, "test"))
        }
        (true, tests) => format!(
            "reports are in {folder}, with the lines of {}; `patchgate check` shows the suspicious ones",
            count(tests, "test")
        ),
    }
}
