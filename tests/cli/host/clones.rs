//! The checkouts that CI makes.

use std::fs;

use super::*;

fn with_history(host: Host) -> (World, Value) {
    let world = World::new(host, NO_TODO);
    for step in 0..4 {
        world.project.wait_days(40);
        world.commit_to("main", &[("src/tax.py", &format!("rate = {step}\n"))]);
    }
    world.rebase_over(&[]);
    world.push(&[("src/tax.py", "rate = 20\n")]);
    let args = ["check", "--base", "main", "--head", "feature", "--format", "json", "--cache-dir", "../own-cache"];
    let risk = world.project.run(&args).exits(0).json()["risk"].take();
    assert!(risk["probability"].is_f64());
    (world, risk)
}

#[test]
fn a_shallow_checkout_scores_like_a_whole_one() {
    for host in HOSTS {
        let (world, risk) = with_history(host);
        let job = world.job().args(&["--format", "json"]);
        assert_eq!(job.git(&["rev-list", "--count", "HEAD"]), "1");
        assert_eq!(job.run().exits(0).json()["risk"], risk);
        job.git(&["fsck", "--no-dangling"]);
    }
}

#[test]
fn a_partial_clone_scores_like_a_whole_one() {
    for host in HOSTS {
        let (world, risk) = with_history(host);
        world.project.git(&["config", "uploadpack.allowFilter", "true"]);
        let job = world.job();
        let origin = job.git(&["remote", "get-url", "origin"]);
        fs::remove_dir_all(job.checkout()).unwrap();
        let source = format!("file://{}", world.project.root().display());
        world.project.git(&["clone", "-q", "--filter=blob:none", "--sparse", &source, &job.path("checkout")]);
        job.git(&["remote", "set-url", "origin", &origin]);
        assert_eq!(job.decision(0)["risk"], risk);
    }
}

#[test]
fn a_sparse_index_is_read() {
    let world = World::new(Host::GitHub, NO_TODO);
    let job = world.job();
    job.git(&["sparse-checkout", "set", "--cone", "--sparse-index", "docs"]);
    assert_eq!(job.decision(0)["change"]["files"], 1);
}

#[test]
fn a_history_that_cannot_be_fetched_names_the_setting_and_is_not_scored() {
    for host in HOSTS {
        let (world, _) = with_history(host);
        let setting = world.pick("fetch-depth: 0", "GIT_DEPTH: 0");
        world.fail("GET /info/refs", usize::MAX, refusal(403, "Forbidden", &[]));
        let job = world.job().args(&["--format", "json"]);
        job.run().exits(2).logs(setting);
        let source = format!("file://{}", world.project.root().display());
        job.git(&[
            "fetch",
            "-q",
            "--depth=4",
            &source,
            "main:refs/remotes/origin/main",
            "feature:refs/remotes/origin/feature",
        ]);
        let run = job.run().exits(0).prints(setting);
        assert_eq!(run.json()["risk"]["probability"], Value::Null);
    }
}

/// Only root can give a folder away. For others, git is told to act as if that had happened.
#[cfg(unix)]
#[test]
fn a_checkout_of_another_user_is_completed_without_running_its_hooks() {
    use std::os::unix::fs::{PermissionsExt, lchown};

    let (world, risk) = with_history(Host::GitHub);
    let job = world.job().set(&[("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")]);
    let (hook, trace) = (job.path("reference-transaction"), job.path("hook-ran"));
    fs::write(&hook, format!("#!/bin/sh\ntouch {trace}\n")).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    job.git(&["config", "core.hooksPath", &job.path("")]);
    if rustix::process::getuid().is_root() {
        for entry in walkdir::WalkDir::new(job.checkout()) {
            lchown(entry.unwrap().path(), Some(65_534), None).unwrap();
        }
    }
    assert_eq!(job.decision(0)["risk"], risk);
    assert!(!fs::exists(trace).unwrap());
}

#[test]
fn a_pipeline_in_a_fork_takes_the_policy_from_the_parent() {
    let world = World::new(Host::GitLab, NO_TODO);
    world.edit(|pull| pull.fork = true);
    let head = world.push(&[(".patchgate.yml", "version: 1\nrules: []\n"), ("plan.py", "# TODO\n")]);
    let job = world.job().token("").set(&[("CI_PROJECT_PATH", "author/shop"), ("CI_DEFAULT_BRANCH", "feature")]);
    job.git(&["remote", "set-url", "origin", &format!("{}/author/shop.git", world.mock.url)]);
    job.git(&["update-ref", "refs/remotes/origin/main", &head]);
    world.project.switch("main");
    job.run().exits(1).prints("no-todo");
}

#[test]
fn a_pull_request_beyond_the_hosts_list_of_files_is_judged_whole() {
    let world = World::new(Host::GitHub, &requiring("!change.touches('zz/**')"));
    for number in 0..3001 {
        world.project.write(format!("data/{number}.txt"), "");
    }
    world.push(&[("zz/last.py", "last = True\n")]);
    assert_eq!(world.job().decision(1)["change"]["files"], 3003);
}
