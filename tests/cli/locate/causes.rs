//! Which tests count, and how they are grouped.

use super::shop::*;

#[test]
fn one_failing_test_points_at_the_line_that_only_it_ran() {
    let found = Shop::new().locate(&suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER])])).beside_the_table();
    found.puts_first("shop/pricing.py:16", "run by 1 of 1 failing and 0 of 3 passing tests");
    assert_eq!(found.suspects()[0]["source"], "rate += RATES[\"member\"]");
    assert_eq!(found.suspects()[0]["tests"][0], "tests.test_shop::test_member");
}

#[test]
fn with_no_passing_test_the_diff_decides() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000");
    let found = shop.locate(&[fails("test_member", MEMBER_FAILS, &[MEMBER])]);
    found.puts_first("shop/pricing.py:17", "changed here").notes("no test passed");
}

#[test]
fn a_fault_that_breaks_many_tests_does_not_bury_another() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "rate += RATES[\"member\"]", "rate = RATES[\"member\"]");
    shop.edit("shop/shipping.py", "weight // 2", "weight * 2");
    let members = (0..30).map(|row| fails(&format!("test_member[{row}]"), MEMBER_FAILS, &[MEMBER]));
    let failing: Vec<_> = members.chain([fails("test_heavy", HEAVY_FAILS, &[HEAVY])]).collect();
    let found = shop.locate_with(&suite(&failing), Covered::PerTest, &["--top", "1"]);
    assert_eq!(found.causes(), [30, 1]);
    let mut confident = found.confident();
    confident.sort();
    assert_eq!(confident, ["shop/pricing.py:16", "shop/shipping.py:4"]);
}

#[test]
fn one_line_that_breaks_tests_in_different_ways_is_one_cause() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "    rate = 0", "    rate = 1").edit("shop/shipping.py", "fee = 4", "fee = 2 + 2");
    shop.edit("shop/pricing.py", "price * quantity", "quantity * price");
    let found = shop.locate(&[
        fails("test_member", MEMBER_FAILS, &[MEMBER]),
        fails("test_guest", "E   KeyError: 22", &[GUEST, SUM]),
        fails("test_order", "E   ValueError: too cheap", &[GUEST, HEAVY]),
        passes("test_sum", &[SUM]),
        passes("test_light", &[LIGHT]),
    ]);
    found.puts_first("shop/pricing.py:12", "changed here");
    assert_eq!(found.causes(), [3]);
}

#[test]
fn a_flaky_test_neither_fails_nor_clears_a_line() {
    let tests = [fails("test_member", MEMBER_FAILS, &[MEMBER]), flakes("test_slow", &[MEMBER, HEAVY])];
    let found = Shop::new().locate(&suite(&tests)).beside_the_table();
    found
        .puts_first("shop/pricing.py:16", "1 of 1 failing and 0 of 3 passing")
        .notes("1 excused, flaky or quarantined test");
    assert!(found.places().iter().all(|place| place.starts_with("shop/pricing.py")));
}

#[test]
fn thousands_of_failures_give_a_short_answer() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000");
    let failing = (0..2000).map(|row| fails(&format!("test_{row}"), &format!("E   assert {row} == 0"), &[GUEST]));
    let run = shop.run(&suite(&failing.collect::<Vec<_>>()), Covered::PerTest, &[]).exits(0);
    let run = run.prints("2,000 failures").prints("and 1,997 more").prints("1. shop/pricing.py:17");
    assert!(run.stdout.lines().count() < 50);
}

#[test]
fn neither_the_order_of_tests_nor_the_number_of_threads_matters() {
    let shop = Shop::new();
    let mut tests = suite(&[
        fails("test_member", MEMBER_FAILS, &[MEMBER]),
        fails("test_both", MEMBER_FAILS, &[MEMBER, SUM, LIGHT]),
        fails("test_heavy", HEAVY_FAILS, &[HEAVY]),
    ]);
    let forwards = shop.locate(&tests).0;
    tests.reverse();
    assert_eq!(shop.locate(&tests).0, forwards);
    let flags = ["locate", "--junit=../junit.xml", "--coverage=../lcov.info", "--format=json"];
    assert_eq!(crate::support::Run::of(shop.0.command().env("RAYON_NUM_THREADS", "1").args(flags)).json(), forwards);
}

#[test]
fn a_failure_in_quarantine_accuses_nobody() {
    let policy = "version: 1\nrules:\n  - {id: green, require: tests.failed == 0}\n\
        quarantine:\n  - {test: \"*test_member\", until: 2999-01-01, reason: rounds by the clock}\n";
    let shop = Shop::with(|project| _ = project.write(".patchgate.yml", policy));
    shop.edit("shop/pricing.py", "// 100", "// 1000").edit("shop/shipping.py", "// 2", "* 2");
    let member = fails("test_member", MEMBER_FAILS, &[MEMBER]);
    let alone = shop.run(&suite(std::slice::from_ref(&member)), Covered::PerTest, &[]).exits(0);
    insta::assert_snapshot!(alone.stdout, @r"
    no failure is the change's, so there is nothing to locate

    note: 1 excused, flaky or quarantined test counted neither as failing nor as passing
    ");
    let found = shop.locate(&suite(&[member, fails("test_heavy", HEAVY_FAILS, &[HEAVY])]));
    assert_eq!(found.confident(), ["shop/shipping.py:4"]);
}
