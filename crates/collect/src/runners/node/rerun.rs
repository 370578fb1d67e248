//! The command with which a person runs one test.

use std::path::PathBuf;

use patchgate_runs::{TestCase, TestId};
use serde::Deserialize;

use crate::journal::Unit;
use patchgate_core::paths::relative;

/// What stands between the titles of a suite and its test, for Vitest and `node --test`.
const TITLE_SEPARATOR: &str = " > ";

/// What a hook says as it begins.
#[derive(Deserialize)]
struct Details {
    /// The words that start the runner.
    rerun: Vec<String>,
    /// The repository's top, as Node spells it.
    root: PathBuf,
}

pub fn command(unit: &Unit, test: &TestCase, choose: fn(&Unit, &TestCase, String) -> Vec<String>) -> Option<String> {
    let Details { rerun, root } = Details::deserialize(&unit.details).ok()?;
    let file = relative(&unit.invocation.folder, &root.join(&test.id.classname));
    let choice = choose(unit, test, file);
    shlex::try_join(rerun.iter().chain(&choice).map(String::as_str)).ok()
}

pub fn jest(_unit: &Unit, test: &TestCase, file: String) -> Vec<String> {
    vec!["--runTestsByPath".into(), file, "-t".into(), format!("^{}$", escape(&test.id.name))]
}

/// Versions differ in how they join titles, so the last one has to do.
pub fn vitest(_unit: &Unit, test: &TestCase, file: String) -> Vec<String> {
    vec![file, format!("--testNamePattern={}$", escape(last_title(&test.id.name)))]
}

/// A file would only be added to those that the settings name.
pub fn mocha(_unit: &Unit, test: &TestCase, _file: String) -> Vec<String> {
    vec!["--grep".into(), format!("^{}$", escape(&test.id.name))]
}

/// In a title to match, only `*` and a leading `!` are special.
pub fn ava(_unit: &Unit, test: &TestCase, file: String) -> Vec<String> {
    vec![file, format!("--match={}", test.id.name.replacen('!', "*", 1))]
}

/// tape cannot choose among a file's tests.
pub fn tape(_unit: &Unit, _test: &TestCase, file: String) -> Vec<String> {
    vec![file]
}

/// A subtest exists only while the test around it runs.
pub fn node_test(unit: &Unit, test: &TestCase, file: String) -> Vec<String> {
    let TestId { classname, name, .. } = &test.id;
    let mut outer_names = name.match_indices(TITLE_SEPARATOR).map(|(at, _)| &name[..at]);
    let outermost = outer_names.find(|outer| unit.case(&TestId::new(classname, *outer)).is_some()).unwrap_or(name);
    vec!["--test-name-pattern".into(), format!("^{}$", escape(last_title(outermost))), file]
}

fn last_title(name: &str) -> &str {
    name.rsplit(TITLE_SEPARATOR).next().unwrap_or(name)
}

/// For a regular expression of JavaScript's.
fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|letter| r"\^$.*+?()[]{}|/".contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}
