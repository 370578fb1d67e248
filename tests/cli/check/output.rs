//! What `check` prints.

use super::*;
use crate::support::Run;

#[test]
fn a_failed_rule_shows_its_line_its_values_and_the_way_out() {
    let project = gated(&format!("{GUARD}    waivable-by: [maintain]\n"));
    let head = project.write("db/schema.sql", "drop table shop;\n").commit("Drop");
    let run = project.run(&["check"]).exits(1).prints("✗ blocked: 1 of 1 rule failed   (main..feature, 1 file, +1 -1)");
    let run = run.prints("╭─ .patchgate.yml:5").prints("require: approvals.count >= 1").prints("approvals.count = 0");
    run.prints("to unblock:").prints(&format!("patchgate waive guard {head}:")).prints("no pull request yet");
}

#[test]
fn advisory_mode_says_what_it_would_do() {
    let project = gated(GUARD);
    project.write("db/schema.sql", "").run(&["check", "--advisory"]).exits(0).prints("would block");
    let decision = decision(&project, &["--advisory"], 0);
    assert_eq!((decision["verdict"].as_str(), decision["enforced"].as_str()), (Some("blocked"), Some("pass")));

    let project = gated(&format!("{GUARD}    advisory: true\n"));
    project.write("db/schema.sql", "").run(&["check"]).exits(0).prints("guard (would block)");
}

#[test]
fn outside_text_stays_text() {
    let project = gated(TESTS_PASS);
    project.write("junit.xml", RED.replace("adds", "a&#10;::error::b ##[error]c &#x9b;2J\u{202e}"));
    for format in ["text", "json"] {
        let printed = project.run(&["check", "--format", format]).exits(1).prints("::error::b").stdout;
        assert!(
            !printed.contains("##[") && !printed.lines().any(|line| line.trim_start().starts_with("::")),
            "{printed}"
        );
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{printed}");
    }
}

#[test]
fn colour_obeys_the_usual_variables() {
    let project = gated(GUARD);
    let coloured = |variables: &[(&str, &str)]| {
        Run::of(project.command().arg("check").envs(variables.to_vec())).stdout.contains('\u{1b}')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn verbose_logs_each_stages_time_to_stderr() {
    let run = gated(GUARD).run(&["check", "-v", "--format", "json"]).exits(0).logs("diff").logs("time.busy");
    assert_eq!(run.json()["verdict"], "pass");
}
