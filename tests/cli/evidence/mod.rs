//! A pass rests on a whole, green run of the judged code, and on nothing red lying unread.
#![cfg(unix)]

mod plain_reports;
mod sequences;
mod tested_code;
mod unread;

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::check::TESTS_PASS;
use crate::support::{Project, Run};

/// A runner with a hook. Each file of `tests/` is a test, which passes if the source of its name says `ok`.
const RUNNER: &str = r#"#!/bin/sh
say() { echo "$1" >>"$PATCHGATE_WORK/journal/$$"; }
say '{"event": "begin", "runner": "pytest"}'
eval "$BEFORE"
status=0
for test in tests/test_$1*.py; do
  name=${test#tests/test_}; name=${name%.py}
  if grep -qs ok "src/$name.py" && [ "$FLAKE" != "$name" ]; then result=passed; else result=failed status=1; fi
  say "{\"event\": \"result\", \"classname\": \"t\", \"name\": \"$name\", \"file\": \"$test\", \"status\": \"$result\"}"
done
say "{\"event\": \"end\", \"status\": $status}"
exit ${STATUS:-$status}
"#;

const IN_CI: (&str, &str) = ("CI", "true");

/// Two sources with a test each, under `policy`, on the branch `feature`.
fn shop_under(policy: &str) -> Project {
    let project = Project::new();
    // A file that this process wrote could still be open in another test's child, and would not start.
    fs::write(project.outside("script"), RUNNER).unwrap();
    Run::of(project.isolated("install").args(["../script", "../pytest"])).exits(0);
    project.write(".patchgate.yml", policy).write(".gitignore", "*.xml\n*.info\n*.trx\n");
    for name in ["cart", "tax"] {
        project
            .write(format!("src/{name}.py"), "ok = 1\n")
            .write(format!("tests/test_{name}.py"), format!("# {name}\n"));
    }
    project.write("README.md", "A shop.\n").write("settings.json", "{}\n").commit("Start");
    project.branch("feature");
    project
}

fn shop() -> Project {
    shop_under(TESTS_PASS)
}

/// `collect`, with its `flags`, of the tests whose names start with `filter`.
fn collect_with(project: &Project, flags: &[&str], filter: &str, variables: &[(&str, &str)]) {
    let mut command = project.command();
    command.args(["collect", "--budget", "0"]).args(flags);
    command.arg("--").arg(project.outside("pytest")).args(filter.split_whitespace());
    Run::of(command.envs(variables.iter().copied()));
}

fn collect(project: &Project) {
    collect_with(project, &[], "", &[]);
}

fn check(project: &Project) -> Run {
    project.run(&["check"])
}

/// Dates a file or folder as if it had changed some minutes from now.
fn postdate(project: &Project, path: &str, minutes: u64) {
    let later = SystemTime::now() + Duration::from_secs(60 * minutes);
    File::open(project.root().join(path)).unwrap().set_modified(later).unwrap();
}

fn junit(cases: &[(&str, bool)]) -> String {
    let case = |&(name, passes): &(&str, bool)| {
        let (class, name) = name.split_once("::").unwrap();
        format!("<testcase classname='{class}' name='{name}'>{}</testcase>", if passes { "" } else { "<failure/>" })
    };
    format!("<testsuite name='s'>{}</testsuite>", cases.iter().map(case).collect::<String>())
}

fn quarantining(test: &str) -> String {
    format!("{TESTS_PASS}quarantine:\n  - {{test: '{test}', until: 2999-01-01}}\n")
}
