//! What the diff adds to coverage.

use super::shop::*;

fn member_fails() -> Vec<Test> {
    suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER])])
}

#[test]
fn a_changed_line_that_the_failure_ran_beats_one_that_it_did_not() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000").edit("shop/pricing.py", "price * quantity", "quantity * price");
    let found = shop.locate(&member_fails());
    found.puts_first("shop/pricing.py:17", "changed here");
    assert!(!found.confident().contains(&"shop/pricing.py:7".to_owned()));
}

#[test]
fn a_table_built_at_import_takes_the_suspicion_of_its_use() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "\"member\": 5", "\"member\": 50").edit("shop/shipping.py", "fee = 4", "fee = 2 + 2");
    shop.locate(&member_fails()).puts_first("shop/pricing.py:1", "feeds shop/pricing.py:16");
}

#[test]
fn a_changed_signature_is_a_suspect() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "discount(total, member)", "discount(member, total)");
    shop.locate(&member_fails()).puts_first("shop/pricing.py:11", "its body is run by 1 of 1 failing");
}

#[test]
fn the_place_of_a_deletion_is_a_suspect() {
    let longer = PRICING.replace("    return total * rate", "    rate = min(rate, 12)\n    return total * rate");
    let shop = Shop::with(|project| _ = project.write("shop/pricing.py", &longer));
    shop.0.write("shop/pricing.py", PRICING);
    let tests =
        [fails("test_member", MEMBER_FAILS, &[MEMBER]), passes("test_small", &[MEMBER]), passes("test_sum", &[SUM])];
    let mut best = shop.locate(&tests).confident()[..2].to_vec();
    best.sort();
    assert_eq!(best, ["shop/pricing.py:16", "shop/pricing.py:17"]);
    shop.run(&tests, Covered::PerTest, &[]).prints("this change deleted code just above");
}

#[test]
fn a_dependency_version_is_a_suspect_and_prose_is_not() {
    let shop = Shop::with(|project| _ = project.write("requirements.txt", "attrs==23\nmoney==1.0\n"));
    shop.edit("requirements.txt", "1.0", "2.0").0.write("README.md", "Members get a discount.\n").commit("Upgrade");
    let found = shop.locate(&member_fails());
    found.puts_first("requirements.txt:2", "money 1.0 → 2.0");
    assert!(!found.places().iter().any(|place| place.starts_with("README")));
}

#[test]
fn a_rewritten_lock_file_does_not_outweigh_changed_code() {
    let versions = |version| (0..3000).map(|package| format!("package{package} = \"{version}\"\n")).collect::<String>();
    let shop = Shop::with(|project| _ = project.write("uv.lock", versions(1)));
    shop.edit("shop/pricing.py", "// 100", "// 1000").0.write("uv.lock", versions(2));
    let found = shop.locate(&member_fails());
    found.puts_first("shop/pricing.py:17", "changed here");
    assert_eq!(found.confident()[0], "shop/pricing.py:17");
}

#[test]
fn a_changed_line_in_the_innermost_frame_is_confident() {
    let shop = Shop::new();
    shop.edit(
        "shop/pricing.py",
        PRICING,
        &PRICING.replace("rate", "percent").replace("RATES[\"bulk\"]", "RATES[\"big\"]"),
    );
    let trace = "tests/test_shop.py:6: in test_member\nshop/pricing.py:14: in discount\nE   KeyError: 'big'";
    let found = shop.locate(&suite(&[fails("test_member", trace, &[("shop/pricing.py", &[12, 13, 14])])]));
    found.puts_first("shop/pricing.py:14", "the innermost line of the stack trace");
    assert!(found.confident().contains(&"shop/pricing.py:14".to_owned()));
    assert!(found.confident().len() <= 3);
}

#[test]
fn a_deleted_file_that_the_failure_mentions_is_named() {
    let shop = Shop::new();
    shop.0.git(&["rm", "-q", "shop/shipping.py"]);
    let trace = "tests/test_shop.py:2: in <module>\nE   ModuleNotFoundError: No module named 'shop.shipping'";
    shop.locate_with(&[fails("test_shop", trace, &[])], Covered::Not, &[]).notes("deletes or moves shop/shipping.py");
}

#[test]
fn a_changed_setting_takes_the_suspicion_of_the_line_that_reads_it() {
    let settings = |member, retries| format!("member: {member}\nretries: {retries}\n");
    let shop = Shop::with(|project| _ = project.write("settings.yml", settings(5, 1)));
    shop.0.write("settings.yml", settings(50, 2));
    shop.locate(&member_fails()).puts_first("settings.yml:1", "feeds shop/pricing.py:16");
}

#[test]
fn a_file_of_types_is_cleared() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000").0.write("shop/pricing.pyi", "RATES: dict[str, int] = ...\n");
    shop.0.commit("Add types");
    let found = shop.locate(&member_fails());
    found.puts_first("shop/pricing.py:17", "changed here");
    assert_eq!(found.confident(), ["shop/pricing.py:17"]);
}

#[test]
fn a_name_without_a_value_feeds_nothing() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000").0.write("shop/order.py", "class Order:\n    member: bool\n");
    shop.0.commit("Add orders");
    let found = shop.locate(&member_fails());
    assert_eq!(found.puts_first("shop/pricing.py:17", "changed here").confident(), ["shop/pricing.py:17"]);
}

#[test]
fn a_slip_comes_before_the_lines_that_were_only_renamed() {
    let shop = Shop::new();
    let renamed = PRICING.replace("rate", "percent");
    shop.0.write("shop/pricing.py", renamed.replace("percent = 0", "percent = 1"));
    let found = shop.locate(&member_fails());
    assert_eq!(found.puts_first("shop/pricing.py:12", "changed here").confident(), ["shop/pricing.py:12"]);
    assert!(found.0.to_string().contains("only renamed"));
}

#[test]
fn a_changed_line_that_starts_with_a_star_is_code() {
    let text = "def price(n, rate):\n    return (\n        n\n        * rate\n    )\n";
    let shop = Shop::with(|project| _ = project.write("shop/price.py", text));
    shop.edit("shop/price.py", "* rate", "* rate * 2");
    shop.locate_with(&[fails("test_1", "wrong", &[])], Covered::Not, &[]).puts_first("shop/price.py:2", "changed here");
}

#[test]
fn a_change_to_nothing_that_the_failure_ran_is_said_to_be_so_and_accuses_nobody() {
    let manifest =
        |version| format!("{{\n  \"version\": \"{version}\",\n  \"scripts\": {{\n    \"a\": \"{version}\"\n  }}\n}}\n");
    let shop = Shop::with(|project| _ = project.write("package.json", manifest(1)));
    shop.edit("shop/shipping.py", "// 2", "// 3").0.write("package.json", manifest(2));
    shop.0.write("examples/demo.py", "print(discount(1, member=True))\n").write(".github/labels.yml", "member: 1\n");
    shop.0.commit("Ship cheaper");
    let found = shop.locate(&member_fails());
    assert!(found.notes("the change touches nothing that the failing test ran").confident().is_empty());
    assert!(found.places()[..3].iter().all(|place| place.starts_with("shop/pricing.py")), "{:?}", found.places());
}

#[test]
fn a_helper_of_the_tests_outside_their_folder_ranks_below_the_product() {
    let helper = "def run(case):\n    return compare(case.wanted, case.got)\n";
    let shop = Shop::with(|project| _ = project.write("internal/shop-test/runner.py", helper));
    let ran = [MEMBER, ("internal/shop-test/runner.py", &[2][..])];
    assert!(shop.locate(&suite(&[fails("test_1", "wrong", &ran)])).places()[0].starts_with("shop/pricing.py"));
}
