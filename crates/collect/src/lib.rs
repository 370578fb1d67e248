//! Runs a test command so that it yields per-test coverage.
//!
//! A recipe puts hooks into the runner, through the environment so that they pass through wrappers. The hooks write a
//! journal of verdicts and the lines of each test, which become one JUnit file and one LCOV file.

mod folder;
mod guess;
mod journal;
mod junit;
mod lines;
mod process;
mod recipes;
mod runner;
mod session;
mod solo;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use folder::RunFolder;
pub use guess::guess;
use journal::Journal;
use patchgate_core::{Context, Error, Result};
use patchgate_runs::manifest::Shard;
pub use process::exit_like;
pub use recipes::Hook;
pub use runner::Runner;
use session::Session;

/// A test command, and its place among the runs that one `check` merges.
pub struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// None to recognise it from the command.
    pub runner: Option<Runner>,
    pub suite: Option<String>,
    pub job: Option<String>,
    pub shard: Option<Shard>,
    /// The most time to spend on per-test coverage after a failure.
    pub budget: Duration,
}

/// What a run left.
pub struct Collected {
    pub status: ExitStatus,
    pub runner: Option<Runner>,
    /// From the repository's top.
    pub folder: PathBuf,
    pub has_verdicts: bool,
    pub tests_with_lines: usize,
    /// What is missing, and how to supply it.
    pub warnings: Vec<String>,
}

/// Runs the tests. `tell` hears of each slow step that follows them.
pub fn collect(request: &Request, tell: &dyn Fn(&str)) -> Result<Collected> {
    let runner = request.runner.or_else(|| Runner::recognise(&request.program, &request.arguments));
    process::relay_signals()?;
    let mut folder = RunFolder::open(request, runner)?;
    let (session, _scratch) = Session::create(&folder, request)?;

    let mut launch = recipes::Launch::new(&request.program, &request.arguments, &session);
    if request.shard.is_some() {
        // Another shard may fail, and then this one's passing tests are evidence.
        launch.set("PATCHGATE_KEEP", "1");
    }
    if let Some(runner) = runner {
        session.attempt(tracing::info_span!("prepare").in_scope(|| recipes::prepare(runner, &session, &mut launch)));
    }
    let status = tracing::info_span!("tests").in_scope(|| start(launch.command()))?;

    // The command may have cleared the temporary folder. Its status still stands, and its tests are unknown.
    let read_journal = || Journal::read(&session.journal()).unwrap_or_else(|error| Journal::lost(&error));
    let journal = read_journal();
    journal.write_junit(&session)?;
    // From here on nothing can change the verdict, so a kill loses only coverage.
    folder.finish(process::shell_status(status), journal.stopped_early)?;

    let mut tests_with_lines = 0;
    if let Some(runner) = runner.filter(|_| process::interruption().is_none()) {
        let _span = tracing::info_span!("coverage").entered();
        let keep_lines = !status.success() || journal.has_failures() || request.shard.is_some();
        session.attempt(recipes::finish(runner, &session, &recipes::Ending { journal: &journal, keep_lines, tell }));
        if keep_lines {
            tests_with_lines = session.attempt(lines::write_by_test(&session, &journal)).unwrap_or(0);
        }
    }
    Ok(Collected {
        status,
        runner,
        folder: folder.name(),
        has_verdicts: folder.has_junit(),
        tests_with_lines,
        warnings: read_journal().notes,
    })
}

fn start(mut command: Command) -> Result<ExitStatus> {
    let program = command.get_program().to_string_lossy().into_owned();
    let child = process::Child::spawn(&mut command).map_err(|cause| {
        Error::new(format!("cannot run `{program}`: {cause}")).with_help("install it, or check the command after `--`")
    })?;
    child.wait().context(program)
}
