use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};

fn app() -> App {
    App::new(Flavour::Ava, "ava", "ava")
}

shared_tests!(app());

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn older_versions_and_processes_are_measured_and_tried() {
    for (tool, script) in [("ava-5", "ava"), ("ava-6", "ava --no-worker-threads")] {
        let app = App::new(Flavour::Ava, tool, script);
        node::a_green_run_is_covered_by_statements(&app);
        node::a_slip_is_found_and_reverted(&app);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn its_own_assertions_are_shown_and_a_known_failure_passes() {
    let app = app();
    let tests = "test('doubles', async (t) => { await null; t.deepEqual([1, 2, fee(3)], [1, 2, 6]); });
        test.failing('known', (t) => t.fail());\ntest.todo('later');";
    app.tests("fee", tests).start_change().break_fee().collect("-- npx c8 ava").exits(1);
    assert_eq!(app.counts(), [1, 1, 1, 0]);
    let outcome = app.check();
    assert_eq!(outcome["failures"][0]["message"], json!("Difference (- actual, + expected):\n-   9,\n+   6,"));
    app.run(&["check"]).prints("+ expected):\n    -   9,\n    +   6,\n");
    assert_eq!([&outcome["failures"][0]["origin"], &outcome["suspects"][0]["line"]], [&json!("change"), &json!(5)]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn no_quarantine_excuses_what_goes_wrong_outside_a_test() {
    let app = app();
    app.start_change().break_fee().collect("--budget 0 -- npx ava --fail-fast").exits(1);
    app.cannot_pass();
    for mishap in [
        "test.before(() => { throw new Error('no database'); });\nit('a', () => {});",
        "it('a', () => { Promise.reject(new Error('late')); });",
        "it('a', () => { setInterval(() => {}, 100); });",
        "",
    ] {
        app.tests("more", mishap).collect("--budget 0 -- npx ava --timeout 3s").exits(1);
        app.cannot_pass();
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_call_that_runs_no_tests_is_no_crash() {
    let app = App::new(Flavour::Ava, "ava", "ava --version && ava");
    app.start_change().run_once().exits(0);
    assert_eq!(app.check()["rules"][0]["status"], json!("passed"));
}
