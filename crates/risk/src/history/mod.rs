//! The forward walk over a repository's commits: line origins, fixes, SZZ and the cache.

mod cache;
mod clues;
mod diff;
mod features;
mod files;
mod fixes;
mod hindsight;
mod labels;
mod landings;
mod links;
mod measure;
mod origins;
mod queries;
mod store;
mod szz;
mod trace;
mod walk;
mod window;
mod written;

use std::ops::Index;
use std::path::Path;

use cache::Cache;
pub use clues::Clues;
pub use diff::Counting;
use diff::Readers;
pub use features::{Feature, Features};
pub use files::FilePast;
pub use fixes::FixPatterns;
use git2::Oid;
pub use hindsight::{PastFile, StatedCandidate, StatedFix};
use itertools::Itertools;
pub use labels::Labels;
pub use landings::Landing;
pub use links::Link;
pub use measure::{FileMeasures, HunkMeasures, Measures, Part};
pub use origins::DAY;
use patchgate_core::words::some_of;
use patchgate_core::{Error, FileKinds, Result};
use patchgate_git::{Health, Repo};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use store::{Commit, Node};
use store::{Note, Store};
pub use trace::{Blamed, Evidence, Trace};
use window::Window;
pub use written::{LineSignals, WrittenFile, WrittenLine};
use xxhash_rust::xxh3::xxh3_128;

/// Rewriting the cache for fewer new commits than one in this many costs more than reading them again.
const SAVE_EVERY: usize = 500;
const MOST_NOTES: usize = 256;
/// Up to one changed file in this many may be absent, as large ones are from a clone with a size filter.
const ABSENT_ONE_IN: u64 = 10;

/// How files and messages are read.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub kinds: FileKinds,
    pub fixes: FixPatterns,
    pub counting: Counting,
}

/// How many times files were changed.
#[derive(Debug, Clone, Copy)]
pub struct FileChanges {
    pub all: u64,
    /// Those that were skipped because the clone lacks a blob.
    pub absent: u64,
}

/// A repository's past, read as far as it has been asked for. Index it by a [`Node`] to get a [`Commit`].
pub struct History {
    repo: Repo,
    readers: Readers,
    rules: Rules,
    store: Store,
    cache: Option<Cache>,
    /// Whether the clone was made without its old files.
    is_blobless: bool,
    /// Work that the cache lacks, in commits.
    unsaved: usize,
}

impl History {
    /// Starts from what the cache in `cache_folder` holds, if anything.
    pub fn open(repo: &Repo, rules: Rules, cache_folder: Option<&Path>) -> Result<Self> {
        let is_blobless = repo.health() == Health::Partial && !clone_filter(repo).starts_with("blob:limit=");
        // A cache could answer for history that this clone lacks, and then warm and cold would differ.
        let is_whole = !is_blobless && repo.health() != Health::Shallow;
        let cache = cache_folder.filter(|_| is_whole).map(|folder| Cache::new(folder, repo, &rules));
        let store = cache.as_ref().and_then(|cache| cache.load(repo)).unwrap_or_default();
        Ok(Self { repo: repo.reopen()?, readers: Readers::new(repo)?, rules, store, cache, is_blobless, unsaved: 0 })
    }

    /// Reads the history behind `tip`. If that has another window, every earlier [`Node`] becomes void.
    pub fn reach(&mut self, tip: Oid) -> Result<Node> {
        Ok(self.reach_some(&[tip])?[0].1)
    }

    /// Calls `work` once for each window that these commits need, and returns its answers in their order.
    pub fn in_each_window<T: Clone>(
        &mut self,
        commits: &[Oid],
        mut work: impl FnMut(&mut Self, &[Node]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let time = |id: &Oid| self.repo.raw().find_commit(*id).map_or(0, |commit| commit.time().seconds());
        let mut left = commits.iter().copied().unique().sorted_by_cached_key(time).rev().collect_vec();
        let mut answers = rustc_hash::FxHashMap::default();
        while !left.is_empty() {
            let (ids, nodes): (Vec<Oid>, Vec<Node>) = self.reach_some(&left)?.into_iter().unzip();
            answers.extend(ids.into_iter().zip_eq(work(self, &nodes)?));
            left.retain(|id| !answers.contains_key(id));
        }
        Ok(commits.iter().map(|id| answers[id].clone()).collect())
    }

    /// Reaches the first of `tips`, and the others that share its window.
    #[tracing::instrument(name = "history", skip_all)]
    fn reach_some(&mut self, tips: &[Oid]) -> Result<Vec<(Oid, Node)>> {
        let Self { repo, readers, rules, store, is_blobless, unsaved, .. } = self;
        let mut window = Window::new(repo);
        let boundary = window.boundary(store, tips[0])?;
        let boundary_bytes = boundary.map(|id| id.as_bytes().to_vec());
        if store.boundary != boundary_bytes {
            *store = Store::default();
            store.boundary = boundary_bytes;
        }
        let mut reached = Vec::new();
        for group in [&tips[..1], &tips[1..]] {
            let first = reached.len();
            for &tip in group {
                if reached.is_empty() || window.boundary(store, tip)? == boundary {
                    reached.push(tip);
                }
            }
            let missing = window.missing(store, &reached[first..], boundary)?;
            let check = |store: &Store| if *is_blobless && !store.absent.is_empty() { Err(blobless()) } else { Ok(()) };
            walk::extend(store, readers, rules, &missing, check)
                .map_err(|error| if *is_blobless { blobless() } else { error })?;
            *unsaved += missing.len();
        }
        let reached = reached.into_iter().filter_map(|id| Some((id, store.node(id)?))).collect_vec();
        // A warm cache must not answer for a window that a cold run refuses.
        window::refuse_too_many(self.past(reached[0].1).len())?;
        let FileChanges { all, absent } = self.file_changes(reached[0].1);
        if absent > 1 && absent * ABSENT_ONE_IN > all { Err(blobless()) } else { Ok(reached) }
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The commit's place, if it has been read.
    pub fn node(&self, id: Oid) -> Option<Node> {
        self.store.node(id)
    }

    /// `tip` and its ancestors, oldest first: first parents in turn, each merge just after the commits that it brings.
    pub fn past(&self, tip: Node) -> Vec<Node> {
        self.store.past(tip)
    }

    /// `tip` and its first parents, newest first.
    pub fn mainline(&self, tip: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(tip), |&node| self[node].parent)
    }

    /// The file changes that lead to `tip`.
    pub fn file_changes(&self, tip: Node) -> FileChanges {
        let past = self.past(tip);
        let sum = |count: fn(&Commit) -> u32| past.iter().map(|&node| u64::from(count(&self[node]))).sum();
        FileChanges { all: sum(|commit| commit.files), absent: sum(|commit| commit.absent_files) }
    }

    /// Works something out, unless the cache has it. `key` names all that it depends on besides the rules.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let key = xxh3_128(key.as_bytes());
        let noted = self.store.notes.iter().find(|note| note.key == key);
        if let Some(value) = noted.and_then(|note| postcard::from_bytes(&note.value).ok()) {
            return Ok(value);
        }
        let value = work(self)?;
        let notes = &mut self.store.notes;
        notes.drain(..notes.len().saturating_sub(MOST_NOTES));
        notes.extend(postcard::to_stdvec(&value).map(|value| Note { key, value }));
        self.unsaved += self.store.commits.len();
        Ok(value)
    }

    /// Writes the cache, if enough is new.
    pub fn save(&mut self) {
        if let Some(cache) = self.cache.as_ref().filter(|_| self.unsaved * SAVE_EVERY > self.store.commits.len()) {
            cache.save(&self.store);
            self.unsaved = 0;
        }
    }
}

impl Index<Node> for History {
    type Output = Commit;

    fn index(&self, node: Node) -> &Commit {
        &self.store[node]
    }
}

/// What `git clone --filter` was given, if anything.
fn clone_filter(repo: &Repo) -> String {
    repo.raw().config().and_then(|config| config.get_string("remote.origin.partialclonefilter")).unwrap_or_default()
}

/// A score that left these source files out would be too low.
pub(crate) fn refuse_unread(paths: &[impl std::fmt::Display]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("{}: too large to score, or absent from the clone", some_of(paths, 3)))
        .with_help("if a tool wrote it, mark it `linguist-generated` in the default branch's .gitattributes"))
}

fn blobless() -> Error {
    Error::new("the clone is partial, so the files of earlier commits are missing")
        .with_help("clone without `--filter`; on GitHub, remove `filter` and `sparse-checkout` from the checkout step")
}
