//! What tells a slip from the other changed lines that the same tests ran.

use super::shop::*;

/// The ranking after these edits, when one test runs all of `discount` and fails so.
fn after(edits: &[(&str, &str)], failure: &str) -> Found {
    let shop = Shop::new();
    edits.iter().for_each(|(old, new)| _ = shop.edit("shop/pricing.py", old, new));
    shop.locate(&[fails("test_all", failure, &[MEMBER]), passes("test_sum", &[SUM])])
}

#[test]
fn a_lone_edit_comes_before_one_that_was_made_twice() {
    let edits =
        [("+= RATES[\"bulk\"]", "+= int(RATES[\"bulk\"])"), ("+= RATES[\"member\"]", "+= int(RATES[\"member\"])")];
    after(&[&edits[..], &[("rate = 0", "rate = 1")]].concat(), MEMBER_FAILS)
        .puts_first("shop/pricing.py:12", "changed here");
}

#[test]
fn a_name_that_is_compared_with_itself_is_pointed_out() {
    let found = after(&[("total >= 100", "total >= total"), ("// 100", "// 10 // 10")], MEMBER_FAILS);
    found.puts_first("shop/pricing.py:13", r#"has \"total\" twice"#);
}

#[test]
fn a_misspelt_key_is_pointed_out() {
    let edits = [("RATES[\"member\"]", "RATES.get(\"membr\", 0)"), ("RATES[\"bulk\"]", "RATES.get(\"bulk\", 0)")];
    after(&edits, MEMBER_FAILS).puts_first("shop/pricing.py:16", r#"has \"membr\", where others have \"member\""#);
}

#[test]
fn a_string_in_the_message_tells_two_changed_lines_apart() {
    let edits = [("RATES[\"member\"]", "RATES.get(\"gold\")"), ("RATES[\"bulk\"]", "RATES.get(\"large\")")];
    for (key, place) in [("gold", "shop/pricing.py:16"), ("large", "shop/pricing.py:14")] {
        let failure = format!("tests/test_shop.py:6: in test_member\nE   assert 'no rate for {key}' == 30");
        after(&edits, &failure).puts_first(place, "with the failure's message");
    }
}

#[test]
fn one_slip_that_throws_in_two_places_is_one_cause_without_per_test_coverage() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "rate = 0", "rate = None");
    let throws_at =
        |line| format!("tests/test_shop.py:6: in test_member\nshop/pricing.py:{line}: in discount\nE   TypeError");
    let tests = [fails("test_a", &throws_at(14), &[MEMBER]), fails("test_b", &throws_at(16), &[MEMBER])];
    let found = shop.locate_with(&tests, Covered::WholeRun, &[]);
    assert_eq!(found.puts_first("shop/pricing.py:12", "changed here").causes(), [2]);
}

#[test]
fn two_slips_that_throw_where_they_stand_are_two_causes_without_per_test_coverage() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 0").edit("shop/shipping.py", "// 2", "// 0");
    let member = "tests/test_shop.py:6: in test_member\nshop/pricing.py:17: in discount\nE   ZeroDivisionError";
    let heavy = "tests/test_shop.py:10: in test_heavy\nshop/shipping.py:4: in shipping\nE   ZeroDivisionError";
    let tests = [fails("test_member", member, &[MEMBER]), fails("test_heavy", heavy, &[HEAVY])];
    assert_eq!(shop.locate_with(&tests, Covered::WholeRun, &[]).causes(), [1, 1]);
}

#[test]
fn a_case_that_never_matches_is_not_cleared() {
    let code = "function fee(kind) {\n  switch (kind) {\n    case 'air':\n      return 9;\n  }\n  return 4;\n}\n";
    let shop = Shop::with(|project| _ = project.write("shop/fee.js", code));
    shop.edit("shop/fee.js", "'air'", "'sea'");
    let found = shop.locate(&[fails("test_fee", "4 !== 9", &[("shop/fee.js", &[2, 6])]), passes("test_sum", &[SUM])]);
    found.puts_first("shop/fee.js:3", "run by 1 of 1 failing");
}

#[test]
fn a_changed_line_is_not_buried_for_being_a_common_one() {
    let function = |at| format!("def part_{at}(a):\n    b = a + weigh_{at}(a, {at})\n    return b\n");
    let code: String = (0..1000).map(function).collect();
    let shop = Shop::with(|project| _ = project.write("shop/parts.py", code.replacen("return b", "return a", 1)));
    shop.edit("shop/parts.py", "return a", "return b");
    let from = |first: u32| &*(first..=3000).filter(|line| line % 3 != 1).collect::<Vec<_>>().leak();
    let tests = [
        fails("test_all", "assert 1 == 2", &[("shop/parts.py", from(1))]),
        passes("test_rest", &[("shop/parts.py", from(4))]),
    ];
    shop.locate(&tests).puts_first("shop/parts.py:3", "changed here");
}
