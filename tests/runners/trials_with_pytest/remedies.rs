use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{branch_of, collect, judged};
use crate::support::Project;

const SHIPPING: &str = "def shipping(total):\n    if total > 100:\n        return 0\n    return 5\n";
const TEST_SHIPPING: &str = "from app.ship import shipping\n\ndef test_low():\n    assert shipping(99) == 5\n\n\
                             def test_high():\n    assert shipping(101) == 0\n\ndef test_edge():\n    assert shipping(100) == 0\n";

fn new_code_with_a_slip() -> Project {
    let project = branch_of(&[]);
    project.write("app/ship.py", SHIPPING).write("tests/test_ship.py", TEST_SHIPPING);
    project
}

fn marked(outcome: &Value, trial: &str) -> Vec<u64> {
    let suspects = outcome["suspects"].as_array().unwrap().iter().filter(|suspect| suspect["trial"] == trial);
    suspects.map(|suspect| suspect["line"].as_u64().unwrap()).sorted().collect()
}

#[test]
#[ignore = "needs pytest"]
fn the_one_statement_that_broke_the_test_is_found_by_reverting() {
    let before = "def fee(n):\n    base = n * 2\n    extra = 5\n    total = base + extra\n    return total\n";
    let after = "def fee(n):\n    base = max(n + n, 0)\n    extra = (\n        6\n    )\n    total = sum([base, extra])\n    return total\n";
    let project = branch_of(&[
        ("app/fee.py", before),
        ("tests/test_fee.py", "from app.fee import fee\ndef test_fee():\n    assert fee(3) == 11\n"),
    ]);
    project.write("app/fee.py", after);
    let outcome = judged(&project, &[]);
    assert_eq!(marked(&outcome, "revert"), [3]);
    assert_eq!(outcome["suspects"][0]["reasons"][0], "with line 3 as on main, the failing test passes");
}

#[test]
#[ignore = "needs pytest"]
fn a_line_that_a_trial_singles_out_is_not_called_weak_evidence() {
    let source = |term: &dyn Fn(u32) -> String| {
        format!("def fee(n):\n{}    return n\n", (1..=12).map(|at| format!("    n = {}\n", term(at))).join(""))
    };
    let project = branch_of(&[
        ("app/fee.py", &source(&|at| format!("n + {at}"))),
        ("tests/test_fee.py", "from app.fee import fee\ndef test_fee():\n    assert fee(0) == 78\n"),
    ]);
    project.write("app/fee.py", source(&|at| format!("{} + n", if at == 7 { 70 } else { at })));
    let outcome = judged(&project, &[]);
    assert_eq!([&outcome["suspects"][0]["line"], &outcome["suspects"][0]["confident"]], [&json!(8), &json!(true)]);
    assert!(!outcome.to_string().contains("too weak"), "{outcome}");
}

#[test]
#[ignore = "needs pytest"]
fn statements_that_must_be_reverted_together_are_all_marked() {
    let source = |low: u32, high: u32, note: &str| {
        format!("def bounds():\n    low = {low}\n    note = '{note}'\n    high = {high}\n    return low, high\n")
    };
    let test = "from app.b import bounds\ndef test_bounds():\n    assert bounds() == (1, 9)\n";
    let project = branch_of(&[("app/b.py", &source(1, 9, "old")), ("tests/test_b.py", test)]);
    project.write("app/b.py", source(3, 7, "new"));
    assert_eq!(marked(&judged(&project, &[]), "revert"), [2, 4]);
}

#[test]
#[ignore = "needs pytest"]
fn a_rename_does_not_hide_the_statements_to_revert() {
    let source = |name: &str, low: u32, high: u32| {
        let uses = (0..40).map(|n| format!("    {name} += {n} - {n}\n")).join("");
        format!("def bounds():\n    low = {low}\n    {name} = 0\n{uses}    high = {high}\n    return low, high\n")
    };
    let test = "from app.b import bounds\ndef test_bounds():\n    assert bounds() == (1, 9)\n";
    let project = branch_of(&[("app/b.py", &source("count", 1, 9)), ("tests/test_b.py", test)]);
    project.write("app/b.py", source("total", 3, 7));
    assert_eq!(marked(&judged(&project, &[]), "revert"), [2, 44]);
}

#[test]
#[ignore = "needs pytest"]
fn invented_edits_run_only_when_asked_for_and_give_a_fix() {
    let project = new_code_with_a_slip();
    assert_eq!(marked(&judged(&project, &[]), "edit"), [0; 0]);
    judged(&project, &["--try-edits"]);
    let text = project.run(&["check"]).exits(1).stdout;
    let without_ranking_reasons = |line: &str| line.split("; ").next().unwrap().to_owned();
    assert_snapshot!(text.lines().take(10).map(without_ranking_reasons).join("\n"), @r"
    ✗ blocked: 1 new failure   (main..feature, 2 files, +14 -0)

    ✗ tests.test_ship::test_edge   is new
        assert 5 == 0
        +  where 5 = shipping(100)
        app/ship.py:2   if total > 100:
            with `if total >= 100:` here, all 4 tests pass
            - if total > 100:
            + if total >= 100:
        to run it: pytest tests/test_ship.py::test_edge
    ");
    let comment = project.run(&["check", "--format", "markdown"]).stdout;
    let unfolded = comment.split("<details").next().unwrap();
    assert!(unfolded.contains("`assert 5 == 0`") && unfolded.contains("`if total >= 100:` here"), "{comment}");
}

#[test]
#[ignore = "needs pytest"]
fn a_data_row_whose_name_holds_the_time_does_not_withhold_a_fix() {
    let project = new_code_with_a_slip();
    let test = "import time, pytest\n@pytest.mark.parametrize('now', [time.time_ns()])\ndef test_clock(now):\n    \
                assert now\n";
    project.write("tests/test_clock.py", test);
    assert_eq!(judged(&project, &["--try-edits"])["suspects"][0]["fix"]["text"], "    if total >= 100:");
}

#[test]
#[ignore = "needs pytest"]
fn a_first_revert_that_never_ends_leaves_time_for_the_others() {
    // With only one of the two as on main, the loop waits for ever.
    let source = |size: u32| {
        format!(
            "import time\ndef side():\n    width = {size}\n    height = {size}\n    \
             while width != height:\n        time.sleep(0.1)\n    return width\n"
        )
    };
    let test = "from app.square import side\ndef test_side():\n    assert side() == 1\n";
    let project = branch_of(&[("app/square.py", &source(1)), ("tests/test_square.py", test)]);
    project.write("app/square.py", source(2));
    assert_eq!(marked(&judged(&project, &["--budget", "110"]), "revert"), [3, 4]);
}

#[test]
#[ignore = "needs pytest"]
fn an_edit_that_breaks_another_test_is_no_fix() {
    let project = new_code_with_a_slip();
    project.write(
        "tests/test_also.py",
        "from app.ship import shipping\ndef test_also():\n    assert shipping(100) == 5\n",
    );
    let outcome = judged(&project, &["--try-edits"]);
    assert!(marked(&outcome, "edit").contains(&2));
    assert!(outcome["suspects"].as_array().unwrap().iter().all(|suspect| suspect["fix"].is_null()));
}

#[test]
#[ignore = "needs pytest"]
fn the_gate_drops_a_fix_that_is_not_one_of_its_own_small_edits() {
    let project = new_code_with_a_slip();
    assert_eq!(judged(&project, &["--try-edits"])["suspects"][0]["fix"]["line"], 2);
    let mut folders =
        fs::read_dir(project.root().join("patchgate-reports")).unwrap().map(|entry| entry.unwrap().path());
    let path = folders.find(|folder| folder.is_dir()).unwrap().join("trials.json");
    let honest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let forgeries = [
        ("text", json!("    if True:")),
        ("text", json!("    if total >= 100:\n        run('x')")),
        ("end_line", json!(4)),
    ];
    for (field, value) in forgeries {
        let mut forged = honest.clone();
        let mut statements = forged["statements"].as_array_mut().unwrap().iter_mut();
        statements.find(|tried| !tried["fix"].is_null()).unwrap()["fix"][field] = value;
        fs::write(&path, forged.to_string()).unwrap();
        let outcome = project.run(&["check", "--format", "json"]).json();
        assert!(outcome["suspects"].as_array().unwrap().iter().all(|suspect| suspect["fix"].is_null()), "{field}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_kill_during_a_trial_leaves_the_project_the_verdict_and_no_process() {
    let project = branch_of(&[]);
    let (beat, scratch) = (project.outside("beat"), project.outside("tmp"));
    let endless = format!(
        "import time\ndef add(a, b):\n    while True:\n        open({beat:?}, 'a').write('x')\n        time.sleep(0.02)\n"
    );
    project.switch("main").write("app/calc.py", endless).commit("Hang on main");
    project.branch("later").write("app/calc.py", "def add(a, b):\n    return a - b\n");
    let before = project.git(&["diff"]);
    fs::create_dir(&scratch).unwrap();

    let mut running =
        collect(&project, &[]).env("TMPDIR", &scratch).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !beat.exists() {
        assert!(running.try_wait().unwrap().is_none(), "main's code was never tried");
        thread::sleep(Duration::from_millis(20));
    }
    running.kill().unwrap();
    running.wait().unwrap();

    let is_ours =
        |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().to_string_lossy().starts_with("patchgate-");
    let is_swept = |_| {
        thread::sleep(Duration::from_millis(100));
        !fs::read_dir(&scratch).unwrap().any(is_ours)
    };
    assert!((0..300).any(is_swept), "the scratch space is still there");
    let beats = fs::read(&beat).unwrap();
    thread::sleep(Duration::from_millis(300));
    assert_eq!(fs::read(&beat).unwrap(), beats, "the trial is still running");
    assert_eq!((project.git(&["diff"]), project.git(&["status", "--porcelain"])), (before, "M app/calc.py".into()));
    project.run(&["check"]).exits(1).prints("tests.test_calc::test_add");
}
