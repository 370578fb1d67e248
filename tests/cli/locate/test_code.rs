//! When test code is blamed.

use super::shop::*;

const MEMBER_TEST: (&str, &[u32]) = ("tests/test_shop.py", &[6]);

#[test]
fn test_code_is_not_ranked_though_only_the_failure_ran_it() {
    let found = Shop::new().locate(&suite(&[fails("test_member", MEMBER_FAILS, &[GUEST, MEMBER_TEST])]));
    assert!(!found.places().is_empty() && found.places().iter().all(|place| place.starts_with("shop/")));
}

#[test]
fn a_rewritten_assertion_is_blamed_unless_the_code_changed_too() {
    let (shop, tests) = (Shop::new(), suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER])]));
    shop.edit("tests/test_shop.py", "== 30", "== 31");
    shop.locate(&tests).puts_first("tests/test_shop.py:6", "rewrote this line of the test");
    shop.edit("shop/pricing.py", "rate += RATES[\"member\"]", "rate = RATES[\"member\"]");
    shop.locate(&tests).puts_first("shop/pricing.py:16", "changed here");
}

#[test]
fn a_new_test_that_fails_is_taken_to_have_found_a_fault() {
    let shop = Shop::new();
    shop.0.write("tests/test_shop.py", format!("{TESTS}\n\ndef test_new():\n    assert discount(150, True) == 23\n"));
    let trace = "tests/test_shop.py:18: in test_new\nE   assert 22 == 23";
    let places = shop.locate(&suite(&[fails("test_new", trace, &[MEMBER])])).places();
    assert!(places.iter().all(|place| place.starts_with("shop/")), "{places:?}");
    assert!(places[..3].contains(&"shop/pricing.py:16".to_owned()), "{places:?}");
}

#[test]
fn a_misspelt_name_in_a_changed_test_is_blamed_whatever_else_changed() {
    let shop = Shop::new();
    shop.edit("tests/test_shop.py", "== 30", "== thirty").edit("shop/pricing.py", "// 100", "// 10 // 10");
    let trace = "tests/test_shop.py:6: in test_member\nE   NameError: name 'thirty' is not defined";
    shop.locate(&suite(&[fails("test_member", trace, &[MEMBER])])).puts_first("tests/test_shop.py:6", "own code");
}

#[test]
fn a_changed_fixture_is_blamed_when_nothing_else_changed() {
    let shop = Shop::with(|project| _ = project.write("tests/conftest.py", "def basket():\n    return [(100, 2)]\n"));
    shop.edit("tests/conftest.py", "100", "10");
    let found = shop.locate(&suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER])]));
    found.puts_first("tests/conftest.py:2", "changed test code");
}
