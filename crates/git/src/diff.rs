//! Working out a [`Change`].

use bstr::ByteSlice;
use git2::{FileMode, Odb, Oid, Sort};
use imara_diff::{InternedInput, Token};
use patchgate_core::{FileKinds, Kind, Language, Result, text};
use rayon::prelude::*;

use super::edits::{Edit, Side, diff_options, join_renames};
use super::snapshot::is_new_code;
use super::{Change, Commit, Content, FileChange, Hunk, Lines, Repo, Revision, Status, hunks, kinds};

/// Comparing takes several times a file's size, so the equal ends of a larger one are cut off first. A smaller one
/// keeps them, for its hunks to slide to where git puts them.
const LARGE_BYTES: usize = 1 << 20;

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
        let mut change = Change { base: merge_bases[0], head, files, commits: self.commits_between(base, tip)? };
        kinds::review(self, &mut change, kinds)?;
        Ok(change)
    }

    /// The files that differ between two states, sorted by path. Without `old`, every file is new.
    pub fn changed_files(&self, old: Option<Oid>, new: Revision, kinds: &FileKinds) -> Result<Vec<FileChange>> {
        let old = old.map(|old| self.tree(old)).transpose()?;
        let mut edits = match new {
            Revision::Commit(new) => {
                self.index()?;
                let diff =
                    self.raw().diff_tree_to_tree(old.as_ref(), Some(&self.tree(new)?), Some(&mut diff_options()))?;
                diff.deltas().map(|delta| Edit::of(&delta, None)).collect()
            }
            Revision::WorkingTree => self.edits_on_disk(old.as_ref())?,
        };
        edits.retain(|edit| !edit.is_untracked || is_new_code(edit.path()));
        let _cleaned_files = self.clean(&mut edits);
        let odb = self.raw().odb()?;
        join_renames(&odb, &mut edits);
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
    let (Ok(before), Ok(after)) = (bytes(&edit.old), bytes(&edit.new)) else {
        file.content = Content::Unread;
        return Some(file);
    };
    let on_disk = edit.new.as_ref().is_some_and(Side::is_on_disk);
    let old_path = file.old_path.as_ref().unwrap_or(&file.path);
    let was_binary = text::is_binary(old_path, &before);
    if text::is_binary(&file.path, &after) || (was_binary && file.status == Status::Deleted) {
        file.content = Content::Binary;
        return Some(file);
    }
    let before = if was_binary { Vec::new() } else { text::normalise(old_path, before) };
    let mut after = text::normalise(&file.path, after);
    // With `core.autocrlf`, the files on disk end their lines differently from what is committed.
    if on_disk && !before.contains(&b'\r') && after.contains(&b'\r') {
        after = with_plain_line_ends(&after);
        if file.status == Status::Modified && !file.mode_changed && before == after {
            return None;
        }
    }
    file.hunks = compare(&before, &after);
    Some(file)
}

fn with_plain_line_ends(text: &[u8]) -> Vec<u8> {
    let kept = (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n"));
    kept.map(|at| text[at]).collect()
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

/// Lines are compared as bytes, so that an edit shows even where it is not UTF-8.
fn compare(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let Shared { start, end } = if old.len() > LARGE_BYTES { Shared::by(old, new) } else { Shared::default() };
    let first = 1 + lines(&old[..start]).count() as u32;
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    if old.is_empty() || new.is_empty() {
        let texts = |bytes| lines(bytes).map(text::readable).collect();
        let whole = Hunk { old_start: first, new_start: first, deleted: texts(old), added: texts(new) };
        return Vec::from_iter((old != new).then_some(whole));
    }
    let input = InternedInput::new(old, new);
    let texts = |side: &[Token], start: u32, count: u32| -> Lines {
        let tokens = &side[(start - first) as usize..][..count as usize];
        tokens.iter().map(|&token| text::readable(input.interner[token])).collect()
    };
    let with_texts = |Hunk { old_start, new_start, deleted, added }| Hunk {
        old_start,
        new_start,
        deleted: texts(&input.before, old_start, deleted),
        added: texts(&input.after, new_start, added),
    };
    hunks::between(&input, first).into_iter().map(with_texts).collect()
}

/// The bytes of the whole lines that two texts have in common at each end.
#[derive(Default)]
struct Shared {
    start: usize,
    end: usize,
}

impl Shared {
    fn by(old: &[u8], new: &[u8]) -> Self {
        let equal_length = |(old, new): (&[u8], &[u8])| (old == new).then_some(old.len());
        let start = lines(old).zip(lines(new)).map_while(equal_length).sum();
        let end = lines(&old[start..]).rev().zip(lines(&new[start..]).rev()).map_while(equal_length).sum();
        Self { start, end }
    }
}

fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.lines_with_terminator()
}
