//! Which deleted file became which added one. libgit2's search is quadratic, and gives up on a large move.

use std::cmp::Reverse;
use std::hash::Hash;

use itertools::Itertools;
use patchgate_core::paths;
use rustc_hash::{FxHashMap, FxHashSet};

/// A line that more deleted files share says nothing of which one moved, and would make the search quadratic.
const MOST_OWNERS: usize = 16;
/// git's default: <https://git-scm.com/docs/git-diff#Documentation/git-diff.txt---find-renamesltngt>.
const LEAST_PERCENT_SHARED: usize = 50;

/// A deleted file and the added one that it became, by the caller's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rename {
    pub from: usize,
    pub to: usize,
}

/// A deleted or an added file.
pub struct Candidate<'a, Line> {
    /// The caller's number for it.
    pub at: usize,
    pub path: &'a str,
    /// Each distinct line, in whatever form should compare equal.
    pub lines: Vec<Line>,
}

/// Pairs files of equal `content`, and then those that share half their lines. No file is in two pairs.
///
/// `read` is given the files of one side that are still unpaired, and those of the other side.
pub fn find<'a, Content: Hash + Eq, Line: Hash + Eq>(
    mut deleted: Vec<usize>,
    mut added: Vec<usize>,
    content: impl Fn(usize) -> Content,
    read: impl Fn(&[usize], &[usize]) -> Vec<Candidate<'a, Line>>,
) -> Vec<Rename> {
    if deleted.is_empty() || added.is_empty() {
        return Vec::new();
    }
    let mut renames = identical(&deleted, &added, content);
    let mut paired: FxHashSet<usize> = renames.iter().flat_map(|rename| [rename.from, rename.to]).collect();
    deleted.retain(|file| !paired.contains(file));
    added.retain(|file| !paired.contains(file));
    if deleted.is_empty() || added.is_empty() {
        return renames;
    }
    for rename in similar(&read(&deleted, &added), &read(&added, &deleted)) {
        if !paired.contains(&rename.from) && !paired.contains(&rename.to) {
            paired.extend([rename.from, rename.to]);
            renames.push(rename);
        }
    }
    renames
}

/// Several files with one content are paired in the order given.
fn identical<Content: Hash + Eq>(
    deleted: &[usize],
    added: &[usize],
    content: impl Fn(usize) -> Content,
) -> Vec<Rename> {
    let mut sources = deleted.iter().rev().map(|&from| (content(from), from)).into_group_map();
    added.iter().filter_map(|&to| Some(Rename { from: sources.get_mut(&content(to))?.pop()?, to })).collect()
}

/// The most alike first, and then those that keep their name. A file may be in several.
fn similar<Line: Hash + Eq>(deleted: &[Candidate<Line>], added: &[Candidate<Line>]) -> Vec<Rename> {
    let mut owners: FxHashMap<&Line, Vec<usize>> = FxHashMap::default();
    for (source, file) in deleted.iter().enumerate() {
        for line in &file.lines {
            owners.entry(line).or_default().push(source);
        }
    }
    let mut telling_lines = deleted.iter().map(|file| file.lines.len()).collect_vec();
    for &source in owners.values().filter(|sources| sources.len() > MOST_OWNERS).flatten() {
        telling_lines[source] -= 1;
    }
    let mut found = Vec::new();
    for file in added {
        let owners_by_line = file.lines.iter().map(|line| owners.get(line).map_or(&[][..], Vec::as_slice));
        let telling = owners_by_line.filter(|sources| sources.len() <= MOST_OWNERS).collect_vec();
        for (&source, shared) in telling.iter().copied().flatten().counts() {
            let percent = 100 * shared / telling.len().max(telling_lines[source]);
            if percent >= LEAST_PERCENT_SHARED {
                let name_differs = paths::name(deleted[source].path) != paths::name(file.path);
                found.push((Reverse(percent), name_differs, Rename { from: deleted[source].at, to: file.at }));
            }
        }
    }
    found.into_iter().sorted_unstable().map(|(.., rename)| rename).collect()
}
