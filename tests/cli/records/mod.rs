//! `record` and `tests`, and what `check` makes of a record.

mod coverage;
pub mod flakes;
mod lookalikes;
mod origins;
mod removed;
mod storing;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Project, Run};

const SKIPPED: &str = "<skipped/>";

/// A repository with one commit on `main`, whose reports git ignores.
fn project() -> Project {
    let project = Project::new();
    project.write(".gitignore", "*.xml\n*.info\n").write("app/calc.py", "a = 1\nb = 2\nc = 3\nd = 4\n");
    project.commit("start");
    project
}

/// A JUnit report. Each test is `CLASS::NAME`, then perhaps `|` and what its element holds, then `|` and its seconds.
fn junit<T: AsRef<str>>(tests: &[T]) -> String {
    let case = |test: &T| {
        let mut parts = test.as_ref().split('|');
        let (class, name) = parts.next().unwrap().split_once("::").unwrap();
        let (name, inside) = (name.replace('<', "&lt;").replace('"', "&quot;"), parts.next().unwrap_or_default());
        let time = parts.next().map(|seconds| format!(" time=\"{seconds}\"")).unwrap_or_default();
        format!("<testcase classname=\"{class}\" name=\"{name}\"{time}>{inside}</testcase>")
    };
    format!("<testsuite name=\"s\">{}</testsuite>", tests.iter().map(case).collect::<String>())
}

fn failing(test: &str, message: &str) -> String {
    format!("{test}|<failure message=\"{message}\"/>")
}

/// An LCOV report. Each file has a `1` for each line that ran, and a `0` for each that did not.
fn lcov(files: &[(&str, &str)]) -> String {
    let file = |(path, lines): &(&str, &str)| {
        let lines: String = lines.chars().zip(1..).map(|(ran, number)| format!("DA:{number},{ran}\n")).collect();
        format!("SF:{path}\n{lines}end_of_record\n")
    };
    files.iter().map(file).collect()
}

/// Commits what there is, and records a run of these tests on it. It returns the commit.
fn record<T: AsRef<str>>(project: &Project, tests: &[T]) -> String {
    let commit = project.commit("work");
    project.write("junit.xml", junit(tests)).run(&["record"]).exits(0);
    commit
}

/// Commits what there is, and checks it with a run of these tests.
fn check<T: AsRef<str>>(project: &Project, tests: &[T]) -> Value {
    project.commit("change");
    project.write("junit.xml", junit(tests)).run(&["check", "--format", "json"]).json()
}

/// Checks the working tree by one rule.
fn check_by(project: &Project, rule: &str, format: &str) -> Run {
    let policy = project.outside("rule.yml");
    fs::write(&policy, format!("version: 1\nrules:\n  - id: r\n    {}\n", rule.replace('\n', "\n    "))).unwrap();
    project.run(&["check", "--policy", policy.to_str().unwrap(), "--format", format])
}

/// The result of a rule with this condition.
fn judged(project: &Project, condition: &str) -> Value {
    check_by(project, &format!("require: >-\n  {condition}"), "json").json()["rules"][0].take()
}

#[track_caller]
fn assert_holds(project: &Project, condition: &str) {
    let result = judged(project, condition);
    assert_eq!(result["status"], "passed", "{result:#}");
}

#[track_caller]
fn assert_unknown(project: &Project, condition: &str, because: &str) {
    let result = judged(project, condition);
    assert!(result["status"] == "unknown" && result["message"].as_str().unwrap().contains(because), "{result:#}");
}

fn stored(project: &Project, commit: &str) -> PathBuf {
    project.outside("home").join(format!(".local/share/patchgate/records/{commit}.record"))
}

/// The lines of `text` from the one that starts with `first` to the next blank one.
#[track_caller]
fn paragraph(text: &str, first: &str) -> String {
    let lines = text.lines().skip_while(|line| !line.starts_with(first));
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
