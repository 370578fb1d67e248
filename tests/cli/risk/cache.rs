//! The cache saves time and changes nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use super::functions;
use super::past::Past;
use crate::support::{Project, Run};

const SCORE: &[&str] = &["score", "--base", "main~3", "--head", "main", "--format", "json", "--verbose"];

fn project() -> Project {
    Past::new().merging(true).changes(25).project()
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

/// Without a cache: a file is in the way of its folder.
fn uncached(project: &Project) -> String {
    fs::write(project.outside("blocked"), "").unwrap();
    Run::of(project.command().args(SCORE).env("PATCHGATE_CACHE_DIR", project.outside("blocked"))).exits(0).stdout
}

#[test]
fn warm_cold_or_damaged_the_result_is_the_same() {
    let project = Past::new().changes(140).project();
    let cold = project.run(SCORE).exits(0).logs(":fit").stdout;
    let warm = project.run(SCORE).exits(0);
    assert!(!warm.stderr.contains(":fit") && warm.stdout == cold, "{warm:?}");

    let file = only_file(&project.outside("cache/patchgate"));
    let good = fs::read(&file).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() - 40] ^= 1;
    for damaged in [&flipped[..], &good[..good.len() / 2], b""] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(project.run(SCORE).exits(0).logs(":fit").stdout, cold);
    }
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn only_new_commits_are_read_even_from_a_branch_that_left_long_ago() {
    let project = project();
    project.run(&["train"]).exits(0);
    project.git(&["switch", "-qc", "old", "main~12"]);
    let old = fs::read_to_string(project.root().join("shop/part1.py")).unwrap();
    project.write("shop/part1.py", old.replacen("work", "rest", 1)).commit("Fix the first step");
    project.switch("main").git(&["merge", "-q", "--no-edit", "old"]);
    let merged = fs::read_to_string(project.root().join("shop/part1.py")).unwrap();
    for word in ["a", "b", "c"] {
        project.write("shop/part1.py", merged.replace("rest", word)).commit("Rename");
    }
    let warm = project.run(SCORE).exits(0).logs("walk{commits=2}").prints("1 bug-fixing commit");
    assert_eq!(warm.stdout, uncached(&project));
}

#[test]
fn a_force_push_leaves_nothing_behind() {
    let project = project();
    project.run(&["train"]).exits(0);
    project.git(&["reset", "-q", "--hard", "main~9"]);
    for count in 1..6 {
        project.write("shop/part2.py", functions("other", count)).commit("Fix it another way");
    }
    assert_eq!(project.run(SCORE).exits(0).stdout, uncached(&project));
}

#[test]
fn runs_at_once_and_on_any_number_of_threads_agree() {
    let project = project();
    let folder = project.outside("elsewhere");
    let commands = ["1", "2", "7"].map(|threads| {
        let mut command = project.command();
        command.args(SCORE).arg("--cache-dir").arg(&folder).env("RAYON_NUM_THREADS", threads);
        std::thread::spawn(move || Run::of(&mut command).exits(0).stdout)
    });
    let expected = uncached(&project);
    commands.into_iter().for_each(|run| assert_eq!(run.join().unwrap(), expected));
    only_file(&folder);
}
