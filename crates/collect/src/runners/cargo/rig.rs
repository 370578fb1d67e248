//! Runs Rust tests again: in the checkout with the first run's binaries, and in a copy with those of a workshop.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::{TestCase, TestStatus};

use super::call::Call;
use super::libtest::{Harness, Shown};
use super::llvm::{Llvm, Profiles};
use super::suite::{Suite, doctest_filter};
use super::workshop::{Built, Workshop};
use crate::lines::Counts;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runners::compiled;
use crate::runners::support::flag;
use crate::session::Session;
use crate::solo::{self, Solo};

/// Windows allows a command line of 32,767 characters.
const MAX_NAME_BYTES: usize = 24_000;

pub struct CargoRig<'a> {
    site: Site<'a>,
    call: Call,
    /// The first run's, those with failures first.
    suites: Vec<Suite>,
    workshop: Option<Workshop<'a>>,
}

impl<'a> CargoRig<'a> {
    pub fn new(site: Site<'a>) -> Result<Self> {
        let mut suites: Vec<Suite> = compiled::kept_by(site)?;
        let has_failure = |suite: &Suite| site.unit.failures().any(|test| test.id.classname == suite.classname);
        suites.sort_by_cached_key(|suite| (!has_failure(suite), suite.is_doctests, suite.classname.clone()));
        let workshop = site.is_copy().then(|| Workshop::new(site)).transpose()?;
        Ok(Self { site, call: Call::of(site.unit)?, suites, workshop })
    }
}

impl Rig for CargoRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        let is_wanted = |suite: &&Suite| match trial.tests {
            Some(tests) => tests.iter().any(|test| test.id.classname == suite.classname),
            // Doctests are not measured.
            None => !(trial.with_lines && suite.is_doctests),
        };
        let wanted = self.suites.iter().filter(is_wanted).collect_vec();
        let suites =
            match self.workshop.as_mut().map(|workshop| workshop.build(&self.call, &wanted, trial)).transpose()? {
                None => wanted.into_iter().cloned().collect_vec(),
                Some(Built::Suites(mut twins)) => {
                    wanted.iter().filter_map(|suite| twins.remove(&suite.classname)).collect()
                }
                Some(Built::Broken) => Vec::new(),
                Some(Built::TimedOut) => return Ok(Completion::TimedOut),
            };
        let lane = |suite| Lane { site: self.site, call: &self.call, suite, session: trial.session };
        compiled::trial_of(self.site, trial, suites.len(), |at| lane(&suites[at]).run(trial))
    }
}

/// One suite in one trial.
struct Lane<'a> {
    site: Site<'a>,
    call: &'a Call,
    suite: &'a Suite,
    session: &'a Session,
}

impl Lane<'_> {
    fn run(&self, trial: &Trial) -> Result<Completion> {
        let is_ours = |test: &&TestCase| test.id.classname == self.suite.classname;
        let tests = match trial.tests {
            Some(tests) => tests.iter().filter(is_ours).cloned().collect_vec(),
            None => {
                self.site.unit.cases().filter(is_ours).filter(|it| it.status != TestStatus::Skipped).cloned().collect()
            }
        };
        let trial = Trial { tests: trial.tests.map(|_| tests.as_slice()), ..*trial };
        let is_measured = trial.with_lines && self.llvm().is_some();
        if !is_measured || solo::needs_a_run_for_verdicts(&trial) {
            let chosen = Some(tests.as_slice()).filter(|_| trial.tests.is_some() || self.call.is_nextest);
            if self.run_tests(chosen, trial.session, &trial.session.scratch()?, trial.deadline)? == Completion::TimedOut
            {
                return Ok(Completion::TimedOut);
            }
        }
        if is_measured { solo::measure(self, &tests, &trial) } else { Ok(Completion::InTime) }
    }

    fn llvm(&self) -> Option<&Llvm> {
        self.call.llvm.as_ref().filter(|_| !self.suite.is_doctests)
    }

    fn run_tests(
        &self,
        tests: Option<&[TestCase]>,
        session: &Session,
        counters: &Path,
        deadline: Instant,
    ) -> Result<Completion> {
        let suite = self.suite.counting_in(counters);
        let harness = |arguments| Harness { suite: &suite, session, shown: Shown::No(deadline), arguments };
        let run = || -> Result<Option<ExitStatus>> {
            let Some(tests) = tests else { return harness(suite.harness_arguments()).run(None) };
            if !self.call.is_nextest {
                let chosen: HashSet<_> = tests.iter().map(|test| &test.id).collect();
                return harness(self.selecting(tests)).run(Some(&chosen));
            }
            let runs_ignored =
                flag(&self.site.unit.invocation.arguments, &["--run-ignored", "--ignored", "--include-ignored"]);
            for test in tests {
                let mut suite = suite.clone();
                suite.invocation.variables.push(("NEXTEST_TEST_NAME".into(), test.id.name.as_str().into()));
                let words = ["--exact", &test.id.name, "--nocapture"]
                    .into_iter()
                    .chain(runs_ignored.as_ref().map(|_| "--include-ignored"));
                if (Harness { suite: &suite, ..harness(words.map(OsString::from).collect()) })
                    .run_one(&test.id, false)?
                    .is_none()
                {
                    return Ok(None);
                }
            }
            Ok(Some(ExitStatus::default()))
        };
        let status = if self.call.llvm.is_some() { suite.gathering_strays(counters, run) } else { run() }?;
        Ok(if status.is_some() { Completion::InTime } else { Completion::TimedOut })
    }

    /// The harness's arguments for these tests. It keeps its own order, which is that of the first run.
    fn selecting(&self, tests: &[TestCase]) -> Vec<OsString> {
        let first = self.suite.harness_arguments();
        let names = tests.iter().map(|test| test.id.name.as_str()).collect_vec();
        let has_no_harness = names == [self.suite.classname.as_str()];
        if has_no_harness || names.iter().map(|name| name.len() + 1).sum::<usize>() > MAX_NAME_BYTES {
            return first;
        }
        let kept = first.iter().filter(|word| *word == "--ignored" || *word == "--include-ignored").cloned();
        let threads = flag(&first, &["--test-threads"]).map(|threads| format!("--test-threads={threads}").into());
        let filters = match self.suite.is_doctests {
            true => names.into_iter().map(doctest_filter).collect_vec(),
            false => [vec!["--exact"], names].concat(),
        };
        kept.chain(threads).chain(filters.into_iter().map(OsString::from)).collect()
    }
}

impl Solo for Lane<'_> {
    fn run_alone(&self, test: &TestCase, session: &Session, counters: &Path, deadline: Instant) -> Result<Completion> {
        self.run_tests(Some(std::slice::from_ref(test)), session, counters, deadline)
    }

    fn counts(&self, _test: &TestCase, counters: &Path) -> Result<Counts> {
        let profiles = Profiles { folder: counters.to_owned(), objects: self.suite.objects(), test: None };
        let mut counts = Counts::default();
        self.llvm().map_or(Ok(()), |llvm| llvm.count(self.session, &[profiles], &mut counts)).map(|()| counts)
    }
}
