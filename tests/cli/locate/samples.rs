//! The reports of real test runners, for one fault written in nine ecosystems.

use serde_json::Value;

use super::shop::Found;
use crate::support::{Project, fixture};

#[test]
fn per_test_coverage_alone_puts_the_fault_first_in_every_ecosystem() {
    for ecosystem in ["c", "go", "java", "jest", "php", "python", "ruby", "rust", "vitest"] {
        let folder = fixture("samples").join(ecosystem);
        let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let flag = |name, pattern: &Value| format!("--{name}={}", folder.join(pattern.as_str().unwrap()).display());
        let project = Project::new();
        project.copy(&folder.join("project"), "").commit("Add the project");
        let mut command = project.command();
        command.args(["locate", "--format=json", &flag("coverage", &expected["per_test_coverage"][0])]);
        command.args(expected["junit"].as_array().unwrap().iter().map(|pattern| flag("junit", pattern)));
        let found = Found(crate::support::Run::of(&mut command).exits(0).json());
        found.puts_first(expected["fault"].as_str().unwrap(), "2 of 2 failing");
        assert_eq!(found.causes().len(), 1, "{ecosystem}");
    }
}
