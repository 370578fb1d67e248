//! Running chosen tests again, in the checkout or in an edited copy of it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Instant;

use patchgate_core::Result;
use patchgate_runs::TestCase;
use serde::Serialize;

pub use crate::group::Completion;
use crate::invocation::Invocation;
use crate::journal::Unit;
use crate::session::Session;

/// Runs one unit's tests again and again. It may keep a warm process or an incremental build in between.
///
/// It writes nothing into the checkout that the tests themselves do not: no report, cache, snapshot or build output.
pub trait Rig {
    /// Runs the tests unseen, and records events and lines in `trial.session` as the first run did. Code that does not
    /// build or load is an error event. Whatever is still running at the deadline is killed.
    fn run(&mut self, trial: &Trial) -> Result<Completion>;
}

/// Whose tests a rig runs, and where.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The first run's. Its root is the checkout.
    pub session: &'a Session,
    pub unit: &'a Unit,
    /// The checkout, or the top of a copy. A copy has the project's own files and links to its installed dependencies,
    /// but no build outputs. The caller edits it between trials, and each write moves the file's time on.
    pub root: &'a Path,
}

impl<'a> Site<'a> {
    pub fn checkout(session: &'a Session, unit: &'a Unit) -> Self {
        Self { session, unit, root: &session.root }
    }

    pub fn is_copy(&self) -> bool {
        self.root != self.session.root
    }

    /// `text` with each path into the checkout turned into the same path here.
    pub fn relocate(&self, text: impl AsRef<OsStr>) -> OsString {
        let (Some(text), Some(from), Some(to)) =
            (text.as_ref().to_str(), self.session.root.to_str(), self.root.to_str())
        else {
            return text.as_ref().to_owned();
        };
        let mut pieces = text.split(from);
        let mut moved = pieces.next().unwrap_or_default().to_owned();
        for rest in pieces {
            let is_longer_name = rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
            // The user's cache or the temporary folder may lie inside the checkout, and is not in the copy.
            let path = format!("{from}{rest}");
            let is_ours =
                [&self.session.hooks, &self.session.work].iter().any(|own| path.starts_with(&*own.to_string_lossy()));
            moved.extend([if is_longer_name || is_ours { from } else { to }, rest]);
        }
        moved.into()
    }

    /// Variables that give a copy a temporary folder of its own. The user's may hold what the head's code left there.
    pub fn temporary_variables(&self) -> Vec<(OsString, OsString)> {
        let names = if cfg!(windows) { &["TEMP", "TMP"][..] } else { &["TMPDIR"] };
        let own = names.iter().map(|name| (name.into(), temporary_folder_beside(self.root).into()));
        own.filter(|_| self.is_copy()).collect()
    }

    /// The unit's command, moved here. Installed programs stay where they are.
    pub fn invocation(&self) -> Invocation {
        let original = &self.unit.invocation;
        let variables = original.variables.iter().map(|(name, value)| {
            let names_programs = name.eq_ignore_ascii_case("PATH") || name == "VIRTUAL_ENV";
            (name.clone(), if names_programs { value.clone() } else { self.relocate(value) })
        });
        Invocation {
            program: original.program.clone(),
            arguments: original.arguments.iter().map(|argument| self.relocate(argument)).collect(),
            folder: PathBuf::from(self.relocate(&original.folder)),
            variables: variables.chain(self.temporary_variables()).collect(),
        }
    }
}

pub fn temporary_folder_beside(copy: &Path) -> PathBuf {
    copy.with_file_name(".tmp")
}

/// One run of chosen tests. A hook reads it from `trial.json` in its work folder.
#[derive(Serialize)]
pub struct Trial<'a> {
    /// The tests to run, in this order, as the first run reported them; none for all that the command selects.
    /// A test that does not exist is passed over. No other test may run, but those that a chosen one cannot do without.
    pub tests: Option<&'a [TestCase]>,
    /// Record the lines that each test runs, and those that run outside any. Otherwise measure nothing.
    pub with_lines: bool,
    /// The first failure is answer enough. Otherwise go on, even if the command asks for fail-fast.
    pub stop_at_failure: bool,
    /// A failure needs only its words and its places. Quoting source around them can take longer than the test.
    pub is_brief: bool,
    /// The files written or removed since this rig's last trial, from the site's root.
    pub edited: &'a [String],
    /// Where the first run was. In a copy, no file of the project may be loaded from there.
    pub checkout: &'a Path,
    /// This trial's own, with the site as its root and an empty work folder.
    #[serde(skip)]
    pub session: &'a Session,
    #[serde(skip)]
    pub deadline: Instant,
}
