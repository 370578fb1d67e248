//! Past changes with their labels, as they were known at one moment.

use itertools::Itertools;
use patchgate_core::Result;
use rustc_hash::FxHashMap;

use crate::history::{DAY, Features, History, Labels, Link, Node};

/// Younger changes have had too little time for their bugs to be found.
const MATURE: i64 = 90 * DAY;
const LEAST_OF_A_CLASS: usize = 15;
const MOST_COMMITS: usize = 10_000;
const MOST_LANDINGS: usize = 5_000;
/// Each merge costs a comparison that the walk did not need.
const MOST_MERGES: usize = 1_000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Row {
    pub features: Features,
    pub is_buggy: bool,
    time: i64,
    /// When its first bug came to light.
    found: Option<i64>,
    /// When a fix first named it or rewrote any of its code.
    suspected: Option<i64>,
    /// The share of bugs that come to light in the time that it has had.
    pub exposed: f64,
}

/// What a model learns from. Both lists are oldest first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rows {
    /// Commits that are no merges and change something that counts.
    commits: Vec<Row>,
    /// First-parent changes by people: what pull requests turn into.
    landings: Vec<Row>,
    now: i64,
    /// When the first commit was made.
    start: i64,
}

impl Rows {
    #[tracing::instrument(name = "rows", skip_all)]
    pub fn at(history: &mut History, tip: Node, labels: &Labels) -> Result<Self> {
        let all = history.landings(tip);
        let links = history.links(tip, labels)?;
        let found_at = |link: &Link| history[link.fix.unwrap_or(link.bug)].time;
        let named = links.iter().map(|link| (link.bug, found_at(link)));
        let fixes = all.iter().flatten().map(|&node| &history[node]).filter(|_| labels.is_empty());
        let rewritten = fixes.flat_map(|fix| fix.suspects.iter().map(|&suspect| (suspect, fix.time)));
        let suspected = named.clone().chain(rewritten).into_grouping_map().min();
        let found = named.into_grouping_map().min();
        let landing_of: FxHashMap<Node, usize> =
            all.iter().enumerate().flat_map(|(at, nodes)| nodes.iter().map(move |&node| (node, at))).collect();
        // A bug that is fixed before its branch is merged never lands.
        let landed =
            links.iter().filter(|link| link.fix.is_none_or(|fix| landing_of.get(&fix) != landing_of.get(&link.bug)));
        let found_in_landing =
            landed.filter_map(|link| Some((*landing_of.get(&link.bug)?, found_at(link)))).into_grouping_map().min();
        let head = |landing: &[Node]| landing[landing.len() - 1];
        let by_people = |landing: &&Vec<Node>| {
            let mut brought = landing.iter().map(|&node| &history[node]).filter(|commit| !commit.is_merge).peekable();
            !history[head(landing)].is_by_bot && (brought.peek().is_none() || brought.any(|commit| !commit.is_by_bot))
        };
        let mut merges = 0;
        let affordable = |landing: &&Vec<Node>| {
            merges += usize::from(history[head(landing)].is_merge);
            merges <= MOST_MERGES
        };
        // The first commit is an import, not a change.
        let recent = all.iter().skip(1).rev().filter(by_people).take(MOST_LANDINGS).take_while(affordable);
        let heads = recent.map(|landing| head(landing)).collect_vec();
        history.measure_merges(&heads)?;

        let row = |node: Node, found: Option<&i64>| {
            let (commit, found, suspected) = (&history[node], found.copied(), suspected.get(&node).copied());
            Some(Row { features: commit.features?, is_buggy: false, time: commit.time, found, suspected, exposed: 1.0 })
        };
        let commits = all.iter().skip(1).flatten().rev().filter(|&&node| !history[node].is_merge);
        let commits = commits.filter_map(|&node| row(node, found.get(&node))).filter(|row| !row.features.is_empty());
        let mut commits = commits.take(MOST_COMMITS).collect_vec();
        commits.reverse();
        commits.sort_by_key(|row| row.time);
        let landings = heads.iter().rev().filter_map(|&node| row(node, found_in_landing.get(&landing_of[&node])));
        let landings = landings.collect();
        let start = commits.first().map_or(0, |row| row.time);
        Ok(Self { commits, landings, now: history[tip].time, start })
    }

    /// The commits old enough to learn from.
    pub fn commits(&self) -> Vec<Row> {
        self.mature(&self.commits)
    }

    /// The same, each counted as buggy if a fix rewrote any of it. That is too many to calibrate on, but the
    /// classifiers rank better for having more to learn from.
    pub fn examples(&self) -> Vec<Row> {
        let widen = |row: Row| Row { is_buggy: row.suspected.is_some_and(|time| time <= self.now), ..row };
        let wide = self.commits().into_iter().map(widen).collect_vec();
        if has_both_classes(&wide) { wide } else { self.commits() }
    }

    /// The landings old enough to learn from.
    pub fn landings(&self) -> Vec<Row> {
        self.mature(&self.landings)
    }

    /// Newest first, however young.
    pub fn recent_landings(&self) -> impl Iterator<Item = &Features> {
        self.landings.iter().rev().map(|row| &row.features)
    }

    /// What was known when this share of the mature commits had been made, and the mature commits since.
    pub fn split(&self, share: f64) -> (Self, Vec<Row>) {
        let mut later = self.commits();
        let now = later.get((later.len() as f64 * share) as usize).map_or(self.now, |row| row.time);
        later.retain(|row| row.time > now);
        (Self { now, ..self.clone() }, later)
    }

    fn mature(&self, rows: &[Row]) -> Vec<Row> {
        // A young and busy repository can do with less, since `exposed` makes up for it.
        let least_age = MATURE.min(self.now.saturating_sub(self.start) / 4);
        let as_of_now = |row: &Row| {
            let age = self.now.saturating_sub(row.time);
            let is_buggy = row.found.is_some_and(|time| time <= self.now);
            (age >= least_age).then(|| Row { is_buggy, exposed: exposed(age), ..*row })
        };
        rows.iter().filter_map(as_of_now).collect()
    }
}

/// Of the bugs found within five years, the share found by this age, as in the prior's repositories.
pub fn exposed(age: i64) -> f64 {
    (0.27 + 0.097 * (age as f64 / DAY as f64).max(1.0).ln()).min(1.0)
}

/// Whether there are enough buggy rows, and enough clean ones, for a fit.
pub(crate) fn has_both_classes(rows: &[Row]) -> bool {
    buggy(rows).min(rows.len() - buggy(rows)) >= LEAST_OF_A_CLASS
}

pub(crate) fn buggy(rows: &[Row]) -> usize {
    rows.iter().filter(|row| row.is_buggy).count()
}

#[cfg(test)]
impl Rows {
    /// A commit a day, each bug found at once.
    pub fn daily(changes: impl Iterator<Item = (Features, bool)>) -> Self {
        let row = |((features, is_buggy), day): ((Features, bool), i64)| Row {
            features,
            is_buggy,
            time: day * DAY,
            found: is_buggy.then_some(day * DAY),
            suspected: is_buggy.then_some(day * DAY),
            exposed: 1.0,
        };
        let commits = changes.zip(0..).map(row).collect_vec();
        Self { landings: commits.clone(), now: commits.len() as i64 * DAY, start: 0, commits }
    }
}
