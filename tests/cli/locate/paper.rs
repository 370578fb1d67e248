//! `--preset paper` and its flags.

use super::shop::*;

/// Two failures that share line 16, among enough passing tests to need balancing.
fn run() -> Vec<Test> {
    let failing =
        [fails("test_member", MEMBER_FAILS, &[MEMBER]), fails("test_both", MEMBER_FAILS, &[MEMBER, SUM, HEAVY])];
    let guests = (0..8).map(|row| passes(&format!("test_guest[{row}]"), &[GUEST]));
    suite(&failing).into_iter().chain(guests).collect()
}

fn paper(shop: &Shop, flags: &[&str]) -> Found {
    shop.locate_with(&run(), Covered::PerTest, &[&["--preset=paper", "--top=0"], flags].concat())
}

#[test]
fn it_ignores_the_diff_and_lists_its_context_first() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000");
    let found = paper(&shop, &["--balance=resample", "--context=executed"]);
    found.puts_first("shop/pricing.py:16", "in the failure context");
    assert_eq!(found.places().iter().position(|place| place == "shop/shipping.py:4"), Some(6));
    assert!(found.confident().is_empty());
}

#[test]
fn each_formula_gives_its_published_score() {
    let shop = Shop::new();
    // Line 17 is run by both failing tests, and by 9 of the 11 passing ones.
    let scores = [("ochiai", 2.0 / 22_f64.sqrt()), ("dstar", 4.0 / 9.0), ("barinel", 2.0 / 11.0)];
    for (ranker, wanted) in scores.into_iter().chain([("gp02", 2.0 * (2.0 + 2_f64.sqrt()) + 3.0)]) {
        let found = paper(&shop, &["--balance=none", "--context=none", "--ranker", ranker]);
        let at = found.places().iter().position(|place| place == "shop/pricing.py:17").unwrap();
        assert!((found.suspects()[at]["score"].as_f64().unwrap() - wanted).abs() < 1e-9, "{ranker}");
    }
}

#[test]
fn every_balance_keeps_the_fault_first() {
    let shop = Shop::new();
    for balance in ["resample", "none"] {
        paper(&shop, &["--balance", balance]).puts_first("shop/pricing.py:16", "2 of 2 failing");
    }
    paper(&shop, &["--balance=gan", "--epochs=20"]).puts_first("shop/pricing.py:16", "2 of 2 failing");
    assert_eq!(paper(&shop, &["--balance=undersample"]).suspects()[0]["score"], 1.0);
}

#[test]
fn the_seed_alone_decides_a_network() {
    let shop = Shop::new();
    for ranker in ["mlp", "cnn", "rnn"] {
        let ranked =
            |seed| paper(&shop, &["--balance=none", "--ranker-epochs=2", "--ranker", ranker, "--seed", seed]).0;
        let first = ranked("1");
        assert_eq!(first, ranked("1"), "{ranker}");
        assert_ne!(first, ranked("2"), "{ranker}");
    }
}

#[test]
fn the_slice_leaves_out_what_the_failure_does_not_depend_on() {
    let shop = Shop::new();
    let tests = suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER, HEAVY])]);
    let reason = |context| {
        let found =
            shop.locate_with(&tests, Covered::PerTest, &["--preset=paper", "--balance=none", "--top=0", context]);
        let at = found.places().iter().position(|place| place == "shop/shipping.py:4").unwrap();
        found.suspects()[at]["reasons"][0].clone()
    };
    assert_eq!(reason("--context=executed"), "in the failure context");
    assert_eq!(reason("--context=slice"), "outside the failure context");
}

#[test]
fn it_needs_per_test_coverage_and_its_flags_need_it() {
    let shop = Shop::new();
    shop.run(&run(), Covered::WholeRun, &["--preset=paper"]).exits(2).logs("needs per-test coverage");
    shop.run(&run(), Covered::PerTest, &["--ranker=mlp"]).exits(2).logs("add --preset paper");
}
