//! What a record holds.
//!
//! These types are the stored format: their fields are written in order, without names. Any change
//! to them, or to the types that they hold, needs a new version in `format.rs` and a reader of the old.

use patchgate_core::secrets::redact;
use patchgate_runs::TestId;
use serde::{Deserialize, Serialize};

use crate::FileLines;
use crate::history::History;
pub use crate::history::{Run, Verdict};

/// The tests and the coverage of one commit of the default branch, with the runs that led up to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The commit's full id.
    pub commit: String,
    /// The latest runs, newest first.
    pub runs: Vec<Run>,
    pub(crate) suites: Vec<Suite>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// Its name in the policy, or empty.
    pub name: String,
    /// The last commit at which any of it ran.
    pub commit: String,
    /// The last commit at which all of it ran.
    pub whole_at: Option<String>,
    pub tests: Vec<Test>,
    pub coverage: Option<SuiteCoverage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteCoverage {
    /// The commit that was measured.
    pub commit: String,
    /// Sorted by path.
    pub files: Vec<FileLines>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub classname: String,
    pub name: String,
    pub occurrence: u32,
    pub file: Option<String>,
    pub verdict: Verdict,
    /// It did not run at its suite's `commit`, and the verdict is an older one.
    pub is_carried: bool,
    pub milliseconds: Option<u32>,
    /// Its last failure in any of the record's runs.
    pub failure: Option<Box<Failure>>,
    pub history: History,
}

/// A failure in its own words. How failures are compared can then change without a new format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: String,
    pub message: String,
    pub text: String,
}

impl Failure {
    /// Without this process's tokens, since anyone who can read a job's artifacts can read a record.
    pub fn of(failure: &patchgate_runs::Failure) -> Self {
        let (message, text) = (redact(&failure.message).into_owned(), redact(&failure.text).into_owned());
        Self { kind: failure.kind.clone(), message, text }
    }
}

/// A test's identity, borrowed.
pub type Key<'a> = (&'a str, &'a str, u32);

pub fn key_of(id: &TestId) -> Key<'_> {
    (&id.classname, &id.name, id.occurrence)
}

impl Test {
    pub fn key(&self) -> Key<'_> {
        (&self.classname, &self.name, self.occurrence)
    }

    /// Its name as `check` prints it.
    pub fn full_name(&self) -> String {
        TestId { occurrence: self.occurrence, ..TestId::new(&self.classname, &self.name) }.to_string()
    }
}

impl Record {
    pub(crate) fn suite(&self, name: &str) -> Option<&Suite> {
        self.suites.iter().find(|suite| suite.name == name)
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = &Test> {
        self.suites.iter().flat_map(|suite| &suite.tests)
    }

    /// An earlier commit that the coverage of one of the `wanted` suites is carried forward from.
    pub fn coverage_carried_from(&self, wanted: impl Fn(&str) -> bool) -> Option<&str> {
        let measured = self.suites.iter().filter(|suite| wanted(&suite.name)).filter_map(|it| it.coverage.as_ref());
        measured.map(|coverage| coverage.commit.as_str()).find(|commit| *commit != self.commit)
    }

    /// How many tests it holds.
    pub fn test_count(&self) -> usize {
        self.tests().count()
    }

    /// How many of them did not run at its commit, and are carried forward from an earlier one.
    pub fn carried_count(&self) -> usize {
        let carried =
            |suite: &Suite| suite.tests.iter().filter(|test| test.is_carried || suite.commit != self.commit).count();
        self.suites.iter().map(carried).sum()
    }
}
