//! The real SDK, VSTest and TRX logger, with a small adapter in place of a test framework.

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Project, Run, fixture};

/// What `check` says after this replacement in the library, on a base where the test `Old` fails.
fn judged(old: &str, new: &str) -> Value {
    let project = Project::new();
    project.copy(&fixture("dotnet"), "").write(".gitignore", "bin\nobj\n");
    project.write(".patchgate.yml", "version: 1\nrules:\n  - id: tests\n    require: tests.new_failures == 0\n");
    project.commit("Base");
    project.branch("change");
    let source = std::fs::read_to_string(project.root().join("Shop/Calc.cs")).unwrap();
    project.write("Shop/Calc.cs", source.replace(old, new)).commit("Change");

    let mut collect = project.command();
    for setting in ["CLI_TELEMETRY_OPTOUT", "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "SYSTEM_GLOBALIZATION_INVARIANT"] {
        collect.env(format!("DOTNET_{setting}"), "true");
    }
    Run::of(collect.args(["collect", "--", "dotnet", "test", "Tests", "--disable-build-servers"])).exits(1);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.run(&["check", "--format", "json"]).json()
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_the_changes_failure_from_the_bases() {
    let outcome = judged("a + b", "a + a");
    let failures = outcome["failures"].as_array().unwrap().iter();
    let origins = failures.map(|it| format!("{} {}", it["name"], it["origin"])).sorted().join(", ");
    assert_eq!(origins, r#""Shop.CalcTests::Adds" "change", "Shop.CalcTests::Old" "base""#, "{outcome}");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_compile_error_names_its_line() {
    let outcome = judged("a + b", "a + c");
    let first = &outcome["suspects"][0];
    assert_eq!((first["path"].as_str(), first["line"].as_u64()), (Some("Shop/Calc.cs"), Some(7)), "{outcome}");
}
