//! Maven's command line and log.

use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;

use super::jvm;
use super::log::Failures;
use crate::journal::Unit;
use crate::project::Project;
use crate::runners::support::{flag, mentions};
use crate::session::Session;

pub const REPOSITORY: &str = "-Dmaven.repo.local";

/// Options whose value may be the next word: <https://maven.apache.org/ref/current/maven-embedder/cli.html>
const TAKE_A_VALUE: &str = "-f --file -s --settings -gs --global-settings -t --toolchains -gt --global-toolchains \
    -P --activate-profiles -pl --projects -rf --resume-from -T --threads -D --define -b --builder -l --log-file --color";
/// The phases that reach Failsafe.
const LATE_PHASES: &[&str] = &["integration-test", "post-integration-test", "verify", "install", "deploy"];
const GO_ON: &str = "pass -Dmaven.test.failure.ignore to run them all";

pub fn failures(log: &str) -> Failures {
    let goals = log.lines().filter(|line| line.contains("[ERROR] Failed to execute goal ")).collect_vec();
    let by_tests = goals.iter().filter(|line| line.contains("There are test failures")).count();
    // Surefire 2 begins with the same words when a JVM crashed.
    let crashed = ["The forked VM terminated", "error in the forked process"].iter().any(|words| log.contains(words));
    let errors = log.lines().filter(|line| line.contains("[ERROR]") || line.starts_with("  symbol:"));
    let text = errors.take_while(|line| !line.contains("To see the full stack trace")).join("\n");
    Failures {
        by_tests,
        has_others: crashed || by_tests < goals.len() || goals.is_empty(),
        text: if text.is_empty() { "Maven failed, and printed no error".into() } else { text },
    }
}

/// After tests failed the build: why others may not have run.
pub fn left_out(session: &Session, arguments: &[OsString], log: &str) -> Option<String> {
    let project = Project::at(&session.root);
    let settings = project.files.iter().filter(|path| path.ends_with("pom.xml") || path.ends_with("maven.config"));
    let is_set = |word: &str| {
        arguments.iter().any(|argument| argument.to_string_lossy().contains(word))
            || settings.clone().any(|path| mentions(&project.root, path, word))
    };
    let summary = log.rsplit_once("Reactor Summary").map(|(_, summary)| summary);
    // A build of one module prints no summary, and neither does a quiet one.
    let is_quiet = !log.contains("BUILD FAILURE");
    let skipped_modules = summary.map_or(is_quiet && is_set("<module>"), |summary| summary.contains(" SKIPPED"));
    let goals = split(arguments).1;
    let reaches_failsafe = goals.iter().any(|goal| LATE_PHASES.iter().any(|late| goal == late)) || is_set("failsafe:");
    let stopped_before_failsafe = log.contains("maven-surefire-plugin") && is_set("failsafe") && reaches_failsafe;
    if skipped_modules {
        Some(format!("Maven did not test the modules after the one that failed; {GO_ON}"))
    } else if stopped_before_failsafe || is_set("<goal>test</goal>") {
        Some(format!("Maven stopped at the failure, before any later run of Surefire or Failsafe; {GO_ON}"))
    } else {
        is_set("skipAfterFailureCount").then(|| "Surefire skips tests after skipAfterFailureCount failures".into())
    }
}

/// A command line's options, and its goals.
pub fn split(arguments: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
    let mut is_value = false;
    arguments.iter().cloned().partition(|word| {
        let is_option = is_value || word.to_string_lossy().starts_with('-');
        is_value = !is_value && TAKE_A_VALUE.split_whitespace().any(|option| word == option);
        is_option
    })
}

/// The local repository that the build used, where that is known.
pub fn repository(session: &Session, unit: &Unit) -> Option<PathBuf> {
    let properties = jvm::jvms(session, unit).ok()?.into_iter().flat_map(|jvm| jvm.properties);
    let mut of_surefire = properties.filter_map(|it| it.strip_prefix("localRepository=").map(str::to_owned));
    let named = of_surefire.next().or_else(|| flag(&unit.invocation.arguments, &[REPOSITORY]))?;
    Some(unit.invocation.folder.join(named))
}
