//! Gradle's command line and log.

use std::ffi::OsString;
use std::fs;

use itertools::Itertools;

use super::log::Failures;
use crate::session::{self, Session};

pub const SCRIPTS: &[&str] = &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

/// Options that decide what is built, and whose value may be the next word:
/// <https://docs.gradle.org/current/userguide/command_line_interface.html>
const TAKE_A_VALUE: &str =
    "-g --gradle-user-home -p --project-dir -I --init-script -P --project-prop -D --system-prop --include-build";

/// The command line with our additions.
pub fn extended(session: &Session, arguments: &[OsString]) -> Vec<OsString> {
    let mut flags = vec!["--init-script".into(), session.hooks.join("init.gradle").into()];
    // A cached configuration would give the tests an earlier run's variables. Isolated projects need that cache.
    flags.push("-Dorg.gradle.configuration-cache=false".into());
    flags.push("-Dorg.gradle.unsafe.isolated-projects=false".into());
    // Without this, one project's failure keeps the others' tests from running.
    if !arguments.iter().any(|word| word == "--continue" || word == "--no-continue") {
        flags.push("--continue".into());
    }
    flags.extend(arguments.iter().filter(|word| *word != "--configuration-cache").cloned());
    flags
}

/// The options of a command line that also hold for other tasks.
pub fn build_options(arguments: &[OsString]) -> Vec<OsString> {
    let mut is_value = false;
    let is_kept = |word: &&OsString| {
        let word = word.to_string_lossy();
        let is_kept = is_value || word == "--offline" || TAKE_A_VALUE.split(' ').any(|it| word.starts_with(it));
        is_value = !is_value && TAKE_A_VALUE.split(' ').any(|option| word == option);
        is_kept
    };
    arguments.iter().filter(is_kept).cloned().collect()
}

pub fn failures(log: &str) -> Failures {
    let reports = log.split("* What went wrong:\n").skip(1);
    let causes = reports.map(|report| report.split("\n* Try:").next().unwrap_or_default().trim()).collect_vec();
    let (of_tests, others): (Vec<&str>, Vec<&str>) =
        causes.iter().partition(|cause| cause.contains("> There were failing tests"));
    // A compiler's words come before the summary. javac follows each with the source, a caret and the symbol.
    let lines = log.lines().collect_vec();
    let is_error = |line: &&str| line.contains(": error: ") || line.starts_with("e: ");
    let near_errors = lines.iter().positions(is_error).flat_map(|at| at..lines.len().min(at + 4)).unique();
    let shown = if others.is_empty() { &of_tests } else { &others };
    let text = near_errors.map(|at| lines[at]).chain(shown.iter().copied()).join("\n");
    Failures {
        by_tests: of_tests.len(),
        has_others: !others.is_empty() || causes.is_empty(),
        text: if text.is_empty() { "Gradle failed, and printed no error".into() } else { text },
    }
}

/// After tests failed the build: why others may not have run.
pub fn left_out(session: &Session, arguments: &[OsString]) -> Option<String> {
    let by_init_script = session.work.join("units").join(format!("{}.stops", session::unit()));
    let stops = arguments.iter().any(|word| word == "--no-continue");
    fs::read_to_string(by_init_script).ok().or_else(|| stops.then(|| "Gradle stopped at the first failed task".into()))
}
