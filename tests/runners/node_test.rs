use serde_json::json;

use crate::node::{self, App, Flavour, shared_tests};

const NODES: [&str; 3] = ["node-20", "node-22", "node-24"];

fn app(node: &'static str) -> App {
    App::new(Flavour::NodeTest, node, "node --test")
}

shared_tests!(app("node-24"));

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn older_nodes_are_measured_and_tried() {
    for node in ["node-20", "node-22"] {
        let app = app(node);
        node::a_green_run_is_covered_by_statements(&app);
        node::a_slip_is_found_and_reverted(&app);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn one_process_and_a_file_run_by_itself_work_too() {
    for script in ["node --test --test-isolation=none", "node test/fee.test.js"] {
        let app = App::new(Flavour::NodeTest, "node-24", script);
        node::a_green_run_is_covered_by_statements(&app);
        node::a_slip_is_found_and_reverted(&app);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn subtests_hooks_and_filters_are_counted_as_node_counts_them() {
    for node in NODES {
        let app = app(node);
        let tests =
            "it('outer', async (t) => { await t.test('good', () => {}); await t.test('bad', () => assert.ok(0)); });
            it('to do', { todo: true }, () => assert.ok(0));
            describe('db', () => { before(() => { throw new Error('no database'); }); it('reads', () => {}); });";
        app.tests("fee", tests).write("test/script.js", "require('assert').ok(1);\n");
        app.run_once().exits(1);
        assert_eq!(app.counts(), [2, 3, 1, 0], "{node}");
        app.run(&["reports"]).prints("no database");
        app.collect("--budget 0 -- node --test --test-name-pattern=to.do test/fee.test.js");
        assert_eq!(app.reports()["tests"]["cut_short"], json!(null), "{node}");
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn an_error_after_a_test_and_an_exit_before_any_are_not_excused() {
    for node in NODES {
        let app = app(node);
        app.start_change().tests(
            "fee",
            "it('a', () => { setTimeout(() => { throw new Error('late'); }, 50); });\nit('b', () => assert.ok(0));",
        );
        app.run_once().exits(1);
        app.cannot_pass();
        app.tests("fee", "process.exit(0);\nit('a', () => {});").run_once().exits(0);
        app.cannot_pass();
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn nodes_own_coverage_and_types_are_followed() {
    let app = app("node-24");
    app.collect("-- node --test --experimental-test-coverage").exits(0).prints("all files");
    assert_eq!(app.total()[1], 12);
    app.write(
        "src/tax.mts",
        "type A = number;\nexport function tax(a: A) {\n  if (a < 0)\n    return 0;\n  return a / 5;\n}\n",
    );
    app.write(
        "test/tax.test.mts",
        "import { it } from 'node:test';\nimport { tax } from '../src/tax.mts';\nit('taxes', () => { tax(5); });\n",
    );
    app.run_once().exits(0);
    assert_eq!(app.reports()["covered"]["src/tax.mts"], json!([3, 5]));
}
