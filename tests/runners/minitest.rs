use crate::shop::{Shop, clean};
use crate::whose::Whose;

const TESTS: &str = r#"
require "pricing"
require "minitest/autorun"

class PricingTest < Minitest::Test
  def test_small_member = assert_equal(2, Pricing.discount(50, true))
  def test_large_member = assert_equal(30, Pricing.discount(200, true))
  def test_huge_member = assert_equal(300, Pricing.discount(2000, true))
  def test_guest = assert_equal(20, Pricing.discount(200, false))
  def test_express = skip
end
"#;

fn shop() -> Shop {
    let shop = Shop::new("ruby");
    shop.shell("rm -r spec").exits(0);
    shop.write(
        "Rakefile",
        "require 'rake/testtask'\nRake::TestTask.new do |task|\n  task.pattern = 'test/*_test.rb'\nend\n",
    );
    shop.write("test/pricing_test.rb", TESTS);
    shop
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = shop();
    shop.break_on_a_branch("lib/pricing.rb");
    clean(shop.collect(&["--", "rake", "test"]).exits(1)).prints("5 runs, 4 assertions, 2 failures");
    shop.has_tests(2, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "rake", "test"]).exits(0));
    shop.has_tests(4, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_whose_failure_it_is() {
    let shop = shop();
    let old = "require 'minitest/autorun'\nclass OldTest < Minitest::Test\n  parallelize_me!\n  def test_old = raise('old')\nend\n";
    shop.write("test/old_test.rb", old);
    shop.break_on_a_branch("lib/pricing.rb");
    shop.collect(&["--", "rake", "test"]).exits(1);
    insta::assert_snapshot!(shop.whose_failures(), @r"
base OldTest::test_old
change PricingTest::test_huge_member
change PricingTest::test_large_member
");
    assert_eq!(shop.status_of("tests.new_failures == 2"), "passed");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn an_exit_or_a_file_that_does_not_load_is_red() {
    let shop = shop();
    shop.mend().write("test/z_test.rb", "class Z < Minitest::Test\n  def test_leaves = exit!(0)\nend\n");
    shop.collect(&["--", "rake", "test"]).exits(0);
    shop.fails("test_leaves").write("test/z_test.rb", "Absent.call\n");
    shop.collect(&["--", "rake", "test"]).exits(1);
    shop.shell("cat patchgate-reports/*/junit.xml").prints("uninitialized constant Absent");
}
