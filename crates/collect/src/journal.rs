//! What the hooks report while the tests run, and the verdicts that follow from it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use patchgate_core::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::session::{self, Session};

/// A test, by the names that its JUnit case gets.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TestId {
    pub classname: String,
    pub name: String,
}

impl TestId {
    pub fn new(classname: &str, name: &str) -> Self {
        Self { classname: classname.to_owned(), name: name.to_owned() }
    }
}

/// In rising order of weight, for two results with one name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Skipped,
    Passed,
    /// Passed on a retry.
    Flaky,
    #[default]
    Failed,
    /// Passed on a retry, from a hook that reports each attempt. It cancels the failures before it.
    Recovered,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub status: Status,
    pub file: String,
    pub seconds: f64,
    pub kind: String,
    pub message: String,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Start(TestId),
    /// The test ended, and another process will give its result.
    Stop(TestId),
    Result {
        #[serde(flatten)]
        id: TestId,
        #[serde(flatten)]
        verdict: Verdict,
    },
    /// A failure that belongs to no test.
    Error {
        name: String,
        text: String,
    },
    Note {
        text: String,
    },
    /// After a failure, some tests may not have run.
    Cut,
}

#[derive(Default)]
pub struct Journal {
    pub tests: BTreeMap<TestId, Verdict>,
    pub errors: Vec<(String, String)>,
    pub notes: Vec<String>,
    pub stopped_early: bool,
}

impl Journal {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut journal = Self::default();
        let mut unfinished = HashSet::new();
        for event in session::records(folder)? {
            match event? {
                Event::Start(id) => _ = unfinished.insert(id),
                Event::Stop(id) => _ = unfinished.remove(&id),
                Event::Result { id, verdict } => {
                    unfinished.remove(&id);
                    journal.add(id, verdict);
                }
                Event::Error { name, text } => journal.errors.push((name, text)),
                Event::Cut => journal.stopped_early = true,
                Event::Note { text } if journal.notes.contains(&text) => {}
                Event::Note { text } => journal.notes.push(text),
            }
        }
        journal.stopped_early |= !unfinished.is_empty();
        for id in unfinished {
            let message = "the test did not finish: its process crashed, exited or was stopped".to_owned();
            journal.add(id, Verdict { message, ..Verdict::default() });
        }
        journal.errors.sort();
        journal.errors.dedup();
        Ok(journal)
    }

    pub fn lost(cause: &Error) -> Self {
        Self { notes: vec![format!("the tests' verdicts were lost: {cause}")], ..Self::default() }
    }

    fn add(&mut self, id: TestId, verdict: Verdict) {
        let Some(known) = self.tests.get_mut(&id) else { return drop(self.tests.insert(id, verdict)) };
        let status = known.status.max(verdict.status);
        if (!verdict.text.is_empty(), verdict.status) > (!known.text.is_empty(), known.status) {
            *known = verdict;
        }
        known.status = status;
    }

    pub fn has_failures(&self) -> bool {
        !self.errors.is_empty() || self.tests.values().any(|verdict| verdict.status == Status::Failed)
    }

    pub fn status(&self, id: &TestId) -> Option<Status> {
        self.tests.get(id).map(|verdict| verdict.status)
    }

    /// Writes nothing if no hook reported, so that an empty file never stands for the tests.
    pub fn write_junit(&self, session: &Session) -> Result<()> {
        if self.tests.is_empty() && self.errors.is_empty() {
            return Ok(());
        }
        files::write_atomically(&session.folder.join("junit.xml"), super::junit::render(self, &session.root).as_bytes())
    }
}
