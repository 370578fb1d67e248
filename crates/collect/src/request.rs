//! What the caller asks of `collect`.

use std::ffi::OsString;
use std::time::Duration;

use patchgate_runs::manifest::Shard;

use crate::runner::Runner;

/// A test command, and its place among the runs that one `check` merges.
pub struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// A runner whose hook to offer even if it does not seem to fit the project.
    pub runner: Option<&'static dyn Runner>,
    pub suite: Option<String>,
    pub job: Option<String>,
    pub shard: Option<Shard>,
    /// The most time that the command may take.
    pub timeout: Option<Duration>,
    /// The most time to spend on running tests again after a failure.
    pub budget: Duration,
}

impl Request {
    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.arguments).map(|word| word.to_string_lossy().into_owned()).collect()
    }
}
