//! Tests that a change removes, skips or slows down, and those that it only moves.

use serde_json::{Value, json};

use super::{SKIPPED, assert_holds, check, junit, paragraph, project, record};

/// Files, and the tests that they hold.
pub struct State<'a>(pub &'a [(&'a str, &'a str)], pub &'a [&'a str]);

pub fn removed(State(old_files, old_tests): State, State(new_files, new_tests): State) -> Value {
    let project = project();
    old_files.iter().for_each(|(path, text)| _ = project.write(path, text));
    record(&project, old_tests);
    project.branch("feature");
    old_files.iter().for_each(|(path, _)| _ = project.git(&["rm", "-q", path]));
    new_files.iter().for_each(|(path, text)| _ = project.write(path, text));
    check(&project, new_tests)["comparison"]["removed"].take()
}

const SUM: &str = "def test_sum():\n    cart = Cart([1, 2])\n    assert cart.total() == 3\n";
const WITH_SUM: State = State(&[("tests/test_a.py", SUM)], &["tests.test_a::test_sum"]);

#[test]
fn a_test_that_moved_or_was_renamed_is_not_removed() {
    let renamed = SUM.replace("test_sum", "test_adds_up");
    let reworked = "def test_sum_of_two():\n    cart = Cart([1, 2], tax=0)\n    assert cart.sum == 3\n";
    for (path, text, tests) in [
        ("tests/test_b.py", SUM, &["tests.test_b::test_sum"][..]),
        ("tests/test_a.py", &renamed, &["tests.test_a::test_adds_up"]),
        ("tests/test_b.py", &renamed, &["tests.test_b.TestCart::test_adds_up"]),
        ("tests/test_a.py", reworked, &["tests.test_a::test_sum_of_two"]),
        ("tests/test_a.py", SUM, &["tests.test_a::test_sum[1]", "tests.test_a::test_sum[2]"]),
    ] {
        assert_eq!(removed(WITH_SUM, State(&[(path, text)], tests)), json!([]), "{tests:?}");
    }
}

#[test]
fn another_test_in_its_place_does_not_hide_a_removal() {
    let other = "def test_empty():\n    assert not Cart([]).items\n";
    let after = State(&[("tests/test_a.py", other)], &["tests.test_a::test_empty"]);
    assert_eq!(removed(WITH_SUM, after), json!(["tests.test_a::test_sum"]));
}

#[test]
fn rows_may_change_but_not_become_fewer() {
    let before = || State(&[], &["t::test_n[1]", "t::test_n[2]", "p::TestN/one", "p::TestN/two"]);
    assert_eq!(removed(before(), State(&[], &["t::test_n[3]", "t::test_n[4]", "p::TestN/1", "p::TestN/2"])), json!([]));
    let after = State(&[], &["t::test_n[1]", "p::TestN/one", "p::TestN/two", "p::TestN/three"]);
    assert_eq!(removed(before(), after), json!(["t::test_n[2]"]));
}

#[test]
fn tests_can_be_folded_into_the_rows_of_one() {
    let single = |name: &str, value: &str| {
        format!(
            "def test_bad_{name}():\n    field = Url(strict=True)\n    assert field.errors({value}) == ['bad url']\n"
        )
    };
    let before = single("none", "None") + &single("empty", "''") + SUM;
    let table = "@rows(None, '')\ndef test_refuses_a_bad_url(value):\n    field = Url(strict=True)\n    with raises(Invalid):\n        field.parse(value)\n";
    let rows = ["t::test_refuses_a_bad_url[0]", "t::test_refuses_a_bad_url[1]", "t::test_refuses_a_bad_url[2]"];
    let found = removed(
        State(&[("tests/test_a.py", &before)], &["t::test_bad_none", "t::test_bad_empty", "t::test_sum"]),
        State(&[("tests/test_a.py", table)], &rows),
    );
    assert_eq!(found, json!(["t::test_sum"]));
}

#[test]
fn titles_and_their_groups_can_be_renamed() {
    let spec = |group: &str, title: &str, body: &str| {
        format!("describe('{group}', () => {{\n  it('{title}', () => {{\n    {body}\n  }});\n}});\n")
    };
    let body = "expect(total([1, 2])).toBe(3);";
    for (group, title, new_body, expected) in [
        ("basket", "adds up", body, json!([])),
        ("cart", "has a total", body, json!([])),
        ("cart", "can be empty", "assert.ok(isEmpty(new Cart()));", json!(["c::cart adds up"])),
    ] {
        let found = removed(
            State(&[("cart.test.js", &spec("cart", "adds up", body))], &["c::cart adds up"]),
            State(&[("cart.test.js", &spec(group, title, new_body))], &[&format!("c::{group} {title}")]),
        );
        assert_eq!(found, expected, "{group} {title}");
    }
}

#[test]
fn what_the_default_branch_removed_since_an_older_record_is_not_the_changes_doing() {
    let project = project();
    let file = |names: &[&str]| names.iter().map(|name| format!("def test_{name}():\n    pass\n")).collect::<String>();
    project.write("tests/test_a.py", file(&["a", "b", "c"]));
    record(&project, &["tests.test_a::test_a", "tests.test_a::test_b", "tests.test_a::test_c"]);
    project.write("tests/test_a.py", file(&["a", "c"])).commit("not recorded");
    project.branch("feature").write("tests/test_a.py", file(&["a"]));
    assert_eq!(check(&project, &["tests.test_a::test_a"])["comparison"]["removed"], json!(["tests.test_a::test_c"]));
}

#[test]
fn what_others_did_since_an_older_record_hides_no_removal() {
    let project = project();
    let rows = |rows: &str, more: &str| format!("@rows({rows})\ndef test_n(n):\n    assert n\n{more}");
    project.write("tests/test_a.py", rows("1, 2", "")).write("tests/test_b.py", SUM);
    record(&project, &["tests.test_a::test_n[1]", "tests.test_a::test_n[2]", "tests.test_b::test_sum"]);
    project
        .write("tests/test_a.py", rows("1, 2", "# A remark.\n"))
        .write("tests/test_c.py", SUM)
        .commit("not recorded");
    project.branch("feature").write("tests/test_a.py", rows("1", "# A remark.\n")).write("tests/test_b.py", "");
    let outcome = check(&project, &["tests.test_a::test_n[1]", "tests.test_c::test_sum"]);
    assert_eq!(outcome["comparison"]["removed"], json!(["tests.test_a::test_n[2]", "tests.test_b::test_sum"]));
}

#[test]
fn a_test_is_slower_only_beyond_what_the_machine_explains() {
    let project = project();
    let run = |usual: f64, odd: f64| {
        let usual = (0..10).map(move |number| format!("t::usual{number}||{usual}"));
        usual.chain([format!("t::odd||{odd}")]).collect::<Vec<_>>()
    };
    record(&project, &run(1.0, 1.0));
    check(project.branch("feature"), &run(4.0, 5.0));
    assert_holds(&project, "tests.slower == []");
    check(&project, &run(1.0, 5.0));
    assert_holds(&project, "tests.slower == ['t::odd']");
}

#[test]
fn the_terminal_and_the_comment_mention_them_without_any_rule() {
    let project = project();
    record(&project, &["t::kept||0.5", "t::gone @all", "t::moved", &format!("t::idle|{SKIPPED}")]);
    project.branch("feature").commit("change");
    project.write("junit.xml", junit(&["t::kept||9", &format!("u::moved|{SKIPPED}")]));
    insta::assert_snapshot!(paragraph(&project.run(&["check"]).exits(0).stdout, "tests:"), @r"
    tests: 1 passed, 1 skipped
    1 test removed: t::gone @all
    1 test newly skipped: t::moved
    1 test got much slower: t::kept (9.0 s, was 0.5 s)
    compared with: main at ebb2919
    ");
    let comment = project.run(&["check", "--format", "markdown"]).stdout;
    insta::assert_snapshot!(paragraph(&comment, "**1 test removed"), @r"**1 test removed:** `t::gone @all`<br>**1 test newly skipped:** `t::moved`<br>**1 test got much slower:** `t::kept` (9.0 s, was 0.5 s)<br>Compared with main at ebb2919.");
}

#[test]
fn the_starter_policy_is_quiet_without_a_record_and_warns_with_one() {
    let project = project();
    project.write(".patchgate.yml", include_str!("../../../src/scaffold/init/policy.yml"));
    let remarks = |outcome: Value| {
        let rules = outcome["rules"].as_array().unwrap().iter();
        let shown = rules.filter(|rule| rule["status"] != "passed" && rule["status"] != "skipped");
        json!([outcome["verdict"], shown.map(|rule| &rule["id"]).collect::<Vec<_>>()])
    };
    let old_failure = super::failing("t::old", "boom");
    project.commit("policy");
    assert_eq!(remarks(check(project.branch("early"), &["t::a"])), json!(["pass", []]));
    record(project.switch("main"), &[&old_failure, "t::a", "t::b"]);
    let outcome = check(project.branch("late"), &[&old_failure, "t::a"]);
    assert_eq!(remarks(outcome), json!(["pass", ["old-failures", "keep-tests"]]));
}
