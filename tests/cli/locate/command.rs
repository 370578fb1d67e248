//! The command's flags and output.

use super::shop::*;

fn member_fails() -> Vec<Test> {
    suite(&[fails("test_member", MEMBER_FAILS, &[MEMBER])])
}

#[test]
fn the_text_gives_the_cause_the_line_and_the_reasons() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "rate += RATES[\"member\"]", "rate = RATES[\"member\"]");
    let run = shop.run(&member_fails(), Covered::PerTest, &["--top", "1"]).exits(0);
    insta::assert_snapshot!(run.stdout, @r#"
    ✗ 1 failure: assert 10 == 30
      tests.test_shop::test_member

      1. shop/pricing.py:16   likely
         │ rate = RATES["member"]
         changed here; run by 1 of 1 failing and 0 of 3 passing tests; the failing line depends on it
    "#);
}

#[test]
fn a_green_run_has_nothing_to_locate() {
    Shop::new().run(&suite(&[]), Covered::PerTest, &[]).exits(0).prints("no test failed");
}

#[test]
fn no_report_is_an_error_and_not_a_green_run() {
    let run = Shop::new().0.run(&["locate"]).exits(2).logs("report");
    assert_eq!(run.stdout, "");
}

#[test]
fn an_unknown_base_is_refused() {
    Shop::new().run(&member_fails(), Covered::PerTest, &["--base", "mian"]).exits(2).logs("unknown revision `mian`");
}

#[test]
fn head_reads_the_commit_and_not_the_working_tree() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000").0.commit("Break it");
    shop.0.write("shop/pricing.py", "gone = True\n");
    let found = shop.locate_with(&member_fails(), Covered::PerTest, &["--base", "main", "--head", "HEAD"]);
    assert_eq!(found.suspects()[0]["source"], "return total * rate // 1000");
}

#[test]
fn without_a_repository_it_ranks_from_the_reports() {
    let found = Shop::new().locate_with(&member_fails(), Covered::PerTest, &["--no-repo", "--top", "0"]);
    found.puts_first("shop/pricing.py:16", "1 of 1 failing");
    assert_eq!(found.suspects().len(), 6);
    assert!(found.suspects()[0]["source"].is_null());
}

#[test]
fn sources_rank_alike_however_they_are_saved() {
    let plain = Shop::new().locate(&member_fails()).0;
    let utf16 = [0xfeff].into_iter().chain(PRICING.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{PRICING}").into_bytes(), PRICING.replace('\n', "\r\n").into_bytes(), utf16] {
        let shop = Shop::with(|project| _ = project.write("shop/pricing.py", &bytes));
        assert_eq!(shop.locate(&member_fails()).0, plain);
    }
}

#[test]
fn text_from_the_change_cannot_steer_the_terminal_or_the_runner() {
    let shop = Shop::new();
    shop.edit("shop/pricing.py", "// 100", "// 1000  # \u{1b}[2J ##[error]x");
    let tests = suite(&[fails("test_member", "E   ##[warning]y", &[MEMBER])]);
    let run = shop.run(&tests, Covered::PerTest, &[]).exits(0).prints("// 1000");
    assert!(!run.stdout.contains('\u{1b}') && !run.stdout.contains("##["), "{}", run.stdout);
}
