//! Which past changes are replayed, and what became of each.

use chrono::{DateTime, NaiveDate};
use itertools::Itertools;
use patchgate_core::{Error, Result};
use patchgate_git::{Oid, Revision};
use patchgate_risk::history::{DAY, History, Labels, Node};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which past changes to replay.
#[derive(Debug, Clone)]
pub struct Span {
    /// These commits, in place of all that landed on the branch.
    pub commits: Option<Vec<Oid>>,
    /// The first day.
    pub since: Option<NaiveDate>,
    /// The last day.
    pub until: Option<NaiveDate>,
    /// The most settled changes to take, and the most younger ones. The newest of each are taken.
    pub limit: usize,
    /// How old a change must be for its lack of a fix to mean anything.
    pub settle_days: u32,
}

impl Default for Span {
    fn default() -> Self {
        Self { commits: None, since: None, until: None, limit: 500, settle_days: 90 }
    }
}

pub(super) struct PastChange {
    /// The commit that landed it.
    pub head: Node,
    /// Seconds before the tip.
    pub age: i64,
    pub is_by_bot: bool,
    /// Unknown for a young change even if it has had a fix: counting only those would inflate every rate.
    pub needed_fix: Option<bool>,
}

/// Newest first, and never empty.
pub(super) fn select(history: &History, tip: Node, span: &Span, labels: &Labels) -> Result<Vec<PastChange>> {
    let landings = history.landings(tip);
    let landed: FxHashMap<Node, &[Node]> =
        landings.iter().map(|landing| (landing.head(), &landing.commits[..])).collect();
    let heads = match &span.commits {
        Some(commits) => listed(history, tip, commits)?,
        // The first commit is an import, not a change.
        None => history.mainline(tip).filter(|&node| history[node].parent.is_some()).collect(),
    };
    let fixes = history.links(tip, labels)?.into_iter().map(|link| (link.bug, link.fix)).into_group_map();

    let (mut changes, mut taken) = (Vec::new(), [0, 0]);
    for head in heads.into_iter().filter(|&head| span.holds(date(history[head].time))) {
        let age = history[tip].time.saturating_sub(history[head].time).max(0);
        let is_settled = age >= i64::from(span.settle_days) * DAY;
        taken[usize::from(is_settled)] += 1;
        if taken[usize::from(is_settled)] > span.limit {
            continue;
        }
        let nodes: FxHashSet<Node> = landed.get(&head).copied().unwrap_or(&[head]).iter().copied().collect();
        // A slip that was mended before the merge never reached the branch.
        let is_later = |fix: &Option<Node>| fix.is_none_or(|fix| !nodes.contains(&fix));
        let needed_fix = is_settled.then(|| nodes.iter().filter_map(|node| fixes.get(node)).flatten().any(is_later));
        let written = nodes.iter().map(|&node| &history[node]).filter(|commit| !commit.is_merge);
        let is_by_bot = written.map(|commit| commit.is_by_bot).all_equal_value() == Ok(true);
        changes.push(PastChange { head, age, is_by_bot, needed_fix });
    }
    if changes.is_empty() {
        return Err(Error::new(format!("no change to replay up to {}", Revision::Commit(history[tip].id)))
            .with_help("a backtest needs commits after the first, within any dates or list that you give"));
    }
    Ok(changes)
}

fn listed(history: &History, tip: Node, commits: &[Oid]) -> Result<Vec<Node>> {
    let past = history.past(tip);
    let known: FxHashSet<Oid> = past.iter().map(|&node| history[node].id).collect();
    if let Some(&stray) = commits.iter().find(|id| !known.contains(id)) {
        let (stray, tip) = (Revision::Commit(stray), Revision::Commit(history[tip].id));
        return Err(Error::new(format!("{stray} is listed, but is not in the history of {tip}"))
            .with_help("name a revision that has it with --rev"));
    }
    let wanted: FxHashSet<&Oid> = commits.iter().collect();
    Ok(past.into_iter().rev().filter(|&node| wanted.contains(&history[node].id)).collect())
}

impl Span {
    fn holds(&self, day: NaiveDate) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }
}

pub(super) fn date(time: i64) -> NaiveDate {
    DateTime::from_timestamp(time, 0).unwrap_or_default().date_naive()
}
