//! Where records are kept.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use patchgate_core::{Context, Known, Result, Unknown, files};
use patchgate_git::short;

use crate::{Ancestry, MAX_BYTES, Record};

/// A place that holds records. It vouches that only the default branch's own runs wrote them.
pub trait Store {
    /// The full ids of the commits that may have a record, in any order. `base` is the one that is hoped for.
    fn commits(&self, base: &str) -> Known<Vec<String>>;

    /// The bytes of the newest record of `commit`, or nothing if it has none or that has expired.
    fn read(&self, commit: &str) -> Known<Option<Vec<u8>>>;

    /// How to get a record, as a clause.
    fn advice(&self) -> String;

    /// Whether reading a record costs no request.
    fn is_local(&self) -> bool {
        false
    }
}

/// A folder with a file for each commit. A commit's id names its code, so projects can share a folder.
pub struct Folder(PathBuf);

const ENDING: &str = ".record";

impl Folder {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The one in the user's data folder, if there is a user. Records are no cache: nothing could rebuild them.
    pub fn of_user() -> Option<Self> {
        Some(Self(etcetera::choose_base_strategy().ok()?.data_dir().join("patchgate").join("records")))
    }

    /// Where the record of `commit` is kept.
    pub fn path_of(&self, commit: &str) -> PathBuf {
        self.0.join(format!("{commit}{ENDING}"))
    }

    /// Makes other writers wait until the result is dropped, so that neither loses the other's run.
    pub fn lock(&self) -> Result<File> {
        let lock = || {
            fs::create_dir_all(&self.0)?;
            let file = File::create(self.0.join("lock"))?;
            file.lock().map(|()| file)
        };
        lock().context(format_args!("cannot write to {}", self.0.display()))
    }

    /// Deletes the records of all but the nearest `kept` recorded commits of one line of history.
    pub fn prune(&self, ancestry: &Ancestry, kept: usize) {
        for commit in ancestry.among(self.commits("").unwrap_or_default()).iter().skip(kept) {
            // A record that stays costs only its space.
            let _ = fs::remove_file(self.path_of(commit));
        }
    }
}

impl Store for Folder {
    fn commits(&self, _base: &str) -> Known<Vec<String>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.context(self.0.display())?,
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter_map(|name| name.strip_suffix(ENDING).map(str::to_owned)).collect())
    }

    fn read(&self, commit: &str) -> Known<Option<Vec<u8>>> {
        let path = self.path_of(commit);
        Ok(path.exists().then(|| files::read(&path, MAX_BYTES)).transpose()?)
    }

    fn advice(&self) -> String {
        "run the tests on the default branch, then `patchgate record`".to_owned()
    }

    fn is_local(&self) -> bool {
        true
    }
}

/// The record in `bytes`, if it is whole and is that of `commit`.
pub(crate) fn checked(bytes: &[u8], commit: &str, store: &dyn Store) -> Known<Record> {
    let cause = match Record::from_bytes(bytes) {
        Ok(record) if record.commit == commit => return Ok(record),
        Ok(_) => "it is the record of another commit".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Unknown::because(format_args!("the record of {} cannot be used: {cause}; {}", short(commit), store.advice())))
}
