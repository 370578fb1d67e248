use serde_json::{Value, json};

use super::functions;
use crate::support::Project;

const RIGHT: &str =
    "def rate(order):\n    base = lookup(order)\n    extra = base * 10\n    return round(base + extra)\n";

/// The project, the commit that brought the bug, and the faulty text.
fn buggy() -> (Project, String, String) {
    let project = Project::new();
    project.write("shop/rates.py", RIGHT).write("shop/other.py", functions("other", 4)).commit("Start");
    let wrong = RIGHT.replace("* 10", "* 100");
    let bug = project.wait_days(3).write("shop/rates.py", &wrong).commit("Raise the extra");
    (project, bug, wrong)
}

fn blamed(project: &Project, flags: &[&str]) -> Value {
    project.run(&[&["trace", "--format", "json"], flags].concat()).exits(0).json()["introduced_by"].clone()
}

#[test]
fn a_fix_is_traced_to_the_commit_that_wrote_its_line() {
    let (project, bug, _) = buggy();
    project.wait_days(9).write("shop/rates.py", RIGHT).commit("Fix the extra");
    assert_eq!(blamed(&project, &[]), json!([bug]));
    let run = project.run(&["trace"]).exits(0).prints(&format!("repairs {} Raise the extra", &bug[..7]));
    run.prints("9 days earlier").prints("wrote shop/rates.py:3, which the fix changes");
}

#[test]
fn a_large_commit_is_not_blamed_for_standing_near() {
    let project = Project::new();
    let code = |sign: &str| {
        (0..300).map(|at| format!("total_{at} = base {} {at}\n", if at == 9 { sign } else { "+" })).collect::<String>()
    };
    project.write("sums.py", code("+")).commit("Add the totals");
    let bug = project.write("sums.py", code("-")).commit("Tune");
    project.write("sums.py", code("+")).commit("Fix the totals");
    assert_eq!(blamed(&project, &[]), json!([bug]));
}

#[test]
fn it_looks_past_spacing_comments_renames_and_moves() {
    let (project, bug, wrong) = buggy();
    let wrong = wrong.replace("    ", "\t").replace("* 100", "*100  # per cent");
    project.write("shop/rates.py", &wrong).commit("Restyle");
    project.git(&["mv", "shop/rates.py", "shop/fees.py"]);
    project.commit("Rename");
    project.write("shop/fees.py", "FEES = 1\n").write("shop/other.py", functions("other", 4) + &wrong).commit("Move");
    project.write("shop/other.py", functions("other", 4) + &wrong.replace("*100", "*10")).commit("Fix the extra");
    assert_eq!(blamed(&project, &[]), json!([bug]));
}

#[test]
fn it_looks_past_the_commits_that_blame_ignores() {
    let (project, bug, wrong) = buggy();
    let restyling = project.write("shop/rates.py", wrong.replace("100", "1e2")).commit("Use exponents");
    let fix = project.write("shop/rates.py", RIGHT.replace("10", "1e1")).commit("Fix the extra");
    assert_eq!(blamed(&project, &[&fix]), json!([restyling]));
    project
        .write(".git-blame-ignore-revs", format!("# Restyling\r\n{}\r\n", restyling.to_uppercase()))
        .commit("Ignore it");
    assert_eq!(blamed(&project, &[&fix]), json!([bug]));
}

#[test]
fn a_fix_that_only_inserts_blames_the_code_around_it() {
    let (project, _, _) = buggy();
    let code = |guard: &str| functions("other", 4) + &format!("def share(total, n):\n{guard}    return total / n\n");
    let bug = project.write("shop/other.py", code("")).commit("Add shares");
    project.write("shop/other.py", code("    if n == 0:\n        return 0\n")).commit("Avoid a crash");
    assert_eq!(blamed(&project, &[]), json!([bug]));
}

#[test]
fn a_trailer_or_a_revert_outranks_the_lines() {
    let (project, bug, _) = buggy();
    let start = project.git(&["rev-parse", "HEAD~"]);
    project.write("shop/rates.py", RIGHT).commit(&format!("Lower the extra\n\nFixes: {} (\"Start\")", &start[..12]));
    assert_eq!(blamed(&project, &[]), json!([start]));
    assert_eq!(blamed(&project, &["--ignore-trailers"]), json!([bug]));

    let reverted = project.git(&["rev-parse", "HEAD"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(blamed(&project, &[]), json!([reverted]));
    project.run(&["trace"]).exits(0).prints("; reverted");
}

#[test]
fn with_no_evidence_it_names_no_one() {
    let (project, _, _) = buggy();
    project.write("shop/new.py", "x = 1\n").commit("Add \x1b[31mx");
    let run = project.run(&["trace"]).exits(0).prints("too weak").prints("does not mark it as a fix");
    assert!(!run.stdout.contains('\x1b'));
    project.run(&["trace", "HEAD~2"]).exits(0).prints("too weak");
}
