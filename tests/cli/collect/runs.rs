//! Which runs replace each other, and which are merged.

use std::fs;

use super::{journal, only_manifest, project, result, run_folders, tests, verdict};
use crate::support::{Project, Run};

/// A run of one test. Its verdict comes from outside the command, which is the same each time.
fn collect(project: &Project, flags: &[&str], variables: &[(&str, &str)], name: &str, status: &str) {
    fs::write(project.outside("tests.sh"), journal(&[result(name, status)])).unwrap();
    let mut command = project.command();
    command.args(["collect", "--runner", "pytest"]).args(flags).args(["--", "sh"]).arg(project.outside("tests.sh"));
    Run::of(command.envs(variables.iter().copied())).exits(0);
}

#[test]
fn a_new_run_replaces_the_last() {
    let project = project();
    collect(&project, &[], &[], "old", "failed");
    collect(&project, &[], &[], "new", "passed");
    assert_eq!(only_manifest(&project)["commit"], project.git(&["rev-parse", "HEAD"]));
    assert_eq!((&tests(&project)["passed"], &tests(&project)["failed"]), (&1.into(), &0.into()));
}

#[test]
fn suites_stand_side_by_side_until_the_next_commit() {
    let project = project();
    collect(&project, &["--suite", "api"], &[], "a", "passed");
    collect(&project, &["--suite", "../web"], &[], "b", "passed");
    assert_eq!(run_folders(&project).len(), 2);
    project.commit("Next");
    collect(&project, &["--suite", "api"], &[], "a", "passed");
    assert_eq!(only_manifest(&project)["suite"], "api");
}

#[test]
fn a_failed_command_with_green_reports_never_passes() {
    let project = project();
    let script = journal(&[result("a", "passed")]) + "exit 3";
    project.run(&["collect", "--runner", "pytest", "--", "sh", "-c", &script]).exits(3);
    assert_eq!(verdict(&project), "blocked");
}

#[test]
fn shards_are_merged_and_a_retried_one_is_replaced() {
    let project = project();
    collect(&project, &["--shard", "3/3"], &[], "stale", "failed");
    collect(&project, &["--shard", "2/2"], &[], "b", "passed");
    assert_eq!(verdict(&project), "undecided");
    collect(&project, &["--shard", "1/2"], &[], "a", "failed");
    assert_eq!(verdict(&project), "blocked");
    collect(&project, &["--shard", "1/2"], &[], "a", "passed");
    assert_eq!((verdict(&project).as_str(), &tests(&project)["passed"]), ("pass", &2.into()));
}

#[test]
fn in_ci_one_cell_of_a_matrix_does_not_hide_another() {
    let project = project();
    let cell = |machine, attempt| [("GITHUB_JOB", "test"), ("RUNNER_NAME", machine), ("GITHUB_RUN_ATTEMPT", attempt)];
    collect(&project, &[], &cell("one", "1"), "a", "failed");
    collect(&project, &[], &cell("two", "1"), "a", "passed");
    assert_eq!(verdict(&project), "blocked");
    collect(&project, &[], &cell("three", "2"), "a", "passed");
    assert_eq!(verdict(&project), "pass");
}

#[test]
fn a_run_in_a_subfolder_reports_at_the_top() {
    let project = project();
    Run::of(project.command().current_dir(project.root().join("src")).args(["collect", "--", "true"])).exits(0);
    assert_eq!(only_manifest(&project)["directory"], "src");
}

#[test]
fn in_ci_a_failure_stands_until_the_job_runs_again() {
    for ci in [("CI", "true"), ("GITHUB_JOB", "test"), ("CI_JOB_NAME", "test")] {
        let project = project();
        collect(&project, &[], &[ci, ("CI_JOB_ID", "1")], "a", "failed");
        collect(&project, &[], &[ci, ("CI_JOB_ID", "1")], "a", "passed");
        assert_eq!(verdict(&project), "blocked");
        collect(&project, &[], &[ci, ("CI_JOB_ID", "2")], "a", "passed");
        assert_eq!(verdict(&project), "pass");
    }
}

#[test]
fn a_quarantined_failure_passes_only_if_every_test_ran() {
    let project = project();
    let policy = format!("{}quarantine:\n  - test: 't::a'\n    until: 2999-01-01\n", crate::check::TESTS_PASS);
    project.write(".patchgate.yml", policy).commit("Gate");
    let failed = journal(&[result("a", "failed"), result("b", "passed")]);
    let cut = journal(&[serde_json::json!({"event": "cut"})]);
    for (rest, status) in
        [(cut + "exit 1", 2), ("exit 1 # --bail".into(), 2), ("exit 139".into(), 2), ("exit 1".into(), 0)]
    {
        project.run(&["collect", "--runner", "pytest", "--", "sh", "-c", &format!("{failed}{rest}")]);
        project.run(&["check", "--base", "HEAD"]).exits(status);
    }
    project
        .write("e2e/junit.xml", crate::check::RED)
        .run(&["check", "--base", "HEAD"])
        .exits(2)
        .prints("e2e/junit.xml");
}
