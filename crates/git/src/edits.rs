//! The two sides of each changed file, before their lines are compared.

use std::path::{Path, PathBuf};

use git2::{Delta, DiffDelta, DiffFile, FileMode, Odb, Oid};
use itertools::Itertools;
use patchgate_core::{Result, files};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::renames::{self, Candidate};
use super::snapshot::{MAX_FILE_BYTES, is_new_code, read_blob};

pub struct Edit {
    pub old: Option<Side>,
    pub new: Option<Side>,
}

pub struct Side {
    pub path: String,
    pub mode: FileMode,
    /// Zero for a file on disk that git has not hashed.
    id: Oid,
    on_disk: Option<PathBuf>,
}

impl Edit {
    /// `workdir` holds the new side, if no commit does. A tool's untracked leftovers are no edit.
    pub fn of(delta: &DiffDelta, workdir: Option<&Path>) -> Option<Self> {
        let edit = Self { old: Side::of(&delta.old_file(), None), new: Side::of(&delta.new_file(), workdir) };
        let is_wanted = delta.status() != Delta::Untracked || is_new_code(&edit.new.as_ref()?.path);
        is_wanted.then_some(edit)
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

/// Moves the old side of each renamed file to its new one.
pub fn join_renames(odb: &Odb, mut edits: Vec<Edit>) -> Vec<Edit> {
    for find in [identical, similar] {
        let deleted = edits.iter().positions(|edit| edit.new.is_none() && edit.old.is_some()).collect_vec();
        let added = edits.iter().positions(|edit| edit.old.is_none() && edit.new.is_some()).collect_vec();
        if deleted.is_empty() || added.is_empty() {
            break;
        }
        for (from, to) in find(odb, &edits, &deleted, &added) {
            if edits[to].old.is_none() {
                edits[to].old = edits[from].old.take();
            }
        }
    }
    edits
}

fn identical(_: &Odb, edits: &[Edit], deleted: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    renames::identical(deleted, added, |at| edits[at].lone_side().map(|side| (side.id, side.mode == FileMode::Link)))
}

fn similar(odb: &Odb, edits: &[Edit], deleted: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    let candidate = |&at: &usize| {
        edits[at].lone_side().map(|side| Candidate { at, path: &side.path, lines: side.distinct_lines(odb) })
    };
    let candidates = |side: &[usize]| side.par_iter().filter_map(candidate).collect::<Vec<_>>();
    renames::similar(candidates(deleted), candidates(added))
}
