//! What a rule's result says.

use patchgate::policy::facts::{File, Person, Risk, Role, Tests, Waiver};
use patchgate::policy::{Facts, RuleStatus, Verdict};

use super::{approved_by, changing, file, judge, one_rule, policy, requiring, unknown};

fn sample() -> Facts {
    let mut facts = changing([file("db/1.sql", &["a", "token = hunter2"]), file("app.py", &["b"])]);
    facts.approvals = approved_by(vec![Person { role: Ok(Role::Write), ..Person::named("ann") }]);
    facts.risk = Ok(Risk { percentile: 94.0, ..Risk::default() });
    facts.tests = Ok(Tests { passed: 9, failed: 2, ..Tests::default() });
    facts.coverage.patch = Ok(79.999);
    facts
}

fn values(lines: &str) -> Vec<String> {
    judge(lines, &sample()).values.iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

#[test]
fn a_failure_gives_its_line_its_values_and_the_way_out() {
    let lines = "when: risk.percentile >= 90\nrequire: approvals.count >= 2 # two\nwaivable-by: [maintain]";
    let result = judge(lines, &sample());
    assert_eq!((result.source.line, result.source.text.as_str()), (5, "require: approvals.count >= 2"));
    assert_eq!(values(lines), ["approvals.count = 1", "risk.percentile = 94"]);
    assert_eq!(result.unblock.unwrap(), "get 1 more approval of 3f9c2ab");
    assert_eq!(result.waiver_line.unwrap(), format!("patchgate waive r {}: REASON", sample().change.head));
}

#[test]
fn only_the_values_that_decided_are_shown() {
    assert_eq!(values("require: tests.passed > 0 && tests.failed == 0"), ["tests.failed = 2"]);
    assert_eq!(values("require: coverage.patch >= 80"), ["coverage.patch = 79.999"]);
    assert_eq!(values("require: (change.added + 1) * 2 < 3"), ["(change.added + 1) * 2 = 8"]);
    assert_eq!(values(&requiring("!change.touches('db/')")), ["change.touches('db/') = true, for db/1.sql"]);
    assert_eq!(
        values("require: change.files.all(f, f.added < 2)"),
        ["change.files.all(f, f.added < 2) = false, for db/1.sql"]
    );
}

#[test]
fn advice_follows_the_condition() {
    for (condition, advice) in [
        ("2 < approvals.count", "get 2 more approvals of 3f9c2ab"),
        ("!(change.added > 2)", "bring `change.added` to at most 2"),
        ("approvals.by('admin')", "get an approval of 3f9c2ab from someone with the admin role"),
        ("tests.failed == 0 || approvals.by('@bob')", "fix the failing tests, or get an approval of 3f9c2ab from @bob"),
        ("change.only('*.py')", "take out the changes to db/1.sql"),
    ] {
        assert_eq!(judge(&requiring(condition), &sample()).unblock.unwrap(), advice);
    }
}

#[test]
fn a_rule_waits_for_people_only_if_approvals_would_do() {
    for (condition, waits) in [
        ("approvals.count >= 2", true),
        ("approvals.by('@bob') || tests.failed == 0", true),
        ("approvals.count >= 2 && tests.failed == 0", false),
        ("approvals.by('@author')", false),
        ("tests.failed == 0", false),
    ] {
        assert_eq!(judge(&requiring(condition), &sample()).waits_for_people, waits, "{condition}");
    }
}

#[test]
fn a_false_when_absorbs_an_unknown_and_an_unknown_when_does_not_pass() {
    let facts = Facts::default();
    assert_eq!(judge("when: false\nrequire: pr.draft", &facts).status, RuleStatus::Skipped);
    let result = judge("when: pr.draft\nrequire: true", &facts);
    assert_eq!((result.status, result.source.text.as_str()), (RuleStatus::Unknown, "when: pr.draft"));
}

#[test]
fn blocked_outranks_undecided_and_only_enforced_rules_count() {
    let verdict = |rules: &str| policy(&format!("rules: [{rules}]")).evaluate(&Facts::default()).verdict;
    assert_eq!(verdict("{id: a, require: pr.draft}, {id: b, require: true}"), Verdict::Undecided);
    assert_eq!(verdict("{id: a, require: pr.draft}, {id: b, require: false}"), Verdict::Blocked);
    assert_eq!(
        verdict("{id: a, require: pr.draft, level: warn}, {id: b, require: false, advisory: true}"),
        Verdict::Pass
    );
}

#[test]
fn an_offending_line_is_placed_but_its_text_is_not_repeated() {
    let each = judge("each: line\nrequire: '!line.text.contains(\"token\")'\nmessage: in {{ file.path }}", &sample());
    let offender = &each.offenders[0];
    assert_eq!((each.offenders.len(), offender.line, offender.message.as_deref()), (1, Some(2), Some("in db/1.sql")));
    let whole = judge("require: change.added_lines.all(l, !l.text.contains('token'))", &sample());
    assert_eq!(whole.status, RuleStatus::Failed);
    assert!(!format!("{each:?}{whole:?}").contains("hunter2"));
}

#[test]
fn an_unread_file_is_unknown_unless_the_rule_leaves_it_out() {
    let facts = changing([file("a.py", &["x"]), File { added_lines: unknown(), ..file("big.json", &[]) }]);
    let status = |when: &str| judge(&format!("each: line\nwhen: {when}\nrequire: line.text != 'y'"), &facts).status;
    assert_eq!(status("true"), RuleStatus::Unknown);
    assert_eq!(status("line.number > 0 && file.touches('*.py')"), RuleStatus::Passed);
    assert_eq!(judge("each: line\nrequire: line.text != 'x'", &facts).status, RuleStatus::Failed);
}

#[test]
fn a_waiver_counts_only_from_someone_entitled_who_is_not_the_author() {
    let waived = |by: Person, rule: &str, author_known: bool| {
        let mut facts = sample();
        facts.pr.author = if author_known { facts.pr.author } else { unknown() };
        facts.waivers.push(Waiver { rule: rule.into(), by, reason: "agreed".into() });
        judge("require: false\nwaivable-by: [maintain, '@acme/dba', '@Bob']", &facts).status == RuleStatus::Waived
    };
    let with_role = |login, role| Person { role: Ok(role), ..Person::named(login) };
    let in_team = |member| Person { teams: [("acme/dba".into(), member)].into(), ..Person::named("ann") };
    assert!(waived(with_role("ann", Role::Admin), "r", true));
    assert!(waived(in_team(Ok(true)), "r", true));
    assert!(waived(Person::named("BOB"), "r", true));
    assert!(!waived(with_role("ann", Role::Write), "r", true));
    assert!(!waived(in_team(unknown()), "r", true));
    assert!(!waived(with_role("Author", Role::Admin), "r", true));
    assert!(!waived(with_role("ann", Role::Admin), "other", true));
    assert!(!waived(with_role("ann", Role::Admin), "r", false));
}

#[test]
fn an_unknown_in_a_message_decides_nothing() {
    let result = judge("require: false\nmessage: '{{ pr.title }} has {{ change.paths }} {{ \"{{\" }}'", &sample());
    assert_eq!(
        (result.status, result.message.unwrap()),
        (RuleStatus::Failed, "(unknown) has db/1.sql, app.py {{".into())
    );
}

#[test]
fn a_suite_applies_unless_it_is_known_not_to() {
    let policy = policy(
        "suites:\n  a: {when: change.touches('db/')}\n  b: {when: change.touches('web/')}\n  c: {when: pr.draft}",
    );
    let applying: Vec<_> = policy.suites().iter().map(|suite| suite.applies(&sample())).collect();
    assert_eq!(applying, [true, false, true]);
}

#[test]
fn where_no_suite_applies_other_demands_stand() {
    let facts = Facts { tests: Ok(Tests { not_needed: true, ..Tests::default() }), ..sample() };
    assert_eq!(judge("require: tests.passed > 0 && coverage.total > 80", &facts).status, RuleStatus::Skipped);
    assert_eq!(judge("require: tests.failed == 0 && approvals.count > 1", &facts).status, RuleStatus::Failed);
}

#[test]
fn a_quarantine_covers_its_tests_through_its_last_day() {
    let policy =
        policy(&format!("{}quarantine: [{{test: 'net::get[*]*ok', until: 2027-03-01}}]", one_rule("require: true")));
    let (last, after) = ("2027-03-01".parse().unwrap(), "2027-03-02".parse().unwrap());
    assert!(policy.quarantines("net::get[ipv6] is ok", last) && policy.warnings(last).is_empty());
    assert!(!policy.quarantines("net::get[ipv6] is ok!", last) && !policy.quarantines("net::getok", last));
    assert!(!policy.quarantines("net::get[ipv6] is ok", after));
    assert_eq!(policy.warnings(after), ["p.yml:5: the quarantine of net::get[*]*ok ended on 2027-03-01"]);
}
