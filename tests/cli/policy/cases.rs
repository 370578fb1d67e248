//! `policy test`, `policy schema`, and the examples and manual that they keep true.

use std::fs;

use patchgate::policy::Policy;
use serde_json::json;

use super::in_project;
use crate::support::Project;

const POLICY: &str = "
version: 1
rules:
  - {id: green, require: tests.failed == 0}
  - {id: ready, require: '!pr.draft'}
";

fn with_cases(cases: &str) -> Project {
    let project = Project::new();
    project.write(".patchgate.yml", POLICY).write(".patchgate.test.yml", format!("version: 1\ncases:\n{cases}"));
    project
}

#[test]
fn every_example_has_cases_that_pass_and_fire_each_rule() {
    let folder = in_project("examples/policies");
    let run =
        Project::new().run(&["policy", "test", "--strict", "--format", "json", folder.to_str().unwrap()]).exits(0);
    let tested = run.json()["files"].as_array().unwrap().len();
    assert!(tested >= 10);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 2 * tested);
}

#[test]
fn a_failing_case_says_why_and_unfired_rules_are_listed() {
    let project = with_cases("- {name: red, facts: {tests: {failed: 2}}, expect: {green: passed}, verdict: pass}");
    let expected = "\
✗ .patchgate.test.yml: 1 of 1 case failed
  ✗ red (line 3)
      green: expected passed, got failed; tests.failed = 2
      verdict: expected pass, got blocked; green is failed
  no case fires: ready
";
    assert_eq!(project.run(&["policy", "test"]).exits(1).stdout, expected);
}

#[test]
fn each_part_of_an_expectation_can_fail() {
    for part in ["message: other", "unblock: other", "offenders: [other]"] {
        let case =
            format!("- {{name: a, facts: {{pr: {{draft: true}}}}, expect: {{ready: {{status: failed, {part}}}}}}}");
        with_cases(&case).run(&["policy", "test"]).exits(1).prints("\"other\"");
    }
}

#[test]
fn an_unfired_rule_fails_only_a_strict_run() {
    let project = with_cases("- {name: no report, verdict: undecided}");
    project.run(&["policy", "test"]).exits(0).prints("no case fires: green, ready");
    project.run(&["policy", "test", "--strict"]).exits(1);
}

#[test]
fn a_case_that_could_not_fail_or_has_a_typo_is_bad_input() {
    for (cases, says) in [
        ("", "there are no cases"),
        ("- {name: a}", "checks nothing"),
        ("- {name: a, expect: {gren: passed}}", "did you mean `green`?"),
        ("- {name: a, facts: {tests: {faild: 1}}, verdict: pass}", "did you mean `failed`?"),
        ("- {name: a, facts: {approvals: {count: 1}}, verdict: pass}", "follows from other facts"),
    ] {
        with_cases(cases).run(&["policy", "test"]).exits(2).logs(says);
    }
}

#[test]
fn the_schemas_describe_keys_and_facts() {
    let project = Project::new();
    let schema = project.run(&["policy", "schema"]).exits(0).prints("risk.percentile (double)").json();
    let rule = &schema["properties"]["rules"]["items"];
    assert_eq!((&rule["required"], &rule["additionalProperties"]), (&json!(["id", "require"]), &json!(false)));
    assert_eq!(rule["properties"]["level"]["enum"], json!(["block", "warn", "note"]));
    project.run(&["policy", "schema", "--cases"]).exits(0).prints("awaiting_owners");
}

#[test]
fn the_manual_lists_the_facts_as_declared() {
    let tables = Project::new().run(&["policy", "facts"]).exits(0).stdout;
    let manual = fs::read_to_string(in_project("docs/facts.md")).unwrap();
    assert!(
        manual.ends_with(&tables),
        "replace the tables in docs/facts.md with the output of `patchgate policy facts`"
    );
}

#[test]
fn the_policies_and_cases_in_the_manual_work() {
    let manual = fs::read_to_string(in_project("docs/policy.md")).unwrap();
    let blocks = manual.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (cases, policies): (Vec<_>, Vec<_>) = blocks.partition(|block| block.contains("\ncases:"));
    for text in &policies {
        Policy::parse("policy.md", text).unwrap();
    }
    let project = Project::new();
    project.write(".patchgate.yml", policies[0]).write(".patchgate.test.yml", cases[0]);
    project.run(&["policy", "test"]).exits(0);
}
