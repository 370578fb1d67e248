use crate::shop::{Shop, clean};

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("php");
    clean(shop.collect(&["--", "phpunit"]).exits(1)).prints("Failures: 2");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "phpunit"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_the_projects_own_report_behind_a_wrapper() {
    let shop = Shop::new("php");
    shop.replace("phpunit.xml", "</phpunit>", r#"<logging><junit outputFile="build/own.xml"/></logging></phpunit>"#);
    shop.write("test.sh", "phpunit --coverage-text\n");
    clean(shop.collect(&["--runner", "phpunit", "--", "sh", "test.sh"]).exits(1)).prints("Code Coverage Report");
    assert!(shop.read("build/own.xml").contains("testDiscount"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_exits_is_a_failure() {
    let shop = Shop::new("php");
    let test = "<?php class ExitTest extends PHPUnit\\Framework\\TestCase { function testExits() { exit(0); } }";
    shop.mend().write("tests/ExitTest.php", test);
    shop.collect(&["--", "phpunit"]).exits(0);
    assert_eq!(shop.reports()["tests"]["suite_errors"][0], "PHPUnit stopped before its last test");
}
