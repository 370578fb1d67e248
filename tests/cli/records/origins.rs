//! Whose failure it is, from plain reports and a record.

use patchgate_git::{Repo, Revision};
use patchgate_records::{Baseline, Edits, Folder};
use patchgate_runs::{Attribution, Failure, Origin, TestCase, TestId};
use serde_json::Value;

use super::{assert_holds, check, failing, project, record, stored};

/// A line for each failure.
fn origins(outcome: Value) -> String {
    let line = |failure: &Value| {
        let [name, origin, evidence] = ["name", "origin", "evidence"].map(|key| failure[key].as_str().unwrap());
        format!("{name}: {origin}{} ({evidence})\n", if failure["excused"] == true { ", excused" } else { "" })
    };
    outcome["failures"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn only_the_same_failure_on_the_base_is_excused() {
    let project = project();
    let (same, wordless) = (failing("t::same", "boom"), "t::wordless|<failure/>");
    record(&project, &[&same, &failing("t::other", "1 != 2"), wordless, "t::green", "t::idle|<skipped/>"]);
    let mut now = ["t::other", "t::green", "t::idle", "t::new"].map(|test| failing(test, "3 != 2")).to_vec();
    now.extend([same, wordless.to_owned(), "t::last".to_owned()]);
    insta::assert_snapshot!(origins(check(project.branch("feature"), &now)), @r"
    t::other: change (fails in another way on main)
    t::green: change (passes on main)
    t::idle: change (is skipped on main)
    t::new: change (main has no test of this name)
    t::wordless: unknown ()
    t::same: base, excused (fails the same way on main)
    ");
    assert_holds(&project, "tests.failed == 6 && tests.new_failures == 5");
}

#[test]
fn a_failure_that_says_only_that_it_failed_is_not_excused() {
    let project = project();
    let tests = [failing("t::a", "Failed"), failing("t::b", "test failure"), "t::c|<failure type=\"Error\"/>".into()];
    record(&project, &tests);
    check(project.branch("feature"), &tests);
    assert_holds(&project, "tests.new_failures == 3");
}

#[test]
fn a_type_that_only_one_report_gives_makes_no_other_failure() {
    let project = project();
    let typed = |test: &str, kind: &str| format!("{test}|<failure message=\"boom\" type=\"{kind}\"/>");
    record(&project, &[failing("t::a", "boom"), typed("t::b", "KeyError")]);
    insta::assert_snapshot!(origins(check(project.branch("feature"), &[typed("t::a", "OSError"), typed("t::b", "OSError")])), @r"
    t::b: change (fails in another way on main)
    t::a: base, excused (fails the same way on main)
    ");
}

#[test]
fn an_older_record_excuses_nothing() {
    let project = project();
    record(&project, &[failing("t::old", "boom")]);
    project.commit("may have mended it");
    insta::assert_snapshot!(origins(check(project.branch("feature"), &[failing("t::old", "boom")])), @r"t::old: unknown (failed on an older commit of main, which excuses nothing)");
}

#[test]
fn an_edit_above_a_test_keeps_its_excuse_and_a_rewrite_ends_it() {
    let project = project();
    let test = "def test_old():\n    assert works()\n";
    let at =
        |line: u32| format!("tests.test_a::test_old|<failure message=\"boom\">tests/test_a.py:{line}: Error</failure>");
    record(project.write("tests/test_a.py", test), &[at(2)]);
    project.branch("feature").write("tests/test_a.py", format!("import os\n\n{test}"));
    assert_eq!(check(&project, &[at(4)])["failures"][0]["origin"], "base");
    assert_eq!(check(&project, &[at(3)])["failures"][0]["origin"], "change");
    project.write("tests/test_a.py", test.replace("works", "works_too"));
    insta::assert_snapshot!(origins(check(&project, &[at(2)])), @r"tests.test_a::test_old: change (fails on main too, but the change rewrites the test)");
}

#[test]
fn a_known_flake_is_named_and_still_counts_until_it_passes() {
    let project = project();
    for test in ["t::net", "t::net|<flakyFailure message=\"timeout\"/>", "t::net"] {
        record(&project, &[test]);
    }
    insta::assert_snapshot!(origins(check(project.branch("feature"), &[failing("t::net", "timeout")])), @r"t::net: unknown (failed in 1 of main's last 3 runs; run it again)");
    assert_eq!(check(&project, &[failing("t::net", "1 != 2")])["failures"][0]["origin"], "change");
}

#[test]
fn a_failure_that_passed_in_a_trial_is_excused_if_the_base_flakes_the_same_way() {
    let project = project();
    record(&project, &["t::net|<flakyFailure message=\"timeout\"/>"]);
    let folder = Folder::at(stored(&project, &record(&project, &["t::net"])).parent().unwrap());
    let attribution = |message: &str| {
        let (repo, kinds) = (&Repo::open(&project.root()).unwrap(), &Default::default());
        let base = repo.resolve("main").unwrap();
        let change = &repo.change(base, Revision::Commit(base), kinds).unwrap();
        let attribution = Attribution::counted(Origin::Flaky, "passed when run again");
        let failure = Some(Box::new(Failure { message: message.into(), attribution, ..Failure::default() }));
        let mut cases = [TestCase { id: TestId::new("t", "net"), failure, ..TestCase::default() }];
        let baseline = Baseline::find(&folder, repo, base).unwrap().unwrap();
        baseline.attribute(&mut cases, &Edits { repo, kinds, own: change, tested: change }, "main");
        cases[0].failure.take().unwrap().attribution
    };
    let evidence = "passed when run again; 1 of main's last 2 runs";
    assert_eq!(attribution("timeout"), Attribution::excused(Origin::Flaky, evidence));
    assert_eq!(attribution("1 != 2"), Attribution::counted(Origin::Flaky, evidence));
    project.commit("not recorded");
    assert_eq!(attribution("timeout"), Attribution::counted(Origin::Flaky, evidence));
}
