//! Which commits count as a tip's history, and which of them the store lacks.

use std::collections::BinaryHeap;
use std::rc::Rc;

use git2::Oid;
use patchgate_core::{Error, Result};
use patchgate_git::Repo;
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::DAY;
use super::store::Store;

/// The window reaches at least this many steps back along first parents.
const WINDOW_STEPS: usize = if cfg!(test) { 40 } else { 30_000 };
/// A merge stands for the commits that it brings.
const STEPS_IN_A_MERGE: usize = 4;
/// The window starts only at one commit in this many, told by its id. So the start stays put as commits arrive,
/// whatever their dates, and the cache stays good.
const START_EVERY: u16 = if cfg!(test) { 8 } else { 4096 };
const MOST_COMMITS: usize = 500_000;
/// How far a commit's clock may be ahead of its descendants'.
const CLOCK_SKEW: i64 = 30 * DAY;

/// What the walk needs of a commit before it can order it.
#[derive(Debug, Clone)]
pub(super) struct Header {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub time: i64,
}

pub(super) struct Window<'a> {
    repo: &'a Repo,
    headers: FxHashMap<Oid, Rc<Header>>,
}

impl<'a> Window<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, headers: FxHashMap::default() }
    }

    /// The newest first-parent ancestor of `tip` that is left out, if any is.
    pub fn boundary(&mut self, store: &Store, tip: Oid) -> Result<Option<Oid>> {
        let (mut id, mut node, mut steps) = (tip, store.node(tip), 0);
        loop {
            let bits = u16::from_be_bytes([id.as_bytes()[0], id.as_bytes()[1]]);
            if steps >= WINDOW_STEPS && bits.is_multiple_of(START_EVERY) {
                return Ok(Some(id));
            }
            let is_merge;
            if let Some((known, parent)) = node.and_then(|node| Some((&store[node], store[node].parent?))) {
                (id, node, is_merge) = (store[parent].id, Some(parent), known.is_merge);
            } else {
                let header = self.header(id)?;
                let Some(&parent) = header.parents.first() else { return Ok(None) };
                (id, node, is_merge) = (parent, store.node(parent), header.parents.len() > 1);
            }
            steps += if is_merge { STEPS_IN_A_MERGE } else { 1 };
        }
    }

    /// The commits between `boundary` and `tips` that are not stored, parents first.
    pub fn missing(&mut self, store: &Store, tips: &[Oid], boundary: Option<Oid>) -> Result<Vec<Header>> {
        let mut older = Older::default();
        older.open.extend(boundary.map(|id| (i64::MAX, id)));
        let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
        // A commit reached by first parents alone cannot be older than the boundary without passing it.
        let mut open: Vec<_> = tips.iter().map(|&tip| Step::Enter { id: tip, is_mainline: true }).collect();
        while let Some(step) = open.pop() {
            match step {
                Step::Leave(header) => order.push(Header::clone(&header)),
                Step::Enter { id, .. } if store.node(id).is_some() || Some(id) == boundary || !seen.insert(id) => {}
                Step::Enter { id, is_mainline } => {
                    let header = self.header(id)?;
                    if !is_mainline && older.holds(self, &header)? {
                        continue;
                    }
                    open.push(Step::Leave(Rc::clone(&header)));
                    let parents = header.parents.iter().enumerate().rev();
                    open.extend(parents.map(|(at, &id)| Step::Enter { id, is_mainline: is_mainline && at == 0 }));
                }
            }
            refuse_too_many(seen.len())?;
        }
        Ok(order)
    }

    fn header(&mut self, id: Oid) -> Result<Rc<Header>> {
        if let Some(header) = self.headers.get(&id) {
            return Ok(Rc::clone(header));
        }
        let commit = self.repo.raw().find_commit(id)?;
        // libgit2 hides the parents that a shallow clone lacks, but the commit's text still names them.
        if commit.parent_count() == 0 && memchr::memmem::find(commit.raw_header_bytes(), b"\nparent ").is_some() {
            return Err(Error::new("the clone is shallow, so its history is cut off").with_help(
                "run `git fetch --unshallow`, or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)",
            ));
        }
        let header = Rc::new(Header { id, parents: commit.parent_ids().collect(), time: commit.time().seconds() });
        self.headers.insert(id, Rc::clone(&header));
        Ok(header)
    }
}

pub(super) fn refuse_too_many(commits: usize) -> Result<()> {
    if commits > MOST_COMMITS {
        return Err(Error::new(format!("the window of history holds more than the limit of {MOST_COMMITS} commits")));
    }
    Ok(())
}

enum Step {
    Enter { id: Oid, is_mainline: bool },
    Leave(Rc<Header>),
}

/// The boundary's ancestors, found newest first and only as far back as asked.
#[derive(Default)]
struct Older {
    /// With the earliest time on the way to each.
    open: BinaryHeap<(i64, Oid)>,
    found: FxHashMap<Oid, i64>,
}

impl Older {
    fn holds(&mut self, window: &mut Window, commit: &Header) -> Result<bool> {
        let since = commit.time.saturating_sub(CLOCK_SKEW);
        while !self.found.contains_key(&commit.id)
            && let Some(&(time, id)) = self.open.peek().filter(|(time, _)| *time >= since)
        {
            self.open.pop();
            if self.found.len() < MOST_COMMITS && !self.found.contains_key(&id) {
                self.found.insert(id, time);
                let header = window.header(id)?;
                self.open.extend(header.parents.iter().map(|&parent| (time.min(header.time), parent)));
            }
        }
        Ok(self.found.get(&commit.id).is_some_and(|&time| time >= since))
    }
}

#[cfg(test)]
mod tests {
    use git2::{Repository, Signature, Time};

    use super::*;
    use crate::history::{History, Rules};

    /// Every fifth commit on the first-parent line merges a branch that left up to 60 commits before.
    fn mainline(repo: &Repository) -> Vec<Oid> {
        let commit = |number: usize, parents: &[Oid]| {
            let text: String = (0..9).map(|line| format!("f({line}, {});\n", (number + line) / 9)).collect();
            let mut tree = repo.treebuilder(None).unwrap();
            tree.insert("a.c", repo.blob(text.as_bytes()).unwrap(), 0o100_644).unwrap();
            let tree = repo.find_tree(tree.write().unwrap()).unwrap();
            let who = Signature::new("Dev", "dev@example.com", &Time::new(number as i64 / 3 * DAY, 0)).unwrap();
            let parents: Vec<_> = parents.iter().map(|&id| repo.find_commit(id).unwrap()).collect();
            repo.commit(None, &who, &who, "Fix", &tree, &Vec::from_iter(&parents)).unwrap()
        };
        let mut mainline = vec![commit(0, &[])];
        for number in 1..160 {
            let side =
                (number % 5 == 0).then(|| commit(number + 1000, &[mainline[number - 1 - number * 7 % 60.min(number)]]));
            mainline.push(commit(number, &Vec::from_iter(std::iter::once(mainline[number - 1]).chain(side))));
        }
        mainline
    }

    #[test]
    fn the_window_is_bounded_and_the_same_however_it_was_reached() {
        let folder = tempfile::tempdir().unwrap();
        let mainline = mainline(&Repository::init_bare(folder.path()).unwrap());
        let open = || History::open(&Repo::open(folder.path()).unwrap(), Rules::default(), None).unwrap();
        let seen = |history: &mut History, tip: Oid| {
            let tip = history.reach(tip).unwrap();
            Vec::from_iter(history.past(tip).into_iter().map(|node| (history[node].id, history[node].features)))
        };
        let mut warm = open();
        for &tip in mainline[60..].iter().step_by(7).chain([&mainline[70]]) {
            let cold = seen(&mut open(), tip);
            assert!((25..90).contains(&cold.len()), "{}", cold.len());
            assert_eq!(seen(&mut warm, tip), cold);
        }
    }
}
