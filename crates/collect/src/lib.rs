//! Runs a test command, and records its verdicts and coverage.
//!
//! Each runner that fits the project offers a hook, through the environment so that it passes through wrappers. A
//! runner that starts announces itself in a journal. The journal becomes one JUnit file, and the lines LCOV files.

mod aftermath;
mod command;
mod events;
mod execute;
mod folder;
mod group;
mod invocation;
mod journal;
mod junit;
mod launch;
mod lines;
mod makefile;
mod process;
mod project;
mod replacing;
mod replay;
mod request;
mod rig;
mod runner;
mod runners;
mod session;
mod shim;
mod signals;
mod solo;
mod survey;
mod sweeper;
mod task_files;
mod tox;
mod trials;
mod verdicts;
mod watch;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Instant;

use aftermath::{Aftermath, Learned};
use command::Script;
use folder::{Ending, RunFolder};
use itertools::Itertools;
use journal::Journal;
use launch::Launch;
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::trials::Trials;
pub use process::exit_like;
use project::Project;
pub use request::{Base, Request};
use runner::{AfterRun, ShimCall};
pub use runner::{Ecosystem, Runner};
pub use runners::{RUNNERS, runner_named};
use session::{INSIDE, Session};
pub use shim::run_as_shim;
pub use survey::{Reading, Survey};

/// What a run left.
pub struct Collected {
    pub status: ExitStatus,
    /// The runners that the command names, or else those whose hooks were within its reach.
    pub expected: Vec<&'static dyn Runner>,
    /// From the repository's top.
    pub folder: PathBuf,
    pub has_verdicts: bool,
    pub tests_with_lines: usize,
    pub trials: Trials,
    /// Why the run is not whole, where the command's own output would not say.
    pub cut_short: Option<String>,
    /// The tests that started and never ended.
    pub unfinished: Vec<String>,
    /// What is missing, and how to supply it.
    pub warnings: Vec<String>,
}

/// Runs the tests. `tell` hears of each slow step that follows them.
pub fn collect(request: &Request, tell: &dyn Fn(&str)) -> Result<Collected> {
    signals::relay()?;
    session::find_temporary_folder();
    let mut folder = RunFolder::open(request)?;
    let (session, _scratch) = Session::create(&folder.root, &folder.path)?;
    let _ = sweeper::start(&session.work);
    let project = Project::at(&session.root);
    let here = env::current_dir().context("cannot find the current folder")?;
    let script = Script::read(&request.words(), &here, &project, RUNNERS);
    let offered = runners_to_offer(request, &script, &project);

    let mut launch = Launch::new(&request.program, &request.arguments, &session);
    if request.shard.is_some() {
        // Another shard may fail, and then this one's passing tests are evidence.
        launch.set("PATCHGATE_KEEP", "1");
    }
    let unprepared = prepare(&offered, &session, &mut launch);
    let start = Instant::now();
    let executed = tracing::info_span!("tests").in_scope(|| execute::execute(launch.command(), request.timeout));
    let (exit, error_lines) = executed.inspect_err(|_| folder.abandon())?;
    let run_time = start.elapsed();

    // The command may have cleared the temporary folder. Its status still stands, and its tests are unknown.
    let read_journal = || Journal::read(&session).unwrap_or_else(|error| Journal::lost(&error));
    let mut journal = read_journal();
    if offered.iter().filter_map(|runner| session.attempt(runner.add_verdicts(&session, &journal))).any(|added| added) {
        journal = read_journal();
    }
    let verdicts = verdicts::judge(&journal, &script, &exit);
    // An empty file must never stand for the tests.
    if journal.has_verdicts() {
        files::write_atomically(&session.folder.join(junit::FILE), junit::render(&verdicts.run)?.as_bytes())?;
    }
    let started = offered.iter().filter(|runner| journal.units_of(runner.name()).next().is_some()).collect_vec();
    // From here on nothing can change the verdict, so a kill loses only coverage and explanations.
    folder.finish(Ending {
        exit_status: process::shell_status(exit.status),
        runners: started.iter().map(|runner| runner.name().to_owned()).collect(),
        tests: verdicts.run.cases.len(),
        cut_short: verdicts.run.cut_short.clone(),
        status_is_explained: verdicts.status_is_explained,
        error_lines: if exit.status.success() || journal.has_failures() { String::new() } else { error_lines },
    })?;

    let keep_lines = !exit.status.success() || journal.has_failures() || request.shard.is_some();
    let after = AfterRun {
        session: &session,
        journal: &journal,
        keep_lines,
        deadline: Instant::now() + request.budget(),
        tell,
    };
    let aftermath = Aftermath {
        request,
        after: &after,
        runners: &offered,
        failures: &verdicts.failures,
        run_time,
        timed_out: exit.timeout.is_some(),
    };
    let learned = if exit.signal.is_none() { aftermath.learn() } else { Learned::default() };

    let mut warnings = read_journal().notes;
    // A hook that could not be offered matters only if its runner may have been used.
    let named = script.runners().chain(request.runner).unique_by(|runner| runner.name()).collect_vec();
    let matters =
        |name: &str| started.is_empty() || named.iter().chain(started.iter().copied()).any(|it| it.name() == name);
    warnings.extend(unprepared.into_iter().filter(|(name, _)| matters(name)).map(|(_, error)| error.to_string()));
    Ok(Collected {
        status: exit.status,
        expected: if named.is_empty() { offered } else { named },
        folder: folder.name(),
        has_verdicts: folder.has_junit(),
        tests_with_lines: learned.tests_with_lines,
        trials: learned.trials,
        cut_short: verdicts.run.cut_short.clone().filter(|_| exit.timeout.is_some() || exit.status.success()),
        unfinished: journal.units.iter().flat_map(|unit| &unit.unfinished).map(ToString::to_string).collect(),
        warnings: warnings.into_iter().unique().collect(),
    })
}

fn runners_to_offer(request: &Request, script: &Script, project: &Project) -> Vec<&'static dyn Runner> {
    let fitting = RUNNERS.iter().copied().filter(|runner| !script.is_only_runners() && runner.fits(project));
    request.runner.into_iter().chain(script.runners()).chain(fitting).unique_by(|runner| runner.name()).collect()
}

/// Returns the runners that could not be prepared, each with the cause.
#[tracing::instrument(skip_all)]
fn prepare(runners: &[&dyn Runner], session: &Session, launch: &mut Launch) -> Vec<(&'static str, Error)> {
    runners.iter().filter_map(|runner| Some((runner.name(), runner.prepare(session, launch).err()?))).collect()
}

/// What a shim calls, as `collect --hook RUNNER:ROLE -- PROGRAM ARGUMENTS`.
pub fn run_hook(hook: &str, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    if hook == sweeper::ROLE {
        sweeper::sweep(program.as_ref());
        return Ok(ExitStatus::default());
    }
    let known = hook.split_once(':').and_then(|(name, role)| Some((runner_named(name)?, role)));
    let (runner, role) = known.ok_or_else(|| Error::new("--hook is for `collect`'s own use"))?;
    signals::relay()?;
    session::find_temporary_folder();
    let session = Session::inherited().filter(|_| env::var_os(INSIDE).is_none());
    match runner.stand_in(&ShimCall { role, program, arguments, session: session.as_ref() })? {
        Some(status) => Ok(status),
        None => process::run(Command::new(program).args(arguments)),
    }
}
