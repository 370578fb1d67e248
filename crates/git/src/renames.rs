//! Which deleted file became which added one. libgit2's search is quadratic, and gives up on a large move.

use std::cmp::Reverse;
use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A line that more deleted files share says nothing of which one moved, and would make the search quadratic.
const MOST_OWNERS: usize = 16;

/// A deleted or an added file.
pub struct Candidate<'a, Line> {
    /// The caller's number for it.
    pub at: usize,
    pub path: &'a str,
    /// Each distinct line, in whatever form should compare equal.
    pub lines: Vec<Line>,
}

/// Pairs of a deleted and an added file with equal content, in the order given.
pub fn identical<Content: Hash + Eq>(
    deleted: &[usize],
    added: &[usize],
    content: impl Fn(usize) -> Content,
) -> Vec<(usize, usize)> {
    let mut sources = deleted.iter().rev().map(|&at| (content(at), at)).into_group_map();
    added.iter().filter_map(|&at| Some((sources.get_mut(&content(at))?.pop()?, at))).collect()
}

/// Pairs of a deleted and an added file that share half their lines, the most alike first. A file may be in several.
pub fn similar<'a, Line: Hash + Eq>(
    deleted: impl IntoIterator<Item = Candidate<'a, Line>>,
    added: impl IntoIterator<Item = Candidate<'a, Line>>,
) -> Vec<(usize, usize)> {
    let mut owners: FxHashMap<Line, Vec<usize>> = FxHashMap::default();
    let mut sources = Vec::new();
    for file in deleted {
        sources.push((file.at, name(file.path), file.lines.len()));
        file.lines.into_iter().for_each(|line| owners.entry(line).or_default().push(sources.len() - 1));
    }
    owners.values().filter(|files| files.len() > MOST_OWNERS).flatten().for_each(|&source| sources[source].2 -= 1);
    let mut found = Vec::new();
    for file in added {
        let owners = file.lines.iter().map(|line| owners.get(line).map_or(&[][..], Vec::as_slice));
        let telling = owners.filter(|files| files.len() <= MOST_OWNERS).collect_vec();
        for (&source, shared) in telling.iter().copied().flatten().counts() {
            let (from, old_name, size) = sources[source];
            let percent = 100 * shared / telling.len().max(size);
            found.extend((percent >= 50).then(|| (Reverse(percent), old_name != name(file.path), from, file.at)));
        }
    }
    found.into_iter().sorted_unstable().map(|(.., from, to)| (from, to)).collect()
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
