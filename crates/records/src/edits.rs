//! What was edited between a record and the code that was tested, and by whom.

use std::borrow::Cow;

use itertools::Itertools;
use patchgate_core::{FileKinds, Kind, Known, Unknown};
use patchgate_git::{Change, FileChange, Repo, Revision, Snapshot, parse_id, short};
use rustc_hash::FxHashSet;

use crate::definitions::{Label, Name, labels_in, labels_of_test};

/// The diffs that explain why a change's tests differ from a record's.
#[derive(Clone, Copy)]
pub struct Edits<'a> {
    pub repo: &'a Repo,
    pub kinds: &'a FileKinds,
    /// The change that is judged.
    pub own: &'a Change,
    /// The change that was tested. In a merge queue it includes those ahead.
    pub tested: &'a Change,
}

/// A changed file that may hold tests, before and after.
pub struct Versions<'a> {
    pub file: &'a FileChange,
    pub before: String,
    pub after: String,
}

impl<'a> Edits<'a> {
    /// What others changed since `commit`: on the default branch, or ahead in the queue.
    pub(crate) fn by_others_since(&self, commit: &str) -> Known<Vec<Cow<'a, FileChange>>> {
        let ahead = self.tested.files.iter().filter(|file| self.own.file(&file.path).is_none()).map(Cow::Borrowed);
        let recorded = parse_id(commit).filter(|id| self.repo.has_commit(*id)).ok_or_else(|| {
            Unknown::because(format_args!(
                "the record's commit {} is not in the clone; fetch more history",
                short(commit)
            ))
        })?;
        if recorded == self.tested.base {
            return Ok(ahead.collect());
        }
        let merged = self.repo.changed_files(Some(recorded), Revision::Commit(self.tested.base), self.kinds)?;
        Ok(ahead.chain(merged.into_iter().map(Cow::Owned)).collect())
    }

    /// Every path that anyone changed since `commit`.
    pub(crate) fn paths_touched_since(&self, commit: &str) -> Known<FxHashSet<String>> {
        let others = self.by_others_since(commit)?;
        Ok(others.iter().map(|file| &**file).chain(&self.tested.files).flat_map(paths).map(str::to_owned).collect())
    }

    /// The edited files of the tested change that may hold tests.
    pub(crate) fn versions(&self) -> Known<Vec<Versions<'a>>> {
        let base = Snapshot::new(self.repo, Revision::Commit(self.tested.base))?;
        let head = Snapshot::new(self.repo, self.tested.head)?;
        let read = |file: &'a FileChange| {
            let before = base.text(file.old_path.as_ref().unwrap_or(&file.path))?.unwrap_or_default();
            Ok(Versions { file, before, after: head.text(&file.path)?.unwrap_or_default() })
        };
        let edited = self.tested.files.iter().filter(|file| may_hold_tests(file) && !file.hunks.is_empty());
        edited.map(read).collect()
    }
}

/// The traces that some edits leave of the tests that they may have removed or skipped.
pub struct Traces<'a> {
    deleted: FxHashSet<Label<'a>>,
    pub scopes: Scopes<'a>,
}

impl<'a> Traces<'a> {
    pub fn of(files: impl IntoIterator<Item = &'a FileChange>) -> Self {
        let files = files.into_iter().filter(|file| may_hold_tests(file)).collect_vec();
        let deleted = files.iter().flat_map(|file| file.deleted_lines()).flat_map(|(_, line)| labels_in(line));
        Self { deleted: deleted.collect(), scopes: Scopes::of(files) }
    }

    /// Whether a deleted line names the test.
    pub fn delete(&self, name: &str) -> bool {
        labels_of_test(name).iter().any(|label| self.deleted.contains(label))
    }
}

/// The names of some files without their endings, and for Go the names of their folders.
pub struct Scopes<'a>(FxHashSet<&'a str>);

impl<'a> Scopes<'a> {
    pub fn of(files: impl IntoIterator<Item = &'a FileChange>) -> Self {
        Self(files.into_iter().filter(|file| may_hold_tests(file)).flat_map(paths).flat_map(scopes).collect())
    }

    /// Whether one of the files may be the test's own.
    pub fn hold(&self, test: &Name) -> bool {
        match test.file {
            Some(file) => scopes(file).any(|scope| self.0.contains(scope)),
            None => test.class.split(['.', '/', '\\', ':', '$']).any(|word| self.0.contains(word)),
        }
    }
}

/// Rust, among others, keeps tests in source files.
fn may_hold_tests(file: &FileChange) -> bool {
    matches!(file.kind, Kind::Test | Kind::Source)
}

fn paths(file: &FileChange) -> impl Iterator<Item = &str> {
    [file.path.as_str()].into_iter().chain(file.old_path.as_deref())
}

fn scopes(path: &str) -> impl Iterator<Item = &str> {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().and_then(|name| name.split('.').next());
    file.into_iter().chain(parts.next().filter(|_| path.ends_with("_test.go"))).filter(|scope| !scope.is_empty())
}
