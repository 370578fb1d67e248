//! Labels and requests for reviews.

use patchgate::policy::facts::Person;
use patchgate::policy::{Facts, Verdict};
use serde_json::json;

use super::{approved_by, changing, file, policy};
use crate::support::Project;

const ACTIONS: &str = r#"
actions:
  - {when: change.touches("db/**"), label: [db, careful], request-review: ["@Acme/DBA", "@author"]}
  - {when: change.touches("web/**"), label: [web, Careful]}
  - {when: risk.level == "high", label: [risky, db], request-review: "@ann"}
"#;

#[test]
fn an_unknown_condition_neither_starts_nor_ends_an_action() {
    let planned = |facts: &Facts| json!(policy(ACTIONS).evaluate(facts).actions);
    let migration = json!({"labels": ["db", "careful"], "ended_labels": ["web"], "reviewers": ["@acme/dba"]});
    assert_eq!(planned(&changing([file("db/1.sql", &[])])), migration);
    assert_eq!(planned(&changing([])), json!({"labels": [], "ended_labels": ["careful", "web"], "reviewers": []}));
    assert_eq!(planned(&Facts::default()), json!({"labels": [], "ended_labels": [], "reviewers": []}));
    assert_eq!(policy(ACTIONS).evaluate(&Facts::default()).verdict, Verdict::Pass);
}

#[test]
fn a_rule_asks_those_whom_it_still_waits_for() {
    let rule = r#"rules: [{id: r, require: approvals.by("@ann") && approvals.by("@bob"), request-review: true}]"#;
    let asked = |approvers: &[&str]| {
        let approvals = approved_by(approvers.iter().map(|login| Person::named(*login)).collect());
        policy(rule).evaluate(&Facts { approvals, ..changing([]) }).actions.reviewers
    };
    assert_eq!(asked(&[]), ["@ann", "@bob"]);
    assert_eq!(asked(&["ann"]), ["@bob"]);
    assert_eq!(asked(&["ann", "bob"]), [""; 0]);
}

#[test]
fn a_case_shows_what_would_be_done_and_can_expect_it() {
    let cases = "
version: 1
cases:
  - {name: a migration, facts: {change: {files: [db/1.sql]}}, actions: {labels: [db], reviewers: '@acme/dba'}}
  - {name: the docs, facts: {change: {files: [README.md]}}, actions: {}}
";
    let project = Project::new();
    project.write(".patchgate.yml", format!("version: 1{ACTIONS}")).write(".patchgate.test.yml", cases);
    insta::assert_snapshot!(project.run(&["policy", "test"]).exits(1).stdout, @r#"
    ✗ .patchgate.test.yml: 1 of 2 cases failed
      ✗ a migration (line 4)
          labels: expected ["db"], got ["db", "careful"]
      a migration: would add the labels db, careful; ask @acme/dba for a review
    "#);
}
