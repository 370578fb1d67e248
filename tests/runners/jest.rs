use crate::shop::{Shop, clean};

fn shop() -> Shop {
    let shop = Shop::new("jest");
    shop.copy_modules("jest");
    shop
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_behind_npm_and_then_passes() {
    let shop = shop();
    // The threshold binds only runs that ask for coverage, and the set-up file must still load.
    let package = r#"{"scripts": {"test": "jest -w 2"}, "jest": {"setupFilesAfterEnv": ["./test/setup.js"],
        "coverageThreshold": {"global": {"lines": 101}}}}"#;
    shop.write("package.json", package).write("test/setup.js", "globalThis.ready = true;\n");
    shop.write("test/ready.test.js", "test('set up', () => expect(ready).toBe(true));\n");
    clean(shop.collect(&["--", "npm", "test"]).exits(1)).logs("2 failed, 1 skipped, 9 passed");
    shop.has_tests(9, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "npm", "test"]).exits(0));
    shop.has_tests(11, 0, 1).is_green_and_covered();
    assert!(!shop.root().join("coverage").exists());
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_the_projects_own_v8_coverage() {
    let shop = shop();
    clean(shop.collect(&["--", "npx", "jest", "--coverage", "--coverageProvider=v8"]).exits(1)).prints("% Stmts");
    assert!(shop.read("coverage/lcov.info").contains("pricing.js"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_file_that_does_not_load_and_a_test_that_exits_both_fail() {
    let shop = shop();
    shop.mend().write("test/broken.test.js", "require('./missing');\n");
    shop.collect(&["--", "npx", "jest"]).exits(1);
    assert_eq!(shop.reports()["tests"]["suite_errors"][0], "test/broken.test.js");
    shop.write("test/broken.test.js", "test('stays', () => {});\ntest('leaves', () => process.exit(0));\n");
    shop.collect(&["--", "npx", "jest", "-i"]).exits(0);
    assert_eq!(shop.fails("leaves").reports()["tests"]["failed"], 1);
    shop.run(&["reports"]).prints("process.exit(0) was called");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn survives_mocks_and_equal_titles() {
    let shop = shop();
    let tests = "jest.mock('fs');\njest.useFakeTimers();\nbeforeEach(() => jest.resetModules());\n\
        test('twin', () => expect(1).toBe(2));\ntest('twin', () => {});\ntest.concurrent('a\\nb <&> \\ud800', async () => {});\n";
    shop.mend().write("test/odd.test.js", tests);
    clean(shop.collect(&["--", "npx", "jest"]).exits(1));
    shop.has_tests(11, 1, 1).fails("twin");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn what_passes_alone_passes_under_collect() {
    let shop = shop();
    let tests = "const sum = require('../src/sum');\n\
        test('as text', () => expect(require('vm').runInNewContext(`(${sum})(1, 2)`)).toBe(3));\n\
        test('no preload', () => expect(process.env.NODE_OPTIONS ?? '').toBe(''));\n";
    shop.mend().write("src/sum.js", "module.exports = (a, b) => a + b;\n").write("test/sum.test.js", tests);
    clean(
        shop.collect(&["--runner", "jest", "--", "sh", "-c", "git clean -qxfd -e node_modules && npx jest"]).exits(0),
    );
    shop.has_tests(12, 0, 1);
    assert_eq!(shop.shell("find . -name '*.cjs' -not -path './node_modules/*'").stdout, "");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_flaky_test_does_not_hide_its_failing_namesake() {
    let shop = shop();
    let tests = "jest.retryTimes(1);\nlet tries = 0;\n\
        test('same', () => expect(1).toBe(2));\ntest('same', () => expect(++tries).toBe(2));\n";
    shop.mend().write("test/same.test.js", tests);
    shop.collect(&["--", "npx", "jest"]).exits(1);
    shop.fails("same");
}
