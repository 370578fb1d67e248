//! The tests that a change removed, skips or slowed down.

use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_runs::{TestCase, TestStatus};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::definitions::Name;
use crate::edits::Traces;
use crate::moves::successors;
use crate::record::{Key, Suite, Test, Verdict, key_of};
use crate::{Baseline, Edits, SuiteRun};

/// A test is much slower if it takes this many times as long, and this many seconds more.
const SLOWER_TIMES: f64 = 3.0;
const SLOWER_SECONDS: f64 = 1.0;
/// Shorter times are mostly noise, and fewer tests cannot tell a slow machine from a slow test.
const LEAST_TELLING_SECONDS: f64 = 0.01;
const LEAST_TELLING_TESTS: usize = 10;

/// How one suite's tests differ from the record's.
#[derive(Debug, Clone, PartialEq)]
pub struct TestChanges {
    pub removed: Known<Vec<String>>,
    pub newly_skipped: Known<Vec<String>>,
    pub slower: Known<Vec<SlowerTest>>,
}

/// A test that takes much longer than on the base.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SlowerTest {
    /// Its full name.
    pub name: String,
    /// Its time on the base.
    pub base_seconds: f64,
    /// Its time now.
    pub seconds: f64,
}

/// A recorded test, and what became of it.
struct Fate<'a> {
    before: &'a Test,
    now: Option<&'a TestCase>,
}

impl TestChanges {
    pub fn unknown(why: &Unknown) -> Self {
        Self { removed: Err(why.clone()), newly_skipped: Err(why.clone()), slower: Err(why.clone()) }
    }
}

impl Baseline {
    /// What became of the recorded tests of each suite in `runs`, in that order.
    #[tracing::instrument(name = "compare tests", skip_all)]
    pub fn test_changes(&self, runs: &[SuiteRun], edits: &Edits) -> Vec<TestChanges> {
        let changes = |(run, fates): (&SuiteRun, Vec<Fate>)| {
            if self.can_do_without(run, runs) {
                return Ok(TestChanges {
                    removed: Ok(Vec::new()),
                    newly_skipped: Ok(Vec::new()),
                    slower: Ok(Vec::new()),
                });
            }
            let suite = self.record.suite(run.name).ok_or_else(|| self.lacks("run", run.name))?;
            let whole_at = suite.whole_at.as_deref().ok_or_else(|| self.lacks("whole run", run.name))?;
            let ran_before = fates.iter().filter(|fate| fate.before.verdict != Verdict::Skipped).collect_vec();
            let picked = |wanted: fn(Option<&TestCase>) -> bool| {
                ran_before.iter().copied().filter(|fate| wanted(fate.now)).collect_vec()
            };
            let gone = picked(|now| now.is_none());
            // Where a run broke off, a test that is missing may only not have been reached.
            let is_telling = if gone.is_empty() { Ok(()) } else { run.whole.clone() };
            let skipped = picked(|now| now.is_some_and(|now| now.status == TestStatus::Skipped));
            Ok(TestChanges {
                removed: is_telling.clone().and_then(|()| own_doing(&gone, whole_at, edits)),
                newly_skipped: is_telling.and_then(|()| own_doing(&skipped, whole_at, edits)),
                slower: Ok(slower(&fates)),
            })
        };
        match self.fates(runs, edits) {
            Ok(fates) => {
                runs.iter().zip(fates).map(|it| changes(it).unwrap_or_else(|why| TestChanges::unknown(&why))).collect()
            }
            Err(why) => vec![TestChanges::unknown(&why); runs.len()],
        }
    }

    /// For each suite in `runs`, its recorded tests. A test may have moved from one suite to another.
    fn fates<'a>(&'a self, runs: &[SuiteRun<'a>], edits: &Edits) -> Known<Vec<Vec<Fate<'a>>>> {
        let cases = || runs.iter().flat_map(|run| &run.cases).copied();
        let mut now = FxHashMap::<Key, &TestCase>::default();
        now.reserve(runs.iter().map(|run| run.cases.len()).sum());
        for case in cases() {
            let first = now.entry(key_of(&case.id)).or_insert(case);
            if first.status == TestStatus::Skipped {
                *first = case;
            }
        }
        // Suites can overlap, and a test of one that did not apply to this change was not due to run.
        let did_not_apply = |suite: &&Suite| runs.iter().all(|run| run.name != suite.name);
        let not_due: FxHashSet<Key> =
            self.record.suites.iter().filter(did_not_apply).flat_map(|suite| &suite.tests).map(Test::key).collect();
        let of_suite = |run: &SuiteRun| {
            let recorded = self.record.suite(run.name).into_iter().flat_map(|suite| &suite.tests);
            let fates = recorded.map(|before| Fate { before, now: now.get(&before.key()).copied() });
            fates.filter(|fate| fate.now.is_some() || !not_due.contains(&fate.before.key())).collect_vec()
        };
        let mut fates = runs.iter().map(of_suite).collect_vec();

        let vanished = fates.iter().flatten().filter(|fate| fate.now.is_none()).map(|fate| fate.before);
        let vanished = vanished.unique_by(|test| test.key()).collect_vec();
        if vanished.is_empty() {
            return Ok(fates);
        }
        let recorded: FxHashSet<Key> = self.record.tests().map(Test::key).collect();
        let appeared = cases().filter(|case| !recorded.contains(&key_of(&case.id)));
        let appeared = appeared.unique_by(|case| key_of(&case.id)).collect_vec();
        let new_name =
            |case: &&'a TestCase| Name { class: &case.id.classname, own: &case.id.name, file: case.file.as_deref() };
        let old_names = vanished.iter().copied().map(name_of).collect_vec();
        let new_names = appeared.iter().map(new_name).collect_vec();
        let pairs = vanished.iter().zip(successors(&old_names, &new_names, edits)?);
        let moved: FxHashMap<Key, &TestCase> =
            pairs.filter_map(|(test, at)| Some((test.key(), appeared[at?]))).collect();
        for fate in fates.iter_mut().flatten().filter(|fate| fate.now.is_none()) {
            fate.now = moved.get(&fate.before.key()).copied();
        }
        Ok(fates)
    }
}

fn name_of(test: &Test) -> Name<'_> {
    Name { class: &test.classname, own: &test.name, file: test.file.as_deref() }
}

/// The names of those of `fates` that the change itself brought about, and not what others merged after `commit`.
fn own_doing(fates: &[&Fate], commit: &str, edits: &Edits) -> Known<Vec<String>> {
    let by_others = if fates.is_empty() { Vec::new() } else { edits.by_others_since(commit)? };
    if by_others.is_empty() {
        return Ok(fates.iter().map(|fate| fate.before.full_name()).collect());
    }
    let (own, others) = (Traces::of(&edits.own.files), Traces::of(by_others.iter().map(|file| &**file)));
    let is_own = |fate: &&&Fate| {
        let name = &fate.before.name;
        let touch = |traces: &Traces| traces.scopes.hold(&name_of(fate.before));
        // Skipping a test or dropping a row of data deletes no line that names it. Then its file must tell.
        let is_skip = fate.now.is_some();
        if others.delete(name) && touch(&others) {
            return touch(&own) && (is_skip || own.delete(name));
        }
        touch(&own) || own.delete(name) || !(others.delete(name) || touch(&others))
    };
    Ok(fates.iter().filter(is_own).map(|fate| fate.before.full_name()).collect())
}

/// The greatest loss first. If most tests are slower, the machine is, and that much is allowed for.
fn slower(fates: &[Fate]) -> Vec<SlowerTest> {
    let timed = |fate: &Fate| {
        let now = fate.now.filter(|now| now.status == TestStatus::Passed && fate.before.verdict == Verdict::Passed)?;
        Some((f64::from(fate.before.milliseconds?) / 1000.0, now.seconds?))
    };
    let telling = fates.iter().filter_map(timed).filter(|&(before, _)| before >= LEAST_TELLING_SECONDS);
    let mut ratios = telling.map(|(before, now)| now / before).collect_vec();
    let machine = match ratios.len() {
        ..LEAST_TELLING_TESTS => 1.0,
        count => {
            let (_, median, _) = ratios.select_nth_unstable_by(count / 2, f64::total_cmp);
            median.max(1.0)
        }
    };
    let if_slower = |fate: &Fate| {
        let (base_seconds, seconds) = timed(fate)?;
        let expected = base_seconds * machine;
        let is_slower = seconds >= SLOWER_TIMES * expected && seconds >= expected + SLOWER_SECONDS;
        Some(SlowerTest { name: fate.now.filter(|_| is_slower)?.id.to_string(), base_seconds, seconds })
    };
    let loss = |test: &SlowerTest| test.seconds - test.base_seconds;
    fates.iter().filter_map(if_slower).sorted_by(|one, other| loss(other).total_cmp(&loss(one))).collect()
}
