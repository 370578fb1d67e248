//! Reads test results: a file per format, and one list of cases that they all fill.

pub mod ctrf;
mod excerpt;
pub mod foreign;
pub mod go_json;
mod junit;
mod nunit;
mod trx;
mod xml_tree;
mod xunit;

use std::collections::hash_map::Entry;
use std::io;
use std::path::Path;
use std::sync::Arc;

use patchgate_core::words::clip;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use self::excerpt::Excerpt;
use crate::measured::{MAX_TESTS, too_many_tests};
use crate::{Failure, SuiteError, TestCase, TestId, TestStatus};

/// A format of test results.
#[derive(Debug, Clone, Copy)]
pub struct ResultFormat {
    pub name: &'static str,
    pub read: fn(&Path) -> io::Result<Results>,
}

pub const JUNIT: ResultFormat = ResultFormat { name: "JUnit", read: junit::read };
pub const TRX: ResultFormat = ResultFormat { name: "TRX", read: trx::read };
pub const NUNIT: ResultFormat = ResultFormat { name: "NUnit", read: nunit::read };
pub const XUNIT: ResultFormat = ResultFormat { name: "xUnit.net", read: xunit::read };
pub const GO_JSON: ResultFormat = ResultFormat { name: "go test -json", read: go_json::read };
pub const CTRF: ResultFormat = ResultFormat { name: "CTRF", read: ctrf::read };

/// The tests of one TRX file, for `collect`.
pub fn read_trx(path: &Path) -> io::Result<crate::TestRun> {
    let Results { cases, suite_errors, cut_short, .. } = trx::read(path)?;
    Ok(crate::TestRun { cases, suite_errors, cut_short, ..Default::default() })
}

const MAX_PLACE_CHARS: usize = 300;
/// A failure's text past this length takes no second failure's.
const SHORT_TEXT_BYTES: usize = 4096;

/// Where in its report a case stands. The cases of one suite share one.
#[derive(Debug, Clone, Default)]
pub struct Place {
    /// The names of the suites around it, outermost first.
    pub suite: String,
    /// The machine or browser that it ran on.
    pub host: String,
    /// jest-junit wrote it, and the suite is one test file.
    pub is_jest_file: bool,
}

impl Place {
    /// The place of a suite that lies in this one.
    pub fn inside(&self, name: &str) -> Self {
        let separator = if self.suite.is_empty() || name.is_empty() { "" } else { " > " };
        let suite = clip(&format!("{}{separator}{name}", self.suite), MAX_PLACE_CHARS).into_owned();
        Self { suite, ..self.clone() }
    }
}

/// What a case is to an earlier one of the same names in its suite.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Repeat {
    /// A test of its own, such as the next data row.
    #[default]
    OtherTest,
    /// Another word on the same test. The worse verdict stands.
    SameTest,
}

/// What one report says.
#[derive(Debug, Clone, Default)]
pub struct Results {
    pub cases: Vec<TestCase>,
    /// One for each case.
    pub places: Vec<Arc<Place>>,
    pub suite_errors: Vec<SuiteError>,
    /// Why, by the report's own word, some tests did not run.
    pub cut_short: Option<String>,
    /// Some cases share their names.
    pub has_namesakes: bool,
    /// The format lists cases in the order in which they ran.
    is_in_order: bool,
    /// The position of the case that was written last and not skipped.
    last_to_run: Option<usize>,
    /// The position of the latest case with each pair of names.
    latest: FxHashMap<u128, usize>,
}

impl Results {
    fn in_order() -> Self {
        Self { is_in_order: true, ..Self::default() }
    }

    fn add(&mut self, mut case: TestCase, place: &Arc<Place>, repeat: Repeat) -> io::Result<()> {
        let ran = case.status != TestStatus::Skipped;
        let mut position = self.cases.len();
        match self.latest.entry(names_key(&case.id)) {
            Entry::Vacant(slot) => drop(slot.insert(position)),
            Entry::Occupied(slot) if repeat == Repeat::SameTest && Arc::ptr_eq(&self.places[*slot.get()], place) => {
                position = *slot.get();
            }
            Entry::Occupied(mut slot) => {
                case.id.occurrence = self.cases[slot.insert(position)].id.occurrence + 1;
                self.has_namesakes = true;
            }
        }
        if ran {
            self.last_to_run = Some(position);
        }
        match self.cases.get_mut(position) {
            Some(earlier) => add_verdict(earlier, case),
            None => {
                self.cases.push(case);
                self.places.push(Arc::clone(place));
            }
        }
        self.check_size()
    }

    fn add_error(&mut self, error: SuiteError) -> io::Result<()> {
        self.suite_errors.push(error);
        self.check_size()
    }

    fn check_size(&self) -> io::Result<()> {
        if self.cases.len() + self.suite_errors.len() > MAX_TESTS { Err(too_many_tests()) } else { Ok(()) }
    }

    /// Frees what only reading needs, and tells each failure the folder that its paths start from.
    pub fn finish(&mut self, folder: &str) {
        self.latest = FxHashMap::default();
        let of_tests = self.cases.iter_mut().filter_map(|case| case.failure.as_deref_mut());
        for failure in of_tests.chain(self.suite_errors.iter_mut().map(|error| &mut error.failure)) {
            folder.clone_into(&mut failure.folder);
        }
    }

    pub fn failed(&self) -> impl Iterator<Item = &TestCase> {
        self.cases.iter().filter(|case| case.status == TestStatus::Failed)
    }

    pub fn is_red(&self) -> bool {
        !self.suite_errors.is_empty() || self.failed().next().is_some()
    }

    /// The failure that the report ends with, as it would if the runner had stopped there.
    pub fn final_failure(&self) -> Option<&TestCase> {
        let last = self.last_to_run.filter(|_| self.is_in_order)?;
        let place = &self.places[last];
        // With fail-fast, Jest finishes a file before it stops.
        let is_at_the_end = |at: &usize| *at == last || (place.is_jest_file && Arc::ptr_eq(&self.places[*at], place));
        (0..=last)
            .rev()
            .take_while(is_at_the_end)
            .map(|at| &self.cases[at])
            .find(|case| case.status == TestStatus::Failed)
    }
}

/// Equal for tests with the same class and name.
pub fn names_key(id: &TestId) -> u128 {
    xxh3_128_with_seed(id.name.as_bytes(), xxh3_64(id.classname.as_bytes()))
}

/// Of two failures of one test in one report, the first says more, and the second adds its text.
fn add_verdict(test: &mut TestCase, next: TestCase) {
    match (&mut test.failure, &next.failure) {
        (Some(first), Some(second)) if test.status == next.status => {
            if first.text.len() < SHORT_TEXT_BYTES && !first.text.contains(&second.text) {
                first.text.extend(["\n", &second.text]);
            }
        }
        _ => keep_worse(test, next),
    }
}

/// A failure beats a pass, any verdict beats a skip, and a failure without an excuse beats one with.
pub fn keep_worse(test: &mut TestCase, other: TestCase) {
    let badness = |case: &TestCase| match case.status {
        TestStatus::Skipped => 0,
        TestStatus::Passed => 1,
        TestStatus::Flaky => 2,
        _ if case.failure.as_ref().is_some_and(|failure| failure.attribution.excused) => 3,
        TestStatus::Failed | TestStatus::Quarantined => 4,
    };
    if badness(&other) > badness(test) {
        let occurrence = test.id.occurrence;
        *test = other;
        test.id.occurrence = occurrence;
    }
}

/// A duration as tools write it: `0.5`, `0,5`, `1,234.5` or `0.5s`.
fn seconds(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('s');
    let with_point = || text.replace(',', if text.contains('.') { "" } else { "." });
    let seconds: f64 = text.parse().or_else(|_| with_point().parse()).ok()?;
    (seconds.is_finite() && seconds >= 0.0).then_some(seconds)
}

/// A failure with its texts bounded and plain.
pub fn failure(message: &str, text: &str) -> Failure {
    let bounded = |text: &str| {
        let mut excerpt = Excerpt::default();
        excerpt.push(text);
        excerpt.finish().trim().to_owned()
    };
    Failure { message: bounded(message), text: bounded(text), ..Failure::default() }
}
