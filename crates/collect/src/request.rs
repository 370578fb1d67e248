//! What the caller asks of `collect`.

use std::ffi::OsString;
use std::time::Duration;

use patchgate_core::Known;
use patchgate_git::{Oid, Repo};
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
    /// The most time to spend on running tests again after a failure. If it is given, reverts and edits may use it all.
    pub budget: Option<Duration>,
    /// Whether trials may run edits that nobody wrote.
    pub may_invent: bool,
    /// Finds the commit that the change is compared with. It may have to fetch, so it is asked only after a failure.
    pub find_base: Box<FindBase>,
}

pub type FindBase = dyn Fn(&Repo) -> Known<Base>;

/// The target branch's commit that a change is compared with.
pub struct Base {
    pub commit: Oid,
    /// As people know it, such as `main`.
    pub name: String,
}

const DEFAULT_BUDGET: Duration = Duration::from_secs(300);

impl Request {
    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.arguments).map(|word| word.to_string_lossy().into_owned()).collect()
    }
}
