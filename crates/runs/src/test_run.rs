//! The one model of a test run, which `collect` writes, the readers fill in and records store.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Attribution;
use crate::tried::Tried;

/// Every test's verdict, with shards and retries merged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestRun {
    pub cases: Vec<TestCase>,
    /// Failures that belong to no test: a file that did not load, a command that exited non-zero.
    pub suite_errors: Vec<SuiteError>,
    /// Why some tests may not have run, as after fail-fast or a crash. Then no excuse can make the run count as green.
    pub cut_short: Option<String>,
    /// Some of it comes from a run of `collect`.
    #[serde(default)]
    pub collected: bool,
    /// The statements that `collect` reverted or edited after a failure.
    #[serde(default)]
    pub tried: Vec<Tried>,
}

impl TestRun {
    pub fn count(&self, status: TestStatus) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// A test failed outside the quarantine, or something failed outside any test.
    pub fn is_red(&self) -> bool {
        !self.suite_errors.is_empty() || self.cases.iter().any(|case| case.status == TestStatus::Failed)
    }

    /// It lists tests, but skipped every one.
    pub fn ran_nothing(&self) -> bool {
        !self.cases.is_empty() && self.suite_errors.is_empty() && self.count(TestStatus::Skipped) == self.cases.len()
    }
}

/// A test, by the names that its JUnit case gets.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TestId {
    pub classname: String,
    pub name: String,
    /// Tells apart tests that share both names, such as data rows: 0 for the first, 1 for the next.
    pub occurrence: u32,
}

impl TestId {
    pub fn new(classname: impl Into<String>, name: impl Into<String>) -> Self {
        Self { classname: classname.into(), name: name.into(), occurrence: 0 }
    }
}

/// The name that people see, and that a quarantine matches.
impl Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (classname, name) = (self.classname.trim(), self.name.trim());
        if !classname.is_empty() && classname != name {
            write!(f, "{classname}::")?;
        }
        f.write_str(name)?;
        if self.occurrence > 0 {
            write!(f, " #{}", self.occurrence + 1)?;
        }
        Ok(())
    }
}

/// One test's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestCase {
    #[serde(flatten)]
    pub id: TestId,
    /// The test's file as the report spells it, if it does.
    pub file: Option<String>,
    pub status: TestStatus,
    /// How long it took, if the report says.
    pub seconds: Option<f64>,
    /// For a failed or flaky test, its last failure. Boxed, since most tests have none.
    pub failure: Option<Box<Failure>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    Passed,
    #[default]
    Failed,
    Skipped,
    /// Failed, then passed on a retry of the runner's own.
    Flaky,
    /// Failed, but the policy lists it as known to be flaky.
    Quarantined,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The exception's type, if the report names it.
    pub kind: String,
    pub message: String,
    /// The stack trace and whatever else explains it, bounded in size.
    pub text: String,
    /// A shell command that runs this test alone, if the runner is known.
    pub command: Option<String>,
    /// Where the tests ran, or else where their report lies, from the repository's top. Paths in `text` may start there.
    pub folder: String,
    /// Whose failure it is.
    pub attribution: Attribution,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteError {
    pub name: String,
    pub failure: Failure,
}
