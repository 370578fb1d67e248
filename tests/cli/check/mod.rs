//! `check`, outside any CI.

mod bad_input;
mod demo;
mod embedding;
mod facts;
mod faults;
mod finding_the_change;
mod kinds;
mod odd_repositories;
mod output;
mod suites;
mod trust;

use serde_json::Value;

use crate::support::Project;

pub const TESTS_PASS: &str = "version: 1\nrules:\n  - id: tests-pass\n    require: tests.failed == 0\n";
pub const GUARD: &str =
    "version: 1\nrules:\n  - id: guard\n    when: change.touches('db/**')\n    require: approvals.count >= 1\n";
pub const GREEN: &str = r#"<testsuite name="s"><testcase classname="shop" name="adds"/></testsuite>"#;
pub const RED: &str =
    r#"<testsuite name="s"><testcase classname="shop" name="adds"><failure message="no"/></testcase></testsuite>"#;

/// A policy of one blocking rule, called `only`.
pub fn requiring(condition: &str) -> String {
    format!("version: 1\nrules:\n  - id: only\n    require: |-\n      {condition}\n")
}

/// A project with this policy on `main`, and the branch `feature` checked out.
pub fn gated(policy: &str) -> Project {
    let project = Project::new();
    project.write(".patchgate.yml", policy).write(".gitignore", "*.xml\n*.info\n");
    project
        .write("src/shop.py", "def total():\n    return 1\n")
        .write("db/schema.sql", "create table shop (id int);\n");
    project.commit("Start the shop");
    project.branch("feature");
    project
}

#[track_caller]
pub fn decision(project: &Project, flags: &[&str], status: i32) -> Value {
    project.run(&[&["check", "--format", "json"], flags].concat()).exits(status).json()
}
