//! Merges retries within a file, and files with each other.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::junit::Origin;
use super::{SuiteError, TestCase, TestRun, TestStatus};

/// Whether the test of this full name is allowed to fail.
pub type Quarantine<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// One verdict for each test, in the order first seen.
#[derive(Debug, Default)]
pub struct Verdicts {
    cases: Vec<(u128, TestCase)>,
    /// The position in `cases` for each key.
    index: FxHashMap<u128, usize>,
    suite_errors: Vec<SuiteError>,
}

impl Verdicts {
    pub fn len(&self) -> usize {
        self.cases.len() + self.suite_errors.len()
    }

    pub fn cases(&self) -> impl Iterator<Item = &TestCase> {
        self.cases.iter().map(|(_, case)| case)
    }

    pub fn is_red(&self) -> bool {
        !self.suite_errors.is_empty() || self.cases().any(|case| case.status == TestStatus::Failed)
    }

    pub fn has_quarantined(&self) -> bool {
        self.cases().any(|case| case.status == TestStatus::Quarantined)
    }

    pub fn quarantine(&mut self, is_quarantined: Quarantine) {
        for (_, case) in &mut self.cases {
            if case.status == TestStatus::Failed && is_quarantined(&case.id.to_string()) {
                case.status = TestStatus::Quarantined;
            }
        }
    }

    pub fn add_suite_error(&mut self, error: SuiteError) {
        self.suite_errors.push(error);
    }

    /// Adds the next case of one file. Only a repeat in the same suite is a retry: elsewhere it is
    /// another browser's or platform's run, which [`Self::absorb`] merges later.
    pub fn add_attempt(&mut self, case: TestCase, origin: Origin, command_passed: bool) {
        let may_be_retry = origin.writes_retries && (command_passed || names_a_function(&case.id.name));
        let test = identity(&case, origin);
        let file = case.file.as_deref().unwrap_or_default();
        // A case without a name cannot be known to repeat another.
        let place = if case.id.name.is_empty() { self.cases.len() as u64 } else { origin.suite };
        match self.index.entry(test ^ xxh3_128_with_seed(file.as_bytes(), place)) {
            Entry::Occupied(at) if may_be_retry => retry(&mut self.cases[*at.get()].1, case),
            Entry::Occupied(at) => keep_worse(&mut self.cases[*at.get()].1, case),
            Entry::Vacant(slot) => {
                slot.insert(self.cases.len());
                self.cases.push((if case.id.name.is_empty() { test ^ u128::from(place) } else { test }, case));
            }
        }
    }

    /// Adds a whole file. A failure beats a pass, and any verdict beats a skip.
    pub fn absorb(&mut self, other: Self) {
        drop(other.index);
        self.cases.reserve(other.cases.len());
        for (test, case) in other.cases {
            match self.index.entry(test) {
                Entry::Occupied(at) => keep_worse(&mut self.cases[*at.get()].1, case),
                Entry::Vacant(slot) => {
                    slot.insert(self.cases.len());
                    self.cases.push((test, case));
                }
            }
        }
        self.suite_errors.extend(other.suite_errors);
    }

    pub fn finish(self) -> TestRun {
        let mut cases: Vec<TestCase> = self.cases.into_iter().map(|(_, case)| case).collect();
        keep_parents_failed(&mut cases);
        let mut suite_errors = self.suite_errors;
        let mut seen = FxHashSet::default();
        suite_errors.retain(|error| seen.insert((error.name.clone(), error.failure.message.clone())));
        TestRun { cases, suite_errors, ..TestRun::default() }
    }
}

/// Equal for the same test, in whichever report.
fn identity(case: &TestCase, origin: Origin) -> u128 {
    // The folders of a test's file differ between machines.
    let file = case.file.as_deref().and_then(|file| file.rsplit(['/', '\\']).next()).unwrap_or_default();
    // Node's runner gives every case the class `test`.
    let suite = if matches!(case.id.classname.as_str(), "" | "test") { origin.suite_names } else { 0 };
    xxh3_128(&[case.id.classname.as_bytes(), case.id.name.as_bytes(), file.as_bytes(), &suite.to_le_bytes()].join(&0))
}

/// A class has one function of a name, but any number of tests with a title such as `[1] true` or `is empty`.
fn names_a_function(name: &str) -> bool {
    let head = name.split(['(', '[']).next().unwrap_or_default();
    head.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && (!head.contains(char::is_whitespace) || name.ends_with("()"))
}

/// The last attempt decides.
fn retry(test: &mut TestCase, next: TestCase) {
    match (test.status, next.status) {
        (_, TestStatus::Skipped) => {}
        (TestStatus::Failed | TestStatus::Flaky, TestStatus::Passed) => test.status = TestStatus::Flaky,
        // Teardown errors and Jest's load errors come as a second case, and the first says more.
        (TestStatus::Failed, TestStatus::Failed) => {
            if let (Some(first), Some(second)) = (&mut test.failure, next.failure)
                && first.text.len() < 4096
                && !first.text.contains(&second.text)
            {
                first.text.extend(["\n", &second.text]);
            }
        }
        _ => *test = next,
    }
}

fn keep_worse(test: &mut TestCase, other: TestCase) {
    let badness = |case: &TestCase| match case.status {
        TestStatus::Skipped => 0,
        TestStatus::Passed => 1,
        TestStatus::Flaky => 2,
        TestStatus::Failed | TestStatus::Quarantined => 3,
    };
    if badness(&other) > badness(test) {
        *test = other;
    }
}

/// gotestsum can log a pass for a rerun that matched none of a test's failing subtests.
fn keep_parents_failed(cases: &mut [TestCase]) {
    let failed = cases.iter().filter(|case| case.status == TestStatus::Failed);
    let parents: FxHashSet<(String, String)> = failed
        .filter_map(|case| Some((case.id.classname.clone(), case.id.name.split_once('/')?.0.to_owned())))
        .collect();
    for case in cases.iter_mut().filter(|case| case.status == TestStatus::Flaky) {
        if parents.contains(&(case.id.classname.clone(), case.id.name.clone())) {
            case.status = TestStatus::Failed;
        }
    }
}
