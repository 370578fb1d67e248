//! A record's runs, and how one test fared in them. These types are part of the stored format.

use serde::{Deserialize, Serialize};

/// The runs that a record remembers. Each has a bit in a `u64`.
pub const MOST_RUNS: usize = 60;

/// One run of the default branch, in brief.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// A hash of its first part's results, so that recording it twice counts it once.
    pub(crate) fingerprint: u64,
    /// The same for each shard or suite that was recorded later.
    pub(crate) later_parts: Vec<u64>,
    pub commit: String,
    /// The commit's time, in seconds since 1970.
    pub time: i64,
    /// The tests that ran.
    pub tests: u32,
    pub failed: u32,
    /// The tests that failed, and passed when run again.
    pub flaky: u32,
    /// The tests' times, added up.
    pub milliseconds: u64,
    /// From 0 to 100.
    pub coverage: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
    /// It failed, and passed when run again.
    Flaky,
}

/// Sets of runs, in which bit 0 is the newest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    pub ran: u64,
    pub failed: u64,
    /// It failed, and passed when run again.
    pub flaky: u64,
}

/// The positions in a set of runs, newest first.
pub fn runs_in(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let newest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(newest)
    })
}

impl History {
    /// The history of a test that has been seen once.
    pub fn of(verdict: Verdict) -> Self {
        Self {
            ran: u64::from(verdict != Verdict::Skipped),
            failed: u64::from(verdict == Verdict::Failed),
            flaky: u64::from(verdict == Verdict::Flaky),
        }
    }

    /// With each run moved to `places[run]`, or forgotten if it has no place.
    pub fn moved(self, places: &[Option<usize>]) -> Self {
        let moved = |set| runs_in(set).filter_map(|run| *places.get(run)?).fold(0, |moved, place| moved | 1 << place);
        Self { ran: moved(self.ran), failed: moved(self.failed), flaky: moved(self.flaky) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { ran: self.ran | other.ran, failed: self.failed | other.failed, flaky: self.flaky | other.flaky }
    }

    /// The runs in which it failed in any way.
    pub fn troubled(self) -> u64 {
        self.failed | self.flaky
    }

    /// The runs in which it failed on code that it also passed on: on a retry, or in another run of that commit.
    pub fn proven_flakes(self, runs: &[Run]) -> u64 {
        let passed_on = |commit: &str| runs_in(self.ran & !self.failed).any(|run| runs[run].commit == commit);
        runs_in(self.failed).filter(|&run| passed_on(&runs[run].commit)).fold(self.flaky, |set, run| set | 1 << run)
    }

    /// The runs that it has failed in a row, up to its latest.
    pub fn failing_streak(self) -> u64 {
        runs_in(self.ran).take_while(|run| self.failed & (1 << run) != 0).fold(0, |set, run| set | 1 << run)
    }

    /// How many runs in a row it has passed at once, up to its latest.
    pub fn green_streak(self) -> usize {
        runs_in(self.ran).take_while(|run| self.troubled() & (1 << run) == 0).count()
    }

    /// Whether it has proven flakes, or has recovered more than once. One recovery may be a bug and its fix.
    pub fn looks_flaky(self, runs: &[Run]) -> bool {
        if self.troubled() == 0 {
            return false;
        }
        let failures: Vec<bool> = runs_in(self.ran).map(|run| self.failed & (1 << run) != 0).collect();
        let recoveries = failures.windows(2).filter(|pair| matches!(pair, [false, true])).count();
        recoveries > 1 || self.proven_flakes(runs) != 0
    }
}
