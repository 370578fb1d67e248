//! A repository's likely runner and test command, from the files at its top.

use std::path::Path;

use patchgate_core::files;
use patchgate_core::files::MIB;

use super::Runner;

/// How a repository's tests are probably run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Guess {
    pub runner: Runner,
    /// A shell command in which `collect` recognises the runner.
    pub command: String,
}

/// The likeliest way to run the tests in `folder`.
pub fn guess(folder: &Path) -> Option<Guess> {
    let has = |name: &str| folder.join(name).exists();
    let any = |names: &[&str]| names.iter().any(|name| has(name));
    let says = |name: &str, word: &str| files::read_text(&folder.join(name), MIB).is_ok_and(|text| text.contains(word));
    // The command that goes with the first of these files, or the last resort.
    let by = |choices: &[(&str, &'static str)], otherwise| {
        choices.iter().find(|(file, _)| has(file)).map_or(otherwise, |(_, command)| *command)
    };
    let python_settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt"];
    let uses_pytest = any(&["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"])
        || python_settings.iter().any(|name| says(name, "pytest"));
    let pytest = (Runner::Pytest, by(&[("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")], "pytest"));

    // Back ends come first: many have a package.json for their assets.
    let (runner, command) = if uses_pytest {
        pytest
    } else if has("Cargo.toml") {
        (Runner::Cargo, by(&[(".config/nextest.toml", "cargo nextest run --workspace")], "cargo test --workspace"))
    } else if has("go.mod") {
        (Runner::Go, "go test ./...")
    } else if has("pom.xml") {
        (Runner::Maven, by(&[("mvnw", "./mvnw --batch-mode test")], "mvn --batch-mode test"))
    } else if any(&["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"]) {
        (Runner::Gradle, by(&[("gradlew", "./gradlew test")], "gradle test"))
    } else if any(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]) {
        (Runner::Phpunit, by(&[("composer.json", "vendor/bin/phpunit")], "phpunit"))
    } else if any(&[".rspec", "spec/spec_helper.rb"]) || says("Gemfile", "rspec") {
        (Runner::Rspec, by(&[("Gemfile", "bundle exec rspec")], "rspec"))
    } else if let Some(runner) = Runner::of_package(folder) {
        (runner, by(&[("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test")], "npm test"))
    } else if says("package.json", "\"vitest\"") {
        (Runner::Vitest, "npx vitest run")
    } else if says("package.json", "\"jest\"") {
        (Runner::Jest, "npx jest")
    } else if has("CMakeLists.txt") {
        (Runner::Ctest, "ctest --test-dir build")
    } else if any(&["pyproject.toml", "setup.py"]) {
        pytest
    } else {
        return None;
    };
    Some(Guess { runner, command: command.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let project = tempfile::tempdir().unwrap();
            files.iter().for_each(|(name, content)| std::fs::write(project.path().join(name), content).unwrap());
            assert_eq!(guess(project.path()).map(|guess| guess.command).as_deref(), command);
        }
    }
}
