use super::*;

#[test]
fn outside_a_repository() {
    Project::new().run(&["check", "--repo", "../home"]).exits(2).logs("../home: not a git repository").logs("--repo");
}

#[test]
fn an_unknown_revision() {
    for flag in ["--base", "--head", "--trusted"] {
        gated(GUARD).run(&["check", flag, "nope"]).exits(2).logs("unknown revision `nope`").logs("git fetch");
    }
}

#[test]
fn no_default_branch() {
    let project = gated(GUARD);
    project.git(&["branch", "-m", "main", "stable"]);
    project.run(&["check"]).exits(2).logs("--base");
    project.write("db/schema.sql", "").run(&["check", "--base", "stable"]).exits(1);
}

#[test]
fn a_broken_policy_even_in_advisory_mode() {
    let project = gated(&requiring("risk.scor > 1"));
    project.run(&["check", "--advisory"]).exits(2).logs(".patchgate.yml").logs("scor");
}

#[test]
fn a_missing_policy_file() {
    gated(GUARD).run(&["check", "--policy", "org.yml"]).exits(2).logs("org.yml");
}

#[test]
fn two_policies_with_one_name() {
    let project = gated(GUARD);
    project.switch("main").write(".patchgate.yaml", GUARD).commit("Twice");
    project.run(&["check"]).exits(2).logs("both exist");
}

#[cfg(unix)]
#[test]
fn a_linked_policy_is_not_taken_for_none() {
    let project = Project::new();
    project.write("real.yml", GUARD);
    std::os::unix::fs::symlink("real.yml", project.root().join(".patchgate.yml")).unwrap();
    project.commit("Link");
    project.run(&["check"]).exits(2).logs("not a regular file");
}

#[test]
fn a_misnamed_policy_is_pointed_out() {
    let project = Project::new();
    project.write("Patchgate.yml", GUARD).commit("Start");
    project.run(&["check"]).exits(0).prints("Patchgate.yml is not read");
}

#[test]
fn a_broken_report_is_bad_input_only_if_named() {
    let project = gated(GUARD);
    project.write("junit.xml", "<testsuite><testcase name='a'/><testc");
    project.run(&["check", "--junit", "junit.xml"]).exits(2).logs("junit.xml");
    project.run(&["check"]).exits(0).prints("tests: unknown").prints("junit.xml");
}

#[test]
fn facts_come_from_json_files() {
    let project = gated(&requiring("facts.audit.high < 2.5"));
    project.run(&["check"]).exits(2).prints("--fact audit=");
    project.run(&["check", "--fact", "audit=audit.json"]).exits(2).prints("audit.json is missing");
    project.write("audit.json", "\u{feff}{\"high\": 2}\r\n").run(&["check", "--fact", "audit=audit.json"]).exits(0);
    project.write("audit.json", "{\"high\": 3}").run(&["check", "--fact", "audit=audit.json"]).exits(1);
    project
        .write("audit.json", "{\"high\": ")
        .run(&["check", "--fact", "audit=audit.json"])
        .exits(2)
        .logs("audit.json: not JSON");
}
