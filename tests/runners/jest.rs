use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};
use crate::shop::{Shop, clean};

fn app() -> App {
    App::new(Flavour::Globals, "jest", "jest")
}

shared_tests!(app());

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn jest_29_is_measured_and_tried() {
    let app = App::new(Flavour::Globals, "jest-29", "jest");
    node::a_green_run_is_covered_by_statements(&app);
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_beside_the_projects_own_v8_coverage() {
    let shop = Shop::new("jest");
    shop.copy_modules("jest");
    shop.mend().commit("Base");
    shop.branch("change");
    shop.replace("src/pricing.js", "rate += 5", "rate = 5");
    let command = ["--", "npx", "jest", "-w", "2", "--coverage", "--coverageProvider=v8"];
    clean(shop.collect(&command).exits(1)).prints("% Stmts");
    assert!(shop.read("coverage/lcov.info").contains("pricing.js"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn the_total_follows_the_projects_settings() {
    let app = app();
    let settings = json!({"collectCoverageFrom": ["src/**", "!src/left-out.js"], "setupFiles": ["./src/early.js"]});
    app.package(json!({"scripts": {"test": "jest"}, "jest": settings}));
    app.write("src/unused.js", "class A {\n  b = 1;\n}\nexports.c = () => new A();\n")
        .write("src/left-out.js", "a();\n");
    app.write("src/early.js", "if (!globalThis)\n  throw 1;\n");
    assert_eq!(app.total_equals_that_of("npx jest --coverage"), [6, 10]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_threshold_binds_only_with_coverage_and_no_quarantine_excuses_it() {
    let app = app();
    app.package(json!({"scripts": {"test": "jest"}, "jest": {"coverageThreshold": {"global": {"lines": 99}}}}));
    app.start_change().run_once().exits(0);
    assert!(!app.root().join("coverage").exists());
    app.break_fee().collect("--budget 0 -- npx jest --coverage").exits(1);
    assert_eq!(app.reports()["tests"]["suite_errors"], json!(["coverage threshold"]));
    let shown = app.run(&["check"]).stdout;
    let headings: Vec<&str> = shown.lines().filter(|line| line.starts_with('✗')).skip(1).collect();
    assert!(headings[0].contains("test/fee.test.js::") && headings[1] == "✗ coverage threshold", "{shown}");
    assert!(shown.contains("Received: 9\n"), "{shown}");
    app.cannot_pass();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn bailing_leaves_the_run_unfinished() {
    let app = app();
    app.tests("second", "it('too', () => assert.strictEqual(fee(1), 2));").start_change().break_fee();
    app.collect("--budget 0 -- npx jest -i --bail").exits(1);
    app.cannot_pass();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_exits_says_so() {
    let app = app();
    app.tests("fee", "it('stays', () => {});\nit('leaves', () => process.exit(0));").run_once().exits(0);
    assert_eq!(app.counts(), [1, 1, 0, 0]);
    app.run(&["reports"]).prints("process.exit(0) was called");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_flaky_test_does_not_hide_its_failing_namesake() {
    let app = app();
    let tests = "jest.mock('fs'); jest.useFakeTimers(); jest.retryTimes(1); let tries = 0;
        it('same', () => expect(1).toBe(2));\nit.concurrent('other', async () => {});\nit('same', () => expect(++tries).toBe(2));";
    app.tests("fee", tests).collect("--budget 0 -- npx jest --randomize").exits(1);
    assert_eq!(app.counts(), [1, 1, 0, 1]);
}
