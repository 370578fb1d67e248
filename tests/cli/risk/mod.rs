mod behaviour;
mod cache;
mod clones;
mod explaining;
mod fairness;
mod inputs;
mod learning;
mod origins;
pub mod past;
mod trace;

use serde_json::Value;

use crate::support::{Project, Run};

/// The risk of the checked-out commit against `main`.
fn risk(project: &Project) -> Value {
    project.run(&["score", "--base", "main", "--head", "HEAD", "--format", "json"]).exits(0).json()
}

fn probability(project: &Project) -> f64 {
    risk(project)["probability"].as_f64().unwrap()
}

/// Runs a command on the commits that `git rev-list` prints for these arguments.
fn on_commits(project: &Project, command: &[&str], commits: &[&str]) -> Run {
    let list = project.outside("commits");
    std::fs::write(&list, project.git(&[&["rev-list"], commits].concat())).unwrap();
    project.run(&[command, &["--commits", list.to_str().unwrap(), "--format", "json"]].concat()).exits(0)
}

/// Python functions whose lines appear nowhere else.
fn functions(name: &str, count: usize) -> String {
    let function =
        |at| format!("def {name}_{at}(order):\n    if order.size > {at}:\n        return {name}(order, {at})\n");
    (0..count).map(function).collect()
}
