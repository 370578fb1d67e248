use serde_json::json;

use super::*;

#[test]
fn without_a_policy_it_reports_and_blocks_nothing() {
    let project = Project::new();
    project.write("a.py", "x = 1\n").commit("Start");
    project.branch("feature").write("a.py", "x = 2\n").write("junit.xml", RED);
    project.run(&["check"]).exits(0).prints("no policy").prints("1 of 1 failed").prints("reports: junit.xml");
}

#[test]
fn the_working_tree_is_judged_against_its_merge_base() {
    let project = gated(GUARD);
    project.write("src/shop.py", "def total():\n    return 2\n").commit("Committed");
    project.switch("main").write("db/schema.sql", "drop table shop;\n").commit("Someone else's work");
    project.switch("feature").write("src/new.py", "a = 1\nb = 2\n").write("scratch.log", "not code\n");
    let change = &decision(&project, &[], 0)["change"];
    assert_eq!(
        json!([change["name"], change["files"], change["added"], change["deleted"]]),
        json!(["main..feature", 2, 3, 1])
    );
    assert_eq!(decision(&project, &["--head", "feature"], 0)["change"]["files"], 1);
}

#[test]
fn the_remotes_default_branch_is_found_whatever_its_name() {
    let origin = gated(GUARD);
    origin.switch("main").git(&["branch", "-m", "develop"]);
    origin.git(&["clone", "-q", ".", "../clone"]);
    std::fs::write(origin.outside("clone/db/schema.sql"), "drop table shop;\n").unwrap();
    assert_eq!(decision(&origin, &["--repo", "../clone/db"], 1)["change"]["name"], "origin/develop..develop");
}

#[test]
fn a_bare_repository_is_read_from_its_objects() {
    let project = gated(GUARD);
    project.write("db/schema.sql", "drop table shop;\n").commit("Drop");
    project.switch("main").git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    decision(&project, &["--repo", "../bare.git", "--base", "main", "--head", "feature"], 1);
}

#[cfg(unix)]
#[test]
fn binaries_links_submodules_and_modes_are_changes_too() {
    let project = gated(&requiring(
        "change.files.map(f, f.content) == ['binary', 'submodule', 'symlink', 'text'] && change.files[3].mode_changed",
    ));
    project.write("a.png", b"\x89PNG\0\0");
    std::os::unix::fs::symlink("/etc/passwd", project.root().join("c")).unwrap();
    project.git(&["add", "-A"]);
    project.git(&["update-index", "--chmod=+x", "src/shop.py"]);
    project.git(&["update-index", "--add", "--cacheinfo", "160000,1111111111111111111111111111111111111111,b"]);
    project.git(&["commit", "-qm", "Odd things"]);
    assert_eq!(decision(&project, &["--head", "HEAD"], 0)["change"]["added"], 0);
}

#[test]
fn a_large_move_with_edits_is_renames() {
    let project =
        gated(&requiring("change.files.all(f, f.old_path == f.path.replace('lib/', 'app/') && f.added == 1)"));
    let write = |folder: &str| {
        for at in 0..1_200 {
            let text = format!("import {folder}\n\ndef step_{at}():\n    total_{at} = 1\n    return total_{at}\n");
            project.write(format!("{folder}/step{at}.py"), text);
        }
    };
    project.switch("main");
    write("app");
    project.commit("Add steps");
    project.branch("move");
    std::fs::remove_dir_all(project.root().join("app")).unwrap();
    write("lib");
    assert_eq!(decision(&project, &[], 0)["change"]["files"], 1_200);
    project.commit("Move the steps");
    assert_eq!(decision(&project, &["--head", "HEAD"], 0)["change"]["files"], 1_200);
}
