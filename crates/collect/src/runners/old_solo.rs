//! After a failure, runs compiled tests one at a time, since their counters belong to a whole process.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use patchgate_core::words::count;
use patchgate_core::{Context, Result, progress};
use patchgate_runs::{TestId, TestStatus};
use rayon::prelude::*;

use crate::events::Verdict;
use crate::group::quietly;
use crate::lines::Counts;
use crate::runner::AfterRun;
use crate::signals;

/// How a runner gets one test's lines.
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

/// Records the lines of as many tests as the budget allows, failing ones first.
pub fn measure(after: &AfterRun, mut tests: Vec<impl Solo>) -> Result<()> {
    let AfterRun { session, deadline, .. } = *after;
    let budget = deadline.saturating_duration_since(Instant::now());
    let verdict = |test: &dyn Solo| after.journal.case(test.id());
    tests.retain(|test| verdict(test).is_some_and(|verdict| verdict.status != TestStatus::Skipped));
    if budget.is_zero() || !tests.iter().any(|test| after.journal.status(test.id()) == Some(TestStatus::Failed)) {
        return Ok(());
    }
    (after.tell)(&format!("measuring {} one by one, for the lines that each one runs", count(tests.len(), "test")));
    // After the failing tests come their neighbours, which tell most about them.
    let failing = |test: &dyn Solo| verdict(test).is_some_and(|verdict| verdict.status == TestStatus::Failed);
    let troubled: HashSet<_> =
        tests.iter().filter(|test| failing(*test)).map(|test| test.id().classname.clone()).collect();
    tests.sort_by_cached_key(|test| (!failing(test), !troubled.contains(&test.id().classname), test.id().clone()));

    let bar = progress::bar("measuring", tests.len());
    let mut measured = 0;
    // Tests run in turn, since they may share files or ports. Their counters are converted side by side.
    for batch in tests.chunks(4 * rayon::current_num_threads()) {
        let mut ran = Vec::new();
        for test in batch.iter().take_while(|_| Instant::now() < deadline && signals::interruption().is_none()) {
            let scratch = tempfile::tempdir_in(&session.work).context(session.work.display())?;
            if let Some(command) = test.command(scratch.path()) {
                // A test that hung the first time must not use up the others' time.
                let usual =
                    Duration::try_from_secs_f64(verdict(test).and_then(|verdict| verdict.seconds).unwrap_or(0.0));
                let limit = Instant::now() + (budget / 5).max(usual.unwrap_or_default() * 2).min(budget);
                let Some(status) = quietly(command, limit.min(deadline))? else { continue };
                let status = if status.success() { TestStatus::Passed } else { TestStatus::Failed };
                if test.judged_by_status() {
                    session.append("again", &crate::events::Event::from(Verdict::new(test.id().clone(), status)))?;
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
