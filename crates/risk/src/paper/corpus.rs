//! The file-level changes of a run of commits, each labelled buggy or clean.

use std::ops::{RangeBounds, RangeInclusive};

use itertools::Itertools;
use patchgate_core::words::count;
use patchgate_core::{Error, Result, progress};
use patchgate_git::{Oid, Repo, Revision};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Past;
use super::edits;
use super::linear::Example;
use super::selection::FOLDS;
use crate::history::{DAY, History, Link, Node};

/// As many as the paper takes from each project.
const COMMITS: usize = 500;
/// Younger changes have had too little time for their bugs to be found.
const SETTLED: i64 = 90 * DAY;
/// A larger commit is an import or a sweep, and would outnumber the rest.
const MOST_FILES: usize = 100;
const MOST_ROWS: usize = 50_000;

pub(super) struct Corpus {
    pub revisions: RangeInclusive<usize>,
    /// Every term's name, by its number.
    pub names: Vec<String>,
    /// Oldest first.
    pub rows: Vec<Row>,
}

/// One commit's change to one file.
pub(super) struct Row {
    pub commit: Node,
    pub time: i64,
    pub lines_added: usize,
    pub terms: Vec<u32>,
    /// When a fix first pointed to it.
    pub found: Option<i64>,
}

impl Corpus {
    #[tracing::instrument(name = "corpus", skip_all)]
    pub fn read(repo: &Repo, revision: Oid, revisions: Option<RangeInclusive<usize>>, source: Past) -> Result<Self> {
        let Past { mut history, kinds, labels } = source;
        let tip = history.reach(revision)?;
        history.save();
        let past = history.past(tip).into_iter().filter(|&node| !history[node].is_merge).collect_vec();
        let revisions = revisions.unwrap_or_else(|| latest_settled(&history, tip, &past));
        let mut commits = numbered(&past, &revisions)?.to_vec();
        commits.sort_by_key(|&node| history[node].time);
        let links = links(&history, tip, &commits, labels)?.into_iter().into_group_map_by(|link| link.bug);

        let (mut numbers, mut rows) = (FxHashMap::<String, u32>::default(), Vec::new());
        let kinds = kinds.for_history();
        let bar = progress::bar("reading changes", commits.len());
        for commit in bar.wrap_iter(commits.into_iter()) {
            let Some(parent) = history[commit].parent else { continue };
            let change = repo.change(history[parent].id, Revision::Commit(history[commit].id), &kinds)?;
            if change.files.len() > MOST_FILES {
                continue;
            }
            let edits = edits::map(&history, &change, |file, terms| (file.path.clone(), file.lines_added(), terms))?;
            for (path, lines_added, terms) in edits {
                let number = |name| {
                    let next = numbers.len() as u32;
                    *numbers.entry(name).or_insert(next)
                };
                let blaming = links.get(&commit).into_iter().flatten().filter(|link| link.blames_file(&path));
                let found = blaming.map(|link| history[link.fix.unwrap_or(commit)].time).min();
                let terms = terms.into_iter().map(number).collect();
                rows.push(Row { commit, time: history[commit].time, lines_added, terms, found });
            }
            if rows.len() > MOST_ROWS {
                return Err(Error::new(format!(
                    "these commits change more than the limit of {}",
                    count(MOST_ROWS, "file")
                ))
                .with_help("name fewer with --revisions"));
            }
        }
        let names = numbers.into_iter().sorted_unstable_by_key(|(_, number)| *number).map(|(name, _)| name).collect();
        Self { revisions, names, rows }.with_both_classes()
    }

    /// These rows, with the labels that were known at `now`.
    pub fn examples(&self, rows: impl RangeBounds<usize>, now: i64) -> Vec<Example> {
        let rows = &self.rows[(rows.start_bound().cloned(), rows.end_bound().cloned())];
        let example =
            |row: &Row| Example { terms: row.terms.clone(), is_buggy: row.found.is_some_and(|time| time <= now) };
        rows.iter().map(example).collect()
    }

    /// The first row of the commit that stands at this share of the rows.
    pub fn cut(&self, share: f64) -> usize {
        let Some(at) = self.rows.get((self.rows.len() as f64 * share) as usize) else { return self.rows.len() };
        self.rows.iter().take_while(|row| row.commit != at.commit).count()
    }

    fn with_both_classes(self) -> Result<Self> {
        let buggy = self.rows.iter().filter(|row| row.found.is_some()).count();
        let clean = self.rows.len() - buggy;
        if buggy.min(clean) < FOLDS {
            let message = format!(
                "too little to learn from: {buggy} buggy and {clean} clean file changes, and ten folds need ten of each"
            );
            return Err(Error::new(message).with_help("name more commits with --revisions, or leave out --preset"));
        }
        Ok(self)
    }
}

fn latest_settled(history: &History, tip: Node, past: &[Node]) -> RangeInclusive<usize> {
    let last = past.iter().rposition(|&node| history[tip].time.saturating_sub(history[node].time) >= SETTLED);
    // In a young repository, a label that may yet change is all that there is.
    let last = last.map_or(past.len(), |at| at + 1);
    last.saturating_sub(COMMITS) + 1..=last
}

fn numbered<'a>(past: &'a [Node], revisions: &RangeInclusive<usize>) -> Result<&'a [Node]> {
    let (first, last) = (*revisions.start(), *revisions.end());
    first.checked_sub(1).and_then(|first| past.get(first..last)).ok_or_else(|| {
        Error::new(format!("there are no revisions {first}-{last}: history has {}", count(past.len(), "commit")))
            .with_help("count from 1, without merges")
    })
}

/// A team's labels, or else textbook SZZ from the fixes that can point to these commits.
fn links(history: &History, tip: Node, commits: &[Node], labels: &crate::history::Labels) -> Result<Vec<Link>> {
    if !labels.is_empty() {
        return history.links(tip, labels);
    }
    let commits: FxHashSet<&Node> = commits.iter().collect();
    let points_here = |&fix: &Node| history[fix].suspects.iter().any(|suspect| commits.contains(suspect));
    history.textbook_links(&history.past(tip).into_iter().filter(points_here).collect_vec())
}
