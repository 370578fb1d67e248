//! Named conditions, and facts that a program or a case leaves out.

use patchgate::policy::facts::{Document, Tests};
use patchgate::policy::{Facts, Policy, RuleStatus};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{changing, file, judge, one_rule, policy, requiring};

const CONDITIONS: &str = r#"
conditions:
  migrates: change.files.exists(f, f.touches("db/**"))
  is-sql: file.path.endsWith(".sql") && file.added_lines.exists(l, l.text != "")
  needs_dba: conditions.migrates && !approvals.by("@acme/dba")
"#;

#[test]
fn a_rule_takes_on_the_needs_values_and_advice_of_a_named_condition() {
    let policy = policy(&format!("{CONDITIONS}{}", one_rule(&requiring("!conditions.needs_dba"))));
    assert!(policy.needs().teams.contains("acme/dba") && !policy.needs().lines());
    let facts = Facts { approvals: super::approved_by(Vec::new()), ..changing([file("db/1.sql", &[])]) };
    let result = policy.evaluate(&facts).rules.remove(0);
    assert!(result.waits_for_people);
    insta::assert_snapshot!(format!("{:?}\n{}", result.values, result.unblock.unwrap()), @r#"
    [("change.files.exists(f, f.touches(\"db/**\"))", "true, for db/1.sql"), ("approvals.by(\"@acme/dba\")", "false")]
    change or take out db/1.sql, or get an approval of 3f9c2ab from @acme/dba
    "#);
}

#[test]
fn a_named_condition_leaves_the_variables_around_it_alone() {
    let facts = changing([file("db/1.sql", &["x"]), file("a.py", &["y"])]);
    for lines in [
        requiring("[1, 2].all(a, [3].all(b, [4].all(c, conditions.migrates && a < b && c == 4)))"),
        format!(
            "each: file\n{}",
            requiring("[1].all(a, [2].all(b, conditions['is-sql'] == (file.path != 'a.py') && a + b == 3))")
        ),
    ] {
        let result = policy(&format!("{CONDITIONS}{}", one_rule(&lines))).evaluate(&facts).rules.remove(0);
        assert_eq!(result.status, RuleStatus::Passed, "{result:?}");
    }
}

#[test]
fn conditions_that_double_at_each_step_are_refused() {
    let doubling = (1..60).map(|at| format!("  c{at}: conditions.c{0} && conditions.c{0}\n", at - 1));
    let text = format!("version: 1\nconditions:\n  c0: pr.draft\n{}", doubling.collect::<String>());
    assert!(Policy::parse("p.yml", &text).unwrap_err().details().unwrap().contains("over 5000 operations"));
}

#[test]
fn a_change_that_a_program_leaves_out_is_unknown() {
    let conditions = ["!change.touches('a')", "change.only('a')", "change.added == 0", "change.paths == []"];
    let more = ["size(change.files) == 0", "change.added_lines == []"];
    for lines in conditions.into_iter().chain(more).map(requiring).chain(["each: file\nrequire: false".into()]) {
        assert_eq!(judge(&lines, &Facts::default()).status, RuleStatus::Unknown, "{lines}");
        assert_ne!(judge(&lines, &changing([])).status, RuleStatus::Unknown, "{lines}");
    }
}

#[test]
fn every_failure_is_new_unless_a_program_says_otherwise() {
    let status =
        |tests| judge("require: tests.new_failures == 0", &Facts { tests: Ok(tests), ..Facts::default() }).status;
    assert_eq!(status(Tests { passed: 3, ..Tests::default() }), RuleStatus::Passed);
    assert_eq!(status(Tests { failed: 1, ..Tests::default() }), RuleStatus::Failed);
    assert_eq!(status(Tests { failed: 1, new_failures: Some(Ok(0)), ..Tests::default() }), RuleStatus::Passed);
}

fn any_json() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        "[aé\"\n]{0,3}".prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 40, 5, |inner| {
        let object = prop::collection::vec(("[a-dé]{0,2}", inner.clone()), 0..5).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Value::from), object]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 200, ..Default::default() })]

    #[test]
    fn a_document_reads_as_the_json_that_it_came_from(value in any_json()) {
        let mut facts = Facts::default();
        let text = format!(r#"{{"key": "the first of two is dropped", "key": {value}}}"#);
        facts.documents.insert("flat".into(), Ok(Document::parse(&text).unwrap()));
        facts.facts.insert("tree".into(), Ok(json!({"key": value})));
        let result = judge(&requiring("facts.flat == facts.tree && facts.tree == facts.flat"), &facts);
        prop_assert_eq!(result.status, RuleStatus::Passed);
    }
}
