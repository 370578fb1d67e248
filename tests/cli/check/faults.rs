//! A failing machine gives no wrong verdict and no panic.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use super::*;

fn blocked_with_history() -> Project {
    let project = gated(GUARD);
    project.switch("main");
    for step in 0..12 {
        project
            .wait_days(40)
            .write("src/shop.py", format!("def total():\n    return {step}\n"))
            .commit("Fix the total");
    }
    project.branch("late").write("db/schema.sql", "drop table shop;\n").commit("Drop");
    project
}

#[test]
fn a_closed_stdout_keeps_the_verdict() {
    let project = blocked_with_history();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = project.command().arg("check").stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), done.stderr.as_slice()), (Some(1), &b""[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_no_pass() {
    let full = || fs::File::create("/dev/full").unwrap();
    let project = gated(GUARD);
    crate::support::Run::of(project.command().arg("check").stdout(full())).exits(2).logs("No space left");
    assert_eq!(project.command().args(["check", "-v"]).stdout(full()).stderr(full()).status().unwrap().code(), Some(2));
}

#[test]
fn the_cache_changes_nothing_whatever_befalls_it() {
    let project = blocked_with_history();
    let cold = decision(&project, &[], 1);
    assert!(cold["risk"]["probability"].is_f64());
    assert_eq!(decision(&project, &[], 1), cold);

    let cached: Vec<_> = walkdir::WalkDir::new(project.outside("cache"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .collect();
    assert!(!cached.is_empty());
    for file in cached {
        let mut bytes = fs::read(file.path()).unwrap();
        let middle = bytes.len() / 2;
        bytes.iter_mut().skip(middle).take(4).for_each(|byte| *byte ^= 0x55);
        fs::write(file.path(), bytes).unwrap();
    }
    assert_eq!(decision(&project, &[], 1), cold);

    fs::write(project.outside("file"), "").unwrap();
    assert_eq!(decision(&project, &["--cache-dir", "../file/unwritable"], 1), cold);
}

#[test]
fn killed_and_concurrent_runs_leave_a_usable_cache() {
    let project = blocked_with_history();
    let expected = decision(&project, &["--cache-dir", "../other"], 1);
    let start = || project.command().args(["check", "--format", "json"]).stdout(Stdio::piped()).spawn().unwrap();
    for delay in [2, 10, 30, 60, 120] {
        let mut doomed = start();
        std::thread::sleep(Duration::from_millis(delay));
        doomed.kill().unwrap();
        doomed.wait().unwrap();
    }
    for child in [start(), start(), start()] {
        assert_eq!(serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap(), expected);
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let project = Project::new();
    project.run(&["demo", "../shop"]).exits(0);
    let with = |threads| {
        let flags = ["check", "--repo", "../shop", "--format", "json", "--cache-dir", threads];
        crate::support::Run::of(project.command().args(flags).env("RAYON_NUM_THREADS", threads)).exits(1).stdout
    };
    assert_eq!(with("1"), with("7"));
}
