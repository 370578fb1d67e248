//! A repository's policy cannot weaken an organisation's.

use chrono::NaiveDate;
use patchgate::policy::facts::{Person, Waiver};
use patchgate::policy::{Policy, RuleStatus, Verdict};

use super::{changing, one_rule, policy};
use crate::support::Project;

const LAX: &str = "
suites: {never: {when: false}}
quarantine: [{test: 'test*', until: 2999-01-01}]
risk: {model: calm.model}
";

fn under(organisation: &str) -> Policy {
    Policy::combine(vec![policy(organisation), policy(LAX)]).unwrap()
}

fn lax_settings_in_force(policy: &Policy) -> [bool; 3] {
    let no_suite_applies = !policy.suites().iter().any(|suite| suite.applies(&changing([])));
    [no_suite_applies, policy.quarantines("test_a", NaiveDate::default()), policy.risk().model.is_some()]
}

#[test]
fn settings_that_an_earlier_rule_depends_on_are_set_aside_with_a_warning() {
    let policy = under(&one_rule("require: tests.failed == 0 && risk.percentile < 90"));
    assert_eq!(lax_settings_in_force(&policy), [false; 3]);
    assert_eq!(policy.warnings(NaiveDate::default()).len(), 3);
}

#[test]
fn settings_that_are_delegated_or_of_no_concern_stand() {
    let delegating =
        one_rule("require: tests.failed == 0 && risk.percentile < 90") + "delegate: [suites, quarantine, risk]";
    for policy in [under(&delegating), under(&one_rule("require: approvals.count > 0"))] {
        assert_eq!(lax_settings_in_force(&policy), [true; 3]);
        assert!(policy.warnings(NaiveDate::default()).is_empty());
    }
}

#[test]
fn a_suite_cannot_be_replaced() {
    let error = Policy::combine(vec![policy("suites: {never: {shards: 2}}"), policy(LAX)]).unwrap_err();
    assert!(error.message().contains("the suite `never` is also in"));
}

#[test]
fn a_rule_with_the_same_id_does_not_make_the_first_waivable() {
    let policies = ["require: false", "require: false\nwaivable-by: '@ann'"].map(|lines| policy(&one_rule(lines)));
    let mut facts = changing([]);
    facts.waivers.push(Waiver { rule: "r".into(), by: Person::named("ann"), reason: "fine".into() });
    let evaluation = Policy::combine(policies.into()).unwrap().evaluate(&facts);
    let statuses: Vec<_> = evaluation.rules.iter().map(|rule| rule.status).collect();
    assert_eq!((evaluation.verdict, statuses), (Verdict::Blocked, vec![RuleStatus::Failed, RuleStatus::Waived]));
}

#[test]
fn check_holds_a_lax_repository_to_its_organisations_tests() {
    let project = Project::new();
    project.write(".patchgate.yml", format!("version: 1{}", LAX.replace("risk: {model: calm.model}", "")));
    project.commit("Add a policy");
    project.branch("work").write("app.py", "x = 1\n").commit("Add the app");
    let organisation = project.outside("org.yml");
    std::fs::write(&organisation, format!("version: 1\n{}", one_rule("require: tests.failed == 0"))).unwrap();
    let check = ["check", "--policy", organisation.to_str().unwrap()];
    project.run(&check).exits(2).prints("undecided");
    project.write("junit.xml", r#"<testsuite><testcase name="test_a"><failure/></testcase></testsuite>"#);
    project.run(&check).exits(1).prints("the quarantine in .patchgate.yml is ignored");
}
