//! `policy check`.

use patchgate::policy::{ERROR_CODES, Policy};

use super::{in_project, one_rule, requiring};
use crate::support::Project;

#[track_caller]
fn refused(lines: &str, says: &str) {
    let error = Policy::parse("p.yml", &format!("version: 1\n{}", one_rule(lines))).expect_err(lines);
    let details = error.details().unwrap();
    assert!(details.contains(says) && error.message().ends_with(" 1 error"), "no lone {says:?} in:\n{details}");
}

#[test]
fn every_error_shows_at_once_in_its_place() {
    let project = Project::new();
    let text = "\
version: 1
rules:
  - id: calm
    when: !pr.draft
    require: >-
      pr.title != \"é\" &&
      risk.percentil < 90
  - id: calm
    requires: true
";
    project.write(".patchgate.yml", text);
    insta::assert_snapshot!(project.run(&["policy", "check"]).exits(2).stderr, @r#"
    error: .patchgate.yml has 4 errors
    error[yaml-trap]: YAML reads a value that starts with `!` as a tag
     --> .patchgate.yml:4:11
      |
    4 |     when: !pr.draft
      |           ^^^^^^^^^
      |
      = help: put the whole value in single quotes, or on its own line under `>-`

    error[unknown-name]: `risk` has no field `percentil`
     --> .patchgate.yml:7:12
      |
    7 |       risk.percentil < 90
      |            ^^^^^^^^^
      |
      = help: did you mean `percentile`?

    error[duplicate]: the id `calm` is used twice
     --> .patchgate.yml:8:9
      |
    8 |   - id: calm
      |         ^^^^
      |
      = help: it is also on line 3

    error[unknown-key]: unknown key `requires`
     --> .patchgate.yml:9:5
      |
    9 |     requires: true
      |     ^^^^^^^^
      |
      = help: did you mean `require`?
    "#);
}

#[test]
fn a_mistake_in_a_condition_is_found_without_running_it() {
    for (condition, says) in [
        ("false && risk.scor > 3", "expected one of `probability`"),
        ("test.failed == 0", "did you mean `tests`?"),
        ("'a' in labels", "did you mean `pr.labels`?"),
        ("file.added < 9", "give the rule `each: file`"),
        ("change.files.all(f, f.pth != '')", "did you mean `path`?"),
        ("risk.level > 3", "cannot compare string with int"),
        ("risk.level >= 'medium'", "has no order"),
        ("risk.level in ['hihg']", "did you mean `high`?"),
        ("risk.probability > 50", "it goes from 0 to 1"),
        ("pr.body != null", "is never null"),
        ("pr.author == '@ann'", "a login has no `@`"),
        ("pr.author == 'renovate[bot]'", "`pr.bot_only`"),
        ("pr.author.endsWith('[bot]')", "`pr.bot_only`"),
        ("tests.failed", "expected true or false, found int"),
        ("tests.flaky / tests.passed < 0.05", "drops the fraction"),
        ("pr.labels.contains('a')", "write `item in list`"),
        ("pr.title.startswith('a')", "did you mean `startsWith`?"),
        ("pr.title.contains(1)", "expected string, found int"),
        ("change.touches()", "wrong number of arguments"),
        ("change.touches('a[')", "not a valid glob"),
        ("change.touches('src/**.py')", "whole folders"),
        (r"change.touches(r'src\main')", "separated by `/`"),
        ("change.touches('!docs/**')", "only exclude"),
        ("change.touches(pr.title)", "expected a glob in quotes"),
        ("pr.title.matches('(')", "unclosed group"),
        (r"pr.title.matches('\d')", "put `r` before the quote"),
        (r"pr.title.matches('\bwip')", "is a backspace"),
        ("approvals.by('acme/dba')", "not a role, a user or a team"),
        ("has(risk.level)", "`has` is only for"),
        ("has(facts.scan)", "`has` is only for"),
        ("suites.unit.failed == 0", "no suite `unit`"),
        ("pr.draft and true", "write `&&`"),
        ("tests.failed = 0", "compare with `==`"),
        ("pr.title == “a”", "straight quotes"),
        ("coverage.patch >= 80%", "without `%`"),
        ("now.date > '2027-1-4'", "write a day as"),
        ("now.time < '9:30'", "write a time as"),
        ("now.weekday == 8", "it goes from 1 to 7"),
        ("conditions.small", "no condition `small`"),
        ("(pr.draft", "ends too soon"),
    ] {
        refused(&requiring(condition), says);
    }
}

#[test]
fn yaml_traps_are_explained() {
    for (lines, says) in [
        ("require: ! pr.draft", "as a tag"),
        ("require: !change.touches(\"a\")", "as a tag"),
        ("require:\n  !pr.draft", "as a tag"),
        ("require: pr.title.startsWith(\"fix: \")", "`: ` as the end of a key"),
        ("require: pr.draft ? true : false", "`: ` as the end of a key"),
        ("require: pr.body.contains(\"see #\")", "start of a comment"),
        ("require: \"wip\" in pr.labels", "at its closing quote"),
        ("require: [1].all(n, n > 0)", "as a list"),
        ("require: true\nmessage: see #12", "start of a comment"),
        ("require: true\nmessage: {{ pr.title }} is bad", "starts with `{{`"),
        ("require: true\nwaivable-by: [@acme/dba]", "does not allow `@`"),
        ("require: true\nrequire: false", "given twice"),
        ("require: true\nmessage: a {{ pr.titel }}", "did you mean `title`?"),
        ("when: true", "`require` is missing"),
    ] {
        refused(lines, says);
    }
}

#[test]
fn a_file_that_is_not_a_policy_is_refused() {
    let project = Project::new();
    project.run(&["policy", "check"]).exits(2).logs("there is no .patchgate.yml here");
    for (text, says) in [
        ("", "`version` is missing"),
        ("version:\u{a0}1\nrules: []", "no-break space"),
        ("version: 2", "only version 1"),
        ("- id: a", "expected a mapping"),
        ("version: 1\n---\nrules: []", "second YAML document"),
        ("version: 1\nrules:\n\t- id: a", "not valid YAML"),
        ("version: 1\nsuites: {a: {when: tests.failed == 0}}", "only `change` and `pr`"),
        ("version: 1\nquarantine: [{test: a, until: 03-01-27}]", "YYYY-MM-DD"),
        ("version: 1\nquarantine: [{test: '*', until: 2027-01-01}]", "every test"),
        ("version: 1\nconditions: {a: conditions.a}", "no condition `a` is defined before this"),
        ("version: 1\nconditions: {a: file.added > 1}\nactions: [{when: conditions.a, label: x}]", "reads `file`"),
        (
            "version: 1\nconditions: \n  a: pr.author == 'x[bot]'\nrules: [{id: r, require: conditions.a}]",
            "pr.bot_only",
        ),
        ("version: 1\nconditions: {a: tests.failed == 0}\nsuites: {s: {when: conditions.a}}", "only `change` and `pr`"),
        ("version: 1\nactions: [{when: pr.draft}]", "this action does nothing"),
        ("version: 1\nactions: [{when: pr.draft, label: 'a,b'}]", "cannot be a label"),
        ("version: 1\nactions: [{when: pr.draft, request-review: admin}]", "a role cannot be asked"),
        ("version: 1\nrules: [{id: r, require: pr.draft, request-review: true}]", "waits for no user or team"),
        ("version: 1\nrisk: {model: ../x}", "outside the repository"),
    ] {
        project.write(".patchgate.yml", text).run(&["policy", "check"]).exits(2).logs(says);
    }
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let project = Project::new();
    let text = format!("version: 1\n{}", one_rule(&requiring("tests.failed == 0")));
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), text.replace('\n', "\r\n").into_bytes(), utf16] {
        project.write(".patchgate.yaml", bytes).run(&["policy", "check"]).exits(0).prints("1 rule; reads tests");
    }
}

#[test]
fn the_manual_lists_every_code_with_an_example_that_gives_it() {
    let manual = std::fs::read_to_string(in_project("docs/policy-errors.md")).unwrap();
    let mut listed = Vec::new();
    for row in manual.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<&str> = row.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
        let (code, example) = (cells[1], cells[3].to_owned());
        let text = match example.split(':').next() {
            Some("version") => example,
            Some("rules") => format!("version: 1\n{example}"),
            Some("require") => format!("version: 1\n{}", one_rule(&example)),
            _ => format!("version: 1\n{}", one_rule(&format!("require: true\n{example}"))),
        };
        let error = Policy::parse("p.yml", &text).expect_err(row);
        assert!(error.details().unwrap().starts_with(&format!("error[{code}]")), "{row}\n{error:?}");
        listed.push(code);
    }
    assert_eq!(listed, ERROR_CODES);
}
