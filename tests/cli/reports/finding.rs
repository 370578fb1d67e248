//! Named and discovered reports.

use std::fs::File;
use std::time::{Duration, SystemTime};

use patchgate_runs::{Loader, Request, load};
use serde_json::json;

use super::{GREEN, RED, counts, reports, with_files};
use crate::support::Project;

fn age(project: &Project, path: &str, minutes: u64) {
    let file = File::options().write(true).open(project.root().join(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60 * minutes)).unwrap();
}

#[test]
fn only_untracked_reports_outside_dependencies_are_discovered() {
    let project = Project::new();
    project.write("tests/data/junit.xml", RED).write(".gitignore", "target\nbuild\n").commit("Start");
    for decoy in
        ["node_modules/a/junit.xml", "target/debug/junit.xml", "target/test-classes/junit.xml", "env/junit.xml"]
    {
        project.write(decoy, RED);
    }
    project.write("env/pyvenv.cfg", "").write("test-plan.xml", "<plan/>");
    let real = ["app/build/test-results/test/TEST-A.xml", "target/nextest/ci/junit.xml"];
    project.write(real[0], GREEN).write(real[1], GREEN);
    let listed = real.map(|path| json!({"path": path, "format": "JUnit", "discovered": true}));
    assert_eq!(reports(&project, &[]).exits(0).json()["files"], json!(listed));
}

#[test]
fn a_broken_report_is_an_error_if_named_and_an_unknown_if_discovered() {
    let project = with_files(&["a.py"]);
    project.write("out/junit-1.xml", GREEN).write("out/junit-2.xml", "");
    let request = Request { workdir: Some(project.root()), relative_to: Some(project.root()), ..Request::default() };
    let discovered = load(&request, None).unwrap();
    assert!(discovered.tests.unwrap_err().0.contains("out/junit-2.xml: the file is empty"));
    assert_eq!(discovered.warnings.len(), 1);
    for pattern in ["out", "out/*.xml", "**/junit-{1,2}.xml"] {
        let error = load(&Request { junit: vec![pattern.into()], ..request.clone() }, None).unwrap_err();
        assert_eq!(error.message(), "out/junit-2.xml: the file is empty");
    }
}

#[test]
fn a_missing_report_is_said_to_be_missing() {
    let project = with_files(&["a.py"]);
    reports(&project, &[]).exits(2).logs("no JUnit report was found");
    project.write("junit.xml", GREEN);
    reports(&project, &["--junit", "junit.xml", "--junit", "e2e/*.xml"]).exits(2).logs("e2e/*.xml is missing");
}

#[test]
fn a_failure_in_one_file_beats_a_pass_in_another() {
    let project = with_files(&["a.py"]);
    project.write("out/failsafe-summary.xml", "<failsafe-summary/>").write("out/log.txt", "");
    for (first, second) in [(GREEN, RED), (RED, GREEN)] {
        project.write("out/linux.xml", first).write("out/windows.xml", second);
        assert_eq!(counts(&reports(&project, &["--junit", "out"]).exits(0).json()), [0, 1, 0, 0]);
    }
}

#[test]
fn an_unpacked_report_goes_stale_only_when_code_is_edited() {
    let project = with_files(&["api/a.py"]);
    age(project.write("api/junit.xml", GREEN), "api/junit.xml", 10);
    // The files are newer than the report, as in a later CI job, but their commit is not.
    reports(&project, &[]).exits(0);
    reports(project.write("api/a.py", "edited\n"), &[]).exits(2).logs("api/a.py changed after api/junit.xml");
    reports(&project, &["--junit", "api/junit.xml"]).exits(0);
}

#[test]
fn loose_shards_are_counted_by_file_or_folder() {
    let project = with_files(&["a.py"]);
    for file in ["shard-1/TEST-a.xml", "shard-1/TEST-b.xml", "shard-3/TEST-c.xml"] {
        project.write(format!("out/{file}"), GREEN);
    }
    let args = ["--junit", "out", "--shards", "3"];
    reports(&project, &args).exits(2).logs("only 2 of 3 shards reported: no report from shard 2");
    reports(project.write("out/shard-2/TEST-d.xml", GREEN), &args).exits(0);
}

#[test]
fn one_shards_files_are_not_several_shards() {
    for folder in ["shard-1", "linux"] {
        let project = with_files(&["a.py"]);
        project.write(format!("r/{folder}/TEST-A.xml"), GREEN).write(format!("r/{folder}/TEST-B.xml"), GREEN);
        for pattern in ["r", "./r/**/*.xml", "**/*.xml"] {
            reports(&project, &["--junit", pattern, "--shards", "2"]).exits(2).logs("only 1 of 2 shards");
        }
    }
}

#[test]
fn merged_suites_keep_each_tests_lines() {
    let project = Project::new();
    project.write("a/junit.xml", GREEN).write("a/lcov.info", "TN:c::adds\nSF:z.c\nDA:4,1\nend_of_record\n");
    project
        .write("b/junit.xml", RED.replace("adds", "sums"))
        .write("b/lcov.info", "TN:c::sums\nSF:y.c\nDA:9,1\nSF:z.c\nDA:4,1\nend_of_record\n");
    let join = |folders: [&str; 2]| {
        let mut loader = Loader::new(None, None, &|_| false, None).unwrap();
        let suites = folders.map(|folder| {
            let (junit, coverage) = (vec![folder.to_owned()], vec![folder.to_owned()]);
            loader.read(Request { junit, coverage, relative_to: Some(project.root()), ..Request::default() }).unwrap()
        });
        loader.join(suites.into(), true).unwrap()
    };
    let both = join(["a", "b"]);
    let coverage = both.coverage.unwrap();
    let rows: Vec<_> = coverage.rows.iter().map(|row| (row.test, row.lines().collect::<Vec<_>>())).collect();
    assert_eq!((coverage.paths, rows), (vec!["y.c".into(), "z.c".into()], vec![(0, vec![1]), (1, vec![0, 1])]));
    let second = &both.parts[1];
    assert_eq!((&second.positions, second.run.is_red(), both.parts[0].run.is_red()), (&vec![1], true, false));
    assert_eq!(both.parts[0].coverage.clone().unwrap().unwrap().paths, ["z.c"]);
    assert!(join(["a", "absent"]).tests.is_err());
}
