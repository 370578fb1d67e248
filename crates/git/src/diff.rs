//! Working out a [`Change`].

use std::borrow::Cow;

use git2::{DiffOptions, FileMode, Odb, Oid, Sort};
use imara_diff::{Algorithm, Diff, InternedInput};
use patchgate_core::{FileKinds, Kind, Language, Result, files};
use rayon::prelude::*;

use super::edits::{Edit, Side, join_renames};
use super::snapshot::workdir;
use super::{Change, Commit, Content, FileChange, Hunk, Repo, Revision, Status};

/// git calls a file binary if it has a NUL byte this early.
const BINARY_PROBE_BYTES: usize = 8000;

impl Repo {
    /// What `head` changes since its merge base with `base`.
    #[tracing::instrument(name = "diff", skip_all)]
    pub fn change(&self, base: Oid, head: Revision, kinds: &FileKinds) -> Result<Change> {
        let tip = self.commit_at(head)?;
        let merge_bases = self.merge_bases(base, tip)?;
        let files = if let [only] = merge_bases[..] {
            self.changed_files(Some(only), head, kinds)?
        } else {
            let scratch = self.scratch()?;
            let start = scratch.start_of(base, tip)?.id();
            scratch.changed_files(Some(start), head, kinds)?
        };
        Ok(Change { base: merge_bases[0], head, files, commits: self.commits_between(base, tip)? })
    }

    /// The files that differ between two states, sorted by path. Without `old`, every file is new.
    pub fn changed_files(&self, old: Option<Oid>, new: Revision, kinds: &FileKinds) -> Result<Vec<FileChange>> {
        let old = old.map(|old| self.tree(old)).transpose()?;
        let on_disk = (new == Revision::WorkingTree).then(|| workdir(self)).transpose()?;
        let mut options = DiffOptions::new();
        options.include_typechange(true).skip_binary_check(true).update_index(false);
        let diff = match new {
            Revision::Commit(new) => {
                self.raw().diff_tree_to_tree(old.as_ref(), Some(&self.tree(new)?), Some(&mut options))?
            }
            Revision::WorkingTree => {
                options.include_untracked(true).recurse_untracked_dirs(true);
                self.raw().diff_tree_to_workdir_with_index(old.as_ref(), Some(&mut options))?
            }
        };
        let odb = self.raw().odb()?;
        let edits = join_renames(&odb, diff.deltas().filter_map(|delta| Edit::of(&delta, on_disk)).collect());
        let mut changed: Vec<_> = edits.par_iter().filter_map(|edit| load(&odb, edit, kinds)).collect();
        changed.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changed)
    }

    fn commits_between(&self, base: Oid, head: Oid) -> Result<Vec<Commit>> {
        let mut walk = self.raw().revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(head)?;
        walk.hide(base)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        walk.map(|id| {
            let commit = self.raw().find_commit(id?)?;
            let author = commit.author();
            Ok(Commit {
                id: commit.id(),
                message: text(commit.message_bytes()),
                author_name: text(author.name_bytes()),
                author_email: text(author.email_bytes()),
                is_merge: commit.parent_count() > 1,
            })
        })
        .collect()
    }
}

fn load(odb: &Odb, edit: &Edit, kinds: &FileKinds) -> Option<FileChange> {
    let mut file = describe(edit, kinds)?;
    if file.content != Content::Text {
        return Some(file);
    }
    let bytes = |side: &Option<Side>| side.as_ref().map_or(Ok(Vec::new()), |side| side.bytes(odb));
    let (Ok(before), Ok(mut after)) = (bytes(&edit.old), bytes(&edit.new)) else {
        file.content = Content::Unread;
        return Some(file);
    };
    let on_disk = edit.new.as_ref().is_some_and(Side::is_on_disk);
    // With `core.autocrlf`, the files on disk end their lines differently from what is committed.
    if on_disk && !before.contains(&b'\r') && !is_binary(&after) && after.contains(&b'\r') {
        after = files::decode(&after).replace("\r\n", "\n").into_bytes();
    }
    let undone = on_disk && file.status == Status::Modified && !file.mode_changed && before == after;
    (!undone).then(|| with_hunks(file, &before, &after))
}

fn describe(edit: &Edit, kinds: &FileKinds) -> Option<FileChange> {
    let (status, present) = match (&edit.old, &edit.new) {
        (None, None) => return None,
        (None, Some(new)) => (Status::Added, new),
        (Some(old), None) => (Status::Deleted, old),
        (Some(old), Some(new)) => (if old.path == new.path { Status::Modified } else { Status::Renamed }, new),
    };
    let path = present.path.clone();
    let old_path = edit.old.as_ref().filter(|_| status == Status::Renamed).map(|old| old.path.clone());
    // Moving code into `docs/` or `vendor/` still takes it out of the product.
    let weight = |kind: &Kind| [Kind::Source, Kind::Other, Kind::Test].iter().rev().position(|graver| graver == kind);
    let kind = old_path.iter().chain([&path]).map(|path| kinds.of(path)).max_by_key(weight);
    Some(FileChange {
        kind: kind.unwrap_or(Kind::Other),
        language: Language::of(&path),
        content: match present.mode {
            FileMode::Link => Content::Symlink,
            FileMode::Commit => Content::Submodule,
            _ => Content::Text,
        },
        mode_changed: edit.old.as_ref().is_some_and(|old| old.mode != present.mode),
        hunks: Vec::new(),
        path,
        old_path,
        status,
    })
}

fn is_binary(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_none() && bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)
}

fn with_hunks(mut file: FileChange, old: &[u8], new: &[u8]) -> FileChange {
    // Code is always read as lines: one NUL in a comment would otherwise hide it from every rule.
    let text = |bytes| (file.language.is_some() || !is_binary(bytes)).then(|| files::decode(bytes));
    match (text(old), text(new)) {
        (None, _) if file.status == Status::Deleted => file.content = Content::Binary,
        (_, None) => file.content = Content::Binary,
        (old, Some(new)) => file.hunks = hunks(&old.unwrap_or(Cow::Borrowed("")), &new),
    }
    file
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let lines = |tokens: &[imara_diff::Token], range: std::ops::Range<u32>| {
        let tokens = &tokens[range.start as usize..range.end as usize];
        tokens.iter().map(|&token| input.interner[token].trim_end_matches(['\r', '\n']).to_owned()).collect()
    };
    diff.hunks()
        .map(|hunk| Hunk {
            old_start: hunk.before.start + 1,
            new_start: hunk.after.start + 1,
            deleted: lines(&input.before, hunk.before),
            added: lines(&input.after, hunk.after),
        })
        .collect()
}
