//! What `collect` saw when it ran failing tests again: on the same code, on the base, and on edited code.

use std::collections::HashMap;
use std::path::Path;

use patchgate_core::files::{self, MIB};
use patchgate_core::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{Attribution, Origin, TestCase, TestId};

const MAX_BYTES: u64 = 64 * MIB;

/// A run's trials, kept in its folder.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trials {
    pub failures: Vec<Explained>,
    pub statements: Vec<Tried>,
}

/// What is known of one failing test.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explained {
    pub id: TestId,
    /// A shell command that runs it alone.
    pub command: Option<String>,
    pub attribution: Attribution,
}

/// A statement that was reverted or edited.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tried {
    pub path: String,
    /// Its first line.
    pub line: u32,
    /// One of the failing tests that were run.
    pub test: String,
    /// How many were.
    pub tests: usize,
    /// The most that any change of it did to them.
    pub effect: Effect,
    /// With this statement as on the base, they passed.
    pub revert: Option<Revert>,
    /// With this edit they passed, in words that can follow "with".
    pub edit: Option<String>,
    pub fix: Option<Fix>,
}

/// What changing a statement did to the failing tests, least first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    FailedAlike,
    FailedOtherwise,
    /// They passed, but only with the statement deleted or its condition forced.
    PassedWithout,
    Passed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revert {
    /// The base, as people know it.
    pub base: String,
    /// How many other statements had to be reverted with it.
    pub others: usize,
}

/// Whole lines to put in place of others, with which the whole suite passed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    /// The first line to replace.
    pub line: u32,
    /// The last line to replace.
    pub end_line: u32,
    /// The new lines, with their indentation and without a final line break.
    pub text: String,
    /// The lines as they are now.
    pub replaces: String,
    /// How many tests passed with it.
    pub passed: usize,
}

impl Trials {
    pub const FILE: &str = "trials.json";

    /// The trials in a run's folder. A run that passed, or was killed early, has none.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return Ok(Self::default());
        }
        serde_json::from_str(&files::read_text(&path, MAX_BYTES)?).context(path.display())
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        files::write_atomically(&folder.join(Self::FILE), &serde_json::to_vec_pretty(self).context(Self::FILE)?)
    }

    /// Forgets the origins that were found against a commit for which `is_base` does not hold.
    pub(crate) fn keep_about(&mut self, is_base: impl Fn(&str) -> bool) {
        let mut answers = HashMap::new();
        for attribution in self.failures.iter_mut().map(|failure| &mut failure.attribution) {
            let Some(commit) = attribution.tried_against.clone() else { continue };
            if !*answers.entry(commit).or_insert_with_key(|commit| is_base(commit)) {
                let evidence = "was tried against another base; run `patchgate collect` again, with the same --base";
                *attribution = Attribution::counted(Origin::Unknown, evidence);
            }
        }
    }

    /// Gives the failures among this run's own cases their origins and commands.
    pub fn explain<'a>(&self, cases: impl IntoIterator<Item = &'a mut TestCase>) {
        let by_id: HashMap<&TestId, &Explained> = self.failures.iter().map(|known| (&known.id, known)).collect();
        for case in cases {
            if let (Some(failure), Some(known)) = (&mut case.failure, by_id.get(&case.id)) {
                failure.command.clone_from(&known.command);
                failure.attribution.clone_from(&known.attribution);
            }
        }
    }
}
