//! What hooks tell `collect`: a line of JSON for each event, in a file of the work folder's `journal/`.
//!
//! A file is named `UNIT.WRITER`, where UNIT is the same for all processes of one start of a runner.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use patchgate_runs::{Failure, TestCase, TestId, TestStatus};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// A runner has started. From here on, the run is whole only if an `end` follows.
    Begin(Begin),
    /// These tests are going to run. The run is whole only if each gets a result.
    Plan {
        tests: Vec<TestId>,
    },
    /// A test that starts and never stops has failed.
    Start(TestId),
    /// The test ended, and another process will give its result.
    Stop(TestId),
    Result(Box<Verdict>),
    /// A failure that belongs to no test: code that does not build or load, a coverage threshold, a stray exception.
    Error {
        name: String,
        text: String,
    },
    /// Something for the user to know, such as why there is no coverage.
    Note {
        text: String,
    },
    /// Some tests did not run, and no plan shows it.
    Cut {
        reason: String,
    },
    /// A trial in a copy loaded this file of the project from somewhere else.
    Leak {
        path: String,
    },
    /// The runner came to its end, and exits with this status. Every cause of a failing status has had its event.
    End {
        status: i32,
    },
}

/// How a runner was started, before its hook changed anything.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Begin {
    pub runner: String,
    /// The program and its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    /// Whatever else the runner's own file needs, such as a seed.
    pub details: serde_json::Value,
}

impl Begin {
    /// For a program that this process is about to start, in its own folder and environment.
    pub fn here(runner: &str, program: &OsStr, arguments: &[OsString]) -> Self {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        Self {
            runner: runner.to_owned(),
            command: [text(program)].into_iter().chain(arguments.iter().map(|word| text(word))).collect(),
            folder: env::current_dir().unwrap_or_default(),
            variables: env::vars_os().map(|(name, value)| (text(&name), text(&value))).collect(),
            details: serde_json::Value::Null,
        }
    }
}

/// One test's result, as one flat object.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// Its id must not depend on where the project lies. Tests of one unit that share a name differ in `occurrence`.
    #[serde(flatten)]
    pub case: TestCase,
    /// The message is all that the assertion or error says, without stack or source. The text has those.
    #[serde(flatten)]
    pub failure: Failure,
    /// Equal for tests that shared a process, and so could leave state for each other: a worker, file or package.
    pub lane: String,
    /// The runner itself ran this test again after a failure, so this result replaces that one.
    pub is_retry: bool,
}

impl Verdict {
    pub fn new(id: TestId, status: TestStatus) -> Self {
        Self { case: TestCase { id, status, ..TestCase::default() }, ..Self::default() }
    }
}

impl From<Verdict> for Event {
    fn from(verdict: Verdict) -> Self {
        Self::Result(Box::new(verdict))
    }
}
