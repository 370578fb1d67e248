//! How the risk score is replayed and measured.

use std::fs;

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

use super::{backtest, shop};
use crate::risk::past::Past;

fn changes(result: &Value) -> &[Value] {
    result["changes"].as_array().unwrap()
}

/// The share of pairs of a buggy and a sound change that this field puts in order.
fn auc(result: &Value, field: &str) -> f64 {
    let values = |label: bool| {
        let changes = changes(result).iter().filter(move |change| change["needed_fix"] == label);
        changes.map(|change| change[field].as_f64().unwrap())
    };
    let wins =
        values(true).flat_map(|bug| values(false).map(move |sound| f64::from(bug > sound) + f64::from(bug >= sound)));
    wins.sum::<f64>() / (2 * values(true).count() * values(false).count()) as f64
}

#[test]
fn each_change_scores_as_it_did_before_there_was_a_future() {
    let project = Past::new().merging(true).changes(70).project();
    let result = backtest(&project, &[]);
    let (sha, earlier) = (changes(&result)[20]["sha"].as_str().unwrap(), &changes(&result)[20]);
    fs::remove_dir_all(project.outside("cache")).unwrap();
    let then = project.run(&["score", "--base", &format!("{sha}~"), "--head", sha, "--format", "json"]).exits(0).json();
    assert_eq!((&earlier["probability"], &earlier["percentile"]), (&then["probability"], &then["percentile"]));
    assert_eq!(backtest(&project, &[]), result);

    let scores = |changes: &[Value]| Vec::from_iter(changes.iter().map(|change| change["probability"].clone()));
    assert_eq!(scores(changes(&backtest(&project, &["--rev", sha]))), scores(&changes(&result)[20..]));
}

#[test]
fn the_figures_follow_from_the_changes_listed_and_random_labels_give_chance() {
    let project = Past::new().changes(280).project();
    let mined = backtest(&project, &["--limit", "70", "--settle-days", "2"]);
    for (name, field) in [("model", "probability"), ("lines_added", "lines_added")] {
        assert!((mined["quality"][name]["roc_auc"].as_f64().unwrap() - auc(&mined, field)).abs() < 1e-9);
    }
    assert!(auc(&mined, "probability") > 0.85 && auc(&mined, "lines_added") < 0.8, "{}", mined["quality"]);

    let commits = project.git(&["rev-list", "main"]);
    let drawn = commits.lines().choose_multiple(&mut Xoshiro256PlusPlus::seed_from_u64(3), 120);
    project.write("labels.csv", format!("bug\n{}\n0123456789\n", drawn.join("\n")));
    let random = backtest(&project, &["--labels", "labels.csv", "--limit", "200"]);
    assert!((auc(&random, "probability") - 0.5).abs() < 0.1, "{}", random["quality"]);
    assert_eq!(random["unmatched_labels"], 1);
    for change in changes(&random).iter().filter(|change| change["needed_fix"].is_boolean()) {
        assert_eq!(change["needed_fix"], drawn.contains(&change["sha"].as_str().unwrap()));
    }
}

#[test]
fn bots_changes_are_replayed_but_do_not_flatter_the_score() {
    let project = Past::new().changes(30).bumps_by("dependabot[bot]", 120).project();
    let result = backtest(&project, &["--policy", &super::policy(&project, &["id: people, require: '!pr.bot_only'"])]);
    assert_eq!(result["rules"][0]["firing"]["fired"], 120);
    assert_eq!(result["quality"]["changes"], changes(&result).len() - 120);
}

#[test]
fn a_pinned_model_is_used_only_when_named() {
    let project = Past::new().changes(200).project();
    project.run(&["train", "--output", "model.json"]).exits(0);
    let first = |result: &Value| changes(result).last().unwrap()["probability"].clone();
    let refitted = first(&backtest(&project, &[]));
    project.write(".patchgate.yml", "version: 1\nrisk:\n  model: model.json\nrules: []\n").commit("Pin a model");
    let pinned = project.run(&["backtest", "--format", "json"]).exits(0).logs("model.json is not used");
    assert_eq!(first(&pinned.json()), refitted);
    assert_ne!(first(&backtest(&project, &["--model", "model.json"])), refitted);
}

#[test]
fn dates_a_limit_and_a_list_choose_the_changes() {
    let project = shop();
    let subjects = |flags: &[&str]| {
        let result = backtest(&project, flags);
        Vec::from_iter(changes(&result).iter().map(|change| change["subject"].as_str().unwrap())).join(", ")
    };
    assert_eq!(subjects(&["--since", "2021-01-01"]), "Fix a hang, Fix a crash, Add new");
    assert_eq!(subjects(&["--until", "2020-09-13", "--limit", "2"]), "Add tiny, Add cart");
    assert_eq!(subjects(&["--limit", "1"]), "Fix a hang, Add tiny");
    let list = project.git(&["log", "--oneline", "--reverse", "--", "shop/big.py"]);
    for ending in ["\n", "\r\n", "\r"] {
        project.write("list", list.replace('\n', ending));
        assert_eq!(subjects(&["--commits", "list"]), "Fix a hang, Add big");
    }
}
