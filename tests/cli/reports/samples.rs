//! Real reports of nine ecosystems, and files that break other parsers.

use std::collections::BTreeMap;
use std::fs;

use patchgate_git::{Repo, Revision, Snapshot};
use patchgate_runs::{Request, load};
use serde_json::{Value, json};

use super::{counts, reports, with_files};
use crate::support::{Project, fixture};

pub const ECOSYSTEMS: [&str; 9] = ["c", "go", "java", "jest", "php", "python", "ruby", "rust", "vitest"];

pub fn sample(folder: &str, path: &str) -> String {
    fixture(&format!("samples/{folder}/{path}")).to_str().unwrap().to_owned()
}

pub fn expected(folder: &str) -> Value {
    serde_json::from_slice(&fs::read(sample(folder, "expected.json")).unwrap()).unwrap()
}

pub fn project(ecosystem: &str) -> Project {
    let project = Project::new();
    project.copy(sample(ecosystem, "project").as_ref(), "").commit("Start");
    project
}

fn wanted_counts(wanted: &Value) -> [u64; 4] {
    ["passed", "failed", "skipped", "flaky"].map(|status| wanted[status].as_u64().unwrap_or(0))
}

#[test]
fn every_test_gets_the_lines_that_it_ran() {
    for ecosystem in ECOSYSTEMS {
        let (project, wanted) = (project(ecosystem), expected(ecosystem));
        let snapshot = Snapshot::new(&Repo::open(&project.root()).unwrap(), Revision::WorkingTree).unwrap();
        let tests = wanted["tests"].as_array().unwrap().iter();
        let tests = tests.filter(|test| test["verdict"] != "skipped" && !test["lines"].is_null());
        let lines: BTreeMap<_, _> =
            tests.map(|test| (test["name"].as_str().unwrap().trim(), test["lines"].clone())).collect();
        for source in wanted["per_test_coverage"].as_array().unwrap() {
            let junit = vec![sample(ecosystem, wanted["junit"][0].as_str().unwrap())];
            let coverage = vec![sample(ecosystem, source.as_str().unwrap())];
            let read = load(&Request { junit, coverage, ..Request::default() }, Some(&snapshot)).unwrap();
            assert_eq!(read.warnings, [""; 0], "{ecosystem} {source}");
            let (run, coverage) = (read.tests.unwrap(), read.coverage.unwrap());
            let rows = coverage.rows.iter().map(|row| {
                let mut files = BTreeMap::<&str, Vec<u32>>::new();
                for line in row.lines().map(|id| coverage.lines[id as usize]) {
                    files.entry(&coverage.paths[line.file as usize]).or_default().push(line.number);
                }
                (run.cases[row.test].id.name.trim(), json!(files))
            });
            assert_eq!(rows.collect::<BTreeMap<_, _>>(), lines, "{ecosystem} {source}");
        }
    }
}

#[test]
fn every_junit_sample_has_its_counts() {
    let project = Project::new();
    for ecosystem in ECOSYSTEMS {
        let wanted = expected(ecosystem);
        let others = wanted["other_junit"].as_object().into_iter().flatten().map(|(path, wanted)| (&**path, wanted));
        for (path, wanted) in others.chain([(wanted["junit"][0].as_str().unwrap(), &wanted)]) {
            let read = reports(&project, &["--no-repo", "--junit", &sample(ecosystem, path)]).exits(0).json();
            assert_eq!(counts(&read), wanted_counts(wanted), "{ecosystem} {path}");
        }
    }
}

#[test]
fn formats_of_one_run_agree() {
    for (ecosystem, files) in [
        ("c", &["lcov.info", "gcovr-lcov.info", "gcovr-cobertura.xml", "gcovr.json"][..]),
        ("go", &["cover.out", "cover-coverpkg-atomic.out"]),
        ("jest", &["lcov.info", "cobertura-coverage.xml", "clover.xml", "coverage-final.json"]),
        ("php", &["clover.xml", "cobertura.xml", "../per-test/coverage-xml"]),
        ("python", &["lcov.info", "lcov-branch.info", "cobertura.xml", "coverage.json", "no-contexts.sqlite"]),
        ("rust", &["lcov.info", "llvm-export.json"]),
        ("vitest", &["lcov.info", "cobertura-coverage.xml", "clover.xml", "coverage-final.json"]),
    ] {
        let project = project(ecosystem);
        let covered = |file: &str| {
            let path = sample(ecosystem, &format!("reports/aggregate/{file}"));
            let mut read = reports(&project, &["--coverage", &path]).exits(0).json();
            assert_eq!(read["warnings"], json!([]), "{path}");
            let mut covered = read["covered"].take();
            covered.as_object_mut().unwrap().retain(|path, lines| *lines != json!([]) && !path.starts_with("tests/"));
            covered
        };
        let first = covered(files[0]);
        assert_ne!(first, json!({}));
        files[1..].iter().for_each(|file| assert_eq!(covered(file), first, "{ecosystem} {file}"));
    }
}

#[test]
fn simplecov_counts_lines_from_one() {
    let read = reports(&project("ruby"), &["--coverage", &sample("ruby", "reports/aggregate/resultset.json")]).json();
    assert_eq!(read["covered"]["spec/order_spec.rb"].as_array().unwrap()[..3], [1, 3, 4]);
}

#[test]
fn python_data_that_credits_one_test_per_line_is_not_used() {
    let (project, junit) = (project("python"), sample("python", "reports/junit.xml"));
    for file in ["python314-sysmon.sqlite", "python314-sysmon.json"] {
        let data = sample("python", &format!("reports/incomplete/{file}"));
        let read = reports(&project, &["--junit", &junit, "--coverage", &data]).exits(0).logs("COVERAGE_CORE=ctrace");
        assert_eq!(read.json()["coverage"]["tests_with_lines"], 0);
    }
    let merged_rows = sample("python", "reports/per-test/test-function.sqlite");
    let read = reports(&project, &["--junit", &junit, "--coverage", &merged_rows]).exits(0).json();
    assert_eq!((&read["warnings"], &read["coverage"]["unmatched_tests"]), (&json!([]), &json!([])));
}

#[test]
fn quirks_are_read_or_refused() {
    for (name, wanted) in expected("quirks").as_object().unwrap() {
        let file = sample("quirks", name);
        if wanted["format"] == "junit" {
            let run = reports(&Project::new(), &["--no-repo", "--junit", &file]);
            if wanted["error_naming"].is_null() {
                let read = run.exits(0).json();
                assert_eq!(counts(&read), wanted_counts(wanted), "{name}");
                assert_eq!(&read["tests"]["suite_errors"], wanted.get("suite_errors").unwrap_or(&json!([])), "{name}");
            } else {
                run.exits(2).logs(name).logs(if name == "zero-bytes.xml" { "is empty" } else { "ends early" });
            }
            continue;
        }
        let listed = wanted["repo_files"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let project = with_files(
            &listed.chain(wanted["covered"].as_object().unwrap().keys().map(|path| &**path)).collect::<Vec<_>>(),
        );
        if let Some(module) = wanted["go_module"].as_str() {
            project.write("go.mod", format!("module {module}\n"));
        }
        let mut covered = reports(&project, &["--coverage", &file]).exits(0).json()["covered"].take();
        for (path, free) in wanted["either_way"].as_object().into_iter().flatten() {
            covered[path].as_array_mut().unwrap().retain(|line| !free.as_array().unwrap().contains(line));
        }
        assert_eq!(covered, wanted["covered"], "{name}");
    }
}
