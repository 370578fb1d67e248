//! Which policy is replayed, and what is refused.

use serde_json::json;

use super::{backtest, shop};
use crate::support::Project;

fn policy_with(id: &str) -> String {
    format!("version: 1\nrules:\n  - id: {id}\n    require: change.added < 10\n")
}

#[test]
fn the_committed_policy_is_replayed_unless_there_is_none_or_another_is_named() {
    let project = shop();
    project.run(&["backtest"]).exits(0).prints("There is no policy").prints("counting added lines");
    let replayed = |flags: &[&str]| backtest(&project, flags)["rules"][0]["id"].clone();
    project.write(".patchgate.yml", policy_with("first"));
    assert_eq!(replayed(&[]), "first");
    project.commit("Add a policy");
    assert_eq!(project.run(&["backtest"]).exits(0).stderr, "");

    project.write(".patchgate.yml", policy_with("second")).write("org.yml", policy_with("third"));
    project.run(&["backtest"]).exits(0).prints("first").logs("add --policy .patchgate.yml");
    let both = backtest(&project, &["--policy", "org.yml", "--policy", ".patchgate.yml"]);
    assert_eq!(both["changes"][6]["fired"], json!(["third", "second"]));
}

#[test]
fn a_policy_on_disk_brings_its_own_words_for_fixes() {
    let project = shop();
    project.write("try.yml", "version: 1\nrisk:\n  fixes: [hang]\nrules: []\n");
    assert_eq!(backtest(&project, &["--policy", "try.yml"])["fixed"], 1);
}

#[test]
fn it_replays_the_default_branch_of_a_bare_clone_too() {
    let project = shop();
    let on_main = backtest(&project, &[]);
    project.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    project.branch("feature").write("a.py", "a = 1\n").commit("Add a");
    assert_eq!(backtest(&project, &[]), on_main);
    assert_eq!(backtest(&project, &["--repo", "../bare.git"]), on_main);
}

#[test]
fn bad_input_is_refused_by_name() {
    let project = shop();
    project.write("typo.yml", "version: 1\nrules:\n  - id: a\n    require: risk.scor < 1\n").write("list", "main\n");
    for (flags, cause) in [
        (&["--policy", "absent.yml"][..], "absent.yml"),
        (&["--policy", "typo.yml"], "typo.yml"),
        (&["--labels", "list"], "list: no column is named"),
        (&["--model", "list"], "list: not a model file"),
        (&["--since", "March"], "YYYY-MM-DD"),
        (&["--since", "2030-01-01"], "no change to replay"),
        (&["--limit", "0"], "--limit"),
        (&["--rev", "main~", "--commits", "list"], "is not in the history of"),
    ] {
        assert_eq!(project.run(&[&["backtest"], flags].concat()).exits(2).logs(cause).stdout, "");
    }
}

#[test]
fn a_history_that_is_empty_or_cut_off_is_refused() {
    let empty = Project::new();
    empty.run(&["backtest"]).exits(2).logs("no commits yet");
    empty.commit("Start");
    empty.run(&["backtest"]).exits(2).logs("no change to replay");

    let project = shop();
    project.git(&["clone", "-q", "--depth", "3", &format!("file://{}", project.root().display()), "../shallow"]);
    project.run(&["backtest", "--repo", "../shallow"]).exits(2).logs("shallow");
}
