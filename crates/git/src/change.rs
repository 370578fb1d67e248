//! What a pull request changes.

use git2::Oid;
use patchgate_core::{Content, FileKinds, Kind, Language, Status};

use super::{Hunk, Revision, hunks};

/// The difference between a merge base and a head.
#[derive(Debug, Clone)]
pub struct Change {
    /// The merge base, not the target branch's tip.
    pub base: Oid,
    pub head: Revision,
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// The commits that only the head has, oldest first.
    pub commits: Vec<Commit>,
}

impl Change {
    /// The changed file whose path at the head is `path`.
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        let at = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        Some(&self.files[at])
    }

    /// `kinds`, but with each changed file as this change has it, whatever its path says.
    pub fn kinds(&self, kinds: &FileKinds) -> FileKinds {
        kinds.except(self.files.iter().map(|file| (file.path.as_str(), file.kind)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: Oid,
    pub message: String,
    pub author_name: String,
    pub author_email: String,
    pub is_merge: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// The path at the head; for a deleted file, at the base.
    pub path: String,
    /// The path at the base, if the file was renamed.
    pub old_path: Option<String>,
    pub status: Status,
    pub kind: Kind,
    pub language: Option<Language>,
    pub content: Content,
    pub mode_changed: bool,
    /// In file order, without context lines. Only text has any.
    pub hunks: Vec<Hunk>,
}

impl FileChange {
    /// Each added or rewritten line, with its number at the head.
    pub fn added_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.hunks.iter().flat_map(|hunk| hunk.new_lines().zip(hunk.added.texts()))
    }

    /// Each deleted or rewritten line, with its number at the base.
    pub fn deleted_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.hunks.iter().flat_map(|hunk| hunk.old_lines().zip(hunk.deleted.texts()))
    }

    pub fn lines_added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.added.len()).sum()
    }

    pub fn lines_deleted(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.deleted.len()).sum()
    }

    /// Whether the change added or rewrote this line of the head.
    pub fn changes_line(&self, line: u32) -> bool {
        self.old_line(line).is_none()
    }

    /// Where a line of the head was at the base, unless the change wrote it.
    pub fn old_line(&self, line: u32) -> Option<u32> {
        hunks::old_line(&self.hunks, line)
    }
}
