//! Makes a record from one run and the records before it.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};

use itertools::Itertools;
use patchgate_core::Known;
use patchgate_runs::{Coverage, Origin, TestCase, TestStatus};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3;

use crate::history::{History, MOST_RUNS};
use crate::record::{Failure, Key, Record, Run, Suite, SuiteCoverage, Test, Verdict};
use crate::{Ancestry, Lines, Store, store};

/// Past this, a run's failures are stored without their words, and so excuse nothing.
const MOST_FAILURE_BYTES: usize = 16 << 20;
/// Beside the nearest record, those of pushes that overlapped with it may hold runs that it lacks.
const MOST_EARLIER_RECORDS: usize = 8;

/// What one suite did in one run.
pub struct SuiteRun<'a> {
    /// Its name in the policy, or empty.
    pub name: &'a str,
    pub cases: Vec<&'a TestCase>,
    /// Unknown, with the cause, if some of its tests may be missing.
    pub whole: Known<()>,
    pub coverage: Option<&'a Coverage>,
    /// A report of its coverage was named or found, whether or not it was read for this suite alone.
    pub expects_coverage: bool,
}

impl SuiteRun<'_> {
    /// Its coverage, unless that is of half a run. A suite may well report coverage and no tests.
    pub fn whole_coverage(&self) -> Known<Option<&Coverage>> {
        if self.cases.is_empty() { Ok(self.coverage) } else { self.whole.clone().map(|()| self.coverage) }
    }
}

impl Record {
    /// The record of one run alone. `time` is the commit's.
    pub fn of_run(commit: &str, time: i64, suites: &[SuiteRun]) -> Self {
        let mut failure_bytes = 0;
        let suites = suites.iter().map(|run| {
            let lines = run.whole_coverage().ok().flatten().map(Lines::of).filter(|lines| lines.total().is_some());
            Suite {
                name: run.name.to_owned(),
                commit: commit.to_owned(),
                whole_at: run.whole.is_ok().then(|| commit.to_owned()),
                tests: run.cases.iter().map(|case| test(case, &mut failure_bytes)).collect(),
                coverage: lines.map(|lines| SuiteCoverage { commit: commit.to_owned(), files: lines.files }),
            }
        });
        let mut record = Self { commit: commit.to_owned(), runs: Vec::new(), suites: suites.collect() };
        record.runs.push(record.summary(time));
        record
    }

    /// Takes in what the earlier records in `store` know and this one does not. Suites that are not
    /// among `suites` have left the policy, and are dropped. It returns what is wrong with any broken record.
    pub fn continue_from(&mut self, store: &dyn Store, ancestry: &Ancestry, suites: &[&str]) -> Known<Vec<String>> {
        let mut broken = Vec::new();
        let mut has_predecessor = false;
        for commit in ancestry.among(store.commits(&self.commit)?).iter().take(MOST_EARLIER_RECORDS) {
            // A commit that is known already has more to tell only if it ran again, which is not worth a request.
            if has_predecessor && !store.is_local() && self.runs.iter().any(|run| run.commit == *commit) {
                continue;
            }
            match store.read(commit)?.map(|bytes| store::checked(&bytes, commit, store)) {
                Some(Ok(earlier)) => {
                    if earlier.commit == self.commit {
                        self.join_run_of(&earlier);
                    } else {
                        has_predecessor = true;
                    }
                    self.absorb(earlier, ancestry);
                }
                Some(Err(why)) => broken.push(why.0),
                None => {}
            }
        }
        self.suites.retain(|suite| suites.contains(&suite.name.as_str()));
        // With the suites that were carried forward, so that the totals of all runs can be compared.
        self.runs[0].coverage = self.total_coverage();
        Ok(broken)
    }

    /// Shards that are recorded one by one are one run. This record is of one part, and `earlier` of the same commit.
    fn join_run_of(&mut self, earlier: &Self) {
        let own = self.runs[0].clone();
        let has_own = |run: &&Run| run.fingerprint == own.fingerprint || run.later_parts.contains(&own.fingerprint);
        if let Some(known) = earlier.runs.iter().find(has_own) {
            self.runs[0] = known.clone();
        } else if self.latest_tests().is_disjoint(&earlier.latest_tests()) {
            let run = &mut self.runs[0];
            run.clone_from(&earlier.runs[0]);
            run.later_parts.push(own.fingerprint);
            run.tests += own.tests;
            run.failed += own.failed;
            run.flaky += own.flaky;
            run.milliseconds += own.milliseconds;
        }
    }

    /// The tests of its newest run, each with its suite.
    fn latest_tests(&self) -> FxHashSet<(&str, Key<'_>)> {
        let tests = self.suites.iter().flat_map(|suite| suite.tests.iter().map(|test| (suite.name.as_str(), test)));
        tests.filter(|(_, test)| test.history.ran & 1 != 0).map(|(suite, test)| (suite, test.key())).collect()
    }

    fn absorb(&mut self, mut earlier: Self, ancestry: &Ancestry) {
        let all = || self.runs.iter().chain(&earlier.runs);
        let fullest = |run: &Run| {
            all().filter(|other| other.fingerprint == run.fingerprint).min_by_key(|it| Reverse(it.later_parts.len()))
        };
        let runs = all().unique_by(|run| run.fingerprint).filter_map(fullest);
        let runs = runs.sorted_by_key(|run| ancestry.age(&run.commit)).take(MOST_RUNS).cloned().collect_vec();
        self.renumber_runs(&runs);
        earlier.renumber_runs(&runs);
        for mut other in earlier.suites {
            let Some(own) = self.suites.iter_mut().find(|own| own.name == other.name) else {
                self.suites.push(other);
                continue;
            };
            if ancestry.age(&other.commit) < ancestry.age(&own.commit) {
                std::mem::swap(own, &mut other);
            }
            own.absorb(other, ancestry);
        }
    }

    fn renumber_runs(&mut self, runs: &[Run]) {
        let place = |run: &Run| runs.iter().position(|other| other.fingerprint == run.fingerprint);
        let places = self.runs.iter().map(place).collect_vec();
        for test in self.suites.iter_mut().flat_map(|suite| &mut suite.tests) {
            test.history = test.history.moved(&places);
            test.failure.take_if(|_| test.history.troubled() == 0 && test.verdict != Verdict::Failed);
        }
        self.runs = runs.to_vec();
    }

    fn summary(&self, time: i64) -> Run {
        let mut hasher = Xxh3::new();
        self.commit.hash(&mut hasher);
        self.tests().for_each(|test| (test.key(), test.verdict, test.milliseconds).hash(&mut hasher));
        let count = |verdict| self.tests().filter(|test| test.verdict == verdict).count() as u32;
        Run {
            fingerprint: hasher.finish(),
            later_parts: Vec::new(),
            commit: self.commit.clone(),
            time,
            tests: self.test_count() as u32 - count(Verdict::Skipped),
            failed: count(Verdict::Failed),
            flaky: count(Verdict::Flaky),
            milliseconds: self.tests().filter_map(|test| test.milliseconds).map(u64::from).sum(),
            coverage: self.total_coverage(),
        }
    }

    fn total_coverage(&self) -> Option<f64> {
        let measured = self.suites.iter().filter_map(|suite| suite.coverage.as_ref());
        Lines::union(measured.map(|coverage| &coverage.files[..])).total()
    }
}

impl Suite {
    /// `older` ran at the same commit, or before it.
    fn absorb(&mut self, older: Self, ancestry: &Ancestry) {
        let is_same_commit = older.commit == self.commit;
        // A test that a whole run lacks is gone. But on the same code none can be: that run was another part.
        let carries_the_rest = is_same_commit || self.whole_at.is_none();
        let positions: FxHashMap<_, usize> = self.tests.iter().map(Test::key).zip(0..).collect();
        let counterparts = older.tests.iter().map(|test| positions.get(&test.key()).copied()).collect_vec();
        // Some runners list the other shards' tests as skipped.
        let is_left_out = |(test, counterpart): (&Test, &Option<usize>)| {
            test.verdict != Verdict::Skipped && counterpart.is_none_or(|at| self.tests[at].verdict == Verdict::Skipped)
        };
        let is_another_part =
            is_same_commit && (self.tests.is_empty() || older.tests.iter().zip(&counterparts).any(is_left_out));
        for (test, counterpart) in older.tests.into_iter().zip(counterparts) {
            match counterpart.map(|at| &mut self.tests[at]) {
                Some(own) => own.absorb(test, is_same_commit),
                None if carries_the_rest && !(test.is_carried && self.whole_at.as_ref() == Some(&self.commit)) => {
                    self.tests.push(Test { is_carried: test.is_carried || !is_same_commit, ..test });
                }
                None => {}
            }
        }
        self.whole_at = self.whole_at.take().or(older.whole_at);
        self.coverage = match (self.coverage.take(), older.coverage) {
            (Some(own), Some(other)) if is_another_part && own.commit == other.commit => {
                Some(SuiteCoverage { files: Lines::union([&own.files[..], &other.files]).files, commit: own.commit })
            }
            (own, other) => own.into_iter().chain(other).min_by_key(|coverage| ancestry.age(&coverage.commit)),
        };
    }
}

impl Test {
    fn absorb(&mut self, older: Self, is_same_commit: bool) {
        self.history = self.history.union(older.history);
        self.failure = self.failure.take().or(older.failure.filter(|_| self.verdict != Verdict::Failed));
        if is_same_commit && self.verdict == Verdict::Skipped && !older.is_carried {
            (self.verdict, self.milliseconds) = (older.verdict, older.milliseconds);
        }
    }
}

fn test(case: &TestCase, failure_bytes: &mut usize) -> Test {
    let passed_in_a_trial = case.failure.as_ref().is_some_and(|failure| failure.attribution.origin == Origin::Flaky);
    let verdict = match case.status {
        TestStatus::Passed => Verdict::Passed,
        TestStatus::Skipped => Verdict::Skipped,
        TestStatus::Flaky => Verdict::Flaky,
        TestStatus::Failed | TestStatus::Quarantined if passed_in_a_trial => Verdict::Flaky,
        TestStatus::Failed | TestStatus::Quarantined => Verdict::Failed,
    };
    let failure = case.failure.as_ref().filter(|_| *failure_bytes < MOST_FAILURE_BYTES).map(|failure| {
        *failure_bytes += failure.message.len() + failure.text.len();
        Box::new(Failure::of(failure))
    });
    Test {
        classname: case.id.classname.clone(),
        name: case.id.name.clone(),
        occurrence: case.id.occurrence,
        file: case.file.clone(),
        verdict,
        is_carried: false,
        milliseconds: case.seconds.map(|seconds| (1000.0 * seconds).round() as u32),
        failure,
        history: History::of(verdict),
    }
}
