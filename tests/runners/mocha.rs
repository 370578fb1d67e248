use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};

fn app() -> App {
    App::new(Flavour::Globals, "mocha", "mocha --check-leaks")
}

shared_tests!(app());

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn mocha_10_is_measured_and_tried_with_workers() {
    let app = App::new(Flavour::Globals, "mocha-10", "mocha --parallel --jobs 2");
    node::a_green_run_is_covered_by_statements(&app);
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn mocha_6_is_measured_and_followed_under_nyc_14() {
    node::a_green_run_is_covered_by_statements(&App::new(Flavour::Globals, "mocha-6", "mocha"));
    node::a_slip_is_found_and_reverted(&App::new(Flavour::Globals, "mocha-6", "nyc mocha"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn the_lines_that_nyc_shifts_accuse_nobody_and_hide_no_origin() {
    let app = App::new(Flavour::Globals, "mocha", "nyc mocha");
    app.start_change().replace("src/fee.js", "n * 2", "m * 2").collect("-- npm test").exits(1);
    assert_eq!(app.origin("doubles (a) number"), "change");
    assert!(app.report("junit.xml").contains("src/fee.js)"), "{}", app.report("junit.xml"));
    assert_eq!(app.check()["suspects"][0]["line"], json!(5));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn the_total_is_that_of_the_projects_tool_with_subprocesses() {
    let app = app();
    app.write("src/cli.js", "if (process.argv[2])\n  console.log('hello');\nelse\n  console.log('usage');\n");
    app.write("src/unused.js", "exports.a = 1;\n");
    app.replace("src/fee.js", "/* istanbul ignore next */ ", "");
    app.tests("cli", "it('runs', () => { require('child_process').execFileSync(process.execPath, ['src/cli.js', 'a']); }).timeout(0);");
    for (tool, total) in [("nyc", [9, 13]), ("c8", [14, 17])] {
        let settings = json!({"all": true, "include": ["src/**"]});
        app.package(json!({"scripts": {"test": "mocha"}, "devDependencies": {tool: "*"}, tool: settings}));
        assert_eq!(app.total_equals_that_of(&format!("npx {tool} mocha")), total, "{tool}");
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn typescript_is_followed_through_a_loader() {
    let app = app();
    app.package(
        json!({"type": "module", "scripts": {"test": "node --import tsx node_modules/mocha/bin/mocha.js test/*.ts"}}),
    );
    app.write(
        "src/tax.ts",
        "type A = number;\nexport function tax(a: A) {\n  if (a < 0)\n    return 0;\n  return a / 5;\n}\n",
    );
    app.write("test/tax.ts", "import { tax } from '../src/tax.js';\nit('taxes', () => { tax(5); });\n");
    app.run_once().exits(0);
    assert_eq!(app.reports()["covered"]["src/tax.ts"], json!([3, 5]));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn no_quarantine_excuses_a_hook_a_bail_or_a_threshold() {
    let app = app();
    app.start_change().break_fee().collect("--budget 0 -- npx mocha --bail").exits(1);
    app.cannot_pass();
    app.collect("--budget 0 -- npx nyc --check-coverage --lines 99 mocha").exits(1);
    app.cannot_pass();
    app.tests("fee", "before(() => { throw new Error('no database'); });\nit('a', () => {});").run_once().exits(1);
    app.cannot_pass();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn only_its_own_retries_are_flaky_and_filters_cut_nothing() {
    let app = app();
    let tests = "let tries = 0; it('again', function () { this.retries(1); assert.ok(tries++); });
        it('skips itself', function () { this.skip(); });\nit('filtered', () => {});";
    app.tests("fee", tests).collect("-- npx mocha --grep filtered --invert").exits(0);
    assert_eq!(app.counts(), [0, 0, 1, 1]);
    assert_eq!(app.check()["rules"][0]["status"], json!("passed"));
}
