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
    assert_eq!(only_manifest(&project)["content"]["commit"], project.git(&["rev-parse", "HEAD"]));
    assert_eq!((&tests(&project)["passed"], &tests(&project)["failed"]), (&1.into(), &0.into()));
}

#[test]
fn suites_stand_side_by_side_until_other_code_is_committed() {
    let project = project();
    collect(&project, &["--suite", "api"], &[], "a", "passed");
    collect(&project, &["--suite", "../web"], &[], "b", "passed");
    assert_eq!(run_folders(&project).len(), 2);
    project.write("src/a.py", "a = 2\n").commit("Next");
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
