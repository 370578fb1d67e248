//! The test command that `init` suggests.

use patchgate::collect::guess;

use crate::support::Project;

#[test]
fn guesses_the_usual_command_from_the_files() {
    let jest = r#"{"scripts": {"test": "jest --ci"}}"#;
    let cases: [(&[(&str, &str)], _); 7] = [
        (&[("pyproject.toml", "[tool.pytest]"), ("uv.lock", ""), ("package.json", jest)], Some("uv run pytest")),
        (&[("package.json", jest), ("yarn.lock", "")], Some("yarn test")),
        (&[("package.json", r#"{"devDependencies": {"vitest": "4"}}"#)], Some("npx vitest run")),
        (&[("package.json", r#"{"scripts": {"test": "mocha"}}"#)], None),
        (&[("Cargo.toml", "")], Some("cargo test --workspace")),
        (&[("settings.gradle.kts", ""), ("gradlew", "")], Some("./gradlew test")),
        (&[], None),
    ];
    for (files, command) in cases {
        let project = Project::new();
        files.iter().for_each(|(name, content)| _ = project.write(name, content));
        assert_eq!(guess(&project.root()).map(|guess| guess.command).as_deref(), command);
    }
}
