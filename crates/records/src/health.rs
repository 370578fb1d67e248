//! The flaky, broken and slow tests of the default branch.

use itertools::Itertools;
use serde::Serialize;

use crate::history::runs_in;
use crate::record::{Record, Test, Verdict};

/// The slowest tests that are listed, of those that take at least a second.
const MOST_SLOW_TESTS: usize = 20;
const LEAST_SLOW_MILLISECONDS: u32 = 1_000;

/// What a record says of the default branch's tests.
#[derive(Debug, Clone, PartialEq)]
pub struct Health {
    /// The tests that fail now and then, the most often first.
    pub flaky: Vec<TroubledTest>,
    /// The tests that have failed ever since some run, the longest first.
    pub broken: Vec<TroubledTest>,
    /// The slowest first.
    pub slow: Vec<SlowTest>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TroubledTest {
    pub name: String,
    /// The runs that it failed in, if only at first.
    pub failures: u32,
    /// The runs that it ran in.
    pub runs: u32,
    /// The position in [`Record::runs`] of the run in which the trouble began.
    pub since: usize,
    /// That is the oldest run that the record has of it, so the trouble may be older.
    pub may_be_older: bool,
    /// The message of its last failure.
    pub message: String,
    /// How it fared in each of the record's runs, oldest first.
    pub marks: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Passed,
    Failed,
    Flaky,
    /// It was skipped, or not part of that run.
    Absent,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SlowTest {
    pub name: String,
    pub seconds: f64,
    /// Its share of all the tests' time, from 0 to 1.
    pub share: f64,
}

/// A flaky test that has failed this often in a row is taken to be broken.
const BROKEN_STREAK: u32 = 5;

impl Record {
    pub fn health(&self) -> Health {
        let (mut flaky, mut broken) = (Vec::new(), Vec::new());
        for test in self.tests().filter(|test| test.history.troubled() != 0).unique_by(|test| test.key()) {
            let streak = if test.verdict == Verdict::Failed { test.history.failing_streak() } else { 0 };
            if test.history.looks_flaky(&self.runs) && streak.count_ones() < BROKEN_STREAK {
                flaky.push(self.troubled(test, test.history.troubled()));
            } else if streak != 0 {
                broken.push(self.troubled(test, streak));
            }
        }
        flaky.sort_by(|one, other| other.rate().total_cmp(&one.rate()));
        broken.sort_by_key(|test| std::cmp::Reverse(test.since));
        Health { flaky, broken, slow: self.slowest() }
    }

    /// Each test that `wanted` picks by its full name, with how many runs in a row it has passed at once.
    pub fn green_streaks(&self, wanted: impl Fn(&str) -> bool) -> Vec<(String, usize)> {
        let streaks = self.tests().map(|test| (test.full_name(), test.history.green_streak()));
        streaks.filter(|(name, _)| wanted(name)).collect()
    }

    /// `trouble` is the set of runs whose oldest it dates from.
    fn troubled(&self, test: &Test, trouble: u64) -> TroubledTest {
        let history = test.history;
        let mark = |run: usize| match [history.failed, history.flaky, history.ran].map(|set| set & (1 << run) != 0) {
            [true, ..] => Mark::Failed,
            [_, true, _] => Mark::Flaky,
            [.., true] => Mark::Passed,
            _ => Mark::Absent,
        };
        let since = runs_in(trouble).last().unwrap_or(0);
        let said = test.failure.iter().flat_map(|failure| failure.message.lines().chain(failure.text.lines()));
        TroubledTest {
            name: test.full_name(),
            failures: history.troubled().count_ones(),
            runs: history.ran.count_ones(),
            since,
            may_be_older: since + 1 == self.runs.len(),
            message: said.map(str::trim).find(|line| !line.is_empty()).unwrap_or_default().to_owned(),
            marks: (0..self.runs.len()).rev().map(mark).collect(),
        }
    }

    fn slowest(&self) -> Vec<SlowTest> {
        let timed = || self.tests().filter_map(|test| Some((test, test.milliseconds?)));
        let all: f64 = timed().map(|(_, milliseconds)| f64::from(milliseconds)).sum();
        let slow = timed().filter(|&(_, milliseconds)| milliseconds >= LEAST_SLOW_MILLISECONDS);
        let slowest = slow.sorted_by_key(|&(_, milliseconds)| std::cmp::Reverse(milliseconds));
        let describe = |(test, milliseconds): (&Test, u32)| SlowTest {
            name: test.full_name(),
            seconds: f64::from(milliseconds) / 1000.0,
            share: f64::from(milliseconds) / all,
        };
        slowest.unique_by(|(test, _)| test.key()).take(MOST_SLOW_TESTS).map(describe).collect()
    }
}

impl TroubledTest {
    /// The share of its runs that it failed in, from 0 to 1.
    pub fn rate(&self) -> f64 {
        f64::from(self.failures) / f64::from(self.runs.max(1))
    }
}
