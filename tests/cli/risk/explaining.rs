//! What is said beside a score: similar changes, the project's percentile, and where to read first.

use serde_json::json;

use super::past::Past;
use super::{functions, risk};
use crate::support::Project;

#[test]
fn the_count_of_similar_changes_is_what_became_of_them() {
    let project = Past::new().changes(400).project();
    let similar = |code: &str| {
        project.git(&["switch", "-qC", "feature", "main"]);
        project.write("shop/new.py", code).commit("Add");
        let found = risk(&project)["similar"].clone();
        ["changes", "fixed", "all_changes", "all_fixed"].map(|name| found[name].as_u64().unwrap())
    };
    assert_eq!(similar("a = 1\n")[1], 0);
    let locking: String = (0..12).map(|at| format!("held_{at} = lock({at})\n")).collect();
    let [changes, fixed, all_changes, all_fixed] = similar(&locking);
    assert!(changes >= 50 && 2 * fixed > changes, "{fixed} of {changes}");
    project
        .run(&["score"])
        .prints(&format!("Of the {changes} past changes that scored most like this, {fixed} needed"));

    // The rows are the oldest changes, and a bug here is fixed by the next commit.
    let subjects = project.git(&["log", "--reverse", "--format=%s", "main"]);
    let followers = subjects.lines().skip(2).take(all_changes as usize);
    assert_eq!(followers.filter(|subject| subject.starts_with("Fix")).count() as u64, all_fixed);
}

#[test]
fn without_history_the_chance_is_called_an_estimate() {
    let project = Project::new();
    project.write("shop/pay.py", functions("pay", 1)).commit("Start");
    project.branch("feature").write("shop/pay.py", functions("pay", 2)).commit("Add");
    assert_eq!(risk(&project)["similar"], json!(null));
    project.run(&["score"]).exits(0).prints("Estimated chance of needing a fix");
}

#[test]
fn in_a_monorepo_the_percentile_is_given_within_the_project_too() {
    let project = Project::new();
    project.write("api/pyproject.toml", "").write("web/pyproject.toml", "").commit("Start");
    for at in 0..32 {
        project.write(format!("api/part{at}.py"), functions(&format!("api{at}"), 1)).commit("Add a little");
        project.write(format!("web/part{at}.py"), functions(&format!("web{at}"), 30)).commit("Add a lot");
    }
    let standing = |path: &str| {
        project.git(&["switch", "-qC", "feature", "main"]);
        project.write(path, functions("new", 8)).commit("Add");
        risk(&project)["project"].clone()
    };
    assert_eq!(standing("tools/new.py"), json!(null));
    assert_eq!(standing("web/new.py"), json!({"path": "web", "percentile": 0.0, "changes": 32}));
    assert_eq!(standing("api/src/new.py"), json!({"path": "api", "percentile": 100.0, "changes": 32}));
    project.run(&["score"]).exits(0).prints("(100% of those to api)");
}

/// A branch that adds many plain constants, and three lines of logic to a function that has been fixed twice.
fn much_that_is_plain_and_some_logic() -> Project {
    let project = Project::new();
    let pay = |low: u8, high: u8, more: &str| {
        format!("def charge(order):\n    low = {low}\n    log(order)\n    high = {high}\n{more}    return low + high\n")
    };
    project.write(".patchgate.yml", "version: 1\nrules: []\n").write("shop/pay.py", pay(1, 1, "")).commit("Start");
    project.write("shop/pay.py", pay(2, 1, "")).commit("Fix the low rate");
    project.write("shop/pay.py", pay(2, 3, "")).commit("Fix the high rate");
    let logic = "    if order.total(currency) > limit(order.user) and not order.is_trusted():\n        \
                 if retries(order) > allowed(order.user):\n            raise Refused(describe(order), retries(order))\n";
    let constants: String = (0..3000).map(|at| format!("RATE_{at} = {at}\n")).collect();
    project.branch("feature").write("shop/pay.py", pay(2, 3, logic)).write("shop/rates.py", constants).commit("Add");
    project
}

#[test]
fn logic_in_code_that_was_fixed_before_is_to_be_read_first() {
    let project = much_that_is_plain_and_some_logic();
    let reason = "new conditions and error handling in charge(), which was fixed at least 2 times";
    assert_eq!(
        risk(&project)["read_first"][0],
        json!({"path": "shop/pay.py", "line": 5, "end_line": 7, "reason": reason, "lines_not_run": null})
    );
    project.run(&["check"]).exits(0).prints(&format!("read first: shop/pay.py:5-7   {reason}\n"));
    project.run(&["check", "--format", "markdown"]).exits(0).prints("- Read first: **`shop/pay.py:5`**");
    project.run(&["check", "--format", "html"]).exits(0).prints("Read first: <code>");
}

#[test]
fn a_passage_that_no_test_ran_says_so() {
    let project = much_that_is_plain_and_some_logic();
    let with_hits = |[first, second, third]: [u8; 3]| {
        project.write(
            "lcov.info",
            format!("SF:shop/pay.py\nDA:1,1\nDA:5,{first}\nDA:6,{second}\nDA:7,{third}\nend_of_record\n"),
        );
        project.run(&["check", "--head", "HEAD", "--coverage", "lcov.info"]).exits(0)
    };
    with_hits([0, 0, 0]).prints("2 times; no test ran it\n");
    with_hits([1, 0, 0]).prints("2 times; no test ran 2 of its lines\n");
    with_hits([1, 1, 1]).prints("2 times\n");
}
