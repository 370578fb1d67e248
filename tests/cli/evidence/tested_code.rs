//! Runs of `collect`, and the code that they tested.

use super::*;

fn make_executable(project: &Project, path: &str) {
    Run::of(project.isolated("chmod").args(["+x", path])).exits(0);
}

#[test]
fn any_later_change_but_of_prose_outdates_a_run() {
    type Change = fn(&Project);
    let changes: [(Change, &str); 7] = [
        (|it| _ = it.write("src/tax.py", "ok = 2\n"), "src/tax.py changed after it"),
        (|it| _ = it.write("settings.json", "[]\n").commit("Set"), "settings.json changed after it"),
        (|it| _ = it.write("tests/test_new.py", ""), "tests/test_new.py changed after it"),
        (|it| _ = it.git(&["rm", "-q", "src/tax.py"]), "src/tax.py was deleted after it"),
        (|it| make_executable(it, "src/tax.py"), "src/tax.py changed after it"),
        (|it| _ = it.write("src/templates/mail.md", "Hi\n").commit("Add"), "mail.md changed after it"),
        (|it| _ = it.git(&["stash", "-q"]), "a version of src/cart.py that is not committed"),
    ];
    for (change, reason) in changes {
        let project = shop();
        collect(project.write("src/cart.py", "ok = 3\n"));
        check(project.write("README.md", "More.\n").write("tests.log", "")).exits(0);
        change(&project);
        check(&project).exits(2).prints(reason).prints("run that command again");
        project.run(&["check", "--junit", "patchgate-reports"]).exits(2).prints(reason);
    }
}

#[test]
fn a_run_outlives_a_commit_of_what_it_tested() {
    let project = shop();
    project.write(".gitattributes", "*.py text\n").commit("Convert line ends");
    collect(project.write("src/cart.py", "ok = 2\r\n").write("src/new.py", "").write("tests/rows.csv", "1\n"));
    project.run(&["check", "--head", "HEAD"]).exits(2).prints("src/cart.py that is not committed");
    project.commit("Edit");
    project.run(&["check", "--head", "HEAD"]).exits(0);
    project
        .switch("main")
        .switch("feature")
        .write("src/cart.py", "ok = 2\r\n")
        .git(&["commit", "-q", "--amend", "-m", "Reword"]);
    check(&project).exits(0);
}

#[test]
fn what_a_run_writes_is_no_change_unless_it_is_tracked_code() {
    let project = shop();
    let writes = ("BEFORE", "echo $$ >settings.json; echo 1 >src/built.py");
    for _ in 0..2 {
        collect_with(&project, &[], "", &[writes]);
        check(&project).exits(0);
    }
    project.write("src/docs/shot.png", "").commit("Add all that lies there");
    check(&project).exits(0);
    check(project.write("src/built.py", "2\n")).exits(2);
    collect_with(&project, &[], "", &[("BEFORE", "echo ok >src/tax.py")]);
    check(&project).exits(2).prints("src/tax.py changed while it ran");
}

#[test]
fn a_ci_job_may_set_up_anything_but_code() {
    let project = shop();
    let check_commit = || Run::of(project.command().args(["check", "--head", "HEAD"]).envs([IN_CI]));
    make_executable(&project, "src/cart.py");
    collect_with(project.write("settings.json", "[]\n").write("src/built.py", ""), &[], "", &[IN_CI]);
    check_commit().exits(0);
    collect_with(project.write("src/tax.py", "ok = 2\n"), &[], "", &[IN_CI]);
    check_commit().exits(2).prints("its job changed src/tax.py first");
}

#[test]
fn a_run_on_the_merge_with_the_target_counts_and_on_no_other_merge() {
    for (into, status) in [("main", 0), ("other", 2)] {
        let project = shop();
        project.write("src/cart.py", "ok = 2\n").commit("Edit");
        project.switch("main").write("src/later.py", "").commit("Move on");
        project.branch("other").write("src/mend.py", "").commit("Mend");
        project.git(&["switch", "-q", "--detach", into]);
        project.git(&["merge", "-q", "--no-edit", "feature"]);
        collect_with(&project, &[], "", &[IN_CI]);
        check(project.switch("feature")).exits(status);
        project.write("src/cart.py", "ok = 3\n").commit("Edit again");
        check(&project).exits(2);
    }
}

#[test]
fn a_downloaded_shard_of_another_commit_does_not_count() {
    let project = shop();
    collect_with(&project, &["--shard", "1/2"], "cart", &[IN_CI]);
    fs::rename(project.root().join("patchgate-reports"), project.outside("first")).unwrap();
    project.write("src/cart.py", "broken = 1\n").commit("Break");
    collect_with(&project, &["--shard", "2/2"], "tax", &[IN_CI]);
    fs::rename(project.outside("first"), project.root().join("download")).unwrap();
    check(&project).exits(2).prints("(shard 1/2) is of other code: src/cart.py changed after it");
}

#[test]
fn a_red_run_gives_way_only_to_its_own_command_or_to_a_change_of_code() {
    let project = shop();
    collect_with(&project, &[], "", &[("FLAKE", "tax")]);
    project.commit("Change nothing");
    collect_with(&project, &[], "cart", &[]);
    let blocked = check(&project).exits(1);
    assert!(
        (blocked.stdout + &blocked.stderr).contains("an earlier run of pytest failed on this code, and still counts")
    );
    collect(&project);
    check(&project).exits(0);
    collect_with(&project, &[], "tax", &[("FLAKE", "tax")]);
    collect(project.write("src/tax.py", "ok = 2\n"));
    check(&project).exits(0);
}

#[test]
fn a_part_of_the_tests_does_not_stand_for_those_that_ran_before() {
    let project = shop();
    collect(&project);
    project.write("src/tax.py", "broken = 1\n").commit("Break");
    collect_with(&project, &[], "cart", &[]);
    check(&project).exits(2).prints("t::tax has not run on this code");
    project.git(&["rm", "-q", "tests/test_tax.py"]);
    collect_with(&project, &[], "cart", &[]);
    check(&project).exits(0);
}

#[test]
fn a_second_attempt_replaces_one_cell_of_a_matrix() {
    let project = shop();
    let path = |cell: &str| format!("{}:/{cell}", std::env::var("PATH").unwrap());
    let run = |cell: &str, attempt: &str, flake: &str| {
        let (path, machine) = (path(cell), format!("{cell} {attempt}"));
        let variables =
            [("PATH", &*path), ("RUNNER_NAME", &machine), ("GITHUB_RUN_ATTEMPT", attempt), ("FLAKE", flake)];
        collect_with(&project, &[], "", &variables);
    };
    run("old", "1", "tax");
    run("new", "1", "");
    run("new", "2", "");
    check(&project).exits(1);
    run("old", "3", "");
    check(&project).exits(0);
}

#[test]
fn a_quarantine_excuses_no_other_status_and_no_unrun_test() {
    let project = shop_under(&quarantining("t::tax"));
    let cut = r#"say '{"event": "cut", "reason": "fail-fast"}'"#;
    for (variable, status, text) in
        [(("STATUS", "3"), 2, "status 3"), (("BEFORE", cut), 2, "fail-fast"), (("STATUS", "1"), 0, "quarantine")]
    {
        collect_with(&project, &[], "", &[("FLAKE", "tax"), variable]);
        check(&project).exits(status).prints(text);
    }
}

#[test]
fn a_later_plain_report_follows_an_outdated_run() {
    let project = shop();
    collect(&project);
    project.write("src/tax.py", "ok = 2\n").commit("Edit");
    check(project.write("junit.xml", junit(&[("t::cart", true), ("t::tax", true)]))).exits(0);
}

#[test]
fn a_run_of_the_first_release_is_refused_by_name_and_cleared_away() {
    let project = shop();
    let manifest = r#"{"version": 1, "runner": "pytest", "attempt": 1, "exit_status": 0, "commit": "1a2b"}"#;
    project.write("patchgate-reports/old/patchgate-run.json", manifest);
    check(project.write("patchgate-reports/old/junit.xml", junit(&[("t::a", true)])))
        .exits(2)
        .prints("older patchgate");
    collect(&project);
    check(&project).exits(0);
}

#[test]
fn a_ci_job_may_rebuild_generated_code_unless_the_change_brings_its_own() {
    let project = shop();
    project.switch("main").write("src/api_pb2.py", "old\n").commit("Generate");
    project.branch("other").write("README.md", "More.\n").commit("Say more");
    for status in [0, 2] {
        collect_with(project.write("src/api_pb2.py", "rebuilt\n"), &[], "", &[IN_CI]);
        Run::of(project.command().args(["check", "--head", "HEAD"]).envs([IN_CI])).exits(status);
        project.write("src/api_pb2.py", format!("by the change {status}\n")).commit("Generate again");
    }
}

#[test]
fn an_edit_that_git_is_told_to_overlook_is_still_what_was_tested() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let project = shop();
        project.write("src/tax.py", "broken = 1\n").commit("Break");
        project.git(&["update-index", flag, "src/tax.py"]);
        collect(project.write("src/tax.py", "ok = 2\n"));
        project.run(&["check", "--head", "HEAD"]).exits(2).prints("src/tax.py that is not committed");
    }
}

#[test]
fn runs_are_told_from_the_code_in_any_layout_of_repository() {
    for layout in ["--object-format=sha256", "--separate-git-dir=../elsewhere"] {
        let project = shop();
        fs::remove_dir_all(project.root().join(".git")).unwrap();
        project.git(&["init", "-q", "-b", "main", layout]);
        project.commit("Start");
        collect(project.branch("feature").write("src/tax.py", "ok = 2\n"));
        project.commit("Edit");
        check(&project).exits(0);
        check(project.write("src/tax.py", "ok = 3\n")).exits(2).prints("src/tax.py changed after it");
    }
}

#[test]
fn a_wider_run_is_remembered_by_its_tests_and_not_by_its_words() {
    let project = shop();
    collect_with(project.write("src/tax.py", "broken = 1\n"), &[], "*", &[]);
    project.write("src/cart.py", "ok = 2\n").commit("Edit");
    collect_with(&project, &[], "cart", &[]);
    check(&project).exits(2).prints("t::tax has not run on this code");
    project.write("src/tax.py", "ok = 2\n").commit("Mend");
    collect(&project);
    check(&project).exits(0);
}

#[test]
fn a_slip_of_the_hand_holds_up_nothing_but_an_error_in_the_code_does() {
    let finding_nothing = |message| format!(r#"echo '{message}'; say '{{"event": "end", "status": 4}}'; exit 4"#);
    let project = shop();
    project.run(&["collect", "--", "./no-such-program"]).exits(2);
    collect_with(&project, &[], "typo", &[("BEFORE", &finding_nothing("ERROR: no such folder"))]);
    collect(&project);
    check(&project).exits(0);
    collect_with(&project, &[], "other", &[("BEFORE", &finding_nothing("it/conftest.py:3: SyntaxError: bad"))]);
    collect(&project);
    check(&project).exits(1);
}

#[test]
fn a_script_that_stopped_at_a_quarantined_failure_is_not_whole_whatever_its_status() {
    let project = shop_under(&quarantining("t::cart"));
    for (line, status) in [("pytest | tee ../log", 0), ("pytest cart && pytest tax || true", 2)] {
        let mut command = project.command();
        let path = format!("{}:{}", project.outside("").display(), std::env::var("PATH").unwrap());
        command.args(["collect", "--budget", "0", "--", "sh", "-c", line]).env("FLAKE", "cart").env("PATH", path);
        Run::of(&mut command).exits(0);
        check(&project).exits(status);
    }
}
