//! The facts that `check` gathers from git and the clock, and what it does with the policy's actions.

use chrono::Utc;
use serde_json::json;

use super::gated;

fn requiring(condition: &str) -> String {
    format!("version: 1\nrules:\n  - id: r\n    require: >-\n      {condition}\n")
}

#[test]
fn a_rule_can_count_the_commits_behind_the_target() {
    let project = gated(&requiring("change.behind < 2"));
    let feature = project.git(&["branch", "--show-current"]);
    project.switch("main").commit("one");
    project.switch(&feature).run(&["check"]).exits(0);
    project.switch("main").commit("two");
    project.switch(&feature).run(&["check"]).exits(1).prints("change.behind = 2").prints("merge the target branch");
}

#[test]
fn a_rule_can_read_a_files_whole_text_and_never_shows_it() {
    let policy = "version: 1\nrules:\n  - {id: r, each: file, require: 'file.text.trim().startsWith(\"# MIT\")'}\n";
    let project = gated(policy);
    project.write("a.py", "\u{feff}# MIT\nx = 1\n").commit("add");
    project.run(&["check"]).exits(0);
    let output = project.write("b.py", "key = 'hunter2'\n").run(&["check", "--format", "json"]).exits(1);
    assert_eq!(output.json()["rules"][0]["offenders"][0]["path"], "b.py");
    assert!(!output.stdout.contains("hunter2"));
}

#[test]
fn the_time_is_that_of_the_check() {
    let (today, tomorrow) = (Utc::now().date_naive(), Utc::now().date_naive().succ_opt().unwrap());
    gated(&requiring(&format!("now.date in ['{today}', '{tomorrow}'] && now.time >= '00:00'")))
        .run(&["check"])
        .exits(0);
    gated(&requiring(&format!("now.date < '{today}'")))
        .run(&["check"])
        .exits(1)
        .prints("wait, and run the check again");
}

#[test]
fn a_laptop_shows_what_the_trusted_policy_would_do() {
    let project =
        gated("version: 1\nactions:\n  - {when: change.touches('db/**'), label: db, request-review: '@acme/dba'}\n");
    project.write("db/1.sql", "select 1;\n").write(".patchgate.yml", "version: 1\n").commit("migrate");
    project.run(&["check"]).exits(0).prints("on the pull request: add the label db; ask @acme/dba for a review");
    let actions = project.run(&["check", "--format", "json"]).json()["actions"].take();
    assert_eq!(actions, json!({"labels": ["db"], "ended_labels": [], "reviewers": ["@acme/dba"]}));
}

#[test]
fn the_preview_of_a_policy_applies_its_own_quarantine() {
    let policy = requiring("tests.failed == 0");
    let project = gated(&policy);
    project.write(".patchgate.yml", policy + "quarantine: [{test: 't::a', until: 2999-01-01}]\n").commit("quarantine");
    project.write(
        "junit.xml",
        r#"<testsuite><testcase classname="t" name="a"><failure/></testcase><testcase name="b"/></testsuite>"#,
    );
    assert_eq!(project.run(&["check", "--format", "json"]).exits(1).json()["preview"]["verdict"], "pass");
}
