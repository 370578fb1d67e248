//! `tests`: the default branch's tests over time.

use serde_json::json;

use super::{check, failing, junit, project, record};
use crate::support::Project;

/// Six runs, with a test that broke, one that was mended, and three kinds of flake.
pub fn troubled() -> Project {
    let project = project();
    let stories = [
        ("t::broke", "...xxx"),
        ("t::mended", ".xx..."),
        ("t::retried \"<b>\"", "..~.~."),
        ("t::comes_and_goes", "x..x.."),
    ];
    for run in 0..6 {
        let result = |(test, story): (&str, &str)| match story.as_bytes()[run] {
            b'x' => failing(test, "assert 1 == 2"),
            b'~' => format!("{test}|<flakyFailure message=\"timeout\"/>"),
            _ => test.to_owned(),
        };
        record(
            project.wait_days(1),
            &[&stories.map(result)[..], &["t::slow||12".into(), "t::quick||0.5".into()]].concat(),
        );
    }
    project
}

#[test]
fn broken_flaky_and_slow_tests_are_listed_with_rates_and_since_when() {
    let project = troubled();
    let text = project.run(&["tests"]).exits(0).stdout;
    let (listed, _offer) = text.split_once("\nto quarantine").unwrap();
    insta::assert_snapshot!(listed, @r#"
    main: 1 broken, 2 flaky and 1 slow tests in 6 runs, up to 4261479 of 2020-09-19

    broken:
      t::broke
          ···✗✗✗  failed in 3 of 6 runs (50%), since 2020-09-17 (5db29d9)
          assert 1 == 2

    flaky:
      t::retried "<b>"
          ··~·~·  failed in 2 of 6 runs (33%), since 2020-09-16 (ac9c2e3)
          timeout
      t::comes_and_goes
          ✗··✗··  failed in 2 of 6 runs (33%), since 2020-09-14 (8b5af9d) or earlier
          assert 1 == 2

    slow:
         12.0 s   96%  t::slow
    "#);
    let broken = &project.run(&["tests", "--format", "json"]).json()["broken"][0];
    assert_eq!(
        (&broken["rate"], &broken["since"]["commit"]),
        (&json!(0.5), &json!(project.git(&["rev-parse", "HEAD~2"])))
    );
    let page = project.run(&["tests", "--format", "html"]).exits(0).prints("<polyline").prints("&lt;b&gt;").stdout;
    assert!(!page.contains("<b>"));
}

#[test]
fn the_entries_that_it_prints_can_be_pasted() {
    let project = troubled();
    let text = project.run(&["tests"]).stdout;
    let entries = &text[text.find("quarantine:\n").unwrap()..];
    project.write(".patchgate.yml", format!("version: 1\n{entries}")).commit("quarantine");
    assert_eq!(project.run(&["tests", "--format", "json"]).json()["quarantine"], json!(null));
    let outcome = check(project.branch("feature"), &[failing("t::retried \"<b>\"", "timeout"), "t::quick".into()]);
    assert_eq!(outcome["tests"]["quarantined"], json!(["t::retried \"<b>\""]));
}

#[test]
fn a_failure_that_passes_on_the_same_commit_is_a_flake() {
    let project = project();
    record(&project, &[failing("t::a", "timeout")]);
    project.write("junit.xml", junit(&["t::a"])).run(&["record"]).exits(0);
    project.run(&["tests"]).exits(0).prints("0 broken, 1 flaky");
}

#[test]
fn a_quarantine_whose_test_has_long_been_green_is_pointed_out() {
    let project = project();
    project.write(".patchgate.yml", "version: 1\nquarantine:\n  - {test: 't::a*', until: 2999-01-01}\n");
    record(&project, &[failing("t::a[1]", "no"), "t::a[2]".into()]);
    for _ in 0..20 {
        assert!(!project.run(&["tests"]).exits(0).stdout.contains("can go"));
        record(&project, &["t::a[1]", "t::a[2]"]);
    }
    let said = ".patchgate.yml:3: t::a* has passed its last 20 recorded runs, so its quarantine can go";
    project.run(&["tests"]).prints(said);
    project.run(&["check"]).exits(0).prints(said);
}

#[test]
fn without_a_record_it_says_how_to_get_one() {
    project().run(&["tests"]).exits(2).logs("has no record yet").logs("`patchgate record`");
}
