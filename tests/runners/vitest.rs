use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};
use crate::shop::{Shop, clean};

fn app() -> App {
    App::new(Flavour::Vitest, "vitest", "vitest run")
}

fn configure(app: &App, settings: &str) {
    app.write("vitest.config.js", format!("export default {{ test: {settings} }};\n"));
}

shared_tests!(app());

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn vitest_3_is_counted_by_its_provider_and_tried() {
    let app = App::new(Flavour::Vitest, "vitest-3", "vitest run");
    app.total_equals_that_of("npx vitest run --coverage");
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn vitest_4_needs_no_coverage_package() {
    let app = App::new(Flavour::Vitest, "vitest-4", "vitest run");
    node::a_green_run_is_covered_by_statements(&app);
    node::a_slip_is_found_and_reverted(&app);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_in_typescript_across_projects_pools_and_environments() {
    let shop = Shop::new("vitest");
    shop.copy_modules("vitest").write("package.json", r#"{"type": "module"}"#);
    let projects = "{ test: { name: 'dom', include: ['test/order*'], environment: 'jsdom', pool: 'vmThreads' } },
        { test: { name: 'shared', include: ['test/pricing*'], isolate: false } }";
    shop.write(
        "vitest.config.js",
        format!("export default {{ test: {{ reporters: ['tap'], projects: [{projects}] }} }};\n"),
    );
    shop.mend().commit("Base");
    shop.branch("change");
    shop.replace("src/pricing.ts", "rate += 5", "rate = 5");
    clean(shop.collect(&["--", "npx", "vitest", "run"]).exits(1)).prints("TAP version");
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn the_total_follows_the_projects_settings() {
    let app = app();
    configure(&app, "{ coverage: { include: ['src/**'], exclude: ['src/left-out.js'] } }");
    app.write("src/unused.ts", "interface A { b: 1 }\nexport const c: number = 1;\n")
        .write("src/left-out.js", "a();\n");
    assert_eq!(app.total_equals_that_of("npx vitest run --coverage"), [6, 9]);
    assert_eq!(app.total_equals_that_of("npx vitest run --coverage --coverage.provider=istanbul"), [6, 9]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn causes_beside_the_tests_are_errors() {
    let app = app();
    configure(&app, "{ coverage: { reportOnFailure: true, thresholds: { lines: 99 } } }");
    app.tests("stray", "it('rejects', async () => { Promise.reject(new Error('stray')); await new Promise((go) => setTimeout(go, 20)); });");
    app.break_fee().collect("--budget 0 -- npx vitest run --coverage").exits(1);
    let errors = app.reports()["tests"]["suite_errors"].to_string();
    assert!(errors.contains("unhandled errors") && errors.contains("coverage threshold"), "{errors}");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn bailing_leaves_the_run_unfinished() {
    let app = app();
    app.start_change().break_fee().collect("--budget 0 -- npx vitest run --bail 1").exits(1);
    app.cannot_pass();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn retries_and_late_skips_are_told_apart() {
    let app = app();
    let tests = "let tries = 0; it('again', { retry: 1 }, () => assert.ok(tries++));
        it('skips itself', (context) => context.skip());\nit.fails('fails', () => assert.ok(false));\nit.todo('to do');";
    app.tests("fee", tests).run_once().exits(0);
    assert_eq!(app.counts(), [1, 0, 2, 1]);
    assert_eq!(app.check()["rules"][0]["status"], json!("passed"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_trial_sees_an_edit_of_what_the_global_setup_imports() {
    let app = app();
    configure(&app, "{ globalSetup: './setup.js' }");
    app.write("setup.js", "import { fee } from './src/fee.js';\nexport default () => { process.env.FEE = fee(3); };\n");
    app.tests("fee", "it('served', () => assert.strictEqual(process.env.FEE, '6'));").start_change().break_fee();
    app.collect("-- npm test").exits(1);
    assert_eq!(app.origin("served"), "change");
}
