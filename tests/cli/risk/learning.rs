//! What a repository's own history teaches the model.

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

use super::past::Past;
use super::{on_commits, risk};
use crate::support::Project;

fn train(project: &Project, flags: &[&str]) -> Value {
    project.run(&[&["train", "--format", "json"], flags].concat()).exits(0).json()
}

fn auc(training: &Value, of: &str) -> f64 {
    training["quality"][of]["roc_auc"].as_f64().unwrap()
}

/// The risk of a new file with these lines.
fn risk_of(project: &Project, code: &str) -> Value {
    project.git(&["switch", "-qC", "feature", "main"]);
    project.write("shop/new.py", code).commit("Add");
    risk(project)
}

#[test]
fn it_learns_what_brings_bugs_here_and_beats_counting_lines() {
    let project = Past::new().changes(260).project();
    let training = train(&project, &[]);
    assert!(auc(&training, "model") > 0.9 && auc(&training, "lines_added") < 0.8, "{training}");
    assert_eq!(training["features"][1]["name"], "concurrency");
    let caught = training["quality"]["caught"].as_array().unwrap();
    assert_eq!((&caught[0]["model"], &caught[20]["model"]), (&0.0.into(), &1.0.into()));

    let (locking, plain) = (risk_of(&project, "a = lock(cart)\n"), risk_of(&project, "a = work(cart)\n"));
    assert!(
        locking["percentile"].as_f64() > Some(70.0) && plain["percentile"].as_f64() < Some(50.0),
        "{locking} {plain}"
    );
    assert_eq!(locking["files"][0]["reasons"][0], "uses locks, threads or async code");
    assert!(locking["basis"].as_str().unwrap().starts_with("Learned from"));
}

#[test]
fn labels_drawn_at_random_give_no_better_than_chance() {
    let project = Past::new().changes(700).project();
    let commits = project.git(&["rev-list", "main"]);
    let drawn = commits.lines().choose_multiple(&mut Xoshiro256PlusPlus::seed_from_u64(3), 130);
    project.write("labels.csv", format!("bug\n{}\n", drawn.join("\n")));
    let training = train(&project, &["--labels", "labels.csv"]);
    assert!((auc(&training, "own") - 0.5).abs() < 0.12, "{training}");
}

#[test]
fn later_commits_change_no_earlier_score() {
    let with_merges = || Past::new().merging(true);
    let (earlier, later) = (with_merges().changes(110).project(), with_merges().changes(130).project());
    let tip = earlier.git(&["rev-parse", "main"]);
    let scores = on_commits(&earlier, &["score"], &["-9", &tip]).stdout;
    assert_eq!(scores.lines().count(), 9);
    on_commits(&later, &["score"], &["-1", "main"]);
    assert_eq!(on_commits(&later, &["score"], &["-9", &tip]).stdout, scores);
    assert_eq!(train(&later, &["--rev", &tip]), train(&earlier, &[]));
}

#[test]
fn a_commit_scores_the_same_listed_and_as_a_change() {
    let project = Past::new().changes(150).project();
    let listed = on_commits(&project, &["score"], &["-1", "main"]).json();
    let change = project.run(&["score", "--base", "main~", "--head", "main", "--format", "json"]).exits(0).json();
    assert_eq!((&listed["probability"], &listed["percentile"]), (&change["probability"], &change["percentile"]));
}

#[test]
fn the_percentile_is_among_merged_changes_rather_than_their_commits() {
    let code: String = (0..9).map(|line| format!("step_{line} = work({line})\n")).collect();
    let percentile = |merges| {
        let project = Past::new().merging(merges).fixing_with("Borrow").changes(140).project();
        risk_of(&project, &code)["percentile"].as_f64().unwrap()
    };
    // Nine lines are many for a commit here, and few for three.
    assert!(percentile(false) > percentile(true) + 20.0);
}

#[test]
fn a_bug_fixed_before_its_branch_is_merged_does_not_count_against_merged_changes() {
    let base_rate = |past: Past| {
        let project = past.merging(true).changes(200).project();
        risk_of(&project, "a = 1\n")["base_rate"].as_f64().unwrap()
    };
    let (escaped, caught) = (base_rate(Past::new()), base_rate(Past::new().fixing_before_merging()));
    assert!(escaped > 0.15 && caught < 0.06, "{escaped} {caught}");
}

#[test]
fn bumps_by_bots_are_not_in_the_percentile() {
    let percentile = |author| {
        let project = Past::new().fixing_with("Borrow").changes(120).bumps_by(author, 200).project();
        risk_of(&project, "a = 1\n")["percentile"].as_f64().unwrap()
    };
    assert!(percentile("dependabot[bot]") < 20.0 && percentile("Dev") > 50.0);
}

#[test]
fn a_team_can_say_which_commits_are_fixes() {
    let project = Past::new().fixing_with("SHOP-7: borrow").changes(60).project();
    let fixes = project.git(&["rev-list", "--grep", "SHOP", "main"]);
    assert_eq!(train(&project, &[])["buggy"], 0);
    let by_pattern = train(&project, &["--fix-pattern", r"^shop-\d+"]);
    assert_eq!(by_pattern["fixes"], fixes.lines().count());
    assert!(by_pattern["buggy"].as_u64() > Some(5));

    project.write("fixes.csv", format!("fix\n{fixes}\n"));
    assert_eq!(train(&project, &["--labels", "fixes.csv"])["buggy"], by_pattern["buggy"]);
    project.write(".patchgate.yml", "version: 1\nrisk:\n  fixes: ['^SHOP-']\nrules: []\n").commit("Add a policy");
    assert_eq!(train(&project, &[])["fixes"], by_pattern["fixes"]);
    assert_eq!(train(&project, &["--not-fix-pattern", "borrow"])["fixes"], 0);
}
