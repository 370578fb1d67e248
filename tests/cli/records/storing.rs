//! Making, keeping and finding records.

use std::fs;

use patchgate_records::Record;
use serde_json::json;

use super::{assert_holds, assert_unknown, check, failing, junit, lcov, project, record, stored};
use crate::support::{Project, Run, fixture};

const NO_REMOVALS: &str = "size(tests.removed) == 0";

#[test]
fn a_record_says_what_it_holds_and_counts_one_run_once() {
    let project = project();
    project.write("junit.xml", junit(&[&failing("t::b", "no"), "t::a"]));
    project.write("lcov.info", lcov(&[("app/calc.py", "1110")])).run(&["record"]).exits(0);
    insta::assert_snapshot!(project.run(&["record"]).exits(0).stdout, @r"recorded 92429b2: 2 tests, 1 failed, 75.0% of the lines ran; 1 run so far");
}

#[test]
fn only_a_clean_commit_of_the_default_branch_with_a_report_is_recorded() {
    let project = project();
    project.run(&["record"]).exits(2).logs("there is no run to record: no JUnit report was found");
    project.write("app/calc.py", "a = 2\n").write("junit.xml", junit(&["t::a"]));
    project.run(&["record"]).exits(2).logs("these differ from it: app/calc.py");
    project.branch("feature").commit("change");
    project.run(&["record"]).exits(2).logs("is not a commit of the default branch");
    assert_unknown(&project, NO_REMOVALS, "then `patchgate record`");
}

#[test]
fn a_change_is_compared_with_its_own_base_or_else_the_nearest_older_record() {
    let project = project();
    let old = record(&project, &["t::a"]);
    project.commit("not recorded");
    project.git(&["branch", "feature"]);
    record(&project, &["t::a", "t::newer"]);
    let comparison = &check(project.switch("feature"), &["t::a"])["comparison"];
    assert_eq!(json!([comparison["commit"], comparison["commits_older"], comparison["removed"]]), json!([old, 1, []]));
    project.run(&["check"]).prints("the nearest record, 1 commit before the base");
}

#[test]
fn a_broken_record_makes_its_facts_unknown_and_the_next_push_mends_it() {
    let project = project();
    let older = record(&project, &["t::a"]);
    let commit = record(&project, &["t::a"]);
    let whole = fs::read(stored(&project, &commit)).unwrap();
    check(project.branch("feature"), &["t::a"]);
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (bytes, cause) in [
        (whole[..whole.len() - 3].to_vec(), "damaged or cut short"),
        (flipped, "damaged or cut short"),
        (Vec::new(), "this is not a record"),
        (b"patchgate record 2\n".to_vec(), "has version 2"),
        (fs::read(stored(&project, &older)).unwrap(), "the record of another commit"),
    ] {
        fs::write(stored(&project, &commit), bytes).unwrap();
        assert_unknown(&project, NO_REMOVALS, cause);
        assert_holds(&project, "tests.failed == 0");
    }
    project.switch("main").commit("next");
    project.write("junit.xml", junit(&["t::a"])).run(&["record"]).exits(0).logs("cannot be used").prints("2 runs");
}

#[test]
fn a_ci_job_takes_no_record_from_its_home_folder() {
    let project = project();
    let commit = record(&project, &["t::a", "t::b"]);
    check(project.branch("feature"), &["t::a"]);
    let in_ci =
        |more: &[&str]| Run::of(project.command().env("CI", "1").args(["check", "--format", "json"]).args(more));
    assert!(in_ci(&[]).json()["comparison"]["unknown"].as_str().unwrap().contains("--records"));
    let folder = stored(&project, &commit).parent().unwrap().to_owned();
    assert_eq!(in_ci(&["--records", folder.to_str().unwrap()]).json()["comparison"]["removed"], json!(["t::b"]));
}

#[test]
fn two_pushes_at_once_lose_nothing() {
    let project = project();
    record(&project, &["t::a"]);
    // The second push is recorded before the first one's record is there.
    let first = record(&project, &[failing("t::a", "no")]);
    let late = project.outside("late");
    fs::rename(stored(&project, &first), &late).unwrap();
    record(&project, &["t::a"]);
    fs::rename(&late, stored(&project, &first)).unwrap();
    record(&project, &["t::a"]);
    let runs = project.run(&["tests", "--format", "json"]).exits(0).json()["runs"].take();
    let failures: Vec<_> = runs.as_array().unwrap().iter().map(|run| &run["failed"]).collect();
    assert_eq!(json!(failures), json!([0, 0, 1, 0]));
}

#[test]
fn a_second_run_of_an_earlier_commit_is_not_lost() {
    let project = project();
    let earlier = record(&project, &[failing("t::a", "timeout")]);
    record(&project, &["t::a"]);
    project.git(&["checkout", "-q", &earlier]);
    project.write("junit.xml", junit(&["t::a"])).run(&["record"]).exits(0);
    record(project.switch("main"), &["t::a"]);
    project.run(&["tests"]).prints("1 flaky and 0 slow tests in 4 runs");
}

#[test]
fn shards_that_are_recorded_one_by_one_add_up_to_one_run() {
    let listing_all = [&["t::a", "t::b|<skipped/>"][..], &["t::a|<skipped/>", "t::b"]];
    for [first, second] in [[&["t::a"][..], &["t::b"]], listing_all] {
        let project = project();
        for (tests, lines) in [(first, "1100"), (second, "0110"), (second, "0110")] {
            project.write("junit.xml", junit(tests)).write("lcov.info", lcov(&[("app/calc.py", lines)]));
            project.run(&["record"]).exits(0).prints("1 run so far");
        }
        let run = &project.run(&["tests", "--format", "json"]).json()["runs"][0];
        assert_eq!(json!([run["tests"], run["coverage"]]), json!([2, 75.0]));
        project.branch("feature").write("junit.xml", junit(&["t::b"]));
        assert_holds(&project, "coverage.base == 75 && tests.removed == ['t::a']");
    }
}

#[test]
fn a_record_that_never_saw_all_the_shards_does_not_pass_for_one_without_removals() {
    let project = project();
    project.write(".patchgate.yml", "version: 1\nsuites:\n  unit: {junit: '*.xml', shards: 2}\n").commit("shards");
    project.write("1.xml", junit(&["t::a"])).run(&["record"]).exits(0).logs("only a part is recorded");
    project.branch("feature").write("2.xml", junit(&["t::b"]));
    project.run(&["check"]).prints("removed tests: unknown: the record of").prints("has no whole run");
}

#[test]
fn a_suite_that_did_not_run_is_carried_forward_and_one_that_does_not_apply_loses_nothing() {
    let project = project();
    let policy = "
version: 1
suites:
  api: {when: change.touches('app/**'), junit: api.xml, coverage: api.info}
  web: {when: change.touches('web/**'), junit: web.xml, coverage: web.info}
rules:
  - {id: web-keeps-tests, require: size(suites.web.removed) == 0}
  - {id: web-keeps-coverage, require: suites.web.coverage.delta >= 0}
";
    let ran = |suite: &str, tests: &[&str], lines: (&str, &str)| {
        project.write(format!("{suite}.xml"), junit(tests)).write(format!("{suite}.info"), lcov(&[lines]));
    };
    project.write(".patchgate.yml", policy).write("web/ui.js", "a();\nb();\n").commit("suites");
    ran("api", &["api::a"], ("app/calc.py", "1000"));
    ran("web", &["web::a", "web::b"], ("web/ui.js", "11"));
    project.run(&["record"]).exits(0);
    project.git(&["clean", "-fxq"]);
    project.commit("the api alone");
    ran("api", &["api::a"], ("app/calc.py", "1000"));
    project.run(&["record"]).exits(0).prints("2 carried forward");

    project.git(&["clean", "-fxq"]);
    project.branch("feature").write("web/notes.txt", "x").commit("change");
    ran("web", &["web::a"], ("web/ui.js", "10"));
    let outcome = project.run(&["check", "--format", "json"]).exits(1).json();
    assert_eq!(outcome["comparison"]["removed"], json!(["web::b"]));
    assert_eq!(outcome["coverage"], json!({"total": 50.0, "patch": null, "base": 100.0, "delta": -50.0}));
    assert_eq!(json!([outcome["rules"][0]["status"], outcome["rules"][1]["status"]]), json!(["failed", "failed"]));
}

#[test]
fn a_run_that_broke_off_carries_the_rest_forward() {
    let project = project();
    record(&project, &["t::a", "u::b"]);
    project.commit("breaks an import");
    let broken = "<testsuite name=\"u\" errors=\"1\"><system-err>cannot import u</system-err></testsuite>";
    let report = format!("<testsuites>{}{broken}</testsuites>", junit(&["t::a"]));
    project.write("junit.xml", &report).run(&["record"]).exits(0).prints("1 carried forward");
    project.branch("feature");
    assert_unknown(&project, NO_REMOVALS, "the run was not whole");
    assert_eq!(check(&project, &["t::a"])["comparison"]["removed"], json!(["u::b"]));
}

/// The repository whose records are in `tests/fixtures/records`. Its commits' ids never change.
fn frozen_project() -> (Project, String) {
    let project = project();
    let flaky = "t::retried|<flakyFailure message=\"timeout\"/>";
    record(&project, &["t::plain||0.25", flaky, "t::broken", "t::later|<skipped/>"]);
    let commit = project.commit("work");
    project.write(
        "junit.xml",
        junit(&["t::plain||2.5", "t::retried", &failing("t::broken", "1 != 2"), "t::later|<skipped/>", "t::last"]),
    );
    project.write(
        "lcov.info",
        "SF:app/calc.py\nDA:1,1\nDA:2,1\nDA:3,1\nDA:4,0\nBRDA:2,0,0,1\nBRDA:2,0,1,0\nend_of_record\n",
    );
    project.run(&["record"]).exits(0);
    (project, commit)
}

/// The file is what a release wrote, so it is never made again.
#[test]
fn a_record_of_version_1_opens_whole() {
    let (project, commit) = frozen_project();
    let frozen = fs::read(fixture("records/version-1.record")).unwrap();
    let made_now = fs::read(stored(&project, &commit)).unwrap();
    assert_eq!(Record::from_bytes(&frozen).unwrap(), Record::from_bytes(&made_now).unwrap());

    fs::write(stored(&project, &commit), frozen).unwrap();
    project.branch("feature");
    assert_holds(&project, "coverage.base == 75 && coverage.branch_delta == 0 && tests.new_failures == 0");
    project.run(&["tests"]).exits(0).prints("1 broken, 1 flaky and 1 slow tests in 2 runs");
}
