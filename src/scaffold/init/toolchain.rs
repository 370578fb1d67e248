//! What a CI job installs before a runner's tests can run.

use std::path::Path;

use patchgate_collect::{Ecosystem, Runner};
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files};
use serde::de::IgnoredAny;

const SETUP_PYTHON: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";
const SETUP_NODE: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";
const SETUP_GO: &str = "actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0";
const SETUP_JAVA: &str = "actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0";
const SETUP_RUBY: &str = "ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601 # v1.315.0";

/// The usual names of Python's extras, dependency groups and requirement files for tests.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

#[derive(Default)]
pub struct Toolchain {
    /// A step that installs the language on GitHub, unless the hosted runners have it.
    pub action: String,
    /// The image that has it on GitLab. It must have curl.
    pub image: &'static str,
    pub on_github: Vec<String>,
    pub on_gitlab: Vec<String>,
    /// For both hosts, after their own.
    pub commands: Vec<String>,
}

impl Toolchain {
    pub fn of(top: &Path, runner: Option<&dyn Runner>) -> Result<Self> {
        let has = |name: &str| top.join(name).exists();
        let version = |language: &str, file: &str, otherwise: &str| match has(file) {
            true => format!("{language}-version-file: {file}"),
            false => format!("{language}-version: {otherwise}"),
        };
        let plain = Self { image: "buildpack-deps:stable", ..Self::default() };
        let Some(runner) = runner else { return Ok(plain) };
        Ok(match runner.ecosystem() {
            Ecosystem::Python => Self {
                action: action(SETUP_PYTHON, &[&version("python", ".python-version", "3.x")]),
                image: "python:3",
                commands: python(top)?,
                ..plain
            },
            Ecosystem::Node => Self {
                action: action(SETUP_NODE, &[&version("node", ".nvmrc", "lts/*")]),
                image: "node:lts",
                commands: node(top)?,
                ..plain
            },
            Ecosystem::Go => {
                Self { action: action(SETUP_GO, &[&version("go", "go.mod", "stable")]), image: "golang:1", ..plain }
            }
            Ecosystem::Rust => {
                let nextest = has(".config/nextest.toml").then_some("cargo install --locked cargo-nextest");
                Self {
                    image: "rust:1",
                    commands: owned(["rustup component add llvm-tools"].into_iter().chain(nextest)),
                    ..plain
                }
            }
            Ecosystem::Maven | Ecosystem::Gradle => {
                let install = "apt-get install --yes --no-install-recommends libjacoco-java";
                // The project's own JaCoCo is preferred, since it fits the project's JDK.
                let builds = ["pom.xml", "build.gradle", "build.gradle.kts"];
                let lacks_jacoco = !builds.iter().any(|name| text(top, name).contains("jacoco"));
                let with = |sudo: &str| lacks_jacoco.then(|| format!("{sudo}apt-get update && {sudo}{install}"));
                Self {
                    action: action(SETUP_JAVA, &["distribution: temurin", &version("java", ".java-version", "21")]),
                    image: if runner.ecosystem() == Ecosystem::Maven {
                        "maven:3-eclipse-temurin-21"
                    } else {
                        "gradle:jdk21"
                    },
                    on_github: Vec::from_iter(with("sudo ")),
                    on_gitlab: Vec::from_iter(with("")),
                    ..plain
                }
            }
            // GitHub's hosted runners have the SDK.
            Ecosystem::Dotnet => Self { image: "mcr.microsoft.com/dotnet/sdk:10.0", ..plain },
            Ecosystem::CMake => Self {
                on_gitlab: owned(["apt-get update && apt-get install --yes cmake"]),
                commands: owned([
                    "cmake -B build -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage",
                    "cmake --build build",
                ]),
                ..plain
            },
            Ecosystem::Php => Self {
                on_github: owned(["sudo apt-get update && sudo apt-get install --yes php-pcov"]),
                on_gitlab: owned(["apt-get update && apt-get install --yes composer phpunit php-pcov"]),
                commands: owned(has("composer.json").then_some("composer install --no-interaction")),
                ..plain
            },
            Ecosystem::Ruby => Self {
                action: action(SETUP_RUBY, if has(".ruby-version") { &[] } else { &["ruby-version: ruby"] }),
                image: "ruby:3",
                commands: owned([if has("Gemfile") { "bundle install" } else { "gem install rspec" }]),
                ..plain
            },
        })
    }
}

fn action(name: &str, inputs: &[&str]) -> String {
    let with = if inputs.is_empty() { String::new() } else { format!("\n  with:\n    {}", inputs.join("\n    ")) };
    format!("- uses: {name}{with}")
}

fn python(top: &Path) -> Result<Vec<String>> {
    let has = |name: &str| top.join(name).exists();
    if has("uv.lock") {
        return Ok(owned(["pip install uv", "uv sync --all-extras", "uv pip install pytest coverage"]));
    }
    if has("poetry.lock") {
        return Ok(owned(["pip install poetry", "poetry install", "poetry run pip install pytest coverage"]));
    }
    let project: serde_json::Value = toml::from_str(&text(top, "pyproject.toml"))
        .map_err(|error| Error::new("pyproject.toml: not TOML").with_details(error))?;
    let group =
        |table: &str| TEST_GROUPS.into_iter().find(|name| project.pointer(&format!("{table}/{name}")).is_some());
    let mut wanted = vec!["pytest coverage".to_owned()];
    // Editable, so that coverage names the checkout's files.
    if has("setup.py") || project.get("project").is_some() || project.get("build-system").is_some() {
        wanted.push(group("/project/optional-dependencies").map_or("-e .".into(), |extra| format!("-e '.[{extra}]'")));
    }
    wanted.extend(group("/dependency-groups").map(|name| format!("--group {name}")));
    let for_tests = TEST_GROUPS.into_iter().flat_map(|name| {
        [format!("requirements-{name}.txt"), format!("{name}-requirements.txt"), format!("requirements/{name}.txt")]
    });
    let lists = ["requirements.txt".to_owned()].into_iter().filter(|name| has(name));
    wanted.extend(lists.chain(for_tests.filter(|name| has(name)).take(1)).map(|name| format!("-r {name}")));
    Ok(vec![format!("pip install {}", wanted.join(" "))])
}

fn node(top: &Path) -> Result<Vec<String>> {
    let has = |name: &str| top.join(name).exists();
    let package = text(top, "package.json");
    if has("package.json") {
        serde_json::from_str::<IgnoredAny>(&package).context("package.json: not JSON")?;
    }
    let corepack = "npm install --global --force corepack";
    let install: &[&str] = if has("pnpm-lock.yaml") {
        &[corepack, "pnpm install"]
    } else if has("yarn.lock") {
        &[corepack, "yarn install"]
    } else {
        &[if has("package-lock.json") { "npm ci" } else { "npm install" }]
    };
    Ok(owned(install.iter().copied()))
}

fn text(top: &Path, name: &str) -> String {
    files::read_text(&top.join(name), MIB).unwrap_or_default()
}

fn owned<'a>(commands: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    commands.into_iter().map(str::to_owned).collect()
}
