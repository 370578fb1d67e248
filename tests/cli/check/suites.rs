//! Tests and coverage as facts: unknown, never green, when anything is missing.

use super::*;

const SHARDED: &str = "version: 1
suites:
  backend:
    when: change.touches('src/**')
    junit: ['out/*.xml']
    shards: 2
rules:
  - id: tests-pass
    require: tests.failed == 0
";

#[test]
fn a_missing_report() {
    let project = gated(TESTS_PASS);
    assert_eq!(decision(&project, &[], 2)["verdict"], "undecided");
    project.run(&["check", "--junit", "gone.xml"]).exits(2).prints("gone.xml");
    decision(project.write("junit.xml", GREEN), &[], 0);
    decision(project.write("junit.xml", RED), &[], 1);
}

#[test]
fn a_missing_shard() {
    let project = gated(SHARDED);
    project.write("src/shop.py", "").write("out/1.xml", GREEN);
    project.run(&["check"]).exits(2).prints("shard");
    decision(project.write("out/2.xml", GREEN.replace("adds", "sums")), &[], 0);
}

#[test]
fn a_suite_that_failed_to_load() {
    let report = r#"<testsuite name="cart"><error message="no module"/><testcase name="adds"/></testsuite>"#;
    gated(TESTS_PASS).write("junit.xml", report).run(&["check"]).exits(1).prints("outside any test");
}

#[test]
fn no_tests_run() {
    for report in ["<testsuite name='s'/>", "<testsuite name='s'><testcase name='a'><skipped/></testcase></testsuite>"]
    {
        decision(gated(TESTS_PASS).write("junit.xml", report), &[], 2);
    }
}

#[test]
fn a_suite_that_does_not_apply_is_skipped_but_a_named_report_still_counts() {
    let project = gated(SHARDED);
    project.write("README.md", "Words.\n").commit("Docs");
    project.run(&["check"]).exits(0).prints("no suite applies");
    decision(project.write("other.xml", RED), &["--junit", "other.xml"], 1);
}

#[test]
fn suites_that_share_a_report_count_it_once() {
    let policy = "version: 1\nsuites:\n  a: {junit: [junit.xml]}\n  b: {junit: ['*.xml']}\nrules:\n  - id: once\n    require: tests.passed == 1 && suites.b.passed == 1\n";
    decision(gated(policy).write("junit.xml", GREEN), &[], 0);
}

#[test]
fn blocked_outranks_undecided() {
    let project = gated(&format!("{TESTS_PASS}  - id: never\n    require: 'false'\n"));
    assert_eq!(decision(&project, &[], 1)["verdict"], "blocked");
}

#[test]
fn a_quarantined_test_is_shown_but_neither_blocks_nor_accuses_until_its_date() {
    for (until, status) in [("2999-01-01", 0), ("2020-01-01", 1)] {
        let project = gated(&format!("{TESTS_PASS}quarantine:\n  - test: 'shop::adds'\n    until: {until}\n"));
        project.write("src/shop.py", "def total():\n    return 2\n");
        project.write("junit.xml", RED.replace("</testsuite>", "<testcase name='next'/></testsuite>"));
        let decision = decision(&project, &[], status);
        assert_eq!(decision["tests"]["quarantined"][0] == "shop::adds", status == 0);
        assert_eq!(decision["suspects"][0].is_null(), status == 0);
    }
}

#[test]
fn patch_coverage_needs_a_report_only_if_code_changed() {
    let project = gated(&requiring("coverage.patch >= 80"));
    project
        .write("README.md", "Words.\n")
        .write("src/shop.py", "def total():\n    # One.\n    return 1\n")
        .commit("Words");
    decision(&project, &[], 0);
    project.write("src/shop.py", "def total():\n    a = 1\n    b = 2\n    return a + b\n");
    decision(&project, &[], 2);
    project.write("lcov.info", "SF:src/shop.py\nDA:1,1\nDA:2,1\nDA:3,0\nDA:4,0\nend_of_record\n");
    project.run(&["check"]).exits(1).prints("no test ran src/shop.py:3-4");
}

#[test]
fn one_unlabelled_report_does_not_serve_two_suites() {
    let policy = TESTS_PASS.replace("rules:", "suites:\n  api: {}\n  web: {}\nrules:");
    gated(&policy).write("junit.xml", GREEN).run(&["check"]).exits(2).prints("--suite api");
}

#[test]
fn one_suites_coverage_does_not_stand_in_for_anothers() {
    let suites =
        "suites:\n  a: {junit: [a.xml], coverage: [a.info]}\n  b: {junit: [a.xml], coverage: [b.info]}\nrules:";
    let project = gated(&requiring("coverage.total >= 80").replace("rules:", suites));
    let lcov = "SF:src/shop.py\nDA:1,1\nend_of_record\n";
    decision(project.write("a.xml", GREEN).write("a.info", lcov), &[], 2);
    decision(project.write("b.info", lcov), &[], 0);
}

#[test]
fn a_named_report_may_be_missing_only_if_no_suite_applies() {
    let project = gated(SHARDED);
    project.write("README.md", "Words.\n").commit("Docs");
    decision(&project, &["--junit", "e2e.xml"], 0);
    project.write("src/shop.py", "").write("out/1.xml", GREEN).write("out/2.xml", GREEN);
    project.run(&["check", "--junit", "e2e.xml"]).exits(2).prints("e2e.xml");
}
