//! What conditions mean.

use patchgate::policy::facts::File;
use patchgate::policy::{Facts, RuleStatus};
use serde_json::json;

use super::{changing, file, judge, one_rule, policy, requiring};

#[track_caller]
fn truth(condition: &str, facts: &Facts) -> Option<bool> {
    match judge(&requiring(condition), facts).status {
        RuleStatus::Unknown => None,
        status => Some(status == RuleStatus::Passed),
    }
}

#[test]
fn an_unknown_is_absorbed_only_where_another_operand_decides() {
    for (condition, expected) in [
        ("tests.failed == 0", None),
        ("!(tests.failed == 0)", None),
        ("tests.failed == 0 && false", Some(false)),
        ("false && tests.failed == 0", Some(false)),
        ("tests.failed == 0 && true", None),
        ("tests.failed == 0 || true", Some(true)),
        ("tests.failed == 0 || false", None),
        ("tests.failed == 0 ? true : true", None),
        ("tests.failed * 0 == 0", None),
        ("1 in [1, tests.failed]", None),
        ("[1, 2].exists(n, n == 2 || pr.draft)", Some(true)),
        ("[1, 2].all(n, n == 1 && pr.draft)", Some(false)),
        ("[1, 2].all(n, n == 2 || pr.draft)", None),
        ("size([1, 2].filter(n, n == 2 || pr.draft)) > 0", None),
        ("has(facts.scan.errors)", None),
    ] {
        assert_eq!(truth(condition, &Facts::default()), expected, "{condition}");
    }
}

#[test]
fn ints_and_decimals_mix() {
    for condition in ["1 == 1.0", "1 < 1.5", "2 * 0.75 == 1.5", "7 / 2 == 3", "double(7) / 2 == 3.5", "2.0 in [1, 2]"] {
        assert_eq!(truth(condition, &Facts::default()), Some(true), "{condition}");
    }
    for condition in ["1 / 0 == 0", "0.0 / 0 < 1", "9223372036854775807 + 1 > 0", "double('NaN') < 1"] {
        assert_eq!(truth(condition, &Facts::default()), None, "{condition}");
    }
}

#[test]
fn functions_do_what_the_manual_says() {
    for condition in [
        r#"size("né") == 2 && [1].size() == 1"#,
        r#"" A b ".trim().lowerAscii().upperAscii() == "A B""#,
        r#""a/b".split("/") == ["a", "b"] && ["a", "b"].join("+").replace("+", "") == "ab""#,
        r#"[1, 2].map(n, n > 1, n * 2).sum() == 4 && [1, 2].exists_one(n, n > 1)"#,
        r#"int("12") + int(1.9) == 13 && string(1.5) + string(true) == "1.5true""#,
        r#"{"a": 1}["a"] == 1 && "a" in {"a": 1} && -(1 + 1) == -2"#,
        r#"[[1], [2]].all(x, x.all(x, x > 0) && size(x) == 1)"#,
    ] {
        assert_eq!(truth(condition, &Facts::default()), Some(true), "{condition}");
    }
}

#[test]
fn outside_json_that_lacks_a_field_or_has_the_wrong_type_is_unknown() {
    let mut facts = Facts::default();
    facts.facts.insert("npm-audit".into(), Ok(json!({"high": "3", "low": null, "found": [{"id": 7}]})));
    let audit = |rest: &str| judge(&requiring(&format!(r#"facts["npm-audit"]{rest}"#)), &facts);
    assert_eq!(audit(".found[0].id == 7.0").status, RuleStatus::Passed);
    assert_eq!(audit(".low == null").status, RuleStatus::Passed);
    assert!(audit(".critical == 0").message.unwrap().ends_with(r#"there is no "critical""#));
    assert!(audit(".high < 1").message.unwrap().ends_with(r#"cannot compare "3" with 1"#));
    assert!(audit(".high").message.unwrap().ends_with(r#""3" is not true or false"#));
    assert!(judge("require: facts.other.ok", &facts).message.unwrap().contains("--fact other=FILE.json"));
}

#[test]
fn globs_work_as_in_codeowners() {
    for (globs, path, expected) in [
        (r#""*.sql""#, "db/a.sql", true),
        (r#""/*.sql""#, "db/a.sql", false),
        (r#""db/*""#, "db/old/a.sql", false),
        (r#""db/**""#, "db/old/a\n.sql", true),
        (r#""db/**""#, "app/db/a.sql", false),
        (r#""db""#, "app/db/a.sql", true),
        (r#""db/""#, "db", false),
        (r#""./db/old""#, "db/old/a.sql", true),
        (r#""db/old""#, "db/older/a.sql", false),
        (r#""**""#, ".github/x.yml", true),
        (r#"["a", "*.{js,ts}"]"#, "web/a.ts", true),
        (r#""db/**", "!*.md""#, "db/README.md", false),
    ] {
        let touches = truth(&format!("change.touches({globs})"), &changing([file(path, &[])]));
        assert_eq!(touches, Some(expected), "{globs} on {path}");
    }
}

#[test]
fn a_rename_counts_under_both_names() {
    let facts = changing([File { old_path: Some("auth/login.py".into()), ..file("docs/login.py", &[]) }]);
    for condition in [
        r#"change.touches("auth/**") && change.touches("docs/**") && !change.only("docs/**")"#,
        r#"change.files.all(f, f.touches("auth/**") && !f.within("docs/**"))"#,
        r#""auth/login.py" in change.paths"#,
    ] {
        assert_eq!(truth(condition, &facts), Some(true), "{condition}");
    }
}

#[test]
fn a_policy_needs_only_what_it_reads() {
    let plain = policy(&one_rule(r#"require: change.touches("a")"#)).needs();
    assert!(!(plain.pr() || plain.approvals() || plain.risk() || plain.lines() || plain.tests() || plain.roles));

    let lines =
        "each: line\nwhen: file.risk > 0.5\nrequire: approvals.by('@Acme/DBA') || facts.scan.ok\nwaivable-by: admin";
    let needs = policy(&one_rule(lines)).needs();
    assert!(needs.lines() && needs.file_risk() && needs.approvals() && needs.roles && needs.waivers && needs.pr());
    assert!(!needs.codeowners() && !needs.commits());
    assert_eq!((needs.teams, needs.facts), (["acme/dba".into()].into(), ["scan".into()].into()));
}

#[test]
fn another_tools_value_of_the_wrong_type_is_unknown() {
    let mut facts = Facts::default();
    facts.facts.insert("scan".into(), Ok(json!({"exit": "1", "failed": "true", "mixed": ["a", 1]})));
    for (condition, expected) in [
        ("facts.scan.exit != 1", None),
        ("facts.scan.failed == true", None),
        ("facts.scan.exit in [1, 2]", None),
        ("facts.scan.exit != null", Some(true)),
        ("1 in facts.scan.mixed", Some(true)),
        ("facts.scan.mixed == []", Some(false)),
    ] {
        assert_eq!(truth(condition, &facts), expected, "{condition}");
    }
}
