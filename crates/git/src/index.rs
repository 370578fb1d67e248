//! git's index, in each of its forms.

use git2::{Index, IndexEntry, IndexEntryExtendedFlag, IndexEntryFlag, IndexTime};
use patchgate_core::{Error, Result};

use super::{Repo, parse_id, program};

/// The stage of an entry in conflict is in these bits of its flags: <https://git-scm.com/docs/index-format>.
const STAGE_SHIFT: u16 = 12;

impl Repo {
    /// The index. Call this before anything of libgit2's that reads it, such as a diff or a status.
    ///
    /// libgit2 reads neither a split nor a sparse index. git lists those, and this handle keeps the list in memory.
    pub fn index(&self) -> Result<Index> {
        self.raw().index().or_else(|refusal| {
            let mut index = self.index_as_git_lists_it().map_err(|error| {
                Error::new(format!("cannot read the repository's index: {}; {}", refusal.message(), error.message()))
                    .with_help("a split or sparse index needs git itself; check that `git status` works there")
            })?;
            self.raw().set_index(&mut index)?;
            Ok(self.raw().index()?)
        })
    }

    fn index_as_git_lists_it(&self) -> Result<Index> {
        let mut git = program::git(self);
        // Naming the repository lets git read one of another owner's. Listing runs none of its programs.
        git.env("GIT_DIR", self.raw().path()).args(["ls-files", "--stage", "-t", "-z"]);
        let listing = program::output(git, &[])?;
        let mut index = Index::new_ext(self.raw().object_format())?;
        for line in listing.split(|&byte| byte == 0).filter(|line| !line.is_empty()) {
            index.add(&entry(line).ok_or_else(|| Error::new("git lists it in an unknown form"))?)?;
        }
        Ok(index)
    }
}

/// Whether git was told not to look for this file on disk, as outside a sparse checkout.
pub(crate) fn skips_worktree(entry: &IndexEntry) -> bool {
    entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0
}

/// Whether git was told to overlook this file's edits, by `--skip-worktree` or `--assume-unchanged`.
pub(crate) fn hides_edits(entry: &IndexEntry) -> bool {
    skips_worktree(entry) || entry.flags & IndexEntryFlag::VALID.bits() != 0
}

/// From `TAG MODE ID STAGE\tPATH`. Without a size or a time, libgit2 compares the file by its content.
fn entry(line: &[u8]) -> Option<IndexEntry> {
    let tab = line.iter().position(|&byte| byte == b'\t')?;
    let fields: Vec<&str> = str::from_utf8(&line[..tab]).ok()?.split(' ').collect();
    let [tag, mode, id, stage] = fields[..] else { return None };
    Some(IndexEntry {
        path: line[tab + 1..].to_vec(),
        mode: u32::from_str_radix(mode, 8).ok()?,
        id: parse_id(id)?,
        flags: stage.parse::<u16>().ok()? << STAGE_SHIFT,
        flags_extended: if tag == "S" { IndexEntryExtendedFlag::SKIP_WORKTREE.bits() } else { 0 },
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        uid: 0,
        gid: 0,
        file_size: 0,
    })
}
