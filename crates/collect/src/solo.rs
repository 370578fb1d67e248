//! Each test's lines, from running it alone. A compiled program has one set of counters for its whole process.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;
use patchgate_core::{Context, Result, progress};
use patchgate_runs::{TestCase, TestStatus};
use rayon::prelude::*;

use crate::lines::Counts;
use crate::rig::{Completion, Trial};
use crate::session::Session;
use crate::signals;

/// A test may take this share of the time that is left, or twice its usual time. One that hangs must not take all.
const SHARE_OF_ONE_TEST: u32 = 5;

/// How a runner gets one test's lines.
pub trait Solo: Sync {
    /// Records the test's verdict in `session`, and leaves its counters in the empty folder `counters`.
    fn run_alone(&self, test: &TestCase, session: &Session, counters: &Path, deadline: Instant) -> Result<Completion>;

    fn counts(&self, test: &TestCase, counters: &Path) -> Result<Counts>;
}

/// Whether a trial's verdicts must come from a run of their own. Measuring sets tests apart, and a test that fails
/// only beside the other chosen ones would pass.
pub fn needs_a_run_for_verdicts(trial: &Trial) -> bool {
    trial.tests.is_some_and(|tests| tests.len() > 1)
}

/// Records the lines of as many tests as time allows: failing ones first, and then their neighbours.
pub fn measure(solo: &impl Solo, tests: &[TestCase], trial: &Trial) -> Result<Completion> {
    let (aside, _work) = trial.session.for_trial(&trial.session.root)?;
    let verdicts = if needs_a_run_for_verdicts(trial) { &aside } else { trial.session };
    let has_failed = |test: &TestCase| test.status == TestStatus::Failed;
    let troubled: HashSet<_> = tests.iter().filter(|test| has_failed(test)).map(|test| &test.file).collect();
    let tests = tests.iter().sorted_by_key(|test| (!has_failed(test), !troubled.contains(&test.file))).collect_vec();

    let bar = progress::bar("measuring", tests.len());
    let mut measured = 0;
    // Tests run in turn, since they may share files or ports. Their counters are converted side by side.
    for batch in tests.chunks(4 * rayon::current_num_threads()) {
        let mut ran = Vec::new();
        for test in batch.iter().take_while(|_| Instant::now() < trial.deadline && signals::interruption().is_none()) {
            let counters = tempfile::tempdir_in(&aside.work).context(aside.work.display())?;
            let deadline = if tests.len() == 1 { trial.deadline } else { deadline_for(test, trial.deadline) };
            if solo.run_alone(test, verdicts, counters.path(), deadline)? == Completion::InTime {
                ran.push((test, counters));
            }
        }
        let counts: Vec<_> = ran.par_iter().map(|(test, counters)| solo.counts(test, counters.path())).collect();
        for ((test, _), counts) in ran.iter().zip(counts) {
            counts?.record(&test.id, trial.session)?;
        }
        measured += ran.len();
        bar.inc(batch.len() as u64);
    }
    let is_out_of_time = measured < tests.len() && (tests.len() == 1 || Instant::now() >= trial.deadline);
    Ok(if is_out_of_time { Completion::TimedOut } else { Completion::InTime })
}

fn deadline_for(test: &TestCase, last: Instant) -> Instant {
    let usual = Duration::try_from_secs_f64(test.seconds.unwrap_or(0.0)).unwrap_or_default();
    let left = last.saturating_duration_since(Instant::now());
    Instant::now() + (left / SHARE_OF_ONE_TEST).max(usual * 2).min(left)
}
