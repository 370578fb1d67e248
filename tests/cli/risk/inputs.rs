//! Model files, label files and lists of commits.

use std::fs;

use super::functions;
use super::past::Past;
use crate::support::{Project, Run, fixture};

fn score_with(project: &Project, model: &str) -> Run {
    project.write("model.json", model).run(&["score", "--base", "main~2", "--head", "main", "--model", "model.json"])
}

#[test]
fn a_model_file_survives_an_editor_but_not_damage() {
    let project = Past::new().changes(10).project();
    project.run(&["train", "--output", "model.json"]).exits(0);
    let model = fs::read_to_string(project.root().join("model.json")).unwrap();
    let expected = score_with(&project, &model).exits(0).stdout;
    assert_eq!(score_with(&project, &format!("\u{feff}{}", model.replace('\n', "\r\n"))).exits(0).stdout, expected);

    score_with(&project, &model.replacen("\"slope\": 0.", "\"slope\": 1.", 1))
        .exits(2)
        .logs("model.json: the model is damaged");
    score_with(&project, &model[..model.len() / 2]).exits(2).logs("model.json: not a model file, or a damaged one");
    score_with(&project, "[]").exits(2).logs("model.json: not a patchgate model file");
    score_with(&project, &model.replace("\"version\": 2", "\"version\": 3"))
        .exits(2)
        .logs("model.json: model format 3 is newer");
}

/// Every later release has to open this file as it is, and give this change the same score.
#[test]
fn a_model_file_of_format_1_opens() {
    let project = Project::new();
    project.write("shop/pricing.py", functions("price", 6)).commit("Start");
    project.branch("feature").write("shop/pricing.py", functions("price", 9).replace("> 2", ">= 2")).commit("Add");
    let model = fs::read_to_string(fixture("risk/model-v1.json")).unwrap();
    let mut sorted: serde_json::Value = serde_json::from_str(&model).unwrap();
    sorted.sort_all_objects();
    // The second is the file as a formatter such as jq leaves it.
    for text in [model, sorted.to_string().replace(".0,", ",")] {
        project.write("model.json", text);
        let risk =
            project.run(&["score", "--head", "HEAD", "--model", "model.json", "--format", "json"]).exits(0).json();
        assert!((risk["probability"].as_f64().unwrap() - 0.084_753).abs() < 1e-6, "{risk}");
    }
}

/// The figure is that of 0.1.0, which counted renames.
#[test]
fn a_model_file_of_format_1_measures_changes_as_it_was_fitted_to() {
    let project = Project::new();
    project.write("shop/pricing.py", functions("price", 6)).commit("Start");
    project
        .branch("feature")
        .write("shop/pricing.py", functions("price", 6).replace("order", "basket"))
        .commit("Rename");
    // This fills the cache with the other way of counting.
    assert_eq!(super::risk(&project)["files"], serde_json::json!([]));
    let model = fixture("risk/model-v1.json");
    let risk = project.run(&["score", "--model", model.to_str().unwrap(), "--format", "json"]).exits(0).json();
    assert!((risk["probability"].as_f64().unwrap() - 0.093_349).abs() < 1e-6, "{risk}");
}

#[test]
fn check_uses_the_model_that_the_policy_names() {
    let project = Past::new().changes(130).project();
    project.write(".patchgate.yml", "version: 1\nrisk:\n  model: model.json\nrules: []\n").commit("Pin a model");
    project.run(&["train", "--rev", "main~120", "--output", "model.json"]).exits(0);
    project.commit("Add the model");
    project.branch("feature").write("shop/new.py", "a = lock(b)\n").commit("Add");
    let risk = project.run(&["check", "--format", "json"]).exits(0).json()["risk"].clone();
    assert!(risk["basis"].as_str().unwrap().contains("too little history"), "{risk}");
}

#[test]
fn labels_are_read_as_spreadsheets_save_them() {
    let project = Past::new().changes(40).project();
    let [a, b, c] = ["main~20", "main~30", "main~35"].map(|name| project.git(&["rev-parse", name]));
    let fix = project.git(&["rev-parse", "main"]);
    for labels in [
        format!("bug\n{a}\n{b}\n"),
        format!("\u{feff}\r\n Note ; Bug \r\n\"x;y\"; {} \r\n;\r\nz;{}", a[..9].to_uppercase(), &b[..7]),
        format!("fix_sha,bug_sha\n{fix},{a}\n,{b}\n{},{c}\n", "0".repeat(40)),
        format!("sha\tbuggy\n{a}\t1\n{b}\tTRUE\n{c}\t0\n"),
    ] {
        project.write("labels.csv", &labels);
        assert_eq!(
            project.run(&["train", "--labels", "labels.csv", "--format", "json"]).exits(0).json()["buggy"],
            2,
            "{labels}"
        );
    }
    project
        .write("labels.csv", "bug\n0123abc\n")
        .run(&["train", "--labels", "labels.csv"])
        .exits(0)
        .prints("Skipped 1 label");
}

#[test]
fn bad_input_is_named() {
    let project = Past::new().changes(3).project();
    for (labels, cause) in [
        ("0123abc\n", "labels.csv: no column is named `fix` or `bug`"),
        ("bug\n", "labels.csv: it names no commit"),
        ("bug\n0123abc\n1.23E+07\n", "labels.csv:3: `1.23e+07` is not a commit id"),
    ] {
        project.write("labels.csv", labels).run(&["train", "--labels", "labels.csv"]).exits(2).logs(cause);
    }
    project.run(&["train", "--fix-pattern", "("]).exits(2).logs("not a regular expression");
    project
        .write("list", "main\r\nmain\rnonesuch\n")
        .run(&["score", "--commits", "list"])
        .exits(2)
        .logs("list:3: unknown revision `nonesuch`");
}
