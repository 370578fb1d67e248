//! Clones that lack something, and repositories that hold odd things.

use std::fs;
use std::path::Path;

use super::past::Past;
use super::{functions, on_commits, risk};
use crate::support::{Project, Run};

fn train_on_clone(project: &Project, flag: &str) -> Run {
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let (url, clone) = (format!("file://{}", project.root().display()), project.outside(&flag.replace([':', '='], "")));
    let clone = clone.to_str().unwrap();
    project.git(&["clone", "-q", flag, &url, clone]);
    project.run(&["train", "--repo", clone])
}

#[test]
fn a_shallow_or_blobless_clone_is_refused_even_with_a_warm_cache() {
    let project = Past::new().changes(30).project();
    train_on_clone(&project, "--no-tags").exits(0);
    train_on_clone(&project, "--depth=5").exits(2).logs("shallow").logs("fetch-depth: 0");
    train_on_clone(&project, "--filter=blob:none").exits(2).logs("partial").logs("without `--filter`");
    train_on_clone(&project, "--filter=tree:0").exits(2).logs("partial");
}

#[test]
fn a_few_absent_blobs_are_skipped_and_counted_until_they_arrive() {
    let project = Past::new().changes(30).project();
    project.write("shop/big.py", functions("big", 2000)).commit("Add a big file");
    project.write("shop/big.py", "small = 1\n").commit("Shrink it");
    train_on_clone(&project, "--filter=blob:limit=50k").exits(0).prints("Skipped 2 file versions that the clone lacks");
    assert!(!train_on_clone(&project, "--no-tags").exits(0).stdout.contains("Skipped"));
}

#[cfg(target_os = "linux")]
#[test]
fn odd_files_roots_and_unrelated_histories_are_read() {
    use std::os::unix::ffi::OsStrExt;

    let project = Project::new();
    let latin = Path::new(std::ffi::OsStr::from_bytes(b"caf\xe9/men\xfc.py"));
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    project.write(latin, b"a = '\xe9'\n").write("wide.py", utf16("a = 1\nb = 2\n")).write("logo.png", b"\0\x01");
    project.write("thing", "a file\n").write("model.bin", "version https://git-lfs.github.com/spec/v1\n");
    std::os::unix::fs::symlink("wide.py", project.root().join("link.py")).unwrap();
    let root = project.commit("Start");
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{root},module.py")]);
    project.git(&["commit", "-qm", "Add a submodule"]);
    fs::remove_file(project.root().join("thing")).unwrap();
    project.write("thing/inside.py", "c = 3\n").commit("Make it a folder");
    project.git(&["switch", "-q", "--orphan", "stranger"]);
    project.write("stranger.py", "d = 4\n").commit("Start elsewhere");
    project.switch("main").git(&["merge", "-q", "--no-edit", "--allow-unrelated-histories", "stranger"]);
    assert_eq!(on_commits(&project, &["score"], &["main"]).stdout.lines().count(), 5);

    project
        .branch("feature")
        .write(latin, b"a = '\xe8'\n")
        .write("wide.py", utf16("a = 1\nb = 3\n"))
        .commit("Fix both");
    assert_eq!(risk(&project)["files"].as_array().unwrap().len(), 2);
    project.run(&["trace", "--format", "json"]).exits(0).prints(&format!("\"introduced_by\":[\"{root}\"]"));

    let tree = project.outside("worktree");
    project.git(&["worktree", "add", "-q", "--detach", tree.to_str().unwrap()]);
    let there = ["score", "--repo", tree.to_str().unwrap(), "--head", "HEAD", "--format", "json"];
    assert_eq!(project.run(&there).exits(0).json(), risk(&project));
}

#[test]
fn an_empty_repository_is_bad_input() {
    for command in ["train", "score", "trace"] {
        Project::new().run(&[command]).exits(2).logs("`HEAD`");
    }
}
