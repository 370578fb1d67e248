//! Replays a policy and the risk model over a branch's past, and counts which changes later needed a fix.

mod changes;
mod quality;
mod replay;
mod tally;

pub use changes::Span;
use chrono::NaiveDate;
use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::{Oid, Repo};
use patchgate_policy::Policy;
use patchgate_risk as risk;
use patchgate_risk::{Score, Settings};
pub use quality::Quality;
use serde::Serialize;
pub use tally::{Firing, Replayed, RuleRecord};

/// What a policy and the risk model would have said of past changes.
#[derive(Debug, Clone, Serialize)]
pub struct Backtest {
    /// The last commit that was read. Ages count back from it.
    pub revision: String,
    /// The names of the policy's files.
    pub policies: Vec<String>,
    /// The day of the oldest change.
    pub from: NaiveDate,
    /// The day of the newest.
    pub to: NaiveDate,
    /// How old a change must be for its lack of a fix to mean anything.
    pub settle_days: u32,
    /// How many changes are that old.
    pub settled: usize,
    /// How many of those needed a fix.
    pub fixed: usize,
    /// Lines of the labels file that name a commit which this history lacks.
    pub unmatched_labels: usize,
    /// In the policy's order.
    pub rules: Vec<RuleRecord>,
    /// The changes on which any blocking rule fired. Absent unless several such rules were replayed.
    pub blocked: Option<Firing>,
    /// Absent unless some settled changes needed a fix and some did not.
    pub quality: Option<Quality>,
    /// Newest first.
    pub changes: Vec<ChangeRecord>,
}

/// One past change.
#[derive(Debug, Clone, Serialize)]
pub struct ChangeRecord {
    /// The commit that landed it.
    pub sha: String,
    /// The first line of that commit's message.
    pub subject: String,
    /// The day on which it landed.
    pub date: NaiveDate,
    /// Generated and vendored files do not count.
    pub lines_added: u32,
    /// Whether bots wrote all of it.
    pub is_by_bot: bool,
    /// Its risk.
    #[serde(flatten)]
    pub score: Score,
    /// Absent if the change is too young to tell.
    pub needed_fix: Option<bool>,
    /// The ids of the rules that would have fired.
    pub fired: Vec<String>,
}

/// Replays `policy` over the changes behind `revision`.
///
/// Unless `settings` has a model, each change is scored by the one that `check` would have fitted at the time.
pub fn run(repo: &Repo, revision: Oid, policy: &Policy, span: &Span, settings: &Settings) -> Result<Backtest> {
    let mut history = settings.history(repo)?;
    let tip = history.reach(revision)?;
    let past = changes::select(&history, tip, span, &settings.labels)?;
    let heads = past.iter().map(|change| change.head).collect_vec();
    let scores = risk::score_nodes(&mut history, &heads, settings)?;
    history.save();
    let statuses = replay::statuses(repo, &mut history, policy, &past, &scores, settings)?;

    let record = |(change, score): (&changes::PastChange, Score)| -> Result<ChangeRecord> {
        let commit = &history[change.head];
        let subject = repo.raw().find_commit(commit.id)?.summary_bytes().unwrap_or_default().to_vec();
        Ok(ChangeRecord {
            sha: commit.id.to_string(),
            subject: String::from_utf8_lossy(&subject).into_owned(),
            date: changes::date(commit.time),
            lines_added: commit.features.map_or(0, |features| features.lines_added),
            is_by_bot: change.is_by_bot,
            score,
            needed_fix: change.needed_fix,
            fired: Vec::new(),
        })
    };
    let mut changes: Vec<ChangeRecord> = past.iter().zip(scores).map(record).try_collect()?;
    let (rules, blocked) = tally::rules(policy, &statuses, &mut changes);
    let (from, to) = changes.iter().map(|change| change.date).minmax().into_option().unwrap_or_default();
    Ok(Backtest {
        revision: revision.to_string(),
        policies: policy.files().to_vec(),
        from,
        to,
        settle_days: span.settle_days,
        settled: changes.iter().filter(|change| change.needed_fix.is_some()).count(),
        fixed: changes.iter().filter(|change| change.needed_fix == Some(true)).count(),
        unmatched_labels: history.unmatched(tip, &settings.labels),
        rules,
        blocked,
        quality: Quality::of(changes.iter().zip(past.iter().map(|change| change.age))),
        changes,
    })
}
