//! What follows the verdict: coverage and, after a failure, origins, each test's lines, reverts and edits.

use std::time::Duration;

use patchgate_core::Result;
use patchgate_runs::trials::Trials;

use crate::lines;
use crate::request::Request;
use crate::runner::{AfterRun, Runner};
use crate::trials::{self, Inquiry, Workshop};
use crate::verdicts::Failed;

pub struct Aftermath<'a> {
    pub request: &'a Request,
    pub after: &'a AfterRun<'a>,
    pub runners: &'a [&'static dyn Runner],
    pub failures: &'a [Failed<'a>],
    pub run_time: Duration,
    /// `--timeout` stopped the run, and would have to stop its tests again.
    pub timed_out: bool,
}

/// What was learned beyond the verdict.
#[derive(Default)]
pub struct Learned {
    pub tests_with_lines: usize,
    pub trials: Trials,
}

impl Aftermath<'_> {
    /// No step of it is a reason to stop: what goes wrong becomes a warning.
    pub fn learn(&self) -> Learned {
        let session = self.after.session;
        let mut trials = trials::commands(self.failures, &session.root);
        if !self.failures.is_empty() {
            session.attempt(trials.write(&session.folder));
        }
        tracing::info_span!("coverage").in_scope(|| self.each_runner(|runner| runner.write_coverage(self.after)));
        if self.failures.is_empty() || self.timed_out || self.request.budget().is_zero() {
            return Learned { tests_with_lines: self.write_lines(), trials };
        }

        // Outside a repository there is no base, and nothing to rank.
        let workshop = Workshop::open(session, self.request.find_base.as_ref()).ok();
        let mut inquiry = workshop.as_ref().map(|it| Inquiry::new(it, self.after, self.failures, self.run_time));
        if let Some(inquiry) = &mut inquiry {
            (self.after.tell)("running the failing tests again, quietly, here and on the base");
            session.attempt(inquiry.find_origins());
        }
        if inquiry.as_ref().is_none_or(Inquiry::has_accusers) {
            tracing::info_span!("lines").in_scope(|| self.each_runner(|runner| runner.measure_tests(self.after)));
        }
        let tests_with_lines = self.write_lines();
        if let Some(mut inquiry) = inquiry {
            if inquiry.has_accusers() {
                session.attempt(inquiry.find_remedies(self.request));
            }
            trials = inquiry.trials;
        }
        Learned { tests_with_lines, trials }
    }

    fn each_runner(&self, step: impl Fn(&dyn Runner) -> Result<()>) {
        for runner in self.runners {
            self.after.session.attempt(step(*runner));
        }
    }

    fn write_lines(&self) -> usize {
        let AfterRun { session, journal, keep_lines, .. } = *self.after;
        keep_lines.then(|| session.attempt(lines::write_by_test(session, journal))).flatten().unwrap_or(0)
    }
}
