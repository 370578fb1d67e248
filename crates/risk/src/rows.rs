//! Past changes with their labels, as they were known at one moment.

use itertools::Itertools;
use patchgate_core::Result;
use rustc_hash::FxHashMap;

use crate::history::{DAY, Features, History, Labels, Landing, Link, Node};

/// Younger changes have had too little time for their bugs to be found.
pub(crate) const MATURE: i64 = 90 * DAY;
const LEAST_OF_A_CLASS: usize = 15;
const MOST_COMMITS: usize = 10_000;
/// The changes behind a percentile.
const MOST_RECENT: usize = 500;
/// The changes behind a calibration. With fewer, a busy repository has only young ones, whose bugs are least known.
const MOST_LANDINGS: usize = 5_000;
/// Of those. Each merge costs a comparison that the walk did not need.
const MOST_MERGES: usize = 500;
/// The newest of them, which show how the team works now.
const MOST_LATEST: usize = 1_000;

/// One past change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row {
    pub features: Features,
    pub is_buggy: bool,
    /// The share of bugs that come to light in the time that it has had.
    pub exposed: f64,
    time: i64,
    /// When its first bug came to light.
    found: Option<i64>,
}

/// What a model learns from. The lists are oldest first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rows {
    /// Mature commits that are no merges and change something that counts.
    pub commits: Vec<Row>,
    /// Mature first-parent changes by people: what pull requests turn into.
    pub landings: Vec<Row>,
    /// The last first-parent changes by people, however young.
    pub recent: Vec<Features>,
}

/// A time, and how old a change must be by then to be learned from.
#[derive(Clone, Copy)]
struct Moment {
    now: i64,
    least_age: i64,
}

impl Moment {
    /// `start` is when the first commit was made.
    fn new(start: i64, now: i64) -> Self {
        // A young and busy repository can do with less, since `exposed` makes up for it.
        Self { now, least_age: MATURE.min(now.saturating_sub(start) / 4) }
    }

    fn is_mature(self, time: i64) -> bool {
        self.now.saturating_sub(time) >= self.least_age
    }

    /// The change as it was known then, if it was mature.
    fn row(self, features: Features, time: i64, found: Option<i64>) -> Option<Row> {
        let is_buggy = found.is_some_and(|found| found <= self.now);
        let exposed = exposed(self.now.saturating_sub(time));
        self.is_mature(time).then_some(Row { features, is_buggy, exposed, time, found })
    }
}

impl Rows {
    pub fn at(history: &mut History, tip: Node, labels: &Labels) -> Result<Self> {
        let links = history.links(tip, labels)?;
        Self::with_bugs(history, tip, &links)
    }

    #[tracing::instrument(name = "rows", skip_all)]
    pub fn with_bugs(history: &mut History, tip: Node, links: &[Link]) -> Result<Self> {
        let landings = history.landings(tip);
        let bugs = FirstBugs::of(history, &landings, links);
        // The first commit is an import, not a change.
        let changes = landings.get(1..).unwrap_or_default();
        let commits = newest_commits(history, changes);
        let start = commits.first().map_or(0, |&node| history[node].time);
        let moment = Moment::new(start, history[tip].time);

        let by_people = changes.iter().filter(|landing| !landing.is_by_bot).map(Landing::head).collect_vec();
        let recent = &by_people[by_people.len().saturating_sub(MOST_RECENT)..];
        let mature = newest_mature(history, &by_people, moment);
        history.measure_merges(&recent.iter().chain(&mature).copied().unique().collect_vec())?;

        let rows = |nodes: &[Node], found: &FxHashMap<Node, i64>| {
            let row = |node: &Node| moment.row(history[*node].features?, history[*node].time, found.get(node).copied());
            nodes.iter().filter_map(row).collect()
        };
        Ok(Self {
            commits: rows(&commits, &bugs.of_commit),
            landings: rows(&mature, &bugs.of_landing),
            recent: recent.iter().filter_map(|&node| history[node].features).collect(),
        })
    }

    pub fn latest_landings(&self) -> &[Row] {
        &self.landings[self.landings.len().saturating_sub(MOST_LATEST)..]
    }
}

/// When the first bug of each change came to light.
struct FirstBugs {
    of_commit: FxHashMap<Node, i64>,
    /// By the landing's head.
    of_landing: FxHashMap<Node, i64>,
}

impl FirstBugs {
    fn of(history: &History, landings: &[Landing], links: &[Link]) -> Self {
        let head_of: FxHashMap<Node, Node> =
            landings.iter().flat_map(|landing| landing.commits.iter().map(|&node| (node, landing.head()))).collect();
        let mut first = Self { of_commit: FxHashMap::default(), of_landing: FxHashMap::default() };
        for link in links {
            let found = history[link.fix.unwrap_or(link.bug)].time;
            let note = |times: &mut FxHashMap<Node, i64>, node| {
                times.entry(node).and_modify(|earlier| *earlier = found.min(*earlier)).or_insert(found);
            };
            note(&mut first.of_commit, link.bug);
            // A bug that is fixed before its branch is merged never lands.
            let has_landed = |head: &&Node| link.fix.is_none_or(|fix| head_of.get(&fix) != Some(head));
            if let Some(&head) = head_of.get(&link.bug).filter(has_landed) {
                note(&mut first.of_landing, head);
            }
        }
        first
    }
}

/// Those that are no merges and change something that counts, oldest first.
fn newest_commits(history: &History, changes: &[Landing]) -> Vec<Node> {
    let counts =
        |node: &Node| !history[*node].is_merge && history[*node].features.is_some_and(|found| !found.is_empty());
    let all = changes.iter().flat_map(|landing| &landing.commits).copied();
    let mut commits = all.rev().filter(counts).take(MOST_COMMITS).collect_vec();
    commits.reverse();
    commits.sort_by_key(|&node| history[node].time);
    commits
}

/// As many as are worth measuring, oldest first.
fn newest_mature(history: &History, heads: &[Node], moment: Moment) -> Vec<Node> {
    let mut merges = 0;
    let is_affordable = |&node: &Node| {
        merges += usize::from(history[node].is_merge);
        merges <= MOST_MERGES
    };
    let mature = heads.iter().copied().rev().filter(|&node| moment.is_mature(history[node].time));
    let mut newest = mature.take(MOST_LANDINGS).take_while(is_affordable).collect_vec();
    newest.reverse();
    newest
}

/// Rows on either side of a moment in the past.
pub(crate) struct Split {
    /// With only the bugs that were known then.
    pub earlier: Vec<Row>,
    pub later: Vec<Row>,
}

impl Split {
    /// At the time when this share of the rows had been made.
    pub fn at(rows: &[Row], share: f64) -> Option<Self> {
        let moment = Moment::new(rows.first()?.time, rows.get((rows.len() as f64 * share) as usize)?.time);
        Some(Self {
            earlier: rows.iter().filter_map(|row| moment.row(row.features, row.time, row.found)).collect(),
            later: rows.iter().filter(|row| row.time > moment.now).copied().collect(),
        })
    }
}

/// Of the bugs found within five years, the share found by this age. docs/figures/risk.md has the data.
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
impl Row {
    /// A commit whose bug, if it has one, is found at once.
    pub fn on_day(day: i64, features: Features, is_buggy: bool) -> Self {
        Self { features, is_buggy, exposed: 1.0, time: day * DAY, found: is_buggy.then_some(day * DAY) }
    }
}
