//! What `collect` saw when it ran failing tests again: on the same code, on the base, and on edited code.

use std::collections::HashMap;
use std::path::Path;

use patchgate_core::files::{self, MIB};
use patchgate_core::{Context, Result};
use serde::{Deserialize, Serialize};

pub use crate::tried::{Effect, Fix, Revert, Tried};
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
