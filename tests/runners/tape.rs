use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};

fn app() -> App {
    App::new(Flavour::Tape, "tape", "tape test/*.js")
}

shared_tests!(app());

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tape_4_is_measured_and_tried() {
    let app = App::new(Flavour::Tape, "tape-4", "tape test/*.js");
    node::a_green_run_is_covered_by_statements(&app);
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_script_that_loads_the_code_before_tape_is_measured() {
    let app = app();
    app.package(json!({"scripts": {"test": "node test"}, "devDependencies": {"tape": "*"}}));
    app.write("test/index.js", "require('../src/fee.js');\nrequire('./fee.test.js');\n");
    node::a_green_run_is_covered_by_statements(&app);
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_new_failed_assertion_does_not_hide_behind_an_old_one() {
    let app = app();
    let tests = "test('fees', (t) => {
          t.test('old', (t) => { t.equal(other(), 7); t.end(); });
          t.test('both', (t) => { t.equal(other(), 7); t.equal(fee(3), 6); t.end(); });
          t.test('sound', (t) => { t.plan(1); t.pass(); });
        });";
    app.tests("fee", tests).start_change().break_fee().collect("-- npx nyc tape test/fee.test.js").exits(1);
    assert_eq!(app.counts(), [2, 2, 0, 0]);
    assert_ne!(app.origin("fees > both"), "base");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_short_plan_and_a_late_assertion_fail_their_tests() {
    let app = app();
    let tests = "test('short', (t) => { t.plan(2); t.pass(); t.end(); });
        test('late', (t) => { setTimeout(() => t.fail('late'), 20); t.end(); });
        test('waits', (t) => { setTimeout(t.end, 100); });";
    app.tests("fee", tests).run_once().exits(1);
    assert_eq!(app.counts(), [1, 2, 0, 0]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn what_a_test_throws_is_its_failure_and_the_run_is_cut_short() {
    let app = app();
    app.tests("fee", "test('throws', (t) => { fee(3); t.end(); });\nit('lost', () => {});").start_change();
    app.replace("src/fee.js", "n * 2", "m * 2").collect("-- npm test").exits(1);
    assert_eq!(app.origin("throws"), "change");
    assert_eq!(app.check()["suspects"][0]["line"], json!(5));
    app.cannot_pass();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn an_exit_after_the_last_test_leaves_the_run_whole() {
    let app = app();
    app.start_change();
    for tests in [
        "test.onFinish(() => process.exit(0));\nit('a', () => {});",
        "test('last', (t) => { t.end(); process.exit(0); });",
        "test.only('a', (t) => t.end());\nit('left out', () => {});",
    ] {
        app.tests("fee", tests).collect("-- node test/fee.test.js").exits(0);
        assert_eq!((app.counts(), &app.check()["rules"][0]["status"]), ([1, 0, 0, 0], &json!("passed")), "{tests}");
    }
}
