use insta::assert_snapshot;

use super::{ADD, TEST_ADD, branch_of, collect, judged, origins};
use crate::support::{Project, Run};

const RED: (&str, &str) =
    ("tests/test_old.py", "from app.calc import add\n\ndef test_old():\n    assert add(1, 1) == 5\n");
const HARMLESS: &str = "# Sums.\ndef add(a, b):\n    return b + a\n";

/// A test that fails on its first run, and then on every `period`th.
fn flaky_test(project: &Project, period: usize) -> String {
    let counter = project.outside("runs");
    format!(
        "import os\nfrom app.calc import add\n\ndef test_flaky():\n    with open({counter:?}, 'a') as runs:\n        \
         before = runs.tell()\n        runs.write('x')\n    assert add(1, 1) == 2\n    if before % {period} == 0:\n        \
         raise TimeoutError\n"
    )
}

#[test]
#[ignore = "needs pytest"]
fn a_red_main_is_excused_and_the_changes_own_failure_is_not() {
    let project = branch_of(&[RED]);
    project.write("app/calc.py", HARMLESS);
    let outcome = judged(&project, &[]);
    assert_snapshot!(origins(&outcome), @r"
    pass
    tests.test_old::test_old, base: fails the same way on main
    ");
    assert_eq!(outcome["suspects"], serde_json::json!([]));

    project.write("app/calc.py", "def add(a, b):\n    return 2 * a\n");
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_calc::test_add, change: passes on main
    tests.test_old::test_old, base: fails the same way on main
    ");
}

#[test]
#[ignore = "needs pytest"]
fn many_failures_are_excused_by_brief_reports() {
    let tests = "import pytest\nfrom app.calc import add\n\n@pytest.mark.parametrize('n', range(25))\n\
                 def test_old(n):\n    assert add(\n        n, 'one' if n % 2 else 1\n    ) == 0\n";
    let project = branch_of(&[(RED.0, tests)]);
    project.write("app/calc.py", format!("# Sums.\n{ADD}"));
    let said = origins(&judged(&project, &[]));
    assert_eq!((said.lines().next(), said.matches("base: fails the same way").count()), (Some("pass"), 25), "{said}");
}

#[test]
#[ignore = "needs pytest"]
fn a_red_main_is_excused_although_the_command_names_a_new_file() {
    let project = branch_of(&[RED]);
    project.write("tests/test_new.py", TEST_ADD).commit("Change");
    Run::of(collect(&project, &[]).args([RED.0, "tests/test_new.py"])).exits(1);
    assert_snapshot!(origins(&project.run(&["check", "--format", "json"]).json()), @r"
    pass
    tests.test_old::test_old, base: fails the same way on main
    ");
}

#[test]
#[ignore = "needs pytest"]
fn another_failure_a_new_test_and_a_rewritten_one_are_the_changes() {
    let rewritten = ("tests/test_two.py", "def test_two():\n    n = 1\n    assert n == 2\n");
    let project = branch_of(&[RED, rewritten]);
    project
        .write("app/calc.py", "def add(a, b):\n    return 3\n")
        .write(rewritten.0, rewritten.1.replace("= 1", "= 3 - 2"));
    project.write("tests/test_calc.py", format!("{TEST_ADD}\ndef test_more():\n    assert False\n"));
    project.write("tests/test_new.py", "def test_new():\n    assert False\n");
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_calc::test_more, change: does not run on main: it is new, or was skipped
    tests.test_new::test_new, change: is new
    tests.test_old::test_old, change: fails on main too, but in another way
    tests.test_two::test_two, change: fails on main too, but this change rewrites it
    ");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_needs_its_neighbour_is_not_excused_for_failing_alone() {
    let tests = "from app import plugins\n\ndef test_load():\n    plugins.load()\n\ndef test_use():\n    assert plugins.LOADED\n";
    let project = branch_of(&[
        ("app/plugins.py", "LOADED = []\ndef load():\n    LOADED.append(1)\n"),
        ("tests/test_p.py", tests),
    ]);
    project.write("app/plugins.py", "LOADED = []\ndef load():\n    LOADED.clear()\n");
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_p::test_use, change: passes on main
    ");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_passes_only_alone_is_not_flaky() {
    let tests = "from app.cart import put\n\ndef test_one():\n    assert put(1) == [1]\n\ndef test_two():\n    assert put(2) == [2]\n";
    let project = branch_of(&[("app/cart.py", "def put(item):\n    return [item]\n"), ("tests/test_cart.py", tests)]);
    project.write("app/cart.py", "def put(item, cart=[]):\n    cart.append(item)\n    return cart\n");
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_cart::test_two, change: passes on main
    ");
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_excused_only_out_of_reach_or_if_flaky_on_the_base() {
    let with_change = |period, path, text| {
        let project = branch_of(&[("app/other.py", "def other():\n    return 1\n")]);
        project.switch("main").write("tests/test_flaky.py", flaky_test(&project, period)).commit("Add a flake");
        project.branch("later").write(path, text);
        let outcome = judged(&project, &[]);
        assert_eq!(outcome["suspects"], serde_json::json!([]));
        origins(&outcome)
    };
    assert_snapshot!(with_change(1000, "app/other.py", "def other():\n    return 2\n"), @r"
    pass
    tests.test_flaky::test_flaky, flaky: passed when run again, and runs no changed code
    ");
    assert_snapshot!(with_change(1000, "app/calc.py", HARMLESS), @r"
    blocked
    tests.test_flaky::test_flaky, flaky: passed when run again, but this change may reach it, and it was not seen to be flaky on main
    ");
    assert_snapshot!(with_change(3, "app/calc.py", HARMLESS), @r"
    pass
    tests.test_flaky::test_flaky, flaky: passed when run again, and fails the same way on main
    ");
}

#[test]
#[ignore = "needs pytest"]
fn what_was_installed_or_built_from_the_change_excuses_nothing() {
    let project = branch_of(&[RED, ("requirements.txt", "rates==1\n")]);
    project.write("requirements.txt", "rates==2\n");
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_old::test_old, unknown: fails on main's code too, but with what was installed or set by this change's requirements.txt
    ");

    let project = branch_of(&[("tests/test_calc.py", &TEST_ADD.replace("app.calc", "built.bundle"))]);
    let broken = ADD.replace('+', "-");
    project.write("app/calc.py", &broken).write("built/bundle.py", &broken);
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_calc::test_add, unknown: fails on main's code too, but with files that were built from this change
    ");
}

#[test]
#[ignore = "needs pytest"]
fn an_excuse_holds_only_against_the_base_that_was_tried() {
    let project = branch_of(&[]);
    project.git(&["branch", "release"]);
    project.switch("main").write("app/calc.py", ADD.replace('+', "-")).commit("Break main");
    project.branch("later").write("README.md", "Hello\n");
    assert_eq!(judged(&project, &[])["verdict"], "pass");
    assert_eq!(project.run(&["check", "--base", "release", "--format", "json"]).json()["verdict"], "blocked");
}

#[test]
#[ignore = "needs pytest"]
fn an_excuse_does_not_cover_what_a_failure_kept_from_running() {
    let project = branch_of(&[("tests/test_a.py", RED.1)]);
    project.write("README.md", "Hello\n").commit("Change");
    for command in ["pytest -x", "pytest && ./more-tests", "pytest; exit 3"] {
        project.run(&["collect", "--", "sh", "-c", command]);
        assert_ne!(project.run(&["check", "--format", "json"]).json()["verdict"], "pass", "{command}");
        std::fs::remove_dir_all(project.root().join("patchgate-reports")).unwrap();
    }
}

#[test]
#[ignore = "needs pytest"]
fn with_no_budget_no_test_runs_twice() {
    let project = branch_of(&[]);
    project.write("tests/test_flaky.py", flaky_test(&project, 1));
    assert_snapshot!(origins(&judged(&project, &["--budget", "0"])).trim_end(), @r"
    blocked
    tests.test_flaky::test_flaky, unknown:
    ");
    assert_eq!(std::fs::read(project.outside("runs")).unwrap(), b"x");
}

#[test]
#[ignore = "needs pytest"]
fn a_timeout_names_the_test_that_hung() {
    let project = branch_of(&[]);
    project.write("app/calc.py", "def add(a, b):\n    while True:\n        pass\n").commit("Hang");
    Run::of(&mut collect(&project, &["--timeout", "8"])).exits(124).logs("still running: tests.test_calc::test_add");
    project.run(&["check"]).exits(1).prints("still running when --timeout ended the run");
}

#[test]
#[ignore = "needs pytest"]
fn an_exception_while_a_module_loads_is_shown_in_its_own_words() {
    let project = branch_of(&[("app/rates.py", "RATE = 1\n"), ("tests/test_rates.py", "import app.rates\n")]);
    project.write("app/rates.py", "import json\nRATE = json.loads('[]')[0]\n");
    project.commit("Change");
    Run::of(&mut collect(&project, &[])).exits(2);
    project.run(&["check"]).prints("tests/test_rates.py\n    IndexError: list index out of range\n");
}
