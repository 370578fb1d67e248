//! Whose failure it is, and what makes it pass. The rules are the same for every runner; pytest is the quickest.

mod excuses;
mod origins;
mod remedies;

use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Project, Run};

const POLICY: &str = "version: 1\nrules:\n  - id: no-new-failures\n    require: tests.new_failures == 0\n";
const ADD: &str = "def add(a, b):\n    return a + b\n";
const TEST_ADD: &str = "from app.calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n";

/// A project with one function and its test, and these files too, on a branch of its first commit.
fn branch_of(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write(".gitignore", "__pycache__\n.pytest_cache\nbuilt\n").write(".patchgate.yml", POLICY);
    project.write("pytest.ini", "[pytest]\npythonpath = .\n").write("app/__init__.py", "");
    project.write("app/calc.py", ADD).write("tests/test_calc.py", TEST_ADD);
    for (path, text) in files {
        project.write(path, text);
    }
    project.commit("Start");
    project.branch("feature");
    project
}

fn collect(project: &Project, flags: &[&str]) -> Command {
    let mut command = project.command();
    command.arg("collect").args(flags).args(["--", "pytest"]);
    command
}

/// Commits, runs the failing suite, and returns what `check` says.
fn judged(project: &Project, flags: &[&str]) -> Value {
    project.commit("Change");
    Run::of(&mut collect(project, flags)).exits(1);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.run(&["check", "--format", "json"]).json()
}

/// The verdict, then each failure with its origin and evidence.
fn origins(outcome: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let failure = |it: &Value| format!("{}, {}: {}", text(&it["name"]), text(&it["origin"]), text(&it["evidence"]));
    [text(&outcome["verdict"])]
        .into_iter()
        .chain(outcome["failures"].as_array().unwrap().iter().map(failure))
        .join("\n")
}
