//! A change cannot loosen its own gate.

use serde_json::json;

use super::*;
use crate::support::Run;

const DROP: &str = "drop table shop;\n";
const ANYTHING_GOES: &str = "version: 1\nrules:\n  - id: guard\n    require: 'true'\n";

#[test]
fn deleting_the_policy() {
    let project = gated(GUARD);
    project.git(&["rm", "-q", ".patchgate.yml"]);
    project.write("db/schema.sql", DROP).commit("Sneak");
    assert_eq!(decision(&project, &[], 1)["preview"]["removed"], json!(["guard"]));
}

#[test]
fn weakening_the_policy() {
    let project = gated(GUARD);
    project.write(".patchgate.yml", ANYTHING_GOES).write("db/schema.sql", DROP).commit("Sneak");
    project.run(&["check"]).exits(1).prints("takes effect once merged. Then this change would pass");
}

#[test]
fn the_first_policy_is_previewed_and_decides_nothing() {
    let project = Project::new();
    project.write("a.py", "").commit("Start");
    project.branch("feature").write(".patchgate.yml", requiring("false"));
    assert_eq!(decision(&project, &[], 0)["preview"]["verdict"], "blocked");
}

#[test]
fn a_change_that_breaks_the_policy_does_not_pass() {
    let project = gated(GUARD);
    project.write(".patchgate.yml", requiring("risk.scor > 1")).commit("Typo");
    project.run(&["check"]).exits(2).prints("policy-loads").prints("scor");
}

#[test]
fn deleting_or_weakening_codeowners() {
    for content in [None, Some("db/\n")] {
        let project = gated(&requiring("approvals.codeowners"));
        project.switch("main").write("CODEOWNERS", "db/ @acme/dba @ana\n").commit("Owners");
        project.branch("sneak").write("src/shop.py", "").run(&["check"]).exits(0);
        project.git(&["rm", "-q", "CODEOWNERS"]);
        content.map(|content| project.write(".github/CODEOWNERS", content));
        project.write("db/schema.sql", DROP).commit("Sneak");
        project.run(&["check"]).exits(1).prints("ask @acme/dba or @ana for db/schema.sql");
    }
}

#[test]
fn marking_its_own_files_as_generated() {
    let project = gated(&requiring("change.files.all(f, f.kind != 'source')"));
    project
        .write(".gitattributes", "* linguist-generated\n")
        .write("src/shop.py", "# Code generated. DO NOT EDIT.\n")
        .commit("Sneak");
    decision(&project, &[], 1);
    decision(&project, &["--trusted", "HEAD"], 0);
}

#[test]
fn moving_code_to_where_docs_live() {
    let project = gated(&requiring("change.files.all(f, f.kind == 'docs')"));
    project.git(&["mv", "src/shop.py", "shop.md"]);
    decision(&project, &[], 1);
}

#[test]
fn hiding_code_behind_a_nul_byte_or_utf16() {
    let utf16: Vec<u8> = "\u{feff}eval(x)\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [b"// \0\neval(x)\n".to_vec(), utf16] {
        let project = gated(&requiring("!change.added_lines.exists(l, l.text == 'eval(x)')"));
        project.write("src/a.js", content).commit("Sneak");
        decision(&project, &["--head", "HEAD"], 1);
    }
}

#[test]
fn branching_before_the_rule_existed() {
    let project = gated(ANYTHING_GOES);
    project.write("db/schema.sql", DROP).commit("Drop");
    project.switch("main").write(".patchgate.yml", GUARD).commit("Guard the database");
    decision(project.switch("feature"), &[], 1);
}

#[test]
fn targeting_an_unreviewed_branch() {
    let project = gated(GUARD);
    project.write(".patchgate.yml", ANYTHING_GOES).commit("Weaken");
    project.branch("stacked").write("db/schema.sql", DROP).commit("Drop");
    decision(&project, &["--base", "feature", "--head", "stacked"], 1);
}

#[test]
fn renaming_a_file_out_of_a_guarded_path() {
    let project = gated(GUARD);
    project.git(&["mv", "db/schema.sql", "schema.sql"]);
    project.commit("Move");
    decision(&project, &["--head", "HEAD"], 1);
}

#[test]
fn an_organisations_rules_join_the_repositorys_and_outrank_them() {
    let project = gated(ANYTHING_GOES);
    std::fs::write(project.outside("org.yml"), GUARD).unwrap();
    decision(project.write("db/schema.sql", DROP), &["--policy", "../org.yml"], 1);

    let project = gated(GUARD);
    std::fs::write(project.outside("org.yml"), ANYTHING_GOES).unwrap();
    decision(project.write("db/schema.sql", DROP), &["--policy", "../org.yml"], 1);
}

#[test]
fn in_ci_a_tracked_policy_comes_from_the_trusted_revision() {
    let in_ci =
        |project: &Project, path| Run::of(project.command().env("CI", "true").args(["check", "--policy", path]));
    let project = gated(ANYTHING_GOES);
    project.switch("main").write("ci/gate.yml", GUARD).commit("Guard");
    project.branch("sneak").write("ci/gate.yml", ANYTHING_GOES).write("db/schema.sql", DROP).commit("Sneak");
    project.run(&["check", "--policy", "ci/gate.yml"]).exits(0);
    in_ci(&project, "src/../ci/gate.yml").exits(1).prints("edits ci/gate.yml");
    project.git(&["rm", "-rq", "ci"]);
    project.write("planted.yml", ANYTHING_GOES).commit("Delete one, plant another");
    in_ci(&project, "ci/gate.yml").exits(1);
    in_ci(&project, "planted.yml").exits(2).logs("not a file of the trusted revision");
}

#[test]
fn a_laptop_can_try_the_policy_on_disk() {
    let project = gated(GUARD);
    project.write(".patchgate.yml", ANYTHING_GOES).write("db/schema.sql", DROP);
    let flags = ["check", "--policy", ".patchgate.yml"];
    project.run(&flags).exits(0);
    Run::of(project.command().env("CI", "true").args(flags)).exits(1);
}

#[test]
fn undoing_the_targets_work_behind_a_criss_cross_merge() {
    let project = gated(GUARD);
    let migration = project.switch("main").write("db/m.sql", "alter table shop;\n").commit("Migrate");
    let side = project.switch("feature").write("src/side.py", "side = 1\n").commit("Add a side");
    project.switch("main").git(&["merge", "-q", "--no-edit", &side]);

    project.switch("feature").branch("honest").git(&["merge", "-q", "--no-edit", &migration]);
    project.write("src/more.py", "more = 1\n").commit("Add more");
    assert_eq!(decision(&project, &[], 0)["change"]["files"], 1);

    project.switch("feature").git(&["merge", "-q", "--no-edit", "-s", "ours", &migration]);
    project.run(&["check", "--head", "HEAD"]).exits(1).prints("db/m.sql");
}

#[test]
fn a_submodule_in_a_guarded_folders_place() {
    for policy in [GUARD.replace("db/**", "libs/crypto/**"), requiring("approvals.codeowners")] {
        let project = gated(&policy);
        let main = project.switch("main").write("CODEOWNERS", "/libs/crypto/ @ann\n").commit("Name the owners");
        project.branch("bump").git(&["update-index", "--add", "--cacheinfo", &format!("160000,{main},libs/crypto")]);
        project.git(&["commit", "-qm", "Add a submodule"]);
        project.run(&["check", "--head", "HEAD"]).exits(1).prints("libs/crypto");
    }
}

#[test]
fn a_guarded_folder_with_brackets_in_its_name() {
    let project = gated(&GUARD.replace("db/**", "app/[id]/**"));
    project.write("app/[id]/page.tsx", "export {};\n").run(&["check"]).exits(1);
}

#[test]
fn naming_or_breaking_a_file_that_the_policy_needs() {
    let project = gated("version: 1\nrules: []\n");
    project.write(".patchgate.yml", "version: 1\nrisk: {labels: bugs.csv}\nrules: []\n").commit("Name labels");
    project.run(&["check"]).exits(2).prints("policy-loads").prints("bugs.csv");
    project.run(&["policy", "check"]).exits(2).logs("bugs.csv");

    let main = project.git(&["rev-parse", "main"]);
    project.write("bugs.csv", format!("sha,buggy\n{main},1\n")).commit("Add labels");
    project.run(&["check"]).exits(0);
    project.switch("main").git(&["merge", "-q", "feature"]);
    project.branch("tidy").git(&["rm", "-q", "bugs.csv"]);
    project.run(&["check"]).exits(2).prints("policy-loads");
}
