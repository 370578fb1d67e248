//! Whether two heads make the same change.

use git2::Oid;

use super::Repo;
use crate::Result;

/// Above the on-disk stores, so that what a merge writes stays in memory.
const IN_MEMORY_PRIORITY: i32 = 1000;

impl Repo {
    /// Whether `head` is `earlier`, or a clean rebase of it, as a change to `target`.
    ///
    /// The earlier change is replayed on the head's merge base and must give the head's very tree.
    /// A patch id would not do: it overlooks whitespace, and an edit moved to a look-alike place.
    pub fn is_same_change(&self, target: Oid, earlier: Oid, head: Oid) -> Result<bool> {
        if earlier == head {
            return Ok(true);
        }
        let Ok(earlier_base) = self.merge_base(target, earlier) else { return Ok(false) };
        let base = self.merge_base(target, head)?;
        let scratch = self.reopen()?;
        let (repo, objects) = (scratch.raw(), scratch.raw().odb()?);
        objects.add_new_mempack_backend(IN_MEMORY_PRIORITY)?;
        let tree = |commit: Oid| repo.find_commit(commit)?.tree();
        let mut replayed = repo.merge_trees(&tree(earlier_base)?, &tree(base)?, &tree(earlier)?, None)?;
        Ok(!replayed.has_conflicts() && replayed.write_tree_to(repo)? == tree(head)?.id())
    }
}
