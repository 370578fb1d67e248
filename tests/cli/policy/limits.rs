//! Large policies and large changes.

use patchgate::policy::{Policy, RuleStatus};

use super::{changing, file, judge, one_rule, requiring};

#[track_caller]
fn refused(body: &str, says: &str) {
    let error = Policy::parse("p.yml", &format!("version: 1\n{body}")).unwrap_err();
    assert!(error.details().unwrap_or(error.message()).contains(says), "no {says:?} in {error:?}");
}

#[test]
fn a_policy_past_a_limit_is_refused() {
    refused(&"#".repeat(1 << 20), "larger than the limit of 1 MiB");
    refused(&format!("rules: {}{}", "[".repeat(40), "]".repeat(40)), "nested more than 32 deep");
    let doubling: String = (1..25).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    refused(&format!("a0: &a0 x\n{doubling}"), "aliases expanded");
    refused("rules: &a [*a]", "inside its own anchor");
    refused(&format!("rules:\n{}", "- {}\n".repeat(1_001)), "at most 1000 rules");
    for (condition, says) in [
        (format!("{}true{}", "[".repeat(30), "]".repeat(30)), "nested more than 24 deep"),
        ("1 + ".repeat(499) + "1", "operations deep"),
        ("true ? 1 : ".repeat(160) + "1", "operations deep"),
        ("facts.a".to_owned() + &".b".repeat(245) + ".size()", "operations deep"),
        ("1 + ".repeat(50_000) + "1", "at most 500 names"),
        (format!("change.touches({})", ["'a'"; 2_001].join(",")), "at most 2000 globs"),
    ] {
        refused(&one_rule(&requiring(&condition)), says);
    }
}

#[test]
fn a_rule_that_costs_too_much_is_unknown() {
    let facts = changing((0..100).map(|_| file("a", &[&"x".repeat(100_000)])));
    let squared = "change.added_lines.all(a, change.added_lines.all(b, a.text + b.text != ''))";
    let result = judge(&requiring(squared), &facts);
    assert_eq!(result.status, RuleStatus::Unknown);
    assert!(result.message.unwrap().contains("limit of 100,000,000 steps"));
    let swollen = judge(
        &requiring("change.added_lines.all(a, a.text.replace('x', a.text) != '')"),
        &changing([facts.change.files[0].clone()]),
    );
    assert!(swollen.message.unwrap().contains("over 64 MiB"));
}

#[test]
fn asking_about_the_whole_change_for_each_of_20000_files_stays_within_the_limit() {
    let facts = changing((0..20_000).map(|n| file(&format!("src/{n}.go"), &["x"])));
    let result = judge("each: file\nwhen: change.added > 0\nrequire: file.path + '.md' in change.paths", &facts);
    assert_eq!((result.message.unwrap().as_str(), result.offenders.len()), ("broken by 20,000 files", 10_000));
}
