use crate::shop::{Shop, clean};
use crate::whose::Whose;

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("ruby");
    shop.break_on_a_branch("lib/pricing.rb");
    clean(shop.collect(&["--", "rspec"]).exits(1)).prints("11 examples, 2 failures, 1 pending");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "rspec"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn shares_the_counters_with_simplecov() {
    let shop = Shop::new("ruby");
    shop.break_on_a_branch("lib/pricing.rb");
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

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_whose_failure_it_is_in_a_random_order() {
    let shop = Shop::new("ruby");
    shop.write("spec/old_spec.rb", "RSpec.describe('old') { it { expect(1).to eq(1) }\n it { expect(1).to eq(2) } }\n");
    shop.break_on_a_branch("lib/pricing.rb");
    shop.collect(&["--", "rspec", "--order", "rand", "--format", "json", "--out", "build/own.json"]).exits(1);
    insta::assert_snapshot!(shop.whose_failures(), @r"
base spec.old_spec::old #2
change spec.order_spec::Order.checkout charges a member
change spec.pricing_spec::Pricing.discount is 30 for 200, member true
");
    assert!(shop.read("build/own.json").contains("13 examples"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_of_fail_fast_load_errors_and_simplecovs_minimum() {
    let shop = Shop::new("ruby");
    shop.collect(&["--budget", "0", "--", "rspec", "--fail-fast"]).exits(1);
    assert!(shop.left_out_tests());

    shop.mend().write("lib/unused.rb", "a = 1\n# :nocov:\nb = 2\n# :nocov:\n").write(".rspec", "--require helper\n");
    let helper =
        "require 'simplecov'\nSimpleCov.start { track_files 'lib/*.rb'; add_filter 'spec'; minimum_coverage 100 }\n";
    shop.write("spec/helper.rb", helper);
    shop.shell("rm -r patchgate-reports");
    shop.collect(&["--", "rspec"]).exits(2);
    assert_eq!(shop.reports()["tests"]["suite_errors"][0], "rspec");
    shop.shell("cat patchgate-reports/*/coverage-*").prints("SF:lib/unused.rb\nDA:1,0\nend_of_record");

    shop.replace("lib/order.rb", "weight > 20", "weight > > 20");
    shop.collect(&["--", "rspec"]).exits(1);
    shop.shell("cat patchgate-reports/*/junit.xml").prints("order.rb:5");
}
