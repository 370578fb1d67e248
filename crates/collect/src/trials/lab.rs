//! Runs one trial after another, and says what each showed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use patchgate_core::{Error, Result};
use patchgate_git::Repo;
use patchgate_runs::signature::Signature;
use patchgate_runs::{Failure, TestCase, TestId, TestStatus};

use super::copy::{Overlay, ProjectCopy};
use crate::journal::{Journal, Unit};
use crate::lines::TestLines;
use crate::rig::{Completion, Rig, Site, Trial, temporary_folder_beside};
use crate::runners::runner_named;
use crate::session::{self, Session};
use crate::signals;

/// Of more failures than this, the runner is asked for brief reports.
const MANY_FAILURES: usize = 20;

pub struct Lab<'a> {
    session: &'a Session,
    repo: &'a Repo,
    copy_root: &'a Path,
    /// By unit, and by whether they run in the copy. Before `copy`, so that their processes end first.
    rigs: HashMap<(&'a str, bool), Running<'a>>,
    /// Made when first needed.
    copy: Option<ProjectCopy>,
    pub deadline: Instant,
}

struct Running<'a> {
    rig: Box<dyn Rig + 'a>,
    /// How many of the copy's edits it has been told of.
    edits_seen: usize,
    /// Of its trials that ended in time.
    slowest: Duration,
}

/// What to run, and on which code.
#[derive(Clone, Copy)]
pub struct Experiment<'a, 'e> {
    pub unit: &'a Unit,
    /// None for all.
    pub tests: Option<&'e [TestCase]>,
    /// What to change in the copy, or none to run in the checkout.
    pub overlay: Option<&'e Overlay>,
    pub with_lines: bool,
    pub stop_at_failure: bool,
    pub is_brief: bool,
    pub limit: Duration,
}

/// What a trial showed.
pub struct Observation {
    pub journal: Journal,
    pub lines: Vec<TestLines>,
    pub timed_out: bool,
    pub took: Duration,
    /// The checkout, or the top of the copy.
    pub root: PathBuf,
    /// Folders that failures may quote, each with the one that the first run had in its place.
    moved: Vec<(String, String)>,
}

/// What became of one test.
#[derive(Debug, Clone, PartialEq)]
pub enum Seen {
    Passed,
    Failed(Signature),
    /// It was skipped, or did not build, load, exist or end in time.
    Nothing,
}

impl<'a> Lab<'a> {
    pub fn new(session: &'a Session, repo: &'a Repo, copy_root: &'a Path, deadline: Instant) -> Self {
        Self { session, repo, copy_root, rigs: HashMap::new(), copy: None, deadline }
    }

    pub fn time_left(&self) -> Duration {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if signals::interruption().is_some() { Duration::ZERO } else { left }
    }

    /// The longest that a trial of this unit has needed in the copy. The first one includes the start and the build.
    pub fn slowest_in_copy(&self, unit: &'a Unit) -> Option<Duration> {
        self.rigs.get(&(unit.id.as_str(), true)).map(|running| running.slowest).filter(|took| !took.is_zero())
    }

    pub fn copy(&mut self) -> Result<&mut ProjectCopy> {
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => ProjectCopy::make(self.repo, &self.session.root, self.copy_root, self.deadline)?,
        };
        Ok(self.copy.insert(copy))
    }

    /// Replaces a copy in which tests have left files. What the head's code wrote must not decide a trial of other code.
    pub fn renew_copy(&mut self) -> Result<()> {
        let Some(soiled) = self.copy.take_if(|copy| copy.is_soiled()) else { return Ok(()) };
        self.rigs.retain(|(_, is_in_copy), _| !is_in_copy);
        let had_outputs = soiled.has_outputs();
        soiled.remove()?;
        if had_outputs {
            self.copy()?.add_outputs()?;
        }
        Ok(())
    }

    pub fn run(&mut self, experiment: Experiment<'a, '_>) -> Result<Observation> {
        let Experiment { unit, tests, overlay, with_lines, stop_at_failure, is_brief, limit } = experiment;
        if self.time_left().is_zero() {
            return Err(Error::new("--budget ran out"));
        }
        if let Some(overlay) = overlay {
            self.copy()?.apply(overlay)?;
        }
        let checkout = self.session.root.as_path();
        let site =
            Site { session: self.session, unit, root: if overlay.is_some() { self.copy_root } else { checkout } };
        let running = match self.rigs.entry((&unit.id, overlay.is_some())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let runner = runner_named(&unit.runner).ok_or_else(|| Error::new("its runner cannot run it again"))?;
                slot.insert(Running { rig: runner.rig(site)?, edits_seen: 0, slowest: Duration::ZERO })
            }
        };
        let all_edits = self.copy.as_ref().filter(|_| overlay.is_some()).map_or(&[][..], |copy| &copy.edited);
        let edited = &all_edits[std::mem::replace(&mut running.edits_seen, all_edits.len())..];

        let (session, _work) = self.session.for_trial(site.root)?;
        let started = Instant::now();
        let deadline = self.deadline.min(started + limit);
        let trial =
            Trial { tests, with_lines, stop_at_failure, is_brief, edited, checkout, session: &session, deadline };
        let timed_out = running.rig.run(&trial)? == Completion::TimedOut;
        let took = started.elapsed();
        if !timed_out {
            running.slowest = running.slowest.max(took);
        }
        let journal = Journal::read(&session)?;
        let (ran, failed) = (journal.cases().count(), journal.units.iter().flat_map(Unit::failures).count());
        let error = journal.errors().next().map(|error| &error.failure.text);
        tracing::info!(in_copy = overlay.is_some(), ?edited, ran, failed, error, timed_out, ?took, "trial");
        let moved = [(temporary_folder_beside(site.root), env::temp_dir()), (site.root.into(), checkout.into())];
        let moved = moved.iter().map(|(here, first)| (here.display().to_string(), first.display().to_string()));
        Ok(Observation {
            journal,
            lines: session::records(&session.work.join("lines"))?.collect::<Result<_>>()?,
            timed_out,
            took,
            root: site.root.to_owned(),
            moved: moved.collect(),
        })
    }
}

impl<'a, 'e> Experiment<'a, 'e> {
    /// These tests, in the checkout.
    pub fn again(unit: &'a Unit, tests: &'e [TestCase], limit: Duration) -> Self {
        let is_brief = tests.iter().filter(|test| test.status == TestStatus::Failed).count() > MANY_FAILURES;
        Self { unit, tests: Some(tests), overlay: None, with_lines: false, stop_at_failure: false, is_brief, limit }
    }

    /// The same in the copy, with this overlay.
    pub fn on(self, overlay: &'e Overlay) -> Self {
        Self { overlay: Some(overlay), ..self }
    }
}

impl Observation {
    pub fn of(&self, test: &TestId) -> Seen {
        let was_stopped = self.timed_out && self.journal.units.iter().any(|unit| unit.unfinished.contains(test));
        let Some(case) = self.journal.case(test).filter(|_| !was_stopped) else { return Seen::Nothing };
        match (case.status, case.failure.as_deref()) {
            (TestStatus::Passed, _) => Seen::Passed,
            (TestStatus::Failed, Some(failure)) => {
                let as_in_checkout = |text: &str| {
                    self.moved.iter().fold(text.to_owned(), |text, (here, first)| text.replace(here, first))
                };
                let (message, text) = (as_in_checkout(&failure.message), as_in_checkout(&failure.text));
                Seen::Failed(Signature::of(&Failure { message, text, ..failure.clone() }))
            }
            _ => Seen::Nothing,
        }
    }

    /// A file that the trial took from outside the copy, if any.
    pub fn leak(&self) -> Option<&str> {
        self.journal.units.iter().flat_map(|unit| &unit.leaks).next().map(String::as_str)
    }

    pub fn has_errors(&self) -> bool {
        self.journal.errors().next().is_some()
    }
}
