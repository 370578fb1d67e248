//! `collect`, with shell scripts as the tests. The real runners are in `tests/runners`.
#![cfg(unix)]

mod hooks;
mod process;
mod runs;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::Project;

fn project() -> Project {
    let project = Project::new();
    project.write("src/a.py", "a = 1\nb = 2\n").commit("Start");
    project
}

/// A shell command that reports as a runner's hook does.
fn journal(events: &[Value]) -> String {
    let lines: Vec<_> = events.iter().map(Value::to_string).collect();
    format!("cat >>\"$PATCHGATE_WORK/journal/$$\" <<'END'\n{}\nEND\n", lines.join("\n"))
}

fn result(name: &str, status: &str) -> Value {
    serde_json::json!({"event": "result", "classname": "t", "name": name, "status": status})
}

fn program(project: &Project, path: &str, script: &str) {
    project.write(path, format!("#!/bin/sh\n{script}"));
    fs::set_permissions(project.root().join(path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn run_folders(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.root().join("patchgate-reports")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.join("patchgate-run.json").exists()).collect()
}

#[track_caller]
fn only_manifest(project: &Project) -> Value {
    let [folder] = &run_folders(project)[..] else { panic!("not one run: {:?}", run_folders(project)) };
    serde_json::from_slice(&fs::read(folder.join("patchgate-run.json")).unwrap()).unwrap()
}

fn tests(project: &Project) -> Value {
    project.run(&["reports", "--format", "json"]).json()["tests"].take()
}

/// The verdict of a gate that requires green tests.
fn verdict(project: &Project) -> String {
    let policy = project.outside("policy.yml");
    fs::write(&policy, "version: 1\nrules:\n  - id: green\n    require: tests.failed == 0\n").unwrap();
    let run = project.run(&["check", "--base", "HEAD", "--policy", policy.to_str().unwrap(), "--format", "json"]);
    run.json()["verdict"].as_str().unwrap().to_owned()
}
