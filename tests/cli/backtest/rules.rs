//! What is counted for each rule.

use serde_json::{Value, json};

use super::{backtest, lines, policy, shop};
use crate::support::Project;

const NO_BILLING: &str = "id: no-billing, require: \"!change.touches('billing/**')\"";

fn replay(project: &Project, rules: &[&str]) -> Value {
    backtest(project, &["--policy", &policy(project, rules)])
}

fn counts(firing: &Value) -> Value {
    json!([firing["fired"], firing["settled"], firing["fixed"]])
}

#[test]
fn a_rule_stands_beside_a_size_limit_that_fires_as_often() {
    let project = shop();
    let result = replay(&project, &[NO_BILLING, "id: small, require: change.added < 10", "id: calm, require: true"]);
    assert_eq!((&result["settled"], &result["fixed"]), (&6.into(), &2.into()));
    let [billing, small, calm] = [0, 1, 2].map(|at| &result["rules"][at]["firing"]);
    assert_eq!(counts(billing), json!([4, 2, 1]));
    assert_eq!(billing["size_limit"], json!({"lines_added": 30, "fixed": 1.0}));
    assert_eq!(counts(small), json!([3, 3, 1]));
    assert_eq!(small["size_limit"], json!({"lines_added": 10, "fixed": 1.0}));
    assert_eq!((counts(calm), &calm["size_limit"]), (json!([0, 0, 0]), &Value::Null));
    assert_eq!(counts(&result["blocked"]), json!([7, 5, 2]));
    assert_eq!(result["changes"][1]["fired"], json!(["no-billing"]));
}

#[test]
fn the_text_says_what_was_counted_and_what_could_not_be() {
    let project = shop();
    let reviewed = "id: reviewed, level: warn, when: change.added >= 30, require: approvals.count >= 2";
    let path = policy(&project, &[NO_BILLING, reviewed, "id: green, require: tests.failed == 0"]);
    let text = project.run(&["backtest", "--policy", &path]).exits(0).stdout;
    let expected = "\
Of the 6 at least 90 days old, 2 (33%) later needed a fix. It is too soon to tell for the other 3.

  rule        level  would have fired  needed a fix  a size limit as strict  needed a fix
  no-billing  block           4 (44%)  1 of 2 (50%)           from 30 lines  1 of 2 (50%)
  reviewed *   warn           2 (22%)  1 of 2 (50%)           from 30 lines  1 of 2 (50%)

* Counted wherever it would have asked for what git does not record: reviewed (approvals).
Not replayed, as git does not record what it needs: green (tests).
";
    assert!(text.contains(expected) && text.contains("these figures may be chance"), "{text}");
}

#[test]
fn every_fact_that_git_lacks_is_named_and_none_is_guessed() {
    let project = shop();
    let cases = [
        ("pr.title != ''", "pr.title"),
        ("!('wip' in pr.labels)", "pr.labels"),
        ("pr.author_is('write')", "pr.author_is"),
        ("approvals.codeowners", "approvals"),
        ("coverage.patch > 50", "coverage"),
        ("size(suspects) == 0", "suspects"),
        ("facts.audit.high == 0", "facts.audit"),
    ];
    let rules = Vec::from_iter((0..).zip(cases).map(|(at, (test, _))| format!("id: r{at}, require: \"{test}\"")));
    let result = replay(&project, &Vec::from_iter(rules.iter().map(String::as_str)));
    for (at, (_, name)) in cases.into_iter().enumerate() {
        let rule = &result["rules"][at];
        assert_eq!(
            [&rule["replayed"], &rule["unrecorded"], &rule["firing"]],
            [&json!("not"), &json!([name]), &Value::Null]
        );
    }
}

#[test]
fn lines_messages_and_risk_are_replayed() {
    let result = replay(
        &shop(),
        &[
            "id: text, each: line, require: \"!line.text.contains('rest(')\"",
            "id: subjects, when: '!pr.draft && !pr.bot_only', require: \"change.commits.all(c, c.subject != 'Add tax')\"",
            "id: share, each: file, when: file.path == 'shop/big.py', require: file.risk < 0.9",
            "id: risk, require: risk.probability > 1",
        ],
    );
    let fired = [0, 1, 2, 3].map(|at| (&result["rules"][at]["replayed"], &result["rules"][at]["firing"]["fired"]));
    assert_eq!(json!(fired), json!([["fully", 2], ["fully", 1], ["fully", 2], ["fully", 9]]));
}

#[test]
fn a_young_change_counts_as_neither_fixed_nor_sound() {
    let project = shop();
    project.write("billing/new.py", lines("new", 5).replace("work(new, 2)", "rest(new, 2)")).commit("Fix a leak");
    let of_new = |flags: &[&str]| backtest(&project, flags)["changes"][3]["needed_fix"].clone();
    assert_eq!((of_new(&[]), of_new(&["--settle-days", "0"])), (Value::Null, json!(true)));
    project.run(&["backtest", "--settle-days", "900"]).exits(0).prints("All are under 900 days old");
}

#[test]
fn a_merge_is_one_change_and_only_a_fix_after_it_counts() {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    for (name, is_mended_in_time) in [("early", true), ("late", false)] {
        let (path, mended) = (format!("{name}.py"), lines(name, 4).replace(", 2)", ", 20)"));
        project.branch(name).write(&path, lines(name, 4)).commit("Add");
        project.write(format!("{name}_more.py"), "a = 1\n").commit("Add more");
        if is_mended_in_time {
            project.write(&path, &mended).commit("Fix a crash");
        }
        project.switch("main").git(&["merge", "-q", "--no-ff", "-m", &format!("Merge {name}"), name]);
        if !is_mended_in_time {
            project.wait_days(100).write(&path, &mended).commit("Fix a crash");
        }
    }
    let result = replay(&project, &["id: linear, require: \"change.commits.all(c, !c.is_merge)\""]);
    let changes = result["changes"].as_array().unwrap().iter();
    let changes = Vec::from_iter(changes.map(|it| [&it["subject"], &it["lines_added"], &it["needed_fix"]]));
    assert_eq!(json!(changes), json!([["Fix a crash", 1, null], ["Merge late", 5, true], ["Merge early", 5, false]]));
    assert_eq!(result["rules"][0]["firing"]["fired"], 0);
}

#[test]
fn changes_that_tie_at_the_size_limit_count_in_part() {
    let project = shop();
    project.wait_days(100).commit("Wait");
    // Three changes add one line, and the limit takes one of them.
    let fix = project.git(&["rev-parse", "main~2"]);
    project.write("bad.csv", format!("bug\n{fix}\n"));
    let path = policy(&project, &["id: seven, require: change.added >= 30"]);
    let firing = &backtest(&project, &["--policy", &path, "--labels", "bad.csv"])["rules"][0]["firing"];
    assert_eq!((&firing["settled"], &firing["size_limit"]), (&json!(7), &json!({"lines_added": 1, "fixed": 0.33})));
}

#[test]
fn a_subject_stays_text_in_the_page() {
    let project = shop();
    project.write("billing/x.py", "a = 1\n").commit("<script>alert(1)</script> \u{1b}[2J");
    let page = project.run(&["backtest", "--format", "html", "--policy", &policy(&project, &[NO_BILLING])]).exits(0);
    assert!(!page.stdout.contains("<script>") && !page.stdout.contains('\u{1b}'));
    page.prints("&lt;script&gt;").prints("<td>from 30 lines</td>");
}
