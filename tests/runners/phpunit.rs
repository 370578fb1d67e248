use crate::shop::{Shop, clean};
use crate::whose::Whose;

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("php");
    shop.break_on_a_branch("src/Pricing.php");
    clean(shop.collect(&["--", "phpunit"]).exits(1)).prints("Failures: 2");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "phpunit"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_the_projects_own_report_behind_a_wrapper() {
    let shop = Shop::new("php");
    shop.break_on_a_branch("src/Pricing.php");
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
    shop.fails("testExits");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn coverage_fails_no_strict_suite_and_strictness_is_told() {
    let shop = Shop::new("php");
    let strict = r#"<phpunit failOnRisky="true" failOnWarning="true" beStrictAboutCoversAnnotation="true""#;
    shop.mend().replace("phpunit.xml", "<phpunit", strict);
    let test = |body: &str| {
        format!(
            "<?php class ZTest extends PHPUnit\\Framework\\TestCase {{\n/** @covers \\Acme\\Shop\\Order */\n\
         function testZ() {{ {body} }} }}"
        )
    };
    shop.write("tests/ZTest.php", test("$this->assertSame(4, Acme\\Shop\\Order::checkout([], false, 1));"));
    shop.shell("phpunit").exits(0);
    clean(shop.collect(&["--", "phpunit"]).exits(0));
    shop.has_tests(11, 0, 1).is_green_and_covered();

    shop.write("tests/ZTest.php", test(""));
    shop.collect(&["--", "phpunit"]).exits(1);
    shop.shell("cat patchgate-reports/*/junit.xml").prints("there were risky tests");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_whose_failure_it_is_through_composers_autoloader() {
    let shop = Shop::new("php");
    let old = "<?php class OldTest extends PHPUnit\\Framework\\TestCase {\nfunction testFirst() { $this->assertTrue(true); return 50; }\n\
    /** @depends testFirst */\nfunction testOld($total) { $this->assertSame(one(), Acme\\Shop\\Pricing::discount($total, false)); } }";
    shop.write("composer.json", r#"{"autoload": {"psr-4": {"Acme\\Shop\\": "src"}, "files": ["helpers.php"]}}"#);
    shop.write("helpers.php", "<?php function one() { return 1; }").write("tests/OldTest.php", old);
    shop.write("tests/bootstrap.php", "<?php require __DIR__ . '/../vendor/autoload.php';")
        .write(".gitignore", "vendor\n");
    shop.shell("COMPOSER_ALLOW_SUPERUSER=1 composer dump-autoload").exits(0);
    shop.break_on_a_branch("src/Pricing.php");
    shop.collect(&["--", "phpunit", "--order-by=random"]).exits(1);
    let origins = shop.whose_failures();
    assert!(origins.starts_with("base OldTest::testOld\n"), "{origins}");
    assert_eq!(origins.matches("\nchange ").count(), 2, "{origins}");
}
