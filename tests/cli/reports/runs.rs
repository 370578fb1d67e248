//! The folders that `collect` leaves.

use patchgate_runs::{Request, load};
use serde_json::{Value, json};

use super::{GREEN, RED, counts, reports, with_files};
use crate::support::Project;

fn run(project: &Project, folder: &str, junit: Option<&str>, fields: Value) {
    let mut manifest =
        json!({"version": 1, "runner": "pytest", "attempt": 1, "started": "2020-01-01T00:00:00Z", "exit_status": 0});
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    project.write("patchgate-reports/.gitignore", "*\n");
    project.write(format!("patchgate-reports/{folder}/patchgate-run.json"), manifest.to_string());
    if let Some(junit) = junit {
        project.write(format!("patchgate-reports/{folder}/junit.xml"), junit);
    }
}

#[test]
fn a_missing_shard_is_named_and_a_retry_replaces_its_first_attempt() {
    for (first, retry) in [("a", "z"), ("z", "a")] {
        let project = with_files(&["a.py"]);
        run(&project, first, Some(RED), json!({"shard": "1/2", "exit_status": 1}));
        reports(&project, &[]).exits(2).logs("no report from shard 2/2");
        run(&project, "m", Some(&GREEN.replace("adds", "other")), json!({"shard": "2/2"}));
        assert_eq!(counts(&reports(&project, &[]).exits(0).json()), [1, 1, 0, 0]);
        run(&project, retry, Some(GREEN), json!({"shard": "1/2", "attempt": 2}));
        for args in [&[][..], &["--junit", "patchgate-reports"], &["--junit", "**/junit.xml"]] {
            assert_eq!(counts(&reports(&project, args).exits(0).json()), [2, 0, 0, 0]);
        }
        reports(&project, &["--shards", "3"]).exits(2).logs("3 shards");
    }
}

#[test]
fn jobs_of_one_attempt_are_merged_and_each_needs_every_shard() {
    let project = with_files(&["a.py"]);
    run(&project, "a", Some(RED), json!({"origin": "one", "exit_status": 1}));
    run(&project, "b", Some(GREEN), json!({"origin": "two", "started": "2020-01-02T00:00:00Z"}));
    assert_eq!(counts(&reports(&project, &[]).exits(0).json()), [0, 1, 0, 0]);
    for (folder, job, shard) in [("c", "linux", "1/2"), ("d", "linux", "2/2"), ("e", "macos", "1/2")] {
        run(&project, folder, Some(GREEN), json!({"job": job, "shard": shard}));
    }
    reports(&project, &[]).exits(2).logs("shard 2/2 of macos");
}

#[test]
fn green_reports_of_a_failed_or_unfinished_run_do_not_pass() {
    let project = with_files(&["a.py"]);
    run(&project, "a", Some(GREEN), json!({"exit_status": 3}));
    for args in [&[][..], &["--junit", "patchgate-reports/a/junit.xml"]] {
        assert_eq!(reports(&project, args).exits(0).json()["tests"]["suite_errors"], json!(["pytest"]));
    }
    run(&project, "a", Some(GREEN), json!({"exit_status": null}));
    reports(&project, &[]).exits(2).logs("did not finish");
    run(&project, "a", Some(GREEN), json!({"version": 99}));
    reports(&project, &[]).exits(2).logs("newer patchgate");
}

#[test]
fn a_run_takes_precedence_over_loose_reports_unless_it_has_none() {
    let project = with_files(&["a.py"]);
    run(&project, "a", None, json!({}));
    reports(&project, &[]).exits(2).logs("left no test results");
    assert_eq!(counts(&reports(project.write("junit.xml", RED), &[]).exits(0).json()), [0, 1, 0, 0]);
    run(&project, "a", Some(GREEN), json!({}));
    assert_eq!(counts(&reports(project.write("junit.xml", GREEN), &[]).exits(0).json()), [1, 0, 0, 0]);
    for loose in [RED, "<testsuite><error/></testsuite>"] {
        reports(project.write("junit.xml", loose), &[]).exits(2).logs("junit.xml has a failure");
    }
    for loose in ["<testsuite><testcase", ""] {
        reports(project.write("junit.xml", loose), &[]).exits(2).logs("junit.xml is broken");
    }
}

#[test]
fn a_run_counts_even_if_no_pattern_reaches_it() {
    let project = with_files(&["a.py"]);
    let args = ["--junit", "junit.xml"];
    run(project.write("junit.xml", GREEN), "a", None, json!({"exit_status": 139}));
    assert_eq!(reports(&project, &args).json()["tests"]["suite_errors"], json!(["pytest"]));
    run(&project, "a", None, json!({"exit_status": null}));
    reports(&project, &args).exits(2).logs("did not finish");
}

#[test]
fn a_suite_reads_only_its_own_runs() {
    let project = with_files(&["a.py"]);
    run(&project, "a", Some(GREEN), json!({"suite": "api"}));
    let tests = |suite: &str| {
        let request = Request { suite: Some(suite.into()), workdir: Some(project.root()), ..Request::default() };
        load(&request, None).unwrap().tests
    };
    assert_eq!(tests("api").unwrap().cases.len(), 1);
    assert!(tests("web").unwrap_err().0.contains("--suite web"));
}
