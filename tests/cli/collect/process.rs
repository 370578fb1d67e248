//! The command's output, status and signals.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{journal, only_manifest, project, result, verdict};
use crate::support::{Project, Run};

/// Starts `collect`, and waits for the script's first line.
fn started(project: &Project, script: &str) -> Child {
    let mut command = project.command();
    command.args(["collect", "--runner", "pytest", "--", "sh", "-c", script]).env("TMPDIR", project.outside("home"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child
}

#[test]
fn passes_on_output_and_status_and_leaves_git_clean() {
    let project = project();
    let run = project.run(&["collect", "--", "sh", "-c", "echo out; echo err >&2; exit 7"]).exits(7).logs("err\n");
    assert_eq!(run.logs("no test runner reported").stdout, "out\n");
    assert_eq!(only_manifest(&project)["exit_status"], 7);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn streams_output_and_input_while_the_tests_run() {
    let project = project();
    let mut child = started(&project, "echo ready; read status; exit $status");
    assert!(only_manifest(&project)["exit_status"].is_null());
    child.stdin.as_mut().unwrap().write_all(b"3\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_eq!(std::fs::read_dir(project.outside("home")).unwrap().count(), 0, "scratch files are left");
}

#[test]
fn hands_a_signal_to_the_tests_and_waits_for_them() {
    let project = project();
    let mut child = started(&project, "trap 'exit 9' TERM; echo ready; while :; do sleep 0.02; done");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(9));
    assert_eq!(only_manifest(&project)["exit_status"], 9);
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let project = project();
    let script = "trap '' HUP; \"$0\" collect -- sh -c 'kill -HUP $$ $PPID; echo alive'";
    Run::of(project.isolated("sh").args(["-c", script, env!("CARGO_BIN_EXE_patchgate")])).exits(0).prints("alive");
}

#[test]
fn dies_of_the_signal_that_killed_the_tests() {
    for (name, number) in [("TERM", 15), ("KILL", 9), ("SEGV", 11)] {
        let project = project();
        let script = format!("ulimit -c 0; kill -{name} $$");
        let ended = project.command().args(["collect", "--", "sh", "-c", &script]).output().unwrap();
        assert_eq!(ended.status.signal(), Some(number));
        assert_eq!(only_manifest(&project)["exit_status"], 128 + number);
    }
}

#[test]
fn a_killed_run_does_not_leave_the_green_one_before_it() {
    let project = project();
    project.run(&["collect", "--runner", "pytest", "--", "sh", "-c", &journal(&[result("a", "passed")])]).exits(0);
    assert_eq!(verdict(&project), "pass");
    let mut child = started(&project, "echo ready; read line");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_ne!(verdict(&project), "pass");
}

#[test]
fn a_missing_program_is_named_and_never_passes() {
    let project = project();
    project.run(&["collect", "--", "./no-such/pytest"]).exits(2).logs("cannot run `./no-such/pytest`");
    assert_ne!(verdict(&project), "pass");
}

#[test]
fn refuses_bad_arguments_and_a_folder_that_it_cannot_write() {
    let project = project();
    project.run(&["collect"]).exits(2);
    project.run(&["collect", "--shard", "3/2", "--", "true"]).exits(2).logs("expected I/N");
    project.run(&["collect", "--runner", "karma", "--", "true"]).exits(2).logs("vitest");
    project.write("patchgate-reports", "");
    project.run(&["collect", "--", "true"]).exits(2).logs("cannot write").logs("patchgate-reports");
}

#[cfg(unix)]
#[test]
fn a_command_that_clears_the_temporary_folder_keeps_its_status() {
    let project = crate::support::Project::new();
    let run = project.run(&["collect", "--", "sh", "-c", r#"rm -r "${PATCHGATE_WORK:?}"; exit 3"#]);
    run.exits(3).logs("verdicts were lost");
}

#[test]
fn lost_verdicts_come_with_their_remedy() {
    let project = project();
    project.run(&["collect", "--", "sh", "-c", r#"rm -r "${PATCHGATE_WORK:?}""#]).exits(0);
    let reading = project.run(&["reports"]);
    assert!(format!("{reading:?}").contains("env TMPDIR=FOLDER"), "{reading:?}");
}

#[test]
fn a_missing_temporary_folder_stops_nothing() {
    let project = project();
    let mut command = project.command();
    command.args(["collect", "--", "sh", "-c", "echo $TMPDIR"]).env("TMPDIR", project.outside("gone"));
    crate::support::Run::of(&mut command).exits(0).prints("gone");
    assert!(!project.outside("gone").exists());
}
