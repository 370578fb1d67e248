//! What `collect` says after the tests.

use clap::ValueEnum;
use itertools::Itertools;
use patchgate_collect::{Collected, Runner};
use patchgate_core::words::count;

/// What is missing from the run's reports, and how to supply it.
pub fn warnings(collected: &Collected) -> Vec<String> {
    let mut warnings = collected.warnings.clone();
    match collected.runner {
        None => {
            let names = Runner::value_variants().iter().map(|runner| runner.name()).join(", ");
            warnings
                .push(format!("the test runner is not one that collect recognises; name it with --runner ({names})"));
        }
        Some(runner) if !collected.has_verdicts && warnings.is_empty() => {
            let (name, needs) = (runner.name(), needs(runner));
            warnings.push(if collected.status.success() {
                format!("no test was recorded; if {name} did run tests, {needs}")
            } else {
                format!("no test was recorded: the command failed first, as when the build breaks. If {name} did run tests, {needs}")
            });
        }
        Some(_) => {}
    }
    warnings
}

/// What keeps a runner's hook from loading.
fn needs(runner: Runner) -> &'static str {
    match runner {
        Runner::Pytest => "let PYTHONPATH and the PATCHGATE_* variables reach it",
        Runner::Jest => "let NODE_OPTIONS and the PATCHGATE_* variables reach it",
        Runner::Vitest => "use Vitest 3.1 or later, and let NODE_OPTIONS and the PATCHGATE_* variables reach it",
        Runner::Go => "have the script call `go` from the PATH, in a module",
        Runner::Cargo => "have the script call `cargo test` or `cargo nextest` from the PATH",
        Runner::Maven => "let Surefire fork, and let JAVA_TOOL_OPTIONS and the PATCHGATE_* variables reach it",
        Runner::Gradle => "pass --rerun to the test task, and let JAVA_TOOL_OPTIONS reach it",
        Runner::Ctest => "call `ctest` from the PATH, not through the build's `test` target",
        Runner::Phpunit => "let PHP_INI_SCAN_DIR and the PATCHGATE_* variables reach it",
        Runner::Rspec => "let RUBYOPT and the PATCHGATE_* variables reach it",
    }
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
