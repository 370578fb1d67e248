//! Ranking with less than per-test coverage.

use super::shop::*;
use crate::support::Project;

const THROWS: &str = "tests/test_shop.py:10: in test_heavy\nshop/shipping.py:4: in shipping\nE   ZeroDivisionError";

fn two_edits() -> Shop {
    let shop = Shop::new();
    shop.edit("shop/shipping.py", "// 2", "// 0").edit("shop/pricing.py", "price * quantity", "quantity * price");
    shop
}

#[test]
fn whole_run_coverage_ranks_and_names_the_command_that_would_sharpen_it() {
    let found = two_edits().locate_with(&suite(&[fails("test_heavy", HEAVY_FAILS, &[HEAVY])]), Covered::WholeRun, &[]);
    found.puts_first("shop/shipping.py:4", "changed here").notes("not per test").notes("patchgate collect");
}

#[test]
fn without_coverage_the_diff_and_the_stack_still_rank() {
    let found = two_edits().locate_with(&suite(&[fails("test_heavy", THROWS, &[])]), Covered::Not, &[]);
    found.puts_first("shop/shipping.py:4", "innermost").notes("there is no coverage").notes("patchgate collect");
    assert_eq!(found.confident(), ["shop/shipping.py:4"]);
}

#[test]
fn a_crash_that_loses_coverage_does_not_clear_the_changed_lines() {
    let found = two_edits().locate(&suite(&[fails("test_heavy", HEAVY_FAILS, &[])]));
    found.puts_first("shop/shipping.py:4", "changed here").notes("1 failure left no coverage");
}

#[test]
fn the_throwing_line_counts_as_run_though_the_tool_missed_it() {
    let failing = fails("test_heavy", THROWS, &[("shop/shipping.py", &[2, 3])]);
    Shop::new().locate(&suite(std::slice::from_ref(&failing))).puts_first("shop/shipping.py:4", "innermost");
    let listed = Shop::new().locate(&suite(&[failing, passes("test_other", &[HEAVY])]));
    listed.puts_first("shop/shipping.py:4", "run by 1 of 1 failing and 1 of 4 passing");
}

#[test]
fn weak_evidence_annotates_nothing_and_says_so() {
    let everything = [SUM, MEMBER, HEAVY];
    let found = Shop::new().locate(&[fails("test_1", "E   wrong", &everything), passes("test_2", &everything)]);
    found.notes("too weak");
    assert!(found.confident().is_empty() && !found.suspects().is_empty());
}

#[test]
fn with_nothing_to_go_on_it_says_so() {
    let found = Shop::new().locate_with(&[fails("test_1", "E   wrong", &[])], Covered::Not, &[]);
    assert!(found.notes("nothing ties the failures to a line").suspects().is_empty());
}

#[test]
fn a_file_that_does_not_load_is_located_by_its_trace() {
    let shop = two_edits();
    let junit = "<testsuite name=\"shop\"><testcase name=\"test_sum\"/><error message=\"SyntaxError\">\
        File \"/ci/shop/shipping.py\", line 4\nSyntaxError: invalid syntax</error></testsuite>";
    std::fs::write(shop.0.outside("junit.xml"), junit).unwrap();
    shop.0.run(&["locate", "--junit=../junit.xml"]).exits(0).prints("1. shop/shipping.py:4   likely");
}

#[test]
fn a_frame_outside_the_repository_is_never_quoted() {
    let shop = Shop::new();
    std::fs::write(shop.0.outside("private.py"), "hidden = 1\n").unwrap();
    let trace = format!("../private.py:1: in a\n{}:1: in b\nE   wrong", shop.0.outside("private.py").display());
    assert!(shop.locate_with(&[fails("test_1", &trace, &[])], Covered::Not, &[]).suspects().is_empty());
}

#[test]
fn a_frame_past_the_end_of_its_file_is_no_suspect() {
    let trace = "shop/shipping.py:4294967295: in shipping\nE   wrong";
    assert!(
        two_edits()
            .locate(&suite(&[fails("test_heavy", trace, &[HEAVY])]))
            .places()
            .iter()
            .all(|place| place.len() < 22)
    );
}

#[test]
fn an_error_with_no_test_and_no_stack_is_not_put_down_to_what_the_tests_ran() {
    let project = Project::new();
    project.write(".gitignore", "junit.xml\nlcov.info\n").write("shop/pricing.py", PRICING);
    project.write("shop/shipping.py", SHIPPING).commit("Base");
    project.branch("change");
    project.write("shop/shipping.py", SHIPPING.replace("// 2", "// 3")).commit("Change");
    project.write("junit.xml", r#"<testsuite name="lint" errors="1"><system-err>3 problems</system-err></testsuite>"#);
    project
        .write("lcov.info", "SF:shop/pricing.py\nDA:5,1\nend_of_record\nSF:shop/shipping.py\nDA:4,0\nend_of_record\n");
    let run = project.run(&["locate"]).prints("shop/shipping.py:4");
    assert!(!run.stdout.contains("pricing.py") && !run.stdout.contains("touches nothing"), "{}", run.stdout);
}
