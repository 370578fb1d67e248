//! What must not move a score, and what must.

use super::{functions, probability, risk};
use crate::support::Project;

const CART: &str = "pub fn total(items: &[u32]) -> u32 {\n    let sum = items.iter().sum();\n    sum\n}\n";
const CART_WITH_TAX: &str = "pub fn total(items: &[u32]) -> u32 {\n    let sum = with_tax(items);\n    sum\n}\n";

/// On a branch with no commits yet.
fn shop() -> Project {
    let project = Project::new();
    project.write("shop/pricing.py", functions("price", 6)).write("src/cart.rs", CART);
    project.write("tests/test_pricing.py", "from shop import price\n\ndef test_one():\n    assert price(1) == 2\n");
    project.commit("Start");
    project.branch("feature");
    project
}

fn edit(project: &Project) -> &Project {
    project.write("shop/pricing.py", functions("price", 6).replace("> 2", ">= 2") + &functions("tax", 2));
    project.write("src/cart.rs", CART_WITH_TAX)
}

#[test]
fn message_author_dates_and_the_split_into_commits_do_not_move_it() {
    let project = shop();
    edit(&project).commit("Add tax");
    let plain = risk(&project);

    project.switch("main").branch("other").wait_days(900);
    project.write("shop/pricing.py", functions("draft", 40)).commit("Fix a crash\n\nFixes: 0123abc");
    edit(&project).commit("Refactor: minor typo");
    project.git(&["commit", "-q", "--amend", "--no-edit", "--author", "dependabot[bot] <bot@example.com>"]);
    assert_eq!(risk(&project), plain);
}

#[test]
fn adding_tests_and_docs_does_not_raise_it() {
    let project = shop();
    edit(&project).commit("Add tax");
    let without = probability(&project);

    let inline = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        let sum = items.iter().sum();\n        if lock() {\n        }\n    }\n}\n";
    project.write("src/cart.rs", format!("/// The total.\n/* With\n   tax. */\n{CART_WITH_TAX}{inline}"));
    let more = "from shop import price, tax\n\ndef test_tax():\n    assert tax(1) == 2\n\ndef test_one():\n    assert price(1) == 2\n";
    project.write("tests/test_pricing.py", more).write("tests/test_more.py", functions("test", 80));
    project.write("tests/data/orders.json", "{}\n".repeat(50)).write("shop/pricing_test.go", functions("check", 9));
    project.write("docs/tax.md", functions("example", 50)).write("NOTES.txt", "Tax\n".repeat(50));
    project.write("shop/__init__.py", "\"\"\"The shop.\n\nif it sells = it earns\n\"\"\"\n").commit("Test and explain");
    assert_eq!(probability(&project), without);
}

#[test]
fn weakening_a_test_does_raise_it() {
    let project = shop();
    let untouched = probability(&project);
    project.write("tests/test_pricing.py", "def test_one():\n    pass\n").commit("Quieten");
    assert!(probability(&project) > untouched);
    assert_eq!(risk(&project)["files"][0]["reasons"][0], "alters or removes what existing tests check");
}

#[test]
fn lock_files_generated_and_vendored_code_count_for_nothing() {
    let project = shop();
    for path in ["api/cart_pb2.py", "vendor/lib/small.py", "web/old.min.js"] {
        project.switch("main").write(path, "").commit("Set a precedent");
    }
    project.branch("bulk");
    edit(&project).commit("Add tax");
    let without = risk(&project);
    for path in ["package-lock.json", "api/order_pb2.py", "vendor/lib/big.py", "web/app.min.js"] {
        project.write(path, functions("bulk", 500));
    }
    project.commit("Add bulk");
    assert_eq!(risk(&project), without);
}

#[test]
fn a_change_cannot_mark_its_own_files_as_generated() {
    let project = shop();
    edit(&project).commit("Add tax");
    let without = risk(&project);
    project.write(".gitattributes", "shop/** linguist-generated\n").commit("Hide");
    assert_eq!(risk(&project), without);
}

#[test]
fn reformatting_and_renaming_count_for_nothing() {
    let project = shop();
    let empty = risk(&project);
    let rewrapped =
        functions("price", 6).replace("(order, ", "(\n            order,\n            ").replace(" > ", ">");
    project.write("shop/pricing.py", rewrapped.replace("    ", "\t").replace('\n', "\r\n"));
    project.git(&["mv", "src/cart.rs", "src/basket.rs"]);
    project.write("src/basket.rs", CART.replace(" {\n", "\n{\n").replace("    ", "  ")).commit("Format");
    assert_eq!(risk(&project), empty);
}

#[test]
fn swapping_two_statements_is_no_reformatting() {
    let project = shop();
    let empty = probability(&project);
    project
        .write("src/cart.rs", "pub fn total(items: &[u32]) -> u32 {\n    sum\n    let sum = items.iter().sum();\n}\n");
    project.commit("Swap");
    assert!(probability(&project) > empty);
}

#[test]
fn in_python_moving_a_statement_out_of_its_block_is_no_reformatting() {
    let project = shop();
    let pay = "def pay(order):\n    if order.is_due(\n        today):\n        charge(order)\n        notify(order)\n";
    project.switch("main").write("shop/pay.py", pay).commit("Add payment");
    project.branch("indentation").write("shop/pay.py", pay.replace("    ", "  ").replace("  today", "today"));
    project.commit("Indent by two");
    assert_eq!(risk(&project)["files"], serde_json::json!([]));
    project.write("shop/pay.py", pay.replace("    notify", "notify")).commit("Always notify");
    assert_eq!(risk(&project)["files"][0]["hunks"][0]["line"], 5);
}

#[test]
fn more_code_scores_higher_and_the_reasons_point_to_it() {
    let project = shop();
    edit(&project).commit("Add tax");
    let small = probability(&project);
    project
        .write("shop/pricing.py", functions("price", 6).replace("> 2", ">= 2") + &functions("tax", 30))
        .commit("More");
    let found = risk(&project);
    assert!(found["probability"].as_f64().unwrap() > small);

    let files = found["files"].as_array().unwrap();
    assert_eq!(files.iter().map(|file| &file["path"]).collect::<Vec<_>>(), ["shop/pricing.py", "src/cart.rs"]);
    assert!((files.iter().map(|file| file["share"].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
    assert_eq!((&files[0]["hunks"][0]["line"], &files[0]["hunks"][0]["end_line"]), (&19.into(), &108.into()));
    project
        .run(&["score"])
        .exits(0)
        .prints("writes 91 lines of code; adds 30 conditions")
        .prints("read first: shop/pricing.py:");
}

#[test]
fn a_huge_change_of_constants_alone_is_high() {
    let project = shop();
    let rates = |factor: usize| (1..9000).map(|at| format!("rate_{at} = {}\n", at * factor)).collect::<String>();
    project.switch("main").write("shop/rates.py", rates(1)).commit("Add rates");
    project.branch("rates").write("shop/rates.py", rates(10_000)).commit("Raise every rate");
    assert_eq!(risk(&project)["level"], "high");
}

#[test]
fn the_working_tree_scores_as_its_commit_will() {
    let project = shop();
    edit(&project).write("shop/new.py", functions("fresh", 3));
    project.git(&["mv", "shop/pricing.py", "shop/prices.py"]);
    let before = project.run(&["score", "--format", "json"]).exits(0).json();
    project.commit("Add tax");
    assert_eq!(risk(&project), before);
}

#[test]
fn a_young_repository_is_told_that_it_gets_the_prior() {
    let project = shop();
    edit(&project).commit("Add tax");
    project.run(&["score"]).exits(0).prints("probability and percentile come from the built-in prior");
    project.run(&["train"]).exits(0).prints("built-in prior").prints("too few known bugs");
}

#[test]
fn a_source_file_is_scored_in_full_or_not_at_all() {
    let project = shop();
    let code = functions("pay", 200);
    let padded = |megabytes: usize| format!("{code}# {}\n", "x".repeat(megabytes << 20));
    project.write("shop/pay.py", &code).commit("Add payments");
    let plain = probability(&project);
    for disguised in [padded(5), format!("# note\n{code}").replace('\n', "\r"), format!("# \0\n{code}")] {
        project.write("shop/pay.py", disguised).commit("Disguise it");
        assert_eq!(probability(&project), plain);
    }
    project.write("shop/pay.py", padded(17)).commit("Pad it");
    project.run(&["score"]).exits(2).logs("shop/pay.py: too large to score");
}
