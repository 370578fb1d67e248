//! Reports that no run of `collect` vouches for.

use super::*;

fn green() -> String {
    junit(&[("t::cart", true)])
}

#[test]
fn no_switch_stash_deletion_or_folder_hides_that_a_report_is_old() {
    type Change = fn(&Project);
    let changes: [(Change, &str); 6] = [
        (|it| _ = it.git(&["stash", "-q"]), "src/cart.py"),
        (|it| _ = it.switch("main"), "src/tax.py"),
        (|it| _ = it.write("settings.json", "[]\n"), "settings.json"),
        (|it| _ = it.write("tests/test_new.py", ""), "tests/test_new.py"),
        (|it| fs::remove_file(it.root().join("src/tax.py")).unwrap(), "src"),
        (|it| _ = (it.git(&["rm", "-q", "src/tax.py"]), it.wait_days(365 * 50).commit("Delete")), "src"),
    ];
    for (change, changed) in changes {
        let project = shop();
        project.write("src/tax.py", "ok = 2\n").write("reports/.gitkeep", "").commit("Edit");
        project.write("src/cart.py", "ok = 2\n").write("reports/junit.xml", green()).write("README.md", "More.\n");
        postdate(&project, "README.md", 5);
        check(&project).exits(0);
        change(&project);
        postdate(&project, changed, 5);
        for flags in [&["check"][..], &["check", "--junit", "reports"]] {
            project.run(flags).exits(2).prints(changed).prints("changed after reports/junit.xml was written");
        }
    }
}

#[test]
fn a_report_of_the_working_tree_is_not_of_another_commit() {
    let project = shop();
    project.write("src/tax.py", "broken = 1\n").commit("Break");
    project.switch("main").write("junit.xml", green());
    project.run(&["check", "--head", "feature"]).exits(2).prints("whose src/tax.py is not the judged commit's");
}

#[test]
fn a_build_tool_may_keep_the_reports_of_projects_that_it_did_not_rerun() {
    let project = shop();
    project.write("api/pom.xml", "").write("web/package.json", "").write("web/a.js", "").git(&["add", "-f", "."]);
    project.commit("Add projects");
    project.write("api/junit.xml", green()).write("web/a.js", "edited\n");
    postdate(&project, "web/a.js", 5);
    check(&project).exits(2).prints("web/a.js changed after api/junit.xml");
    postdate(project.write("web/junit.xml", green()), "web/junit.xml", 6);
    check(&project).exits(0).prints("2 passed");
    postdate(project.write("api/pom.xml", "<dependency>web</dependency>"), "api/junit.xml", 1);
    check(&project).exits(2).prints("web/a.js changed after api/junit.xml");
}

#[test]
fn a_newer_trx_file_replaces_the_stale_ones_beside_it() {
    let project = shop();
    let trx =
        |outcome| format!("<TestRun><Results><UnitTestResult testName='a' outcome='{outcome}'/></Results></TestRun>");
    postdate(project.write("TestResults/1.trx", trx("Failed")), "src/tax.py", 5);
    postdate(project.write("TestResults/2.trx", trx("Passed")), "TestResults/2.trx", 6);
    check(&project).exits(0);
}

#[test]
fn a_quarantined_failure_at_the_end_of_a_report_may_have_stopped_the_run() {
    let project = shop_under(&quarantining("*::test_flaky"));
    project.write("tests/test_cart.py", "def test_adds(): ...\n").write("tests/test_tax.py", "def test_flaky(): ...\n");
    let (adds, flaky) = (("tests.test_cart::test_adds", true), ("tests.test_tax::test_flaky", false));
    check(project.write("junit.xml", junit(&[flaky, adds]))).exits(0);
    check(project.write("junit.xml", junit(&[adds, flaky]))).exits(0);
    project.write("tests/more/test_tax.py", "def test_flaky(): ...\n");
    check(project.write("junit.xml", junit(&[adds, flaky]))).exits(2).prints("the run may have stopped there");
    project.write("tests/more/test_tax.py", "").write("tests/test_zone.py", "def test_later(): ...\n");
    check(project.write("junit.xml", junit(&[adds, flaky]))).exits(2).prints("the run may have stopped there");
}

#[test]
fn a_quarantined_failure_may_have_kept_the_next_package_from_running() {
    let project = shop_under(&quarantining("core::flaky"));
    for package in ["core", "shop"] {
        project
            .write(format!("packages/{package}/package.json"), "")
            .write(format!("packages/{package}/a.test.js"), "");
    }
    project.commit("Add packages");
    project.write("packages/core/junit.xml", junit(&[("core::flaky", false), ("core::fine", true)]));
    check(&project).exits(2).prints("packages/shop has no report");
    check(project.write("packages/shop/junit.xml", green())).exits(0);
}

#[test]
fn a_quarantine_does_not_cover_another_test_of_that_title() {
    let case = |inside| format!("<testcase classname='test' name='works'>{inside}</testcase>");
    let suite = |name, inside| format!("<testsuite name='{name}'>{}</testsuite>", case(inside));
    let end = "<testcase name='last'/></testsuites>";
    let in_suites =
        |payments| format!("<testsuites>{}{}{end}", suite("payments", payments), suite("upload", "<failure/>"));
    let project = shop_under(&quarantining("upload::test::works"));
    check(project.write("junit.xml", in_suites(""))).exits(0);
    check(project.write("junit.xml", in_suites("<failure/>"))).exits(1).prints("payments::test::works");

    let rows = format!("<testsuites>{}{}{end}", case("<failure/>"), case("<failure/>"));
    check(shop_under(&quarantining("test::works")).write("junit.xml", rows)).exits(1).prints("test::works #2");
}

#[test]
fn an_edit_or_a_deletion_right_after_a_report_makes_it_old() {
    let project = shop();
    let a_moment = || std::thread::sleep(Duration::from_millis(20));
    project.write("junit.xml", green());
    a_moment();
    check(project.write("coverage/sorter.js", "written by the coverage tool\n")).exits(0);
    check(project.write("settings.json", "[]\n")).exits(2).prints("settings.json changed after junit.xml");
    project.write("junit.xml", green());
    a_moment();
    fs::remove_file(project.root().join("src/tax.py")).unwrap();
    check(&project).exits(2).prints("src/tax.py changed after junit.xml");
}

#[test]
fn a_jest_report_must_not_lack_a_test_file_that_the_change_reaches() {
    let project = shop();
    project.switch("main");
    for name in ["cart", "tax"] {
        let test = format!("const it_ = require('../js/{name}');\ntest('{name} works', () => {{}});\n");
        project
            .write(format!("test/{name}.test.js"), &test)
            .write(format!("e2e/{name}.test.js"), test.replace("works", "sells"));
    }
    project.write("js/cart.js", "").write("js/tax.js", "require('./rates');\n").write("js/rates.js", "").commit("Add");
    project.branch("scripts");
    let report = |names: &[&str]| {
        let suite = |name| format!("<testsuite name='x'><testcase name='shop {name} works'/></testsuite>");
        format!("<testsuites name='jest tests'>{}</testsuites>", names.iter().map(suite).collect::<String>())
    };
    check(project.write("js/cart.js", "edited\n").write("junit.xml", report(&["cart"]))).exits(0);
    project.write("js/rates.js", "broken(\n");
    check(project.write("junit.xml", report(&["cart"]))).exits(2).prints("has no test of test/tax.test.js");
    check(project.write("junit.xml", report(&["cart", "tax"]))).exits(0);
    fs::remove_file(project.root().join("js/rates.js")).unwrap();
    check(project.write("junit.xml", report(&["cart"]))).exits(2).prints("has no test of test/tax.test.js");
}

#[test]
fn cypress_specs_with_equal_titles_are_two_tests() {
    let project = shop();
    for spec in ["cart", "pay"] {
        let suites = format!("<testsuite name='Root Suite' file='{spec}.cy.js'/>{}", junit(&[("page::loads", false)]));
        project.write(format!("results/{spec}.xml"), format!("<testsuites>{suites}</testsuites>"));
    }
    project.run(&["check", "--junit", "results"]).exits(1).prints("cart.cy.js::page::loads").prints("2 of 2 failed");
}
