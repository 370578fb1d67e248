//! Repositories as people really have them.

use super::*;

#[test]
fn an_empty_repository() {
    Project::new().run(&["check"]).exits(2).logs("no commits yet");
}

#[test]
fn a_root_commit_with_nothing_changed() {
    assert_eq!(decision(&gated(GUARD), &[], 0)["change"]["files"], 0);
}

#[test]
fn unrelated_histories() {
    let project = gated(GUARD);
    project.git(&["checkout", "-q", "--orphan", "island"]);
    project.commit("Another root");
    project.run(&["check"]).exits(2).logs("no history in common");
}

#[test]
fn a_linked_worktree() {
    let project = gated(GUARD);
    project.git(&["worktree", "add", "-q", "-b", "side", "../side"]);
    std::fs::write(project.outside("side/db/schema.sql"), "").unwrap();
    decision(&project, &["--repo", "../side"], 1);
    decision(&project, &[], 0);
}

#[test]
fn a_force_push_gives_what_a_cold_cache_gives() {
    let project = gated(GUARD);
    project.switch("main").write("src/shop.py", "def total():\n    return 3\n").commit("Fix the total");
    project.write("src/new.py", "if a:\n    b()\n");
    decision(&project, &[], 0);
    project.git(&["commit", "-q", "--amend", "-m", "Change the total"]);
    assert_eq!(decision(&project, &[], 0), decision(&project, &["--cache-dir", "../cold"], 0));
}

#[test]
fn crlf_on_disk_is_no_change() {
    let project = gated(GUARD);
    project.git(&["config", "core.autocrlf", "true"]);
    project
        .write("db/schema.sql", "create table shop (id int);\r\n")
        .write("src/shop.py", "def total():\r\n    return 2\r\n");
    let change = &decision(&project, &[], 0)["change"];
    assert_eq!((change["files"].as_u64(), change["added"].as_u64()), (Some(1), Some(1)));
}

#[test]
fn crlf_in_commits_is_not_part_of_a_line() {
    let project = gated(&requiring("change.added_lines.map(l, l.text) == ['a = 1']"));
    project.write("src/a.py", "a = 1\r\n").commit("From Windows");
    decision(&project, &["--head", "HEAD"], 0);
}

#[test]
fn an_lfs_pointer_is_a_small_text_file() {
    let project = gated(GUARD);
    project.write(
        "db/dump.bin",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64)),
    );
    project.write(".gitattributes", "*.bin filter=lfs diff=lfs -text\n").commit("Add a dump");
    assert_eq!(decision(&project, &[], 1)["change"]["added"], 4);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let project = gated(GUARD);
    project.write(std::ffi::OsStr::from_bytes(b"db/caf\xe9/men\xfa.py"), b"name = 'caf\xe9'\n").commit("Latin-1");
    project.write("junit.xml", RED);
    for flags in [&[][..], &["--head", "HEAD"]] {
        assert_eq!(decision(&project, flags, 1)["change"]["added"], 1);
    }
}

#[test]
fn a_shallow_clone_has_no_risk() {
    let project = gated(&requiring("risk.percentile <= 100"));
    project.switch("main").commit("Second");
    project.git(&["clone", "-q", "--depth=1", &format!("file://{}", project.root().display()), "../shallow"]);
    project.run(&["check", "--repo", "../shallow"]).exits(2).prints("risk: unknown").prints("shallow");
}

/// One committed edit outside `src`, and one uncommitted edit inside it.
fn with_two_edits() -> Project {
    let project = gated(&requiring("change.files.map(f, f.path) == ['db/new.sql', 'src/shop.py']"));
    project.write("db/new.sql", "select 1;\n").commit("Add a query");
    project.write("src/shop.py", "def total():\n    return 2\n").write("junit.xml", GREEN);
    project
}

#[test]
fn every_form_of_index_and_checkout_gives_the_same_change() {
    for commands in [
        &[&["update-index", "--split-index"][..]][..],
        &[&["update-index", "--index-version", "4"]],
        &[&["sparse-checkout", "set", "--no-sparse-index", "src"]],
        &[&["sparse-checkout", "set", "--sparse-index", "src"]],
        &[&["config", "core.repositoryformatversion", "1"], &["config", "extensions.partialClone", "origin"]],
    ] {
        let project = with_two_edits();
        commands.iter().for_each(|command| drop(project.git(command)));
        let on_disk = decision(&project, &[], 0);
        assert_eq!((&on_disk["change"]["added"], &on_disk["tests"]["passed"]), (&2.into(), &1.into()), "{commands:?}");
        assert!(on_disk["risk"]["percentile"].is_number(), "{commands:?}");
        assert_eq!(decision(&project, &["--head", "HEAD"], 1)["change"]["files"], 1, "{commands:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_filtered_file_is_compared_as_git_would_store_it() {
    let project = gated(&requiring("change.added_lines.all(l, l.text == 'TWO')"));
    project.git(&["config", "filter.shout.clean", "tr a-z A-Z"]);
    project.switch("main").write(".gitattributes", "*.dat filter=shout\n").write("a.dat", "one\n").commit("Filter");
    project.branch("later").write("a.dat", "One\n");
    assert_eq!(decision(&project, &[], 0)["change"]["files"], 0);
    project.write("a.dat", "one\ntwo\n");
    assert_eq!(decision(&project, &[], 0)["change"]["added"], 1);
}

#[test]
fn the_lines_of_a_large_file_keep_their_numbers() {
    let rows = |edited: &[usize]| -> String {
        (1..=60_000)
            .map(|row| format!("{row},{}\n", if edited.contains(&row) { "new" } else { "as it always was" }))
            .collect()
    };
    let project = gated(&requiring("change.added_lines.map(l, l.number) == [7, 50000] && change.deleted == 2"));
    project.switch("main").write("rows.csv", rows(&[])).commit("Add rows");
    project.branch("later").write("rows.csv", rows(&[7, 50_000]));
    decision(&project, &[], 0);
}

#[test]
fn a_partial_clone_downloads_the_change_and_the_newer_policy() {
    let project = gated(GUARD);
    project.write("src/shop.py", "def total():\n    return 7\n").commit("Edit");
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    project.git(&["branch", "work"]);
    project.switch("main").write(".patchgate.yml", requiring("change.deleted == 1")).commit("Change the policy");
    let source = format!("file://{}", project.root().display());
    project.git(&["clone", "-q", "--filter=blob:none", "--branch", "work", &source, "../partial"]);
    project.run(&["check", "--repo", "../partial", "--no-fetch"]).exits(2).logs("this is a partial clone");
    project.run(&["check", "--repo", "../partial"]).exits(0);
}
