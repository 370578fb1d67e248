//! How often each rule fired and what it caught, beside a size limit that fires as often.

use itertools::Itertools;
use patchgate_policy::{Level, Policy, RuleStatus};
use patchgate_risk::metrics::{Scored, Tiers};
use serde::Serialize;

use super::{ChangeRecord, replay};

/// What one rule would have done.
#[derive(Debug, Clone, Serialize)]
pub struct RuleRecord {
    /// The rule's id.
    pub id: String,
    /// What its failure does.
    pub level: Level,
    /// How far history could judge it.
    pub replayed: Replayed,
    /// The facts that it reads and git does not record.
    pub unrecorded: Vec<String>,
    /// Absent if it was not replayed.
    pub firing: Option<Firing>,
}

/// How far history can judge a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Replayed {
    /// It settles every change.
    Fully,
    /// It settles some. The rest count as firing: the rule would have asked something of them.
    Partly,
    /// It settles none.
    Not,
}

/// The changes on which a rule fired.
#[derive(Debug, Clone, Serialize)]
pub struct Firing {
    /// How many they are.
    pub fired: usize,
    /// How many of them are old enough to tell whether they needed a fix.
    pub settled: usize,
    /// How many of those did.
    pub fixed: usize,
    /// Absent if it fired on no settled change.
    pub size_limit: Option<SizeLimit>,
    /// The newest few.
    pub examples: Vec<String>,
}

/// The limit on added lines that fires on as many settled changes as a rule.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct SizeLimit {
    /// The smallest change that it fires on.
    pub lines_added: u32,
    /// How many of its changes needed a fix. Changes that tie at the limit count in part.
    pub fixed: f64,
}

const EXAMPLES: usize = 5;

/// Each rule's record and that of the blocking rules together. Notes on each change which rules fired.
pub(super) fn rules(
    policy: &Policy,
    statuses: &[Vec<RuleStatus>],
    changes: &mut [ChangeRecord],
) -> (Vec<RuleRecord>, Option<Firing>) {
    let (mut records, mut is_blocked) = (Vec::new(), vec![false; changes.len()]);
    for (at, rule) in policy.rules().iter().enumerate() {
        let (statuses, unrecorded) = (statuses.iter().map(|rules| rules[at]), replay::unrecorded(&rule.needs));
        let replayed = match statuses.clone().filter(|&status| status == RuleStatus::Unknown).count() {
            // Any other unknown, such as a file too large to read, would have stopped the change then too.
            open if open == 0 || unrecorded.is_empty() => Replayed::Fully,
            open if open < changes.len() => Replayed::Partly,
            _ => Replayed::Not,
        };
        let fires = |status| replayed != Replayed::Not && matches!(status, RuleStatus::Failed | RuleStatus::Unknown);
        let fired = statuses.map(fires).collect_vec();
        for change in fired.iter().positions(|&fired| fired) {
            changes[change].fired.push(rule.id.clone());
            is_blocked[change] |= rule.level == Level::Block;
        }
        let firing = (replayed != Replayed::Not).then(|| Firing::of(changes, &fired));
        records.push(RuleRecord { id: rule.id.clone(), level: rule.level, replayed, unrecorded, firing });
    }
    let blocking = records.iter().filter(|rule| rule.level == Level::Block && rule.firing.is_some()).count();
    (records, (blocking > 1).then(|| Firing::of(changes, &is_blocked)))
}

impl Firing {
    fn of(changes: &[ChangeRecord], fired: &[bool]) -> Self {
        let hit = changes.iter().zip(fired).filter(|(_, fired)| **fired).map(|(change, _)| change).collect_vec();
        let settled = hit.iter().filter(|change| change.needed_fix.is_some()).count();
        Self {
            fired: hit.len(),
            settled,
            fixed: hit.iter().filter(|change| change.needed_fix == Some(true)).count(),
            size_limit: SizeLimit::firing_on(settled, changes),
            examples: hit.iter().take(EXAMPLES).map(|change| change.sha.clone()).collect(),
        }
    }
}

impl SizeLimit {
    fn firing_on(count: usize, changes: &[ChangeRecord]) -> Option<Self> {
        let sized = changes
            .iter()
            .filter_map(|change| Some(Scored { score: change.lines_added.into(), is_buggy: change.needed_fix? }));
        let sized = sized.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
        let smallest = sized.get(count.checked_sub(1)?)?.score;
        let all_fixed = sized.iter().filter(|change| change.is_buggy).count() as f64;
        let fixed = all_fixed * Tiers::of(&sized).caught(count as f64 / sized.len() as f64);
        Some(Self { lines_added: smallest as u32, fixed: (fixed * 100.0).round() / 100.0 })
    }
}
