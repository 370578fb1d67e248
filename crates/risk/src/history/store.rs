//! What the walk keeps of each commit and of each version of each file.
//!
//! Every entry follows from its commit's ancestry alone. That is why a cache of them can save time and change
//! nothing else. Their order is the order of discovery, so no result may depend on it.

use std::cmp::Reverse;
use std::ops::{Index, Range};

use git2::Oid;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Features;
use super::fixes::{Reference, Topic};

/// A commit's place in a [`super::History`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node(pub(super) u32);

/// One commit, as history knows it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commit {
    #[serde(with = "id_bytes")]
    pub id: Oid,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// Its first parent, unless that is before the window.
    pub parent: Option<Node>,
    /// How many first parents it has within the window.
    pub depth: u32,
    pub is_merge: bool,
    /// By its message. A merge never is.
    pub is_fix: bool,
    pub is_by_bot: bool,
    /// Against its first parent. A merge has them once [`super::History::measure_merges`] has seen it.
    pub features: Option<Features>,
    pub(super) merged: Vec<Node>,
    /// More than any ancestor's.
    pub(super) generation: u32,
    /// The commits that its message blames.
    pub(super) references: Vec<Reference>,
    pub(super) topic: Topic,
    /// The versions that SZZ blames, if it is a fix that changes the product.
    pub(super) traced: Vec<VersionId>,
    /// For a fix, every commit that wrote code which it removes, tests included: what textbook SZZ blames.
    pub suspects: Vec<Node>,
    pub(super) files: u32,
    pub(super) absent_files: u32,
}

impl Commit {
    pub(super) fn parents(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.parent.into_iter().chain(self.merged.iter().copied())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct VersionId(pub u32);

/// A file as one commit left it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Version {
    pub commit: Node,
    /// See [`path_key`].
    #[serde(with = "postcard::fixint::le")]
    pub path: u64,
    #[serde(with = "postcard::fixint::le")]
    key: u64,
    /// The version stored before it with the same path and content.
    namesake: Option<VersionId>,
    spans: Range<u32>,
    /// The fixes that the file has had, each fading with age.
    pub heat: f32,
    /// Whether a fix changed its code to make this version.
    pub is_fix: bool,
}

/// Where a version's lines come from, from `start` to the next span.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span {
    pub start: u32,
    /// Unknown if it is before the window or could not be read.
    pub source: Option<VersionId>,
    pub source_line: u32,
    /// If the lines were written here rather than kept, how many they replace.
    pub replaces: Option<u32>,
}

/// Something that was worked out from history.
#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    /// A hash of all that it depends on.
    pub key: u128,
    pub value: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Store {
    /// The newest commit before the window, as bytes.
    pub boundary: Option<Vec<u8>>,
    pub commits: Vec<Commit>,
    versions: Vec<Version>,
    spans: Vec<Span>,
    /// Blobs that were not in the clone.
    pub absent: Vec<Vec<u8>>,
    pub notes: Vec<Note>,
    #[serde(skip)]
    nodes: FxHashMap<Oid, Node>,
    #[serde(skip)]
    newest: FxHashMap<u64, VersionId>,
}

/// Stands for a path, which the store has no other use for.
pub(super) fn path_key(path: &str) -> u64 {
    xxh3_64(path.as_bytes())
}

fn version_key(path: &str, blob: Oid) -> u64 {
    xxh3_64_with_seed(blob.as_bytes(), path_key(path))
}

impl Store {
    /// Builds the look-up tables, which are not saved.
    pub fn indexed(mut self) -> Self {
        self.nodes = (0..).zip(&self.commits).map(|(at, commit)| (commit.id, Node(at))).collect();
        self.newest = (0..).zip(&self.versions).map(|(at, version)| (version.key, VersionId(at))).collect();
        self
    }

    pub fn node(&self, id: Oid) -> Option<Node> {
        self.nodes.get(&id).copied()
    }

    pub fn add_commit(&mut self, commit: Commit) -> Node {
        let node = Node(self.commits.len() as u32);
        self.nodes.insert(commit.id, node);
        self.commits.push(commit);
        node
    }

    pub fn add_version(
        &mut self,
        commit: Node,
        path: &str,
        blob: Oid,
        spans: Vec<Span>,
        earlier_heat: f32,
        is_fix: bool,
    ) {
        let (key, first) = (version_key(path, blob), self.spans.len() as u32);
        let namesake = self.newest.insert(key, VersionId(self.versions.len() as u32));
        self.spans.extend(spans);
        let spans = first..self.spans.len() as u32;
        let heat = earlier_heat + f32::from(is_fix);
        self.versions.push(Version { commit, path: path_key(path), key, namesake, spans, heat, is_fix });
    }

    pub fn spans(&self, version: VersionId) -> &[Span] {
        let spans = &self[version].spans;
        &self.spans[spans.start as usize..spans.end as usize]
    }

    /// A version and those before it, newest first. Where a merge blended two, that of its first parent.
    pub fn lineage(&self, version: VersionId) -> impl Iterator<Item = VersionId> {
        // The last span of a version is the rest of the one before it.
        std::iter::successors(Some(version), |&later| self.spans(later).last()?.source)
    }

    /// The version that gave `path` the content that it has at `commit`.
    pub fn version_at(&self, commit: Node, path: &str, blob: Oid) -> Option<VersionId> {
        let newest = *self.newest.get(&version_key(path, blob))?;
        let author = |version: &VersionId| &self[self[*version].commit];
        let old_enough = |version: &VersionId| author(version).generation <= self[commit].generation;
        if self[newest].namesake.is_none() {
            return Some(newest).filter(old_enough);
        }
        // A revert or a cherry-pick brings the same content twice.
        let mut all =
            std::iter::successors(Some(newest), |&version| self[version].namesake).filter(old_enough).collect_vec();
        while let Some(at) =
            all.iter().position_min_by_key(|version| (Reverse(author(version).generation), &author(version).id))
        {
            let latest = all.swap_remove(at);
            if self.descends(commit, self[latest].commit) {
                return Some(latest);
            }
        }
        None
    }

    pub fn descends(&self, commit: Node, ancestor: Node) -> bool {
        let (mut seen, mut open) = (FxHashSet::default(), vec![commit]);
        while let Some(node) = open.pop() {
            if node == ancestor {
                return true;
            }
            let late_enough = |&parent: &Node| self[parent].generation >= self[ancestor].generation;
            open.extend(self[node].parents().filter(late_enough).filter(|&parent| seen.insert(parent)));
        }
        false
    }

    /// `tip` and its ancestors, oldest first: first parents in turn, each merge just after the commits that it brings.
    pub fn past(&self, tip: Node) -> Vec<Node> {
        let mut seen = vec![false; self.commits.len()];
        let (mut order, mut open) = (Vec::new(), vec![(tip, false)]);
        while let Some((node, is_ready)) = open.pop() {
            if is_ready {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node.0 as usize], true) {
                open.push((node, true));
                open.extend(self[node].parents().rev().map(|parent| (parent, false)));
            }
        }
        order
    }
}

impl Index<Node> for Store {
    type Output = Commit;

    fn index(&self, node: Node) -> &Commit {
        &self.commits[node.0 as usize]
    }
}

impl Index<VersionId> for Store {
    type Output = Version;

    fn index(&self, version: VersionId) -> &Version {
        &self.versions[version.0 as usize]
    }
}

mod id_bytes {
    use serde::de::Error;

    use super::{Deserialize, Oid};

    pub fn serialize<S: serde::Serializer>(id: &Oid, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(id.as_bytes())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Oid, D::Error> {
        Oid::from_bytes(<&[u8]>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
