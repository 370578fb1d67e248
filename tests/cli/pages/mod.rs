//! `--format html` in headless Chromium: light and dark, narrow and wide.

use std::fs;

use serde::Deserialize;
use serde_json::json;

use crate::check::{GUARD, TESTS_PASS, gated};
use crate::risk::past::Past;
use crate::support::{Project, Run};

/// WCAG's level AA for body text.
const LEAST_CONTRAST: f64 = 4.5;

#[derive(Debug, Deserialize)]
struct View {
    scheme: String,
    background: f64,
    least_contrast: f64,
    overflow: i32,
    foreign_elements: usize,
    charts: usize,
    shaded: Vec<String>,
    text: String,
}

/// Checks what must hold in every view of the page, and returns the last.
fn look_at(project: &Project, command: &[&str], status: i32) -> View {
    let page = project.run(&[command, &["--format", "html"]].concat()).exits(status).stdout;
    let literal = json!(page).to_string().replace('<', "\\u003c");
    let viewer = project.outside("viewer.html");
    fs::write(&viewer, include_str!("viewer.html").replace("= PAGE", &format!("= {literal}"))).unwrap();

    let mut chromium = project.isolated("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--virtual-time-budget=10000"]);
    // Chromium refuses to start as root with its sandbox.
    if Run::of(project.isolated("id").arg("-u")).stdout.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    let dom = Run::of(chromium.arg("--dump-dom").arg(viewer)).exits(0).prints("<html>VIEWS ").stdout;
    let encoded = dom.split("VIEWS ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    let mut views: Vec<View> =
        serde_json::from_str(&percent_encoding::percent_decode_str(encoded).decode_utf8_lossy()).unwrap();
    assert_eq!(views.len(), 4);
    for view in &views {
        assert_eq!(view.background < 0.5, view.scheme == "dark", "{view:?}");
        assert!(view.least_contrast >= LEAST_CONTRAST, "{view:?}");
        assert_eq!((view.overflow, view.foreign_elements), (0, 0), "{view:?}");
    }
    views.pop().unwrap()
}

#[track_caller]
fn assert_shows(view: &View, texts: &[&str]) {
    texts.iter().for_each(|text| assert!(view.text.contains(text), "no {text:?} in:\n{}", view.text));
}

#[test]
#[ignore = "needs Chromium"]
fn check_and_locate_shade_the_faulty_line() {
    let project = Project::new();
    project.run(&["demo", "../shop"]).exits(0);
    let check = look_at(&project, &["check", "--repo", "../shop"], 1);
    assert_shows(&check, &["blocked", "3 of 12 failed", "This change among past ones"]);
    assert_eq!(check.charts, 1);
    let locate = look_at(&project, &["locate", "--repo", "../shop"], 0);
    assert_shows(&locate, &["Failing tests, by cause"]);
    for view in [check, locate] {
        assert!(view.shaded.iter().any(|row| row.starts_with("#1") && row.contains("rate = 5")), "{view:?}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn train_and_backtest_draw_their_charts_beside_the_size_baseline() {
    let project = Past::new().changes(700).project();
    project.write(".patchgate.yml", GUARD).commit("Add a policy");
    for command in ["train", "backtest"] {
        let view = look_at(&project, &[command], 0);
        assert_shows(&view, &["Feature selection", "Calibration", "Bugs caught", "counting added lines"]);
        assert_eq!(view.charts, 3, "{command}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn outside_text_stays_text_and_wraps() {
    let markup = "</style></table><img src=x onerror=alert(1)>";
    let (escaped, long) = (markup.replace('<', "&lt;"), "w".repeat(400));
    let project = gated(TESTS_PASS);
    project.write("src/<b>.py", format!("def total():\n    raise Exception('{markup}{long}')\n")).commit("Raise");
    let failure = format!(r#"<failure message="{escaped}">File "src/&lt;b>.py", line 2, in total</failure>"#);
    let case = format!(r#"<testcase classname="shop" name="{escaped}{long}">{failure}</testcase>"#);
    project.write("junit.xml", format!("<testsuite>{case}</testsuite>"));
    assert_shows(&look_at(&project, &["check"], 1), &[markup, "src/<b>.py"]);
}

#[test]
#[ignore = "needs Chromium"]
fn tests_plots_the_runs_of_the_default_branch() {
    let view = look_at(&crate::records::flakes::troubled(), &["tests"], 0);
    assert_shows(&view, &["1 broken, 2 flaky and 1 slow tests", "t::retried \"<b>\"", "quarantine:"]);
    assert_eq!(view.charts, 3);
}
