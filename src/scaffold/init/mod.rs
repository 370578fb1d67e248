//! A starter policy and workflow that fit the repository.

mod host;
mod toolchain;
mod workflows;

use std::path::Path;

pub use host::Host;
use itertools::Itertools;
use patchgate_collect::{Runner, guess, runner_behind};
use patchgate_core::{Context, Error, Result, files};
use patchgate_git::Repo;
use patchgate_policy as policy;
use toolchain::Toolchain;

/// Stands for patchgate's own repository until the user names it.
pub const PLACEHOLDER: &str = "OWNER/patchgate";
const POLICY: &str = include_str!("policy.yml");
/// What the rules that need a test run read.
const TEST_FACTS: [&str; 2] = ["tests.", "coverage."];

/// What the user chose. The rest is detected.
pub struct Request {
    pub host: Option<Host>,
    /// A shell command that runs the tests.
    pub test: Option<String>,
    pub runner: Option<&'static dyn Runner>,
    /// Write the set-up that can post on pull requests from forks.
    pub forks: bool,
    /// patchgate's repository on GitHub, as `OWNER/NAME`.
    pub from: String,
}

/// What was found and done.
pub struct Setup {
    pub host: Host,
    pub tests: Option<Tests>,
    /// Paths from the repository's top.
    pub written: Vec<String>,
    pub kept: Vec<String>,
    /// What to add to a `.gitlab-ci.yml` that was kept.
    pub to_merge: Option<String>,
}

/// How the tests run under `collect`.
pub struct Tests {
    pub runner: Option<&'static dyn Runner>,
    /// The whole command, from `patchgate collect` on.
    pub command: String,
}

/// Writes the files that are missing, and changes none that exists.
pub fn init(repo: &Repo, request: &Request) -> Result<Setup> {
    let top = repo.workdir().ok_or_else(|| {
        Error::new("a bare repository has no place for new files").with_help("run `patchgate init` in a checkout")
    })?;
    let host = request.host.map_or_else(|| Host::detect(repo, top), Ok)?;
    if request.forks && host == Host::Gitlab {
        return Err(
            Error::new("--forks is for GitHub").with_help("GitLab runs the same pipeline for forks; leave it out")
        );
    }
    let tests = tests(top, request);
    let toolchain = Toolchain::of(top, tests.as_ref().and_then(|tests| tests.runner))?;
    let project =
        workflows::Project { toolchain, branch: &default_branch(repo), from: &request.from, tests: tests.as_ref() };
    let mut files = match host {
        Host::Github => project.github(request.forks),
        Host::Gitlab => project.gitlab(),
    };

    let (mut written, mut kept, mut to_merge) = (Vec::new(), Vec::new(), None);
    match policy::FILE_NAMES.into_iter().find(|name| top.join(name).symlink_metadata().is_ok()) {
        Some(name) => kept.push(name.to_owned()),
        None => files.insert(0, (policy::FILE_NAMES[0].to_owned(), starter_policy(tests.is_some()))),
    }
    // A second gate would run the tests twice, and hold the merge with a result of its own.
    let others = host.gates(top).into_iter().filter(|gate| files.iter().all(|(path, _)| path != gate)).collect_vec();
    if !others.is_empty() {
        files.retain(|(path, _)| path == policy::FILE_NAMES[0]);
        kept.extend(others);
    }
    for (path, text) in files {
        if files::create(&top.join(&path), text.as_bytes()).context(format_args!("cannot write {path}"))? {
            written.push(path);
            continue;
        }
        if path == workflows::GITLAB_PIPELINE && !host.gates(top).contains(&path) {
            to_merge = Some(text);
        }
        kept.push(path);
    }
    Ok(Setup { host, tests, written, kept, to_merge })
}

fn tests(top: &Path, request: &Request) -> Option<Tests> {
    let guessed = guess(top);
    let (command, recognised) = match (&request.test, &guessed) {
        (Some(command), _) => (command.trim(), runner_behind(command, top)),
        (None, Some((runner, command))) => (command.as_str(), Some(*runner)),
        (None, None) => return None,
    };
    let runner = request.runner.or(recognised).or(guessed.as_ref().map(|(runner, _)| *runner));
    let flag = runner
        .filter(|_| runner.map(Runner::name) != recognised.map(Runner::name))
        .map(|runner| format!(" --runner {}", runner.name()));
    // `collect` must see the whole of a pipeline or a list, and a variable's assignment is no program.
    let needs_shell = command.contains(['&', '|', ';', '\n']) || command.split(' ').next()?.contains('=');
    let command = if needs_shell { format!("sh -ec '{}'", command.replace('\'', r"'\''")) } else { command.to_owned() };
    Some(Tests { runner, command: format!("patchgate collect{} -- {command}", flag.unwrap_or_default()) })
}

/// Without tests, a rule about them would leave every change undecided.
fn starter_policy(has_tests: bool) -> String {
    let switch_off = |line: &str| match line.strip_prefix("  ") {
        Some(rest) if !rest.starts_with('#') => format!("  # {rest}"),
        _ => line.to_owned(),
    };
    let paragraph = |text: &str| match !has_tests && TEST_FACTS.iter().any(|fact| text.contains(fact)) {
        true => text.lines().map(switch_off).join("\n"),
        false => text.to_owned(),
    };
    POLICY.split("\n\n").map(paragraph).join("\n\n")
}

fn default_branch(repo: &Repo) -> String {
    // Before the first commit, only HEAD names it.
    let checked_out = || Some(repo.raw().find_reference("HEAD").ok()?.symbolic_target().ok()??.to_owned());
    let name = repo.default_branch().or_else(checked_out).unwrap_or_else(|| "main".into());
    name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/origin/").to_owned()
}
