//! After a failure, runs compiled tests one at a time, since their counters belong to a whole process.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use patchgate_core::words::count;
use patchgate_core::{Context, Result, progress};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::journal::{Event, Status, TestId, Verdict};
use super::lines::Counts;
use super::process::{self, Child};
use super::recipes::Ending;
use super::session::{INSIDE, Session};

/// A test program as its runner started it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// In this process's folder and environment.
    pub fn here(program: impl Into<PathBuf>, arguments: &[OsString]) -> Result<Self> {
        let folder = env::current_dir().context("cannot find the current folder")?;
        let variables = env::vars_os().chain([(INSIDE.into(), "test".into())]).collect();
        Ok(Self { program: program.into(), arguments: arguments.to_vec(), folder, variables })
    }

    /// Without its arguments.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env_clear().envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self) -> Command {
        let mut command = self.bare();
        command.args(&self.arguments);
        command
    }
}

/// How a recipe gets one test's lines.
pub trait Solo: Sync {
    fn id(&self) -> &TestId;
    /// Runs the test alone and leaves its counters in `scratch`; None if the first run left them.
    fn command(&self, scratch: &Path) -> Option<Command>;
    fn counts(&self, scratch: &Path) -> Result<Counts>;
    /// Whether the command's exit status is the test's verdict.
    fn judged_by_status(&self) -> bool {
        true
    }
}

/// Runs a command unseen. None if it outlasts the deadline.
pub fn quietly(mut command: Command, deadline: Instant) -> Result<Option<ExitStatus>> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Child::spawn(&mut command).and_then(|child| child.wait_until(deadline)).context(command.get_program().display())
}

/// Records the lines of as many tests as the budget allows, failing ones first.
pub fn measure(session: &Session, ending: &Ending, mut tests: Vec<impl Solo>) -> Result<()> {
    let verdict = |test: &dyn Solo| ending.journal.tests.get(test.id());
    tests.retain(|test| verdict(test).is_some_and(|verdict| verdict.status != Status::Skipped));
    if session.budget.is_zero() || !tests.iter().any(|test| ending.journal.status(test.id()) == Some(Status::Failed)) {
        return Ok(());
    }
    (ending.tell)(&format!("measuring {} one by one, for the lines that each one runs", count(tests.len(), "test")));
    // After the failing tests come their neighbours, which tell most about them.
    let failing = |test: &dyn Solo| verdict(test).is_some_and(|verdict| verdict.status == Status::Failed);
    let troubled: HashSet<_> =
        tests.iter().filter(|test| failing(*test)).map(|test| test.id().classname.clone()).collect();
    tests.sort_by_cached_key(|test| (!failing(test), !troubled.contains(&test.id().classname), test.id().clone()));

    let deadline = Instant::now() + session.budget;
    let bar = progress::bar("measuring", tests.len());
    let mut measured = 0;
    // Tests run in turn, since they may share files or ports. Their counters are converted side by side.
    for batch in tests.chunks(4 * rayon::current_num_threads()) {
        let mut ran = Vec::new();
        for test in batch.iter().take_while(|_| Instant::now() < deadline && process::interruption().is_none()) {
            let scratch = tempfile::tempdir_in(&session.work).context(session.work.display())?;
            if let Some(command) = test.command(scratch.path()) {
                // A test that hung the first time must not use up the others' time.
                let usual = Duration::try_from_secs_f64(verdict(test).map_or(0.0, |verdict| verdict.seconds));
                let limit =
                    Instant::now() + (session.budget / 5).max(usual.unwrap_or_default() * 2).min(session.budget);
                let Some(status) = quietly(command, limit.min(deadline))? else { continue };
                let status = if status.success() { Status::Passed } else { Status::Failed };
                let verdict = Verdict { status, ..Verdict::default() };
                if test.judged_by_status() {
                    session.append("again", &Event::Result { id: test.id().clone(), verdict })?;
                }
            }
            ran.push((test, scratch));
        }
        let counts: Vec<_> = ran.par_iter().map(|(test, scratch)| test.counts(scratch.path())).collect();
        for ((test, _), counts) in ran.iter().zip(counts) {
            session.attempt(counts.and_then(|counts| counts.record(test.id(), session)));
        }
        measured += ran.len();
        bar.inc(batch.len() as u64);
    }
    if measured < tests.len() {
        let all = count(tests.len(), "test");
        session.warn(format!("per-test coverage is partial: {measured} of {all} fitted into --budget"));
    }
    Ok(())
}
