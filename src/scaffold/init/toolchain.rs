//! What a CI job installs before a runner's tests can run.

use std::path::Path;

use patchgate_collect::{Ecosystem, Runner, Survey};
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files, paths};
use serde_json::{Value, json};

use super::job::Tests;

const SETUP_PYTHON: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";
const SETUP_NODE: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";
const SETUP_GO: &str = "actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0";
const SETUP_JAVA: &str = "actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0";
const SETUP_RUBY: &str = "ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601 # v1.315.0";

/// The usual names of Python's extras, dependency groups and requirement files for tests.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// The image for a job that needs no language.
pub const PLAIN_IMAGE: &str = "buildpack-deps:stable";

#[derive(Default)]
pub struct Toolchain {
    /// The action that installs the language on GitHub, and its inputs, unless the hosted runners have it.
    pub action: Option<(&'static str, Value)>,
    /// The image that has it on GitLab. It must have curl.
    pub image: &'static str,
    pub on_gitlab: Vec<String>,
    /// For both hosts.
    pub commands: Vec<String>,
}

impl Toolchain {
    /// For the project in `folder`, whose tests `command` runs.
    pub fn of(survey: &Survey, folder: &str, ecosystem: Option<Ecosystem>, command: &str) -> Result<Self> {
        let top = &survey.path(folder);
        let has = |name: &str| top.join(name).exists();
        let version = |language: &str, file: &str, otherwise: &str| match has(file) {
            true => json!({format!("{language}-version-file"): paths::join(folder, file)}),
            false => json!({format!("{language}-version"): otherwise}),
        };
        let plain = Self { image: PLAIN_IMAGE, ..Self::default() };
        let Some(ecosystem) = ecosystem else { return Ok(plain) };
        Ok(match ecosystem {
            Ecosystem::Python => Self {
                action: Some((SETUP_PYTHON, version("python", ".python-version", "3.x"))),
                image: "python:3",
                commands: if command.starts_with("tox") { owned(["pip install tox"]) } else { python(top)? },
                ..plain
            },
            Ecosystem::Node => Self {
                action: Some((
                    SETUP_NODE,
                    version("node", if has(".node-version") { ".node-version" } else { ".nvmrc" }, "lts/*"),
                )),
                image: "node:lts",
                commands: node(top)?,
                ..plain
            },
            Ecosystem::Go => {
                let inputs = version("go", if has("go.work") { "go.work" } else { "go.mod" }, "stable");
                Self { action: Some((SETUP_GO, inputs)), image: "golang:1", ..plain }
            }
            Ecosystem::Rust => {
                let nextest = command.contains("nextest").then_some("cargo install --locked cargo-nextest");
                Self { image: "rust:1", commands: owned(nextest), ..plain }
            }
            Ecosystem::Maven | Ecosystem::Gradle => {
                let mut inputs = version("java", ".java-version", "21");
                inputs["distribution"] = "temurin".into();
                let image = if ecosystem == Ecosystem::Maven { "maven:3-eclipse-temurin-21" } else { "gradle:jdk21" };
                Self { action: Some((SETUP_JAVA, inputs)), image, ..plain }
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
                on_gitlab: owned(["apt-get update && apt-get install --yes composer phpunit"]),
                commands: owned(has("composer.json").then_some("composer install --no-interaction")),
                ..plain
            },
            Ecosystem::Ruby => Self {
                action: Some((
                    SETUP_RUBY,
                    match has(".ruby-version") {
                        true => json!({"working-directory": format!("./{folder}")}),
                        false => json!({"ruby-version": "ruby"}),
                    },
                )),
                image: "ruby:3",
                commands: owned([if has("Gemfile") { "bundle install" } else { "gem install rspec" }]),
                ..plain
            },
        })
    }
}

/// The commands that install what `collect` needs for coverage. `sudo` goes before those that need root.
pub fn for_coverage(survey: &Survey, tests: &Tests, sudo: &str) -> Vec<String> {
    let from_apt = |package| {
        vec![format!("{sudo}apt-get update && {sudo}apt-get install --yes --no-install-recommends {package}")]
    };
    // The project's own JaCoCo is preferred, since it fits the project's JDK.
    let builds = ["pom.xml", "build.gradle", "build.gradle.kts"];
    let has_jacoco = || builds.iter().any(|name| text(&survey.path(&tests.folder), name).contains("jacoco"));
    match tests.ecosystem() {
        Some(Ecosystem::Rust) => owned(["rustup component add llvm-tools"]),
        Some(Ecosystem::Maven | Ecosystem::Gradle) if !has_jacoco() => from_apt("libjacoco-java"),
        // PHP's own images have no packages from Debian for it, so a job that was taken over is left as it is.
        Some(Ecosystem::Php) if tests.origin.is_none() || !sudo.is_empty() => from_apt("php-pcov"),
        _ => Vec::new(),
    }
}

/// The runner that a script in `folder` probably starts, where it cannot be read.
pub fn likely_runner(survey: &Survey, folder: &str) -> Option<&'static dyn Runner> {
    [folder, ""].into_iter().find_map(|folder| survey.guess(folder)).map(|(runner, _)| runner)
}

/// What goes before a Python command to run it in the environment of the project's lock file.
pub fn python_launcher(top: &Path) -> &'static str {
    PYTHON_LOCKS.iter().find(|(file, ..)| top.join(file).exists()).map_or("", |(_, launcher, _)| launcher)
}

/// A lock file, its launcher, and the commands that install it.
const PYTHON_LOCKS: [(&str, &str, &[&str]); 4] = [
    ("uv.lock", "uv run ", &["pip install uv", "uv sync --all-extras --all-packages"]),
    ("poetry.lock", "poetry run ", &["pip install poetry", "poetry install --all-extras"]),
    ("pdm.lock", "pdm run ", &["pip install pdm", "pdm install"]),
    ("Pipfile.lock", "pipenv run ", &["pip install pipenv", "pipenv sync --dev"]),
];

fn python(top: &Path) -> Result<Vec<String>> {
    let has = |name: &str| top.join(name).exists();
    let project: Value = toml::from_str(&text(top, "pyproject.toml"))
        .map_err(|error| Error::new("pyproject.toml: not TOML").with_details(error))?;
    let group =
        |table: &str| TEST_GROUPS.into_iter().find(|name| project.pointer(&format!("{table}/{name}")).is_some());
    if let Some((lock, launcher, install)) = PYTHON_LOCKS.iter().find(|(file, ..)| has(file)) {
        let mut commands = owned(install.iter().copied());
        if *lock == "uv.lock" {
            commands[1].extend(group("/dependency-groups").map(|name| format!(" --group {name}")));
        }
        let pip = if *lock == "uv.lock" { "uv pip".to_owned() } else { format!("{launcher}pip") };
        let has_pytest = files::read_text(&top.join(lock), 64 * MIB).is_ok_and(|text| text.contains("\"pytest\""));
        commands.extend((!has_pytest).then(|| format!("{pip} install pytest")));
        return Ok(commands);
    }
    let mut wanted = vec!["pytest coverage".to_owned()];
    // Editable, so that coverage names the checkout's files.
    if has("setup.py") || project.get("project").is_some() || project.get("build-system").is_some() {
        wanted.push(group("/project/optional-dependencies").map_or("-e .".into(), |extra| format!("-e '.[{extra}]'")));
    }
    wanted.extend(group("/dependency-groups").map(|name| format!("--group {name}")));
    let for_tests = TEST_GROUPS.into_iter().flat_map(|name| {
        [
            "requirements-{}.txt",
            "requirements_{}.txt",
            "{}-requirements.txt",
            "requirements/{}.txt",
            "{}/requirements.txt",
        ]
        .map(|form| form.replace("{}", name))
    });
    let lists = ["requirements.txt".to_owned()].into_iter().filter(|name| has(name));
    wanted.extend(lists.chain(for_tests.filter(|name| has(name)).take(1)).map(|name| format!("-r {name}")));
    Ok(vec![format!("pip install {}", wanted.join(" "))])
}

/// Null if there is none.
pub fn package_json(top: &Path) -> Result<Value> {
    match top.join("package.json").exists() {
        true => serde_json::from_str(&text(top, "package.json")).context("package.json: not JSON"),
        false => Ok(Value::Null),
    }
}

/// `npm`, `pnpm`, `yarn` or `bun`.
pub fn package_manager(top: &Path, package: &Value) -> &'static str {
    let locks = [
        ("pnpm-lock.yaml", "pnpm"),
        ("pnpm-workspace.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
    ];
    let named = package["packageManager"].as_str().unwrap_or_default();
    locks
        .into_iter()
        .find(|(file, name)| named.starts_with(name) || top.join(file).exists())
        .map_or("npm", |(_, name)| name)
}

fn node(top: &Path) -> Result<Vec<String>> {
    let package = package_json(top)?;
    let manager = package_manager(top, &package);
    let mut commands = match manager {
        "npm" => owned([if top.join("package-lock.json").exists() { "npm ci" } else { "npm install" }]),
        "bun" => owned(["npm install --global bun", "bun install"]),
        _ => vec!["npm install --global --force corepack".to_owned(), format!("{manager} install")],
    };
    // The packages of a workspace import each other's builds.
    if is_workspace(top, &package) && package["scripts"]["build"].is_string() {
        commands.push(format!("{manager} run build"));
    }
    Ok(commands)
}

pub fn is_workspace(top: &Path, package: &Value) -> bool {
    !package["workspaces"].is_null() || text(top, "pnpm-workspace.yaml").contains("packages:")
}

pub fn text(top: &Path, name: &str) -> String {
    files::read_text(&top.join(name), MIB).unwrap_or_default()
}

fn owned<'a>(commands: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    commands.into_iter().map(str::to_owned).collect()
}
