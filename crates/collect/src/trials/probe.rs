//! A few failing tests of one cause, run against one changed statement after another.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::trials::{Effect, Tried};
use patchgate_runs::{TestCase, TestStatus};

use super::copy::Overlay;
use super::lab::{Experiment, Lab, Seen};
use super::origins::selection;
use super::reruns::Failing;
use crate::journal::Unit;

/// An edit may loop for ever. A trial is stopped at this multiple of the slowest that ended, and a little more.
const PATIENCE: u32 = 3;
const GRACE: Duration = Duration::from_millis(500);
/// Until one has ended, the trials for origins stand in. They may have had less to build.
const FIRST_GRACE: Duration = Duration::from_secs(3);
/// The passing tests that stand for the suite: at most so many, of at most so many seconds each.
const NEIGHBOURS: usize = 30;
const QUICK_SECONDS: f64 = 0.1;

pub struct Probe<'a, 'p> {
    pub lab: &'p mut Lab<'a>,
    pub unit: &'a Unit,
    watched: Vec<&'p Failing>,
    /// The name of one of them in the run.
    test_name: String,
    /// The most that a trial may take before any has ended.
    first_limit: Duration,
    slowest: Option<Duration>,
    /// The last trial was killed, so the next one starts cold.
    is_cold: bool,
    pub trials: usize,
    /// By path and first line.
    tried: BTreeMap<(String, u32), Tried>,
}

impl<'a, 'p> Probe<'a, 'p> {
    pub fn new(
        lab: &'p mut Lab<'a>,
        unit: &'a Unit,
        watched: Vec<&'p Failing>,
        test_name: String,
        limit: Duration,
    ) -> Self {
        let expected = lab.slowest_in_copy(unit).map(|slowest| slowest * PATIENCE + FIRST_GRACE);
        Self {
            lab,
            unit,
            watched,
            test_name,
            first_limit: expected.map_or(limit, |expected| expected.min(limit)),
            slowest: None,
            is_cold: false,
            trials: 0,
            tried: BTreeMap::new(),
        }
    }

    /// What the overlay does to the failing tests. None if they did not get to run, or ran other code.
    pub fn effect_of(&mut self, overlay: &Overlay) -> Result<Option<Effect>> {
        let seen = self.run(overlay)?;
        let is_alike =
            |(seen, test): (&Seen, &&Failing)| matches!(seen, Seen::Failed(failure) if test.is_like(failure, |_| None));
        Ok(if seen.iter().all(|seen| *seen == Seen::Passed) {
            Some(Effect::Passed)
        } else if seen.iter().zip(&self.watched).all(is_alike) {
            Some(Effect::FailedAlike)
        } else {
            seen.iter().any(|seen| *seen != Seen::Nothing).then_some(Effect::FailedOtherwise)
        })
    }

    /// Goes on with only the tests that pass with this overlay, if any does.
    pub fn narrow_to_passing(&mut self, overlay: &Overlay) -> Result<bool> {
        let seen = self.run(overlay)?;
        let passing = self.watched.iter().zip(seen).filter(|(_, seen)| *seen == Seen::Passed);
        let passing: Vec<&Failing> = passing.map(|(test, _)| *test).collect();
        let any = !passing.is_empty();
        if any {
            self.watched = passing;
        }
        Ok(any)
    }

    /// Whether the passing tests nearest to the failing ones still pass. Most edits that pass only switch a feature off.
    pub fn spares_neighbours(&mut self, overlay: &Overlay) -> Result<bool> {
        let Some(failing) = self.watched.first().map(|test| &test.case) else { return Ok(false) };
        let place = self.unit.cases().position(|test| test.id == failing.id).unwrap_or(0);
        let is_neighbour = |test: &TestCase| {
            let is_beside =
                test.id.classname == failing.id.classname || (test.file.is_some() && test.file == failing.file);
            is_beside && test.status == TestStatus::Passed && test.seconds.unwrap_or(0.0) <= QUICK_SECONDS
        };
        let neighbours = self.unit.cases().enumerate().filter(|(_, test)| is_neighbour(test));
        let nearest = neighbours.k_smallest_by_key(NEIGHBOURS, |(at, _)| (at.abs_diff(place), *at));
        let tests = nearest.sorted_by_key(|(at, _)| *at).map(|(_, test)| test.clone()).collect_vec();
        if tests.is_empty() {
            return Ok(false);
        }
        let limit = self.limit() + Duration::from_secs_f64(QUICK_SECONDS * tests.len() as f64);
        let experiment = Experiment::again(self.unit, &tests, limit).on(overlay);
        let seen = self.lab.run(Experiment { stop_at_failure: true, is_brief: true, ..experiment })?;
        self.trials += 1;
        self.is_cold = seen.timed_out;
        Ok(tests.iter().all(|test| seen.of(&test.id) == Seen::Passed))
    }

    fn limit(&self) -> Duration {
        let usual = self.slowest.map_or(self.first_limit, |slowest| slowest * PATIENCE + GRACE);
        if self.is_cold { usual * PATIENCE } else { usual }
    }

    fn run(&mut self, overlay: &Overlay) -> Result<Vec<Seen>> {
        let tests: Vec<TestCase> = selection(self.unit, &self.watched);
        let limit = self.limit();
        let seen =
            self.lab.run(Experiment { is_brief: true, ..Experiment::again(self.unit, &tests, limit).on(overlay) })?;
        self.trials += 1;
        let is_typical = !self.is_cold || self.slowest.is_none();
        if !seen.timed_out && is_typical && seen.journal.cases().next().is_some() {
            self.slowest = self.slowest.max(Some(seen.took));
        }
        self.is_cold = seen.timed_out;
        let of = |test: &&Failing| if seen.leak().is_some() { Seen::Nothing } else { seen.of(&test.case.id) };
        Ok(self.watched.iter().map(of).collect())
    }

    /// Notes an effect of changing a statement, and returns the statement's record.
    pub fn note(&mut self, path: &str, line: u32, effect: Effect) -> &mut Tried {
        let blank = || Tried { path: path.to_owned(), line, test: self.test_name.clone(), ..Tried::default() };
        let tried = self.tried.entry((path.to_owned(), line)).or_insert_with(blank);
        if effect >= tried.effect {
            (tried.effect, tried.tests) = (effect, self.watched.len());
        }
        tried
    }

    pub fn effect_so_far(&self, path: &str, line: u32) -> Option<Effect> {
        self.tried.get(&(path.to_owned(), line)).map(|tried| tried.effect)
    }

    /// The statements that a revert bore out, by path and line.
    pub fn reverted(&self) -> impl Iterator<Item = &(String, u32)> {
        self.tried.iter().filter(|(_, tried)| tried.revert.is_some()).map(|(place, _)| place)
    }

    /// If nothing made any difference, the tests may not have seen the edits at all.
    pub fn finish(self) -> Vec<Tried> {
        let was_seen = self.tried.values().any(|tried| tried.effect > Effect::FailedAlike);
        self.tried.into_values().filter(|_| was_seen).collect()
    }
}
