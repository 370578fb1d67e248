use super::decision;
use crate::support::{Project, Run};

#[test]
fn the_demo_finds_its_planted_fault() {
    let run = Project::new().run(&["demo"]).exits(0).prints("✗ blocked").prints("3 of 12 failed");
    run.prints("    src/shop/pricing.py:16").prints("rate = 5");
}

#[test]
fn the_demo_shows_whose_failures_they_are_and_a_fix() {
    let run = Project::new().run(&["demo"]).exits(0).prints("tests.new_failures = 2");
    let run = run.prints("+  where 194 = checkout([(100, 2)], 1, member=True)\n    src/shop/pricing.py:16");
    run.prints("passes on main").prints("not yours: fails the same way on main").prints("+ rate += 5");
}

#[test]
fn a_kept_demo_is_an_ordinary_repository() {
    let project = Project::new();
    project.run(&["demo", "../shop"]).exits(0);
    let status = Run::of(project.isolated("git").args(["-C", "../shop", "status", "--short", "--branch"]));
    assert_eq!(status.stdout, "## coupons\n");
    let decision = decision(&project, &["--repo", "../shop"], 1);
    assert_eq!(decision["suspects"][0]["confident"], true);
    assert_eq!(decision["coverage"]["patch"], 100.0);
    assert!(decision["risk"]["probability"].as_f64().is_some_and(|p| 0.0 < p && p < 1.0));
}

#[test]
fn the_demo_overwrites_nothing() {
    let project = Project::new();
    project.write("mine/notes.txt", "keep").run(&["demo", "mine"]).exits(2).logs("mine: not empty");
}
