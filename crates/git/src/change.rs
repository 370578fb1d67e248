//! What a pull request changes.

use std::ops::Range;

use git2::Oid;
use patchgate_core::{Content, Kind, Language, Status};

use super::Revision;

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

/// One run of replaced lines, each without its line ending.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The first deleted line, from 1; if none is, the line that the insertion comes before.
    pub old_start: u32,
    /// The first added line, from 1; if none is, the line that now follows the deletion.
    pub new_start: u32,
    pub deleted: Vec<String>,
    pub added: Vec<String>,
}

impl Hunk {
    pub fn old_lines(&self) -> Range<u32> {
        self.old_start..self.old_start + self.deleted.len() as u32
    }

    pub fn new_lines(&self) -> Range<u32> {
        self.new_start..self.new_start + self.added.len() as u32
    }
}

impl FileChange {
    /// Each added or rewritten line, with its number at the head.
    pub fn added_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.hunks.iter().flat_map(|hunk| hunk.new_lines().zip(hunk.added.iter().map(String::as_str)))
    }

    pub fn lines_added(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.added.len()).sum()
    }

    pub fn lines_deleted(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.deleted.len()).sum()
    }

    /// Whether the change added or rewrote this line of the head.
    pub fn changes_line(&self, line: u32) -> bool {
        self.last_hunk_from(line).is_some_and(|hunk| hunk.new_lines().contains(&line))
    }

    /// Where a line of the head was at the base, unless the change wrote it.
    pub fn old_line(&self, line: u32) -> Option<u32> {
        match self.last_hunk_from(line) {
            Some(hunk) => line.checked_sub(hunk.new_lines().end).map(|after| hunk.old_lines().end + after),
            None => Some(line),
        }
    }

    fn last_hunk_from(&self, line: u32) -> Option<&Hunk> {
        self.hunks[..self.hunks.partition_point(|hunk| hunk.new_start <= line)].last()
    }
}
