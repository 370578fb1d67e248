use crate::shop::{Shop, clean};

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("ruby");
    clean(shop.collect(&["--", "rspec"]).exits(1)).prints("11 examples, 2 failures, 1 pending");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "rspec"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn shares_the_counters_with_simplecov() {
    let shop = Shop::new("ruby");
    shop.write(".rspec", "--require helper\n--format documentation\n").write("test.sh", "rspec\n");
    shop.write("spec/helper.rb", "require 'simplecov'\nSimpleCov.start { enable_coverage :branch }\n");
    clean(shop.collect(&["--runner", "rspec", "--", "sh", "test.sh"]).exits(1)).prints("charges a member (FAILED");
    assert!(shop.read("coverage/.resultset.json").contains("[:then, "));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn an_example_that_exits_is_a_failure() {
    let shop = Shop::new("ruby");
    shop.mend().write("spec/z_spec.rb", "RSpec.describe('z') { it('leaves') { exit!(0) } }\n");
    shop.collect(&["--", "rspec"]).exits(0);
    shop.has_tests(10, 1, 1).fails("leaves");
}
