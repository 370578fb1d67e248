//! Merges made in memory: where a change starts, and whether two heads make the same change.

use git2::{FileFavor, MergeOptions, Oid, Tree};
use patchgate_core::{Error, Result};

use super::Repo;

/// Above the on-disk stores, so that what a merge writes stays in memory.
const IN_MEMORY_PRIORITY: i32 = 1000;

/// A change, by its head and the commit that it is to be merged into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sides {
    pub target: Oid,
    pub head: Oid,
}

impl Repo {
    /// Whether the change is `now` what it was `then`, or a clean rebase of that.
    ///
    /// The earlier change is replayed where the head starts and must give the head's very tree.
    /// A patch id would not do: it overlooks whitespace, and an edit moved to a look-alike place.
    pub fn is_same_change(&self, then: Sides, now: Sides) -> Result<bool> {
        if then == now {
            return Ok(true);
        }
        let (earlier, head) = (then.head, now.head);
        let scratch = self.scratch()?;
        let Ok(earlier_start) = scratch.start_of(then.target, earlier) else { return Ok(false) };
        let start = scratch.start_of(now.target, head)?;
        let mut replayed = scratch.raw().merge_trees(&earlier_start, &start, &scratch.tree(earlier)?, None)?;
        Ok(!replayed.has_conflicts() && replayed.write_tree_to(scratch.raw())? == scratch.tree(head)?.id())
    }

    /// Another handle, which writes nothing to the disk.
    pub(crate) fn scratch(&self) -> Result<Self> {
        let scratch = self.reopen()?;
        scratch.index()?;
        scratch.raw().odb()?.add_new_mempack_backend(IN_MEMORY_PRIORITY)?;
        Ok(scratch)
    }

    /// The files that git would merge `head` into `target` from. Call it on a [`Self::scratch`].
    ///
    /// After criss-cross merges there are several merge bases, and a diff against any one of them
    /// hides that the head undoes what another brought. So, as git does, they are merged first.
    pub(crate) fn start_of(&self, target: Oid, head: Oid) -> Result<Tree<'_>> {
        let bases = self.merge_bases(target, head)?;
        let mut start = self.tree(bases[0])?;
        for &other in &bases[1..] {
            let ancestor = match self.raw().merge_base(bases[0], other) {
                Ok(ancestor) => self.tree(ancestor)?,
                Err(_) => self.raw().find_tree(self.raw().treebuilder(None)?.write()?)?,
            };
            let mut both_sides = MergeOptions::new();
            both_sides.file_favor(FileFavor::Union);
            let mut merged = self.raw().merge_trees(&ancestor, &start, &self.tree(other)?, Some(&both_sides))?;
            if merged.has_conflicts() {
                return Err(Error::new(format!("{target:.7} and {head:.7} have several merge bases, which conflict"))
                    .with_help("merge the target branch into this one first"));
            }
            start = self.raw().find_tree(merged.write_tree_to(self.raw())?)?;
        }
        Ok(start)
    }
}
