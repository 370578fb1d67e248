//! The order of the default branch's commits.

use itertools::Itertools;
use patchgate_git::{Oid, Repo};
use rustc_hash::FxHashMap;

/// A record that is older than this many commits says too little about a change.
const MOST_ANCESTORS: usize = 1_000;

/// A commit and its first parents, which are the states that its branch has been in.
pub struct Ancestry(FxHashMap<String, usize>);

impl Ancestry {
    pub fn of(repo: &Repo, commit: Oid) -> Self {
        let line = std::iter::successors(Some(commit), |&id| repo.raw().find_commit(id).ok()?.parent_id(0).ok());
        Self(line.take(MOST_ANCESTORS).map(|id| id.to_string()).zip(0..).collect())
    }

    /// How many commits back `commit` lies. One that is not in the line counts as older than all.
    pub fn age(&self, commit: &str) -> usize {
        self.0.get(commit).copied().unwrap_or(usize::MAX)
    }

    /// Those of `commits` that are in the line, nearest first.
    pub fn among(&self, commits: Vec<String>) -> Vec<String> {
        let in_line = commits.into_iter().filter(|commit| self.0.contains_key(commit));
        in_line.sorted_by_key(|commit| self.age(commit)).dedup().collect()
    }
}
