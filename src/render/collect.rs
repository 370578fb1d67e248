//! What `collect` says after the tests.

use itertools::Itertools;
use patchgate_collect::{Collected, RUNNERS};
use patchgate_core::words::count;

/// What is missing from the run's reports, and how to supply it.
pub fn warnings(collected: &Collected) -> Vec<String> {
    let mut warnings = collected.warnings.clone();
    if !collected.has_verdicts && warnings.is_empty() {
        let cause = if collected.status.success() { "" } else { ", as when the build breaks first" };
        let remedy = match collected.offered[..] {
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

pub fn summary(collected: &Collected) -> String {
    let folder = collected.folder.display();
    match (collected.has_verdicts, collected.tests_with_lines) {
        (false, _) => format!("recorded the command's exit status in {folder}"),
        (true, 0) => format!("reports are in {folder}"),
        (true, tests) if collected.status.success() => {
            format!("reports are in {folder}, with the lines of {}", count(tests, "test"))
        }
        (true, tests) => format!(
            "reports are in {folder}, with the lines of {}; `patchgate locate` ranks the suspicious ones",
            count(tests, "test")
        ),
    }
}
