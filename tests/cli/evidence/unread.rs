//! Nothing red is dropped, and nothing that only repeats a known failure stops a pass.

use super::*;
use crate::check::requiring;

#[test]
fn a_red_report_in_any_format_stops_a_pass() {
    for (path, red, green) in [
        ("e2e/junit.xml", "<testsuite><testcase name='e'><error/></testcase></testsuite>", "<testsuite/>"),
        ("TestResult.xml", "<test-run><test-case name='e' result='Failed'/></test-run>", "<test-run/>"),
        ("testng-results.xml", r#"<testng-results failed="1"/>"#, r#"<testng-results failed="0"/>"#),
        ("jest-results.json", r#"{"numFailedTests": 2}"#, r#"{"numFailedTests": 0}"#),
        ("build/e2e.xml", "<testsuite><testcase name='e'><error/></testcase></testsuite>", "<project/>"),
        (".tox/junit.py311.xml", "<testsuite><testcase name='e'><error/></testcase></testsuite>", "<testsuite/>"),
        ("go.log", r#"{"Action": "fail", "Package": "a", "Test": "TestA"}"#, "a log of something else"),
        ("sonar.xml", "<testExecutions><failure/></testExecutions>", "<testExecutions/>"),
        (
            "cpp.xml",
            "<TestRun><FailedTests><FailedTest id='1'/></FailedTests></TestRun>",
            "<TestRun><FailedTests/></TestRun>",
        ),
        ("timed.tap", "ok 1\nnot ok 2 # time=2ms\n", "ok 1 # time=2ms\n"),
        ("cut.tap", "1..2\nok 1\n", "1..1\nok 1\n"),
        ("out.tap", "ok 1\r\nnot ok 2 - e\r\n", "ok 1\r\nnot ok 2 - e # TODO later\r\n"),
    ] {
        let project = shop();
        project.write("junit.xml", junit(&[("t::cart", true)]));
        let named = ["check", "--junit", "junit.xml"];
        project.write(path, green).run(&named).exits(0);
        project.write(path, red).run(&named).exits(2).prints(path);
        assert_ne!(check(&project).status, Some(0), "{path}");
        collect(&project);
        assert_ne!(check(&project).status, Some(0), "{path}");
    }
}

#[test]
fn beside_a_run_a_copy_is_passed_over_and_another_runners_report_counts() {
    let project = shop_under(&quarantining("t::cart"));
    collect_with(&project, &[], "", &[("FLAKE", "cart")]);
    project.write("junit.xml", junit(&[("shop::the cart", false), ("shop::the tax", true)]));
    check(project.write("web/junit.xml", junit(&[("web::renders", true)]))).exits(0).prints("2 passed");
    project.write("junit.xml", junit(&[("shop::the cart", false), ("shop::the tax", false)]));
    check(&project).exits(2).prints("junit.xml has a failure that no report in use has (shop::the tax)");
}

#[test]
fn a_red_run_that_no_suite_reads_stops_a_pass() {
    let policy = TESTS_PASS.replace("rules:", "suites:\n  unit:\n    when: change.touches('src/**')\nrules:");
    let project = shop_under(&policy);
    collect_with(&project, &["--suite", "other"], "tax", &[("FLAKE", "tax")]);
    check(&project).exits(2).prints("no suite reads it");
    collect_with(project.write("src/cart.py", "ok = 2\n"), &["--suite", "unit"], "cart", &[]);
    check(&project).exits(0);
    collect_with(&project, &[], "tax", &[("FLAKE", "tax")]);
    check(&project).exits(2).prints("the run of pytest failed (t::tax)");
}

#[test]
fn coverage_beside_a_run_counts_for_the_files_that_the_run_does_not_list() {
    let project = shop_under(&requiring("coverage.total == 25"));
    let lcov = |path: &str, hits: u8| format!("SF:{path}\nDA:1,{hits}\nend_of_record\n");
    project.write("web/a.js", "a();\nb();\n").commit("Add the site");
    fs::write(project.outside("own.info"), lcov("src/cart.py", 1) + &lcov("src/tax.py", 0)).unwrap();
    project
        .write("lcov.info", lcov("src/tax.py", 1))
        .write("web/lcov.info", "SF:a.js\nDA:1,0\nDA:2,0\nend_of_record\n");
    collect_with(&project, &[], "", &[("BEFORE", "cp ../own.info \"$PATCHGATE_FOLDER\"")]);
    check(&project).exits(0);
}

#[test]
fn a_quarantined_failure_stands_for_no_unread_one_of_a_similar_title() {
    for (path, text) in [
        ("e2e/junit.xml", junit(&[("Payments::works", false)])),
        ("e2e.json", r#"{"numFailedTests": 1, "titles": ["works well", "pays"]}"#.into()),
    ] {
        let project = shop_under(&quarantining("Upload::works"));
        project.write("junit.xml", junit(&[("Upload::works", false), ("t::last", true)]));
        project.write(path, text).run(&["check", "--junit", "junit.xml"]).exits(2).prints(path);
    }
}
