//! The edits on disk as git sees them: through a sparse checkout and through clean filters, which libgit2 ignores.

use std::path::Path;

use git2::{AttrCheckFlags, AttrValue, FileMode, ObjectType, Oid, Tree};
use itertools::Itertools;
use patchgate_core::{Context, Result};
use rustc_hash::FxHashSet;
use tempfile::TempDir;

use super::edits::{Edit, Side, diff_options};
use super::index::{hides_edits, skips_worktree};
use super::snapshot::workdir;
use super::{Repo, parse_id, program};

/// Under these, what git stores is not what is on disk: <https://git-scm.com/docs/gitattributes>.
const CONVERTING_ATTRIBUTES: [&str; 2] = ["filter", "working-tree-encoding"];

/// A path where the disk differs from the commit that is checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uncommitted {
    pub path: String,
    /// git neither tracks nor ignores it.
    pub is_untracked: bool,
}

impl Repo {
    /// Every path in the index, sorted, whether or not it is on disk.
    pub fn tracked_paths(&self) -> Result<Vec<String>> {
        Ok(self.index()?.iter().map(|entry| String::from_utf8_lossy(&entry.path).into_owned()).dedup().collect())
    }

    /// What is edited, added, deleted or untracked, and the submodules that have moved. Sorted by path.
    pub fn uncommitted(&self) -> Result<Vec<Uncommitted>> {
        let committed = self.resolve("HEAD").ok().map(|head| self.tree(head)).transpose()?;
        let mut edits = self.edits_on_disk(committed.as_ref())?;
        self.clean(&mut edits);
        let paths =
            edits.iter().map(|edit| Uncommitted { path: edit.path().to_owned(), is_untracked: edit.is_untracked });
        let hidden = self.hidden_edits()?.into_iter().map(|path| Uncommitted { path, is_untracked: false });
        Ok(paths.chain(hidden).sorted_by(|a, b| a.path.cmp(&b.path)).dedup().collect())
    }

    /// Edited files that `git status` was told not to show. The tests read them all the same.
    fn hidden_edits(&self) -> Result<Vec<String>> {
        let (top, index) = (workdir(self)?, self.index()?);
        let edited = index.iter().filter(hides_edits).filter_map(|entry| {
            let path = String::from_utf8_lossy(&entry.path).into_owned();
            let on_disk = Oid::hash_file_ext(ObjectType::Blob, top.join(&path), entry.id.object_format()).ok()?;
            (on_disk != entry.id).then_some(path)
        });
        Ok(edited.collect())
    }

    /// How the working tree differs from `old`.
    pub(crate) fn edits_on_disk(&self, old: Option<&Tree>) -> Result<Vec<Edit>> {
        let (top, index) = (workdir(self)?, self.index()?);
        let mut options = diff_options();
        options.include_untracked(true).recurse_untracked_dirs(true);
        let diff = self.raw().diff_tree_to_workdir_with_index(old, Some(&mut options))?;
        let mut edits = diff.deltas().map(|delta| Edit::of(&delta, Some(top))).collect_vec();

        let skipped =
            index.iter().filter(skips_worktree).map(|entry| String::from_utf8_lossy(&entry.path).into_owned());
        let left_out: FxHashSet<String> = skipped.filter(|path| top.join(path).symlink_metadata().is_err()).collect();
        if !left_out.is_empty() {
            // A file outside a sparse checkout is not deleted. It is as the index has it.
            edits.retain(|edit| !left_out.contains(edit.path()));
            let staged = self.raw().diff_tree_to_index(old, Some(&index), Some(&mut diff_options()))?;
            let staged = staged.deltas().map(|delta| Edit::of(&delta, None));
            edits.extend(staged.filter(|edit| left_out.contains(edit.path())));
        }
        edits.retain(|edit| !edit.changes_nothing());
        Ok(edits)
    }

    /// Puts what git would store in place of each filtered file. This handle reads it from the returned folder.
    ///
    /// If git cannot clean them, they stay as they are on disk, and so count as changed.
    pub(crate) fn clean(&self, edits: &mut Vec<Edit>) -> Option<TempDir> {
        let new_sides = edits.iter_mut().filter_map(|edit| edit.new.as_mut());
        let filtered = new_sides.filter(|side| side.is_on_disk() && self.is_converted(side)).collect_vec();
        if filtered.is_empty() {
            return None;
        }
        let objects = self.store_cleaned(filtered).inspect_err(|error| tracing::info!(%error, "filters were not run"));
        edits.retain(|edit| !edit.changes_nothing());
        objects.ok()
    }

    fn is_converted(&self, side: &Side) -> bool {
        let is_set = |name: &&str| {
            let value = self.raw().get_attr(Path::new(&side.path), name, AttrCheckFlags::FILE_THEN_INDEX);
            matches!(value.map(AttrValue::from_string), Ok(AttrValue::String(_)))
        };
        // git takes one path a line, and unquotes one that starts with a quote.
        let is_plain = !side.path.contains(['\n', '\r']) && !side.path.starts_with('"');
        !matches!(side.mode, FileMode::Link | FileMode::Commit) && is_plain && CONVERTING_ATTRIBUTES.iter().any(is_set)
    }

    /// git is left to find the repository, so that it refuses to run the filters of another owner's.
    fn store_cleaned(&self, sides: Vec<&mut Side>) -> Result<TempDir> {
        let objects = TempDir::new().context("cannot make a temporary folder")?;
        let mut git = program::git(self);
        git.env("GIT_OBJECT_DIRECTORY", objects.path()).args(["hash-object", "-w", "--stdin-paths"]);
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.raw().commondir().join("objects"));
        let paths = sides.iter().map(|side| &side.path).join("\n") + "\n";
        let ids = program::output(git, paths.as_bytes())?;
        self.raw().odb()?.add_disk_alternate(&objects.path().to_string_lossy())?;
        for (side, id) in sides.into_iter().zip(String::from_utf8_lossy(&ids).lines().map_while(parse_id)) {
            side.read_from(id);
        }
        Ok(objects)
    }
}
