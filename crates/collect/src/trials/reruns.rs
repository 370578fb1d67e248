//! Runs failing tests again on the same code, to tell those that always fail from those that do not.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::signature::{Place, Signature};
use patchgate_runs::{Failure, TestCase, TestId};

use super::lab::{Experiment, Lab, Observation, Seen};
use super::reach::Ran;
use crate::journal::Unit;

/// A test that fails every other time is caught in 31 of 32 runs.
const MAX_ROUNDS: u32 = 5;
/// Rounds beyond the first few go on only while they have taken less than this.
const CHEAP: Duration = Duration::from_millis(1500);
/// Tests that take no longer than this get three rounds.
const QUICK: Duration = Duration::from_secs(5);

/// A failing test, as the head's runs showed it.
pub struct Failing {
    pub case: TestCase,
    pub behaviour: Behaviour,
    /// Its first failure, and any other that running it again gave.
    pub signatures: Vec<Signature>,
    /// What it ran in all of those runs together. After other tests, a shared fixture or a cache hides some of it.
    pub ran: Option<Ran>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Behaviour {
    /// It fails by itself.
    FailsAlone,
    /// It passes alone, and fails after the tests that came before it.
    FailsAfterOthers,
    /// It passed after those same tests.
    Flaky,
    /// It could not be run again, or not in time.
    Unrepeated,
}

impl Failing {
    /// Whether `other` is this failure. Words that differ between two runs of the head say nothing, such as a time.
    pub fn is_like(&self, other: &Signature, line_there: impl Fn(&Place) -> Option<u32> + Copy) -> bool {
        let first = &self.signatures[0];
        let differs_only_in_noise = |second: &Signature| {
            let (first_words, second_words, other_words) = (words(first), words(second), words(other));
            let is_noise_or_same =
                |((first, second), other): ((&&str, &&str), &&str)| first != second || first == other;
            first_words.len() == second_words.len()
                && first_words.len() == other_words.len()
                && first_words.iter().zip(&second_words).zip(&other_words).all(is_noise_or_same)
        };
        // A first run under nyc lacks the lines of the files that nyc rewrote.
        let has_more_places = |later: &&Signature| later.said == first.said && later.adds_places_to(first);
        let mut placed = [first].into_iter().chain(self.signatures.iter().find(has_more_places));
        let is_placed_alike = placed.any(|own| own.has_places_of(other, line_there));
        is_placed_alike && self.signatures.iter().any(differs_only_in_noise)
    }
}

fn words(signature: &Signature) -> Vec<&str> {
    signature.said.split_whitespace().collect()
}

/// Whether a repeated trial is worth another round.
pub fn may_repeat(rounds: u32, spent: Duration) -> bool {
    rounds < MAX_ROUNDS && (spent < CHEAP || (rounds < 3 && spent < QUICK * rounds))
}

/// `tests` are in the order in which they ran.
pub fn rerun<'a>(lab: &mut Lab<'a>, unit: &'a Unit, tests: &[TestCase], limit: Duration) -> Result<Vec<Failing>> {
    let first_failure = |case: &TestCase| Signature::of(case.failure.as_deref().unwrap_or(&Failure::default()));
    let start = |case: &TestCase| Failing {
        case: case.clone(),
        behaviour: Behaviour::Unrepeated,
        signatures: vec![first_failure(case)],
        ran: None,
    };
    let mut failing = tests.iter().map(start).collect_vec();

    let (mut rounds, mut spent) = (0, Duration::ZERO);
    let mut passed_alone = HashSet::new();
    while passed_alone.len() < tests.len() && may_repeat(rounds, spent) {
        let seen = lab.run(Experiment { with_lines: rounds == 0, ..Experiment::again(unit, tests, limit) })?;
        for test in &mut failing {
            match note(test, &seen) {
                Seen::Passed => _ = passed_alone.insert(test.case.id.clone()),
                Seen::Failed(_) => test.behaviour = Behaviour::FailsAlone,
                Seen::Nothing => {}
            }
        }
        (rounds, spent) = (rounds + 1, spent + seen.took);
        if seen.timed_out || seen.journal.cases().next().is_none() {
            break;
        }
    }

    let mut unsettled = failing.iter_mut().filter(|test| passed_alone.contains(&test.case.id)).collect_vec();
    unsettled.iter_mut().for_each(|test| test.behaviour = Behaviour::Unrepeated);
    let (mut rounds, mut spent) = (0, Duration::ZERO);
    while !unsettled.is_empty() && may_repeat(rounds, spent) && !lab.time_left().is_zero() {
        let sequence = with_predecessors(unit, unsettled.iter().map(|test| &test.case.id));
        let seen = lab.run(Experiment { with_lines: true, ..Experiment::again(unit, &sequence, limit) })?;
        for test in &mut unsettled {
            match note(test, &seen) {
                Seen::Passed => test.behaviour = Behaviour::Flaky,
                Seen::Failed(_) => test.behaviour = Behaviour::FailsAfterOthers,
                Seen::Nothing => {}
            }
        }
        unsettled.retain(|test| test.behaviour == Behaviour::FailsAfterOthers);
        (rounds, spent) = (rounds + 1, spent + seen.took);
    }
    Ok(failing)
}

/// Keeps what a trial showed of one test.
fn note(test: &mut Failing, observation: &Observation) -> Seen {
    if let Some(ran) = Ran::in_trial(observation, &test.case.id) {
        test.ran.get_or_insert_default().add(ran);
    }
    let seen = observation.of(&test.case.id);
    if let Seen::Failed(signature) = &seen
        && !test.signatures.contains(signature)
    {
        test.signatures.push(signature.clone());
    }
    seen
}

/// These tests and all that ran before them in the same process, in order.
pub fn with_predecessors<'t>(unit: &Unit, tests: impl Iterator<Item = &'t TestId>) -> Vec<TestCase> {
    let wanted: HashSet<&TestId> = tests.collect();
    let numbered = || unit.tests.iter().enumerate();
    let last_of_lane: HashMap<&str, usize> = numbered()
        .filter(|(_, test)| wanted.contains(&test.case.id))
        .map(|(at, test)| (test.lane.as_str(), at))
        .collect();
    let before = numbered().filter(|(at, test)| last_of_lane.get(test.lane.as_str()).is_some_and(|last| at <= last));
    before.map(|(_, test)| test.case.clone()).collect()
}
