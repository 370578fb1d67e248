//! `train --preset paper`, and its model at work.

use std::fs;

use serde_json::{Value, json};

use super::{backtest, lines, shop};
use crate::risk::past::Past;
use crate::support::{Project, Run};

const TRAIN: [&str; 3] = ["train", "--preset", "paper"];

fn train(project: &Project, flags: &[&str]) -> Value {
    project.run(&[&TRAIN[..], &["--format", "json"], flags].concat()).exits(0).json()
}

fn project() -> Project {
    Past::new().changes(130).project()
}

fn values(experiment: &Value, pointer: &str) -> Vec<f64> {
    let steps = experiment["steps"].as_array().unwrap().iter();
    steps.map(|step| step.pointer(pointer).unwrap().as_f64().unwrap()).collect()
}

#[test]
fn both_classifiers_learn_the_term_that_brings_bugs_for_either_metric() {
    let project = project();
    let fixes = project.git(&["rev-list", "--count", "--grep", "Fix", "main"]);
    for (classifier, metric, pointer) in [("bayes", "f-measure", "/buggy/f_measure"), ("svm", "accuracy", "/accuracy")]
    {
        let commits = format!("1-{}", project.git(&["rev-list", "--count", "main"]));
        let experiment = train(&project, &["--classifier", classifier, "--optimize", metric, "--revisions", &commits]);
        assert_eq!(experiment["buggy"].to_string(), fixes);

        let (sizes, all) = (values(&experiment, "/features"), experiment["features"].as_f64().unwrap());
        assert_eq!(sizes[0], (all / 2.0).round());
        assert!(sizes.windows(2).all(|pair| pair[1] == (0.9 * pair[0] + 1e-9).floor()), "{sizes:?}");
        let (curve, best) = (values(&experiment, &format!("/cross_validated{pointer}")), &experiment["best"]);
        assert!(curve.iter().all(|&value| value <= curve[best.as_u64().unwrap() as usize]));

        let later = &experiment["time_order"];
        assert!(later["figures"]["buggy"]["f_measure"].as_f64() > Some(0.9), "{later}");
        assert!(later["lines_added_roc_auc"].as_f64() < Some(0.85));
    }
}

#[test]
fn in_time_order_it_knows_only_the_bugs_found_before_the_cut() {
    let project = Project::new();
    project.commit("Start");
    let mended = |at: usize| format!("a{at} = borrow({at})\n");
    for at in 0..36 {
        project.write(format!("part{at}.py"), format!("a{at} = {}({at})\n", ["lock", "work"][at % 2])).commit("Add");
    }
    for at in (0..36).step_by(2) {
        project.write(format!("part{at}.py"), mended(at));
    }
    project.wait_days(100).commit("Fix the hangs");
    let experiment = train(&project, &[]);
    assert_eq!(json!([experiment["changes"], experiment["buggy"], experiment["time_order"]]), json!([36, 18, null]));
    project.run(&TRAIN).exits(0).prints("as published").prints("Too few bugs were known early enough");

    // A list of bad commits says nothing of files or of when they were found.
    project.write("bad.csv", format!("bug\n{}\n", project.git(&["rev-list", "main~", "-12", "--skip=15"])));
    assert_eq!(train(&project, &["--labels", "bad.csv"])["buggy"], 12);
}

#[test]
fn only_the_file_that_a_fix_rewrites_is_buggy_even_after_a_rename() {
    let project = Project::new();
    project.commit("Start");
    for at in 0..10 {
        project.write(format!("bad{at}.py"), lines(&format!("bad{at}"), 6)).write(format!("notes{at}.md"), "Notes\n");
        project.write(format!("good{at}.py"), lines(&format!("good{at}"), 6)).commit("Add");
    }
    project.wait_days(100).git(&["mv", "bad0.py", "moved.py"]);
    project.commit("Move");
    for at in 0..10 {
        let path = if at == 0 { "moved.py".to_owned() } else { format!("bad{at}.py") };
        project.write(path, lines(&format!("bad{at}"), 6).replace(", 2)", ", 20)"));
    }
    project.commit("Fix the crashes");
    let experiment = train(&project, &["--output", "model.json"]);
    assert_eq!(json!([experiment["changes"], experiment["buggy"]]), json!([20, 10]));
    assert!(!fs::read_to_string(project.root().join("model.json")).unwrap().contains("example.com"));
}

#[test]
fn its_model_drives_check_score_and_backtest() {
    let project = project();
    train(&project, &["--output", "model.json"]);
    let policy = "version: 1\nrisk:\n  model: model.json\nrules:\n  - id: calm\n    require: risk.percentile < 60\n";
    project.write(".patchgate.yml", policy).commit("Pin the paper's model");
    let check = |code: &str| {
        project.write("shop/new.py", code);
        project.run(&["check", "--format", "json"])
    };
    let (plain, locking) = (check("a = work(1)\n").exits(0).json(), check("a = lock(cart)\n").exits(1).json());
    assert!(locking["risk"]["probability"].as_f64() > plain["risk"]["probability"].as_f64());
    assert!(locking["risk"]["files"][0]["reasons"].to_string().contains("`lock`"), "{locking}");
    assert!(locking["risk"]["basis"].as_str().unwrap().contains("paper preset"));

    // The model is the trusted revision's, whatever the change does to it.
    project.branch("feature").write("model.json", "{}").commit("Add");
    let committed = project.run(&["check", "--head", "feature", "--format", "json"]).exits(1).json();
    project.write("list", "feature\n");
    let listed = project.run(&["score", "--commits", "list", "--format", "json"]).exits(0).json();
    assert_eq!(listed["probability"], committed["risk"]["probability"]);

    project.git(&["switch", "-qf", "main"]);
    let replayed = backtest(&project, &["--model", "model.json", "--settle-days", "1", "--limit", "70"]);
    assert!(replayed["quality"]["model"]["roc_auc"].as_f64() > Some(0.9));

    project.git(&["clean", "-qf"]);
    let prose = project.write("README.md", "lock(cart)\n").run(&["score", "--format", "json"]).exits(0).json();
    assert_eq!((&prose["percentile"], &prose["files"]), (&json!(0.0), &json!([])));
}

#[test]
fn the_same_history_gives_the_same_model_and_a_changed_one_is_refused() {
    let project = project();
    let model = |threads: &str| {
        let flags = ["--classifier", "svm", "--output", "model.json"];
        let printed = Run::of(project.command().args(TRAIN).args(flags).env("RAYON_NUM_THREADS", threads)).exits(0);
        (printed.stdout, fs::read_to_string(project.root().join("model.json")).unwrap())
    };
    let (printed, file) = model("1");
    assert_eq!(model("3"), (printed, file.clone()));
    project.write("model.json", file.replace("\"svm\"", "\"bayes\""));
    project.run(&["score", "--model", "model.json"]).exits(2).logs("model.json: the model is damaged");
}

#[test]
fn the_page_draws_both_curves_beside_their_baselines() {
    let flags = ["--format", "html", "--revisions", "1-150"];
    let page = project().run(&[&TRAIN[..], &flags].concat()).exits(0).prints("counting added lines").stdout;
    assert_eq!((page.matches("<svg").count(), page.matches("<polyline").count()), (2, 6));
}

#[test]
fn bad_input_is_refused_and_writes_no_model() {
    let project = shop();
    for (flags, cause) in [
        (&["--preset", "paper"][..], "too little to learn from: 2 buggy and 4 clean"),
        (&["--preset", "paper", "--revisions", "5-99"], "history has 10 commits"),
        (&["--preset", "paper", "--revisions", "9-2"], "FIRST-LAST"),
        (&["--preset", "paper", "--revisions", "0-2"], "FIRST-LAST"),
        (&["--classifier", "svm"], "--preset"),
    ] {
        project.run(&[&["train", "--output", "model.json"], flags].concat()).exits(2).logs(cause);
    }
    assert!(!project.root().join("model.json").exists());
}
