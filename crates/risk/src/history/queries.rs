//! Comparing changes again, for more than the store keeps of them.

use git2::Oid;
use itertools::Itertools;
use patchgate_core::{Kind, Result};
use patchgate_git::{Change, Revision};
use rayon::prelude::*;

use super::diff::{self, Detail, FileEdit, Request, Unread};
use super::measure::{Measures, measure};
use super::origins::{Before, Ignored};
use super::store::Node;
use super::{History, written};

/// Changes whose lines are in memory at once. A merge can be large.
const BATCH: usize = 256;

impl History {
    /// Measures a change against the history behind its merge base, which must have been reached.
    #[tracing::instrument(name = "measure", skip_all)]
    pub fn measure(&self, change: &Change) -> Result<Measures> {
        let base = self.tree_of(change.base)?;
        let kinds = change.kinds(&self.rules.kinds);
        let pairs = match change.head {
            Revision::Commit(head) => diff::pairs(&self.readers.get(), &kinds, Some(base), self.tree_of(head)?)?,
            Revision::WorkingTree => diff::pairs_on_disk(&self.readers, &self.repo, &kinds, change)?,
        };
        let files = diff::compare(
            &self.readers,
            self.rules.counting,
            vec![Request { pairs, detail: Detail::LinesOfLargeFilesToo }],
        )
        .remove(0);
        if self.is_blobless && files.iter().any(|file| matches!(file.lines.unread, Some(Unread::Absent(_)))) {
            return Err(super::blobless());
        }
        let is_unread_source = |file: &&FileEdit| {
            let is_unread = matches!(file.lines.unread, Some(Unread::Absent(_) | Unread::TooLarge));
            is_unread && file.pair.kind == Kind::Source && file.pair.new.is_some()
        };
        super::refuse_unread(&files.iter().filter(is_unread_source).map(|file| &file.pair.path).collect_vec())?;
        let objects = self.readers.get();
        let ignored = Ignored::read(&objects, Ignored::file_in(&objects, base)?);
        let before = Before { store: &self.store, base: self.store.node(change.base), ignored: &ignored };
        let mut measures = Measures { written: written::read(before, &objects, &files), ..measure(before, &files) };
        for file in &mut measures.files {
            file.fixes_in_a_year = file.version.map_or(0, |version| before.year_of(version).fixes);
        }
        Ok(measures)
    }

    /// Gives these commits their features. Only merges can lack them.
    #[tracing::instrument(name = "measure merges", skip_all)]
    pub fn measure_merges(&mut self, nodes: &[Node]) -> Result<()> {
        let lacking = nodes.iter().copied().filter(|&node| self[node].features.is_none()).collect_vec();
        let found = self.revisit(&lacking, Detail::Lines, None, |before, _, files| measure(before, files).features)?;
        self.unsaved += lacking.len();
        for (node, features) in lacking.into_iter().zip(found) {
            self.store.commits[node.0 as usize].features = Some(features);
        }
        Ok(())
    }

    /// Compares each commit with its first parent. The commits to look past are those that the parent lists, or
    /// `ignoring_as_of`.
    pub(super) fn revisit<T: Send>(
        &self,
        nodes: &[Node],
        detail: Detail,
        ignoring_as_of: Option<Oid>,
        judge: impl Fn(Before, Node, &[FileEdit]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (store, readers, kinds) = (&self.store, &self.readers, &self.rules.kinds);
        let counting = self.rules.counting;
        let listing = ignoring_as_of.map(|id| self.tree_of(id)).transpose()?;
        let plan = |&node: &Node| -> Result<(Request, Ignored)> {
            let objects = readers.get();
            let commit = objects.repo.raw().find_commit(store[node].id)?;
            let old = (commit.parent_count() > 0).then(|| commit.parent(0)).transpose()?.map(|parent| parent.tree_id());
            let ignore_file = listing.or(old).map(|tree| Ignored::file_in(&objects, tree)).transpose()?.flatten();
            let pairs = diff::pairs(&objects, kinds, old, commit.tree_id())?;
            Ok((Request { pairs, detail }, Ignored::read(&objects, ignore_file)))
        };
        let mut judged = Vec::with_capacity(nodes.len());
        for batch in nodes.chunks(BATCH) {
            let (requests, ignored): (Vec<_>, Vec<_>) = batch.par_iter().map(plan).collect::<Result<_>>()?;
            let changes = (batch, &ignored, diff::compare(readers, counting, requests)).into_par_iter();
            judged.par_extend(
                changes.map(|(&node, ignored, files)| judge(Before::commit(store, node, ignored), node, &files)),
            );
        }
        Ok(judged)
    }

    fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.repo.raw().find_commit(commit)?.tree_id())
    }
}
