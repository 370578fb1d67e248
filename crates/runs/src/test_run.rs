//! The verdicts of one run of the tests.

/// Every test's verdict, with shards and retries merged.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TestRun {
    pub cases: Vec<TestCase>,
    /// Failures that belong to no test: a file that did not load, a command that exited non-zero.
    pub suite_errors: Vec<SuiteError>,
}

impl TestRun {
    pub fn count(&self, status: TestStatus) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// It lists tests, but skipped every one.
    pub fn ran_nothing(&self) -> bool {
        !self.cases.is_empty() && self.suite_errors.is_empty() && self.count(TestStatus::Skipped) == self.cases.len()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct TestCase {
    pub classname: String,
    pub name: String,
    /// The test's file as the report spells it, if it does.
    pub file: Option<String>,
    pub status: TestStatus,
    /// For a failed or flaky test, its last failure.
    pub failure: Option<Failure>,
}

impl TestCase {
    /// The name that people see, and that a quarantine matches.
    pub fn full_name(&self) -> String {
        let (classname, name) = (self.classname.trim(), self.name.trim());
        if classname.is_empty() || classname == name { name.to_owned() } else { format!("{classname}::{name}") }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestStatus {
    Passed,
    Failed,
    Skipped,
    /// Failed, then passed on a retry.
    Flaky,
    /// Failed, but the policy lists it as known to be flaky.
    Quarantined,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Failure {
    /// The exception's type, if the report names it.
    pub kind: String,
    pub message: String,
    /// The stack trace and whatever else explains it, bounded in size.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SuiteError {
    pub name: String,
    pub failure: Failure,
}
