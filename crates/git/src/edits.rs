//! The two sides of each changed file, before their lines are compared.

use std::path::{Path, PathBuf};

use git2::{Delta, DiffDelta, DiffFile, DiffOptions, FileMode, ObjectType, Odb, Oid};
use itertools::Itertools;
use patchgate_core::{Result, files};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::renames::{self, Candidate, Rename};
use super::snapshot::{MAX_FILE_BYTES, read_blob};

pub struct Edit {
    pub old: Option<Side>,
    pub new: Option<Side>,
    pub is_untracked: bool,
}

pub struct Side {
    pub path: String,
    pub mode: FileMode,
    /// Zero for a file on disk that git has not hashed.
    id: Oid,
    on_disk: Option<PathBuf>,
}

impl Edit {
    /// `workdir` holds the new side, if no commit does.
    pub fn of(delta: &DiffDelta, workdir: Option<&Path>) -> Self {
        let (old, new) = (Side::of(&delta.old_file(), None), Side::of(&delta.new_file(), workdir));
        Self { old, new, is_untracked: delta.status() == Delta::Untracked }
    }

    /// The path on either side. The two differ only once renames are joined.
    pub fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.path)
    }

    /// libgit2 also lists a staged edit that was undone on disk, and a file that only a filter alters.
    pub fn changes_nothing(&self) -> bool {
        let Some((old, new)) = self.old.as_ref().zip(self.new.as_ref()) else { return false };
        let disk_id = || Oid::hash_file_ext(ObjectType::Blob, new.on_disk.as_ref()?, old.id.object_format()).ok();
        let is_regular = matches!(new.mode, FileMode::Blob | FileMode::BlobExecutable);
        old.mode == new.mode && is_regular && old.id == disk_id().unwrap_or(new.id)
    }

    /// The side of a file that is only added, or only deleted.
    fn lone_side(&self) -> Option<&Side> {
        self.old.as_ref().xor(self.new.as_ref())
    }
}

impl Side {
    fn of(file: &DiffFile, workdir: Option<&Path>) -> Option<Self> {
        file.exists().then(|| Self {
            path: String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned(),
            mode: file.mode(),
            id: file.id(),
            on_disk: workdir.and_then(|top| Some(top.join(file.path()?))),
        })
    }

    pub fn is_on_disk(&self) -> bool {
        self.on_disk.is_some()
    }

    /// Has the file read from this blob, and not from the disk.
    pub fn read_from(&mut self, id: Oid) {
        (self.id, self.on_disk) = (id, None);
    }

    /// Links and submodules have none.
    pub fn bytes(&self, odb: &Odb) -> Result<Vec<u8>> {
        match (self.mode, &self.on_disk) {
            (FileMode::Unreadable | FileMode::Link | FileMode::Commit | FileMode::Tree, _) => Ok(Vec::new()),
            (_, Some(path)) => files::read(path, MAX_FILE_BYTES),
            (_, None) => read_blob(odb, self.id),
        }
    }

    /// A file that cannot be read has none, so it counts as deleted or added rather than renamed.
    fn distinct_lines(&self, odb: &Odb) -> Vec<u64> {
        let bytes = self.bytes(odb).unwrap_or_default();
        let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        lines.map(xxh3_64).sorted_unstable().dedup().collect()
    }
}

pub fn diff_options() -> DiffOptions {
    let mut options = DiffOptions::new();
    options.include_typechange(true).skip_binary_check(true).update_index(false);
    options
}

/// Moves the old side of each renamed file to its new one.
pub fn join_renames(odb: &Odb, edits: &mut [Edit]) {
    let deleted = edits.iter().positions(|edit| edit.new.is_none() && edit.old.is_some()).collect();
    let added = edits.iter().positions(|edit| edit.old.is_none() && edit.new.is_some()).collect();
    let content = |at: usize| edits[at].lone_side().map(|side| (side.id, side.mode == FileMode::Link));
    let candidate = |&at: &usize| {
        edits[at].lone_side().map(|side| Candidate { at, path: &side.path, lines: side.distinct_lines(odb) })
    };
    let read = |files: &[usize], _: &[usize]| files.par_iter().filter_map(candidate).collect();
    for Rename { from, to } in renames::find(deleted, added, content, read) {
        edits[to].old = edits[from].old.take();
    }
}
