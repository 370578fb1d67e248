//! One test binary, or one package's doctests, as cargo or nextest starts it through us.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::SystemTime;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, files};
use patchgate_runs::{TestId, TestStatus};
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::libtest::{Harness, Shown};
use super::llvm::{PROFILE, Profiles};
use crate::events::Verdict;
use crate::invocation::Invocation;
use crate::process;
use crate::runner::ShimCall;
use crate::session::{self, Session};

/// Set to a folder, it has the stand-ins write each [`Suite`] there and run nothing.
pub const GRAB: &str = "PATCHGATE_CARGO_GRAB";
/// Ends the class name of a package's doctests.
pub const DOCTESTS: &str = "doctests";
/// cargo ends a test binary's name with this many hexadecimal digits.
const HASH_DIGITS: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct Suite {
    /// As nextest names a binary.
    pub classname: String,
    pub invocation: Invocation,
    /// The user's own program for starting it, with its arguments.
    pub runner: Vec<OsString>,
    /// The crate's files, its root first. Empty for doctests, whose names have their files.
    pub sources: Vec<PathBuf>,
    pub is_doctests: bool,
}

impl Suite {
    /// None for whatever else goes through the same stand-ins: `cargo run`, `cargo doc` or one doctest.
    fn here(call: &ShimCall, runner: &[OsString]) -> Result<Option<Self>> {
        let invocation = Invocation::here(call.program, call.arguments)?;
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let has = |flag: &str| call.arguments.iter().any(|word| word == flag);
        if call.role == "rustdoc" {
            let classname = format!("{package}::{DOCTESTS}");
            let suite = Self { classname, invocation, runner: Vec::new(), sources: Vec::new(), is_doctests: true };
            return Ok(has("--test").then_some(suite));
        }
        let stem = invocation.program.file_stem().unwrap_or_default().to_string_lossy();
        let Some((target, _)) = stem.rsplit_once('-').filter(|(_, hash)| hash.len() == HASH_DIGITS && !has("--list"))
        else {
            return Ok(None);
        };
        let sources = sources_of(&invocation);
        let classname = env::var("NEXTEST_BINARY_ID")
            .unwrap_or_else(|_| classname(&package, target, &invocation.folder, sources.first()));
        Ok(Some(Self { classname, invocation, runner: runner.to_vec(), sources, is_doctests: false }))
    }

    /// Its command, without arguments.
    pub fn bare(&self) -> Command {
        let Some((program, leading)) = self.runner.split_first() else { return self.invocation.bare() };
        let mut command = Invocation { program: program.into(), ..self.invocation.clone() }.bare();
        command.args(leading).arg(&self.invocation.program);
        command
    }

    /// The arguments that the test harness gets. rustdoc passes on those after each `--test-args`.
    pub fn harness_arguments(&self) -> Vec<OsString> {
        let arguments = &self.invocation.arguments;
        if !self.is_doctests {
            return arguments.clone();
        }
        arguments
            .iter()
            .tuple_windows()
            .filter(|(flag, _)| *flag == "--test-args")
            .map(|(_, word)| word.clone())
            .collect()
    }

    /// Its command, with these arguments for the harness.
    pub fn command(&self, harness: &[OsString]) -> Command {
        let mut command = self.bare();
        if !self.is_doctests {
            command.args(harness);
            return command;
        }
        let arguments = &self.invocation.arguments;
        let is_the_harness = |at: usize| arguments[at.saturating_sub(1)..=at].iter().any(|word| word == "--test-args");
        command.args((0..arguments.len()).filter(|at| !is_the_harness(*at)).map(|at| &arguments[at]));
        command.args(harness.iter().flat_map(|word| ["--test-args".as_ref(), word.as_os_str()]));
        command
    }

    /// Has its processes write their counters into `folder`.
    pub fn counting_in(&self, folder: &Path) -> Self {
        let mut suite = self.clone();
        if suite.invocation.variables.iter().any(|(name, _)| name == PROFILE) {
            suite.invocation.variables.push((PROFILE.into(), folder.join("%m.profraw").into()));
        }
        suite
    }

    /// The binary, and the package's programs that it may start.
    pub fn objects(&self) -> Vec<PathBuf> {
        let programs =
            self.invocation.variables.iter().filter(|(name, _)| name.to_string_lossy().contains("_BIN_EXE_"));
        [self.invocation.program.clone()].into_iter().chain(programs.map(|(_, path)| path.into())).unique().collect()
    }

    pub fn verdict(&self, id: TestId, status: TestStatus) -> Verdict {
        let mut verdict = Verdict { lane: self.classname.clone(), ..Verdict::new(id, status) };
        verdict.case.file = self.file_of(&verdict.case.id.name).map(|path| path.display().to_string());
        verdict
    }

    /// The file of the innermost module in a test's name that has one.
    fn file_of(&self, test: &str) -> Option<PathBuf> {
        if self.is_doctests {
            return Some(self.invocation.folder.join(test.split(" - ").next()?));
        }
        let root = self.sources.first()?;
        let modules: PathBuf = root.parent()?.iter().chain(test.split("::").map(AsRef::as_ref)).collect();
        let inside = modules.ancestors().skip(1).take(test.matches("::").count());
        let mut files = inside.flat_map(|module| [module.with_extension("rs"), module.join("mod.rs")]);
        Some(files.find(|file| self.sources.contains(file)).unwrap_or_else(|| root.clone()))
    }

    /// Runs `work`, and then moves the counters of programs that it started with a cleared environment to `folder`.
    /// They are written to the working folder.
    pub fn gathering_strays<T>(&self, folder: &Path, work: impl FnOnce() -> T) -> T {
        let started = SystemTime::now() - std::time::Duration::from_secs(1);
        let result = work();
        for entry in fs::read_dir(&self.invocation.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_new = || entry.metadata().and_then(|file| file.modified()).is_ok_and(|time| time >= started);
            if name.starts_with("default_") && name.ends_with(".profraw") && is_new() {
                let _ = fs::copy(entry.path(), folder.join(name)).and_then(|_| fs::remove_file(entry.path()));
            }
        }
        result
    }
}

/// The word of a doctest's name by which rustdoc can select it: its item, or else its file.
pub fn doctest_filter(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}

/// A package's library and program may both have its name, and so may a file in `tests/`.
fn classname(package: &str, target: &str, folder: &Path, root: Option<&PathBuf>) -> String {
    let lies_in = |place: &str| root.is_some_and(|root| root.starts_with(folder.join(place)));
    if package.replace('-', "_") != target || ["tests", "examples", "benches"].into_iter().any(lies_in) {
        format!("{package}::{target}")
    } else if (lies_in("src/main.rs") || lies_in("src/bin")) && folder.join("src/lib.rs").exists() {
        format!("{package}::bin/{target}")
    } else {
        package.to_owned()
    }
}

/// The Rust files in the compiler's `.d` file beside a binary. They are named from the top of the workspace.
fn sources_of(binary: &Invocation) -> Vec<PathBuf> {
    let text = fs::read_to_string(binary.program.with_extension("d")).unwrap_or_default();
    let rules = text.lines().filter_map(|line| line.strip_suffix(':')).filter(|path| path.ends_with(".rs"));
    let paths = rules.map(|path| path.replace("\\ ", " ")).collect_vec();
    let holds_root = |top: &&Path| paths.first().map(|root| top.join(root)).is_some_and(|root| root.exists());
    let top =
        binary.folder.ancestors().filter(holds_root).min_by_key(|top| !top.join(&paths[0]).starts_with(&binary.folder));
    top.map(|top| paths.iter().map(|path| top.join(path)).collect()).unwrap_or_default()
}

/// Runs a test binary or rustdoc for cargo.
pub fn stand_in(shim: &ShimCall) -> Result<ExitStatus> {
    let call = Call::inherited();
    let runner = if shim.role == "rustdoc" { &[][..] } else { &call.runner };
    match (Suite::here(shim, runner)?, env::var_os(GRAB), shim.session) {
        (Some(suite), Some(folder), _) => {
            let path = Path::new(&folder).join(std::process::id().to_string());
            files::write_atomically(&path, &serde_json::to_vec(&suite).context(path.display())?)?;
            Ok(ExitStatus::default())
        }
        (Some(suite), None, Some(session)) => run(session, &call, &suite),
        _ => {
            let mut words = runner.iter().chain([shim.program]).chain(shim.arguments);
            process::run(Command::new(words.next().unwrap_or(shim.program)).args(words))
        }
    }
}

fn run(session: &Session, call: &Call, suite: &Suite) -> Result<ExitStatus> {
    // nextest starts a binary once for each test, and the rig needs only one of those starts.
    let marker = format!(
        "cargo-{}-{:x}",
        session::unit(),
        xxhash_rust::xxh3::xxh3_64(suite.invocation.program.as_os_str().as_encoded_bytes())
    );
    if suite.is_doctests || fs::File::create_new(session.work.join(marker)).is_ok() {
        session.append("units", suite)?;
    }
    let test = call.is_nextest.then(|| nextests_test(suite)).flatten();
    let run = |suite: &Suite| {
        let harness = Harness { suite, session, shown: Shown::Yes, arguments: suite.harness_arguments() };
        let is_retry = env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
        let status = test.as_ref().map_or_else(|| harness.run(None), |id| harness.run_one(id, is_retry))?;
        Ok(status.unwrap_or_else(process::timed_out))
    };
    if call.llvm.is_none() {
        return run(suite);
    }
    let folder = session.scratch()?;
    if !suite.is_doctests {
        session.append("probes", &Profiles { folder: folder.clone(), objects: suite.objects(), test: test.clone() })?;
    }
    suite.gathering_strays(&folder, || run(&suite.counting_in(&folder)))
}

/// nextest starts a test as `BINARY --exact NAME --nocapture`: <https://nexte.st/docs/design/custom-test-harnesses/>
fn nextests_test(suite: &Suite) -> Option<TestId> {
    let name =
        suite.invocation.arguments.iter().find_map(|word| word.to_str().filter(|word| !word.starts_with("--")))?;
    Some(TestId::new(&suite.classname, name))
}
