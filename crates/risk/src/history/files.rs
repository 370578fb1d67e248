//! History file by file, for a model of file-level changes.

use git2::Oid;
use itertools::Itertools;
use patchgate_core::Result;

use super::diff::{Detail, FileEdit};
use super::origins::Before;
use super::store::{Node, VersionId};
use super::{History, Link};

/// What a file has been through, under any of its names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FilePast {
    pub changes: usize,
    /// The changes that fixed a bug, by their message.
    pub fixes: usize,
}

impl History {
    /// The past of the file that has this path and content at `commit`. Where a merge blended two versions, that of
    /// its first parent.
    pub fn file_past(&self, commit: Node, path: &str, blob: Oid) -> FilePast {
        let versions = self.store.version_at(commit, path, blob).into_iter().flat_map(|last| self.store.lineage(last));
        versions.fold(FilePast::default(), |past, version| FilePast {
            changes: past.changes + 1,
            fixes: past.fixes + usize::from(self[self.store[version].commit].is_fix),
        })
    }

    /// Textbook SZZ: links each fix to every commit that wrote code which it removes.
    pub fn textbook_links(&self, fixes: &[Node]) -> Result<Vec<Link>> {
        let links = |before: Before, fix: Node, files: &[FileEdit]| {
            let blamed = files.iter().flat_map(|file| writers(before, file)).unique();
            (fix, blamed.sorted_by_key(|&version| before.store[version].commit.0).collect_vec())
        };
        let blamed = self.revisit(fixes, Detail::Lines, None, links)?;
        Ok(blamed.iter().flat_map(|(fix, versions)| self.traced_links(*fix, versions)).collect())
    }
}

fn writers(before: Before, file: &FileEdit) -> Vec<VersionId> {
    let Some(version) = before.version_of(file).filter(|_| file.pair.new.is_some()) else { return Vec::new() };
    let lost = file.lines.removed.iter().filter(|line| line.is_changed_code());
    lost.filter_map(|line| before.origins(version, line.number..line.number + 1)[0]).collect()
}
