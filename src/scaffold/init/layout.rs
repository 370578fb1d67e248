//! The tests of a project whose CI shows none: from its manifests, lock files, workspaces and `tox.ini`.

use itertools::Itertools;
use patchgate_collect::{Ecosystem, Runner, Survey, runner_named};
use patchgate_core::{Result, paths, pattern};
use serde_json::json;

use super::Request;
use super::job::{self, Job, Step, Tests};
use super::shell;
use super::toolchain::{self, Toolchain};
use super::workflows::LEAVE_TO_GATE;
use super::yaml::Table;

const MANIFESTS: [&str; 12] = [
    "pyproject.toml",
    "setup.py",
    "manage.py",
    "package.json",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "Gemfile",
    "CMakeLists.txt",
];
const SHELL: &str = "sh -ec";

pattern!(TEST_FILE, r"(?i)(^|[/_.-])(tests?|specs?|testing)([/_.-]|$)|(?-i:Tests?[./])|\.rs$");
pattern!(
    IS_ASIDE,
    r"(?i)(^|/)(\.\w+|_*(examples?|samples?|docs?|website|site|bench\w*|fuzz|tests?|testdata|fixtures?|templates?|tools|scripts",
    r"|vendor|third.?party|node_modules|playground|demos?|e2e)_*)(/|$)"
);

/// A folder with tests and a toolchain of its own.
pub struct Part {
    pub tests: Tests,
    pub toolchain: Toolchain,
    /// From `patchgate collect` on, to be run in the folder.
    command: String,
    coverage_on_github: Vec<String>,
    coverage_on_gitlab: Vec<String>,
}

/// Rust's tests can be in any of its files.
pub fn has_test_files(survey: &Survey) -> bool {
    survey.files().iter().any(|path| TEST_FILE.is_match(path) && patchgate_core::is_code(path))
}

/// The project at the top, and those in folders that its command does not reach.
pub fn parts(survey: &Survey, request: &Request) -> Result<Vec<Part>> {
    if let Some(command) = &request.test {
        let seen = survey.read(command, "").runner();
        let runner = request.runner.or(seen).or_else(|| toolchain::likely_runner(survey, ""));
        let named = runner.map(Runner::name).filter(|name| Some(*name) != seen.map(Runner::name));
        let flags = named.map(|name| format!(" --runner {name}")).unwrap_or_default();
        return Ok(vec![Part::new(survey, "", runner, runner.map(Runner::ecosystem), command, &flags)?]);
    }
    let manifests = survey.files().iter().filter(|path| MANIFESTS.contains(&paths::name(path)));
    let has_tests = |folder: &&str| {
        survey
            .files()
            .iter()
            .any(|path| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/') && TEST_FILE.is_match(rest)))
    };
    let folders =
        manifests.map(|path| paths::folder(path)).filter(|folder| !folder.is_empty() && !IS_ASIDE.is_match(folder));
    let folders = folders.unique().sorted_by_key(|folder| folder.matches('/').count()).filter(has_tests);
    let mut parts: Vec<Part> = Vec::new();
    for folder in [""].into_iter().chain(folders) {
        let Some((runner, ecosystem, command)) = usual_command(survey, folder)? else { continue };
        let reaches = |outer: &Part| {
            let is_inside = outer.tests.folder.is_empty() || folder.starts_with(&format!("{}/", outer.tests.folder));
            // `./...` stops at another module, unless a workspace names it.
            let is_own_module =
                ecosystem == Ecosystem::Go && !survey.path(&outer.tests.folder).join("go.work").exists();
            is_inside && !is_own_module && outer.tests.ecosystem().unwrap_or(Ecosystem::Node) == ecosystem
        };
        if !parts.iter().any(reaches) && (folder.is_empty() || runner.is_some()) {
            parts.push(Part::new(survey, folder, runner, Some(ecosystem), &command, "")?);
        }
    }
    Ok(parts)
}

type Usual = (Option<&'static dyn Runner>, Ecosystem, String);

fn usual_command(survey: &Survey, folder: &str) -> Result<Option<Usual>> {
    let top = survey.path(folder);
    if top.join("go.work").exists() {
        return Ok(Some((runner_named("go"), Ecosystem::Go, go_workspace_command(&toolchain::text(&top, "go.work")))));
    }
    let guess = survey.guess(folder);
    let found = match guess.as_ref().map(|(runner, command)| (*runner, runner.ecosystem(), command)) {
        None | Some((_, Ecosystem::Node, _)) => {
            node_command(survey, folder, guess)?.or_else(|| tox_command(survey, folder))
        }
        Some((runner, Ecosystem::Python, command)) => {
            let launcher = toolchain::python_launcher(&top);
            // A lock file says more exactly than tox what to install.
            let by_tox = launcher.is_empty().then(|| tox_command(survey, folder)).flatten();
            by_tox.or(Some((Some(runner), Ecosystem::Python, format!("{launcher}{command}"))))
        }
        Some((runner, ecosystem, command)) => Some((Some(runner), ecosystem, command.clone())),
    };
    Ok(found)
}

fn go_workspace_command(settings: &str) -> String {
    pattern!(MODULE, r"(?m)^\s*(?:use\s+)?(\.[\w./-]*)\s*(?://.*)?$");
    let modules = MODULE.captures_iter(settings).map(|found| format!(" {}/...", found[1].trim_end_matches('/')));
    format!("go test{}", modules.format(""))
}

/// The last of tox's environments that runs tests, which is mostly the newest, on whichever Python the job has.
fn tox_command(survey: &Survey, folder: &str) -> Option<Usual> {
    pattern!(PYTHON_FACTOR, r"^(py3?[\d.]*|3\.\d+)(-|$)");
    let names = survey.tox_environments(folder)?;
    let ordinary = names.iter().rev().filter(|name| job::oddness(name) == 0 && PYTHON_FACTOR.is_match(name));
    let mut names = ordinary.map(|name| PYTHON_FACTOR.replace(name, "py$2").into_owned()).chain(["py".to_owned()]);
    names.find_map(|name| {
        let command = format!("tox -e {}", shlex::try_quote(&name).ok()?);
        Some((Some(survey.read(&command, folder).runner()?), Ecosystem::Python, command))
    })
}

/// The package's own script, or that of each package in its workspace, or else the runner's usual command.
fn node_command(survey: &Survey, folder: &str, guess: Option<(&'static dyn Runner, String)>) -> Result<Option<Usual>> {
    let top = survey.path(folder);
    let package = toolchain::package_json(&top)?;
    let manager = toolchain::package_manager(&top, &package);
    // `npm init` writes a script that only fails.
    let script = package["scripts"]["test"].as_str().filter(|script| !script.trim_start().starts_with("echo"));
    let own = script.map(|_| if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") });
    let of_all = toolchain::is_workspace(&top, &package).then_some(match manager {
        "pnpm" => "pnpm --recursive --no-bail test",
        "yarn" if top.join(".yarnrc.yml").exists() => "yarn workspaces foreach --all run test",
        _ => "npm test --workspaces --if-present",
    });
    let of_all = of_all.map(str::to_owned).filter(|command| survey.read(command, folder).runner().is_some());
    let (likely, usual) = guess.unzip();
    let found = |command: String| (survey.read(&command, folder).runner().or(likely), Ecosystem::Node, command);
    Ok(own.or(of_all).or(usual).map(found))
}

impl Part {
    fn new(
        survey: &Survey,
        folder: &str,
        runner: Option<&'static dyn Runner>,
        ecosystem: Option<Ecosystem>,
        command: &str,
        flags: &str,
    ) -> Result<Self> {
        let toolchain = Toolchain::of(survey, folder, ecosystem, command)?;
        let command = shell::under_collect(command, SHELL, flags);
        let tests =
            Tests { runner, folder: folder.to_owned(), commands: vec![job::from_top(folder, &command)], origin: None };
        let [coverage_on_github, coverage_on_gitlab] =
            ["sudo ", ""].map(|sudo| toolchain::for_coverage(survey, &tests, sudo));
        Ok(Self { tests, toolchain, command, coverage_on_github, coverage_on_gitlab })
    }

    pub fn for_github(self) -> Job {
        let Toolchain { action, commands, .. } = self.toolchain;
        let source = action.as_ref().map_or("", |(name, _)| name).to_owned();
        let action = action.map(|(name, inputs)| json!({"uses": name.split(' ').next(), "with": inputs}));
        let installs = self.coverage_on_github.into_iter().chain(commands).map(|command| json!({"run": command}));
        let mut steps = action.into_iter().chain(installs).map(Step::Prepare).collect_vec();
        steps.push(Step::Test(json!({"run": self.command})));
        let mut settings = Table::from_iter([("runs-on".to_owned(), "ubuntu-latest".into())]);
        if !self.tests.folder.is_empty() {
            settings.insert("defaults".into(), json!({"run": {"working-directory": self.tests.folder}}));
        }
        Job { tests: self.tests, settings, checkout: Table::new(), steps, source }
    }

    /// The job's script.
    pub fn for_gitlab(&self) -> Vec<String> {
        let folder = shlex::try_quote(&self.tests.folder).ok().filter(|_| !self.tests.folder.is_empty());
        let installs = self.toolchain.on_gitlab.iter().chain(&self.coverage_on_gitlab).chain(&self.toolchain.commands);
        let start = folder.map(|folder| format!("cd {folder}"));
        start.into_iter().chain(installs.cloned()).chain([format!("{}{LEAVE_TO_GATE}", self.command)]).collect()
    }
}
