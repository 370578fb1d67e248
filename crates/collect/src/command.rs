//! Reads a test command as far as it can be read: through launchers, package scripts, workspaces and Makefiles.
//!
//! Runners announce themselves, so none has to be found here. This tells whether a failure kept others from starting.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::pattern;

use crate::journal::Unit;
use crate::launch::program_name;
use crate::project::Project;
use crate::runner::Runner;
use crate::{task_files, tox};

/// Scripts may call each other in a circle.
const MAX_DEPTH: u8 = 8;
const MAX_SCRIPT_BYTES: u64 = 16 * MIB;

/// Programs that start one other program, named among their arguments, and pass its status on.
const LAUNCHERS: &[&str] = &[
    "bundle",
    "bunx",
    "c8",
    "conda",
    "corepack",
    "coverage",
    "cross-env",
    "dotenv",
    "env",
    "exec",
    "hatch",
    "micromamba",
    "nice",
    "node",
    "npx",
    "nyc",
    "pdm",
    "php",
    "pipenv",
    "pixi",
    "pnpx",
    "poetry",
    "py",
    "rustup",
    "time",
    "timeout",
    "uv",
    "uvx",
    "xvfb-run",
];
/// Programs that may run any tests, by settings that are not read here.
const WRAPPERS: &[&str] = &["bash", "just", "make", "nox", "npm-run-all", "rake", "run-s", "sh", "task", "tox", "zsh"];
/// Steps that only report or tidy up, so that nothing is lost if a failure skips them.
const AFTERTHOUGHTS: &[&str] =
    &["c8", "cat", "codecov", "coverage", "coveralls", "echo", "nyc", "rm", "tail", "tee", "true"];
/// After these words, a launcher's arguments name packages.
const INSTALLS: &[&str] = &["add", "i", "install"];
/// GNU make's status when a recipe fails: <https://www.gnu.org/software/make/manual/html_node/Running.html>
const MAKE_FAILED: i32 = 2;

/// What a command does, as lists of steps. Each list stops at its first failure.
pub struct Script {
    /// As the user would quote it.
    name: String,
    /// One list, or one for each package of a workspace.
    chains: Vec<Vec<Step>>,
    /// The statuses that its wrappers give in place of a runner's.
    pub own_statuses: Vec<i32>,
}

#[derive(Clone, Copy)]
enum Step {
    Tests(&'static dyn Runner),
    /// A compiler, a linter or the like.
    Tool,
    /// Something that may run tests.
    Unread,
}

impl Script {
    pub fn read(words: &[String], folder: &Path, project: &Project, runners: &'static [&'static dyn Runner]) -> Self {
        let mut reader = Reader { project, runners, packages: Vec::new(), own_statuses: Vec::new() };
        let main = reader.command(words, folder, MAX_DEPTH);
        let name =
            words.iter().take(3).enumerate().map(|(at, word)| if at == 0 { program_name(word) } else { word.clone() });
        let name = patchgate_core::words::clip(&name.collect_vec().join(" "), 40).into_owned();
        let mut chains = reader.packages;
        chains.extend(Some(main).filter(|steps| !steps.is_empty()));
        Self { name, chains, own_statuses: reader.own_statuses }
    }

    /// The runners that it is seen to start.
    pub fn runners(&self) -> impl Iterator<Item = &'static dyn Runner> {
        self.chains.iter().flatten().filter_map(|step| match step {
            Step::Tests(runner) => Some(*runner),
            Step::Tool | Step::Unread => None,
        })
    }

    /// Whether a part of it could not be read, and so may run any tests.
    pub fn has_unread_steps(&self) -> bool {
        self.chains.iter().flatten().any(|step| matches!(step, Step::Unread))
    }

    /// Whether it starts runners and nothing else, so that no other hook is of use.
    pub fn is_only_runners(&self) -> bool {
        !self.chains.is_empty() && self.runners().count() == self.chains.iter().flatten().count()
    }

    /// After a runner failed: why steps may have been skipped, unless each one is known to have run.
    pub fn why_it_may_have_stopped(&self, units: &[Unit]) -> Option<String> {
        let is_known = |steps: &Vec<Step>| {
            matches!(steps.last(), Some(Step::Tests(_))) && !steps.iter().any(|step| matches!(step, Step::Unread))
        };
        let started = units.iter().filter(|unit| !unit.runner.is_empty()).count();
        let all_ran = !self.chains.is_empty() && self.chains.iter().all(is_known) && started >= self.runners().count();
        (!all_ran).then(|| {
            format!(
                "`{}` may have skipped later steps after the failure; have it go on (as with pnpm's --no-bail), \
                 or put `patchgate collect --` in front of each test command in it",
                self.name
            )
        })
    }
}

struct Reader<'a> {
    project: &'a Project,
    runners: &'static [&'static dyn Runner],
    packages: Vec<Vec<Step>>,
    own_statuses: Vec<i32>,
}

impl Reader<'_> {
    /// A line of shell.
    fn line(&mut self, line: &str, folder: &Path, depth: u8) -> Vec<Step> {
        pattern!(COMMAND, r#"(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n])+"#);
        let mut folder = folder.to_owned();
        let mut steps = Vec::new();
        for command in COMMAND.find_iter(line) {
            match shlex::split(command.as_str()).as_deref() {
                None => steps.push(Step::Unread),
                Some([cd, into]) if cd == "cd" => folder.push(into),
                Some(words) => steps.extend(self.command(words, &folder, depth)),
            }
        }
        steps
    }

    fn command(&mut self, words: &[String], folder: &Path, depth: u8) -> Vec<Step> {
        let assignments = words.iter().take_while(|word| is_assignment(word)).count();
        let Some((first, arguments)) = words[assignments..].split_first() else { return Vec::new() };
        let Some(depth) = depth.checked_sub(1) else { return vec![Step::Unread] };
        let program = program_name(first);
        if let Some(runner) = self.runners.iter().find(|runner| runner.is_started_by(&program, arguments)) {
            return vec![Step::Tests(*runner)];
        }
        let read = match program.as_str() {
            "sh" | "bash" => inline_script(arguments).map(|line| self.line(line, folder, depth)),
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "lerna" => {
                self.package_manager(&program, arguments, folder, depth)
            }
            "composer" if arguments.first().is_some_and(|word| word == "exec") => {
                self.launched(arguments, folder, depth)
            }
            "composer" => self.package_script("composer.json", arguments, folder, depth),
            "make" => self.make(arguments, folder, depth),
            "tox" => self.tox(arguments, folder, depth),
            "rake" => self.tests_of(task_files::runner_of_rake_task(arguments, folder)),
            _ if program.ends_with(".py") => self.tests_of(task_files::runner_of_python_script(&folder.join(first))),
            _ if ["test.js", "test.mjs", "test.cjs"].iter().any(|ending| first.ends_with(ending)) => {
                self.tests_of(task_files::runner_of_node_script(&folder.join(first)))
            }
            _ if LAUNCHERS.contains(&&*program) || program.starts_with("python") => {
                self.launched(arguments, folder, depth)
            }
            _ => None,
        };
        read.unwrap_or_else(|| match program.as_str() {
            _ if AFTERTHOUGHTS.contains(&&*program) && !arguments.iter().any(|word| word == "run") => Vec::new(),
            _ if WRAPPERS.contains(&&*program) || first.contains(['/', '$']) => vec![Step::Unread],
            _ => vec![Step::Tool],
        })
    }

    /// The first of a launcher's arguments that leads to tests.
    fn launched(&mut self, arguments: &[String], folder: &Path, depth: u8) -> Option<Vec<Step>> {
        let end = arguments.iter().position(|word| INSTALLS.contains(&word.as_str())).unwrap_or(arguments.len());
        (0..end).filter(|at| !arguments[*at].starts_with('-')).find_map(|at| {
            let packages = self.packages.len();
            let steps = self.command(&arguments[at..], folder, depth);
            (self.packages.len() > packages || steps.iter().any(|step| matches!(step, Step::Tests(_)))).then_some(steps)
        })
    }

    fn package_manager(&mut self, program: &str, arguments: &[String], folder: &Path, depth: u8) -> Option<Vec<Step>> {
        let all_packages = ["-r", "--recursive", "-ws", "--ws", "--workspaces", "workspaces"];
        let own_arguments = arguments.iter().take_while(|word| *word != "--");
        let is_workspace = ["turbo", "nx", "lerna"].contains(&program)
            || own_arguments.clone().any(|word| all_packages.contains(&word.as_str()));
        if !is_workspace {
            let script = self.package_script("package.json", arguments, folder, depth);
            return script.or_else(|| self.launched(arguments, folder, depth)).or(Some(vec![Step::Unread]));
        }
        self.own_statuses.push(1);
        let manifests = self.project.files.iter().filter(|path| path.ends_with("/package.json"));
        let packages: Vec<PathBuf> =
            manifests.filter_map(|path| Some(self.project.root.join(path).parent()?.into())).collect();
        let found = self.packages.len();
        for package in packages.iter().filter(|package| package.starts_with(folder) && *package != folder) {
            let steps = self.package_script("package.json", arguments, package, depth);
            self.packages.extend(steps.filter(|steps| !steps.is_empty()));
        }
        Some(if self.packages.len() == found { vec![Step::Unread] } else { Vec::new() })
    }

    /// The script that one of `arguments` names, with those that run before and after it.
    fn package_script(&mut self, manifest: &str, arguments: &[String], folder: &Path, depth: u8) -> Option<Vec<Step>> {
        let text = files::read_text(&folder.join(manifest), MAX_SCRIPT_BYTES).ok()?;
        let package: serde_json::Value = serde_json::from_str(&text).ok()?;
        let scripts = &package["scripts"];
        let mut names = arguments.iter().map(|word| if word == "t" { "test" } else { word });
        let name = names.find(|name| scripts.get(name).is_some())?;
        let mut steps = Vec::new();
        for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            // Composer allows a list of lines.
            let lines = scripts[&name].as_array().map_or(std::slice::from_ref(&scripts[&name]), Vec::as_slice);
            for line in lines.iter().filter_map(|line| line.as_str()) {
                steps.extend(self.line(line.trim_start_matches('@'), folder, depth));
            }
        }
        Some(steps)
    }

    /// tox goes on to its other environments after one has failed.
    fn tox(&mut self, arguments: &[String], folder: &Path, depth: u8) -> Option<Vec<Step>> {
        for lines in tox::commands(arguments, folder)? {
            let steps = lines.iter().flat_map(|line| self.line(line, folder, depth)).collect_vec();
            // One that only reports may still fail, and its status would pass for the tests'.
            self.packages.push(if steps.is_empty() { vec![Step::Tool] } else { steps });
        }
        self.own_statuses.extend(tox::STATUSES);
        Some(Vec::new())
    }

    fn tests_of(&self, runner: Option<&str>) -> Option<Vec<Step>> {
        self.runners.iter().find(|known| Some(known.name()) == runner).map(|runner| vec![Step::Tests(*runner)])
    }

    fn make(&mut self, arguments: &[String], folder: &Path, depth: u8) -> Option<Vec<Step>> {
        let names = ["GNUmakefile", "makefile", "Makefile"];
        let text = names.iter().find_map(|name| files::read_text(&folder.join(name), MAX_SCRIPT_BYTES).ok())?;
        let targets = arguments.iter().filter(|word| !is_assignment(word) && !["-s", "-k"].contains(&word.as_str()));
        let lines = crate::makefile::recipe_lines(&text, &targets.map(String::as_str).collect_vec())?;
        self.own_statuses.push(MAKE_FAILED);
        Some(lines.iter().flat_map(|line| self.line(line, folder, depth)).collect())
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
}

/// The word after `-c`, `-ec` or the like.
fn inline_script(arguments: &[String]) -> Option<&str> {
    let flag =
        arguments.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'))?;
    arguments.get(flag + 1).map(String::as_str)
}
