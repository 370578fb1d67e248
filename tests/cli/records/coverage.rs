//! Coverage against the base, and of parts of the repository.

use serde_json::json;

use super::{assert_holds, assert_unknown, check_by, junit, lcov, paragraph, project};
use crate::support::Project;

/// A change that adds a tested and an untested line to `web/ui.py`, and makes two lines of `app/calc.py` stop running.
fn falling() -> Project {
    let project = project();
    project.write("web/ui.py", "a = 1\nb = 2\n").commit("web");
    project.write("junit.xml", junit(&["t::a"]));
    project.write("lcov.info", lcov(&[("app/calc.py", "1111"), ("web/ui.py", "10")])).run(&["record"]).exits(0);
    project.branch("feature").write("web/ui.py", "a = 1\nb = 2\nc = 3\nd = 4\n# done\n").commit("change");
    project.write("junit.xml", junit(&["t::a"]));
    project.write("lcov.info", lcov(&[("app/calc.py", "1100"), ("web/ui.py", "1110")]));
    project
}

#[test]
fn the_total_and_its_parts_are_compared_with_the_base() {
    let project = falling();
    assert_holds(&project, "coverage.total == 62.5 && int(coverage.base) == 83 && int(coverage.delta) == -20");
    assert_holds(&project, "coverage.total_of('web/**') == 75 && coverage.base_of('web/**') == 50");
    assert_holds(&project, "coverage.delta_of('web/**') == 25 && coverage.delta_of('**', '!web/**') == -50");
    assert_holds(&project, "coverage.patch_of('web/**') == 50 && coverage.patch_of('app/**') == 100");
    assert_holds(&project, "coverage.lost == ['app/calc.py']");
    assert_unknown(&project, "coverage.total_of('wbe/**') > 0", "no coverage report lists a line of wbe/**");
}

#[test]
fn the_terminal_and_the_comment_name_the_untouched_files_that_lost_coverage() {
    let project = falling();
    insta::assert_snapshot!(paragraph(&project.run(&["check"]).exits(0).stdout, "coverage:"), @r"
    coverage: 50% of the changed lines; 62.5% in all (-20.8)
    1 untouched file lost coverage: app/calc.py (50%, was 100%)
    compared with: main at 658cd3e
    ");
    insta::assert_snapshot!(paragraph(&project.run(&["check", "--format", "markdown"]).stdout, "**1 untouched"), @r"**1 untouched file lost coverage:** `app/calc.py` (50%, was 100%)<br>**Coverage:** 50% of the changed lines; 62.5% in all (-20.8)<br>Compared with main at 658cd3e.");
}

#[test]
fn a_loss_of_less_than_a_point_is_given_in_lines() {
    let project = project();
    project.write("app/calc.py", "a = 1\n".repeat(400)).commit("long");
    let report = |missed: usize| lcov(&[("app/calc.py", &("0".repeat(missed) + &"1".repeat(400 - missed)))]);
    project.write("lcov.info", report(1)).run(&["record"]).exits(0);
    project.branch("feature").write("lcov.info", report(3)).run(&["check"]).prints("app/calc.py (2 lines)");
}

#[test]
fn coverage_that_is_carried_forward_is_said_to_be() {
    let project = project();
    project.write("lcov.info", lcov(&[("app/calc.py", "1111")])).run(&["record"]).exits(0);
    let measured = project.git(&["rev-parse", "--short=7", "HEAD"]);
    project.git(&["clean", "-fxq"]);
    project.commit("its coverage is lost");
    let recording = project.write("junit.xml", junit(&["t::a"])).run(&["record", "--coverage", "lcov.info"]);
    recording.exits(0).logs("no coverage is recorded").prints(&format!("(carried from {measured})"));
    project.branch("feature").write("lcov.info", lcov(&[("app/calc.py", "1100")]));
    project.run(&["check"]).prints(&format!("with coverage from {measured}"));
}

#[test]
fn totals_of_different_suites_are_not_compared() {
    let project = project();
    let suites =
        "  api: {junit: junit-api.xml, coverage: api.info}\n  web: {junit: junit-web.xml, coverage: web.info}\n";
    project.write(".patchgate.yml", format!("version: 1\nsuites:\n{suites}")).write("web/ui.py", "a = 1\n");
    project.commit("suites");
    project.write("junit-api.xml", junit(&["api::a"])).write("api.info", lcov(&[("app/calc.py", "1111")]));
    project.write("junit-web.xml", junit(&["web::a"])).run(&["record"]).exits(0).logs("no coverage is recorded");
    project.branch("feature").write("web.info", lcov(&[("web/ui.py", "0")]));
    assert_unknown(&project, "coverage.delta >= 0", "has no coverage of the suite `web`");
    assert_holds(&project, "tests.removed == []");
}

#[test]
fn a_rule_can_ask_about_each_file_and_line() {
    let project = falling();
    assert_holds(&project, "change.files.map(f, f.coverage) == [75]");
    let result = check_by(&project, "each: line\nrequire: line.covered", "json").exits(1).json();
    assert_eq!(result["rules"][0]["offenders"], json!([{"path": "web/ui.py", "line": 4, "message": null}]));
    std::fs::remove_file(project.root().join("lcov.info")).unwrap();
    check_by(&project, "each: line\nrequire: line.covered", "text").exits(2);
    check_by(&project, "each: file\nrequire: file.coverage > 0", "text").exits(2).prints("no coverage report");
}

#[test]
fn branches_are_facts_of_their_own() {
    let project = project();
    let report = |branches: &str| format!("SF:app/calc.py\nDA:1,1\nDA:2,1\nDA:3,1\nDA:4,1\n{branches}end_of_record\n");
    project.write("lcov.info", report("BRDA:1,0,0,1\nBRDA:1,0,1,1\n")).run(&["record"]).exits(0);
    project.branch("feature").write("app/calc.py", "a = 1\nb = 2\nc = 3 if a else 4\nd = 4\n").commit("change");
    project.write("lcov.info", report("BRDA:1,0,0,1\nBRDA:1,0,1,1\nBRDA:3,0,0,1\nBRDA:3,0,1,0\n"));
    assert_holds(
        &project,
        "coverage.branch_total == 75 && coverage.branch_patch == 50 && coverage.branch_delta == -25",
    );
    assert_holds(&project, "coverage.patch == 100 && coverage.delta == 0");
    project.write("lcov.info", report(""));
    assert_unknown(&project, "coverage.branch_patch > 0", "no coverage report counts branches");
}
