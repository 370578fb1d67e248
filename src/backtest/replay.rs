//! Judges past changes by the facts that git still has.

use itertools::Itertools;
use patchgate_core::{Result, progress};
use patchgate_git::{Change, Oid, Repo, Revision};
use patchgate_policy::{Facts, Needs, Policy, RuleStatus, facts};
use patchgate_risk as risk;
use patchgate_risk::history::History;
use patchgate_risk::{Score, Settings};
use rayon::prelude::*;

use super::changes::PastChange;

/// Changes whose lines are in memory at once.
const BATCH: usize = 32;

/// For each change, how each rule came out.
#[tracing::instrument(name = "replay", skip_all)]
pub(super) fn statuses(
    repo: &Repo,
    history: &mut History,
    policy: &Policy,
    past: &[PastChange],
    scores: &[Score],
    settings: &Settings,
) -> Result<Vec<Vec<RuleStatus>>> {
    let (needs, bar) = (policy.needs(), progress::bar("replaying", past.len()));
    // One for each thread. They last, since each keeps the objects that it read, and the next changes need the same.
    let mut handles: Vec<Repo> = (0..rayon::current_num_threads()).map(|_| repo.reopen()).try_collect()?;
    let mut statuses = Vec::with_capacity(past.len());
    for (past, scores) in past.chunks(BATCH).zip(scores.chunks(BATCH)) {
        let ends = |change: &PastChange| {
            let commit = &history[change.head];
            (commit.parent.map(|parent| history[parent].id), commit.id)
        };
        let diffs = match needs.names.contains("change") {
            true => read(&mut handles, &past.iter().map(ends).collect_vec(), settings)?,
            false => vec![None; past.len()],
        };
        let mut all = Vec::with_capacity(past.len());
        for ((change, score), diff) in past.iter().zip(scores).zip(diffs) {
            let mut facts = known(change, score, diff.as_ref(), &needs);
            facts.change.head = history[change.head].id.to_string();
            if let Some((diff, base)) = diff.zip(history[change.head].parent).filter(|_| needs.file_risk()) {
                crate::facts::share_risk(&mut facts.change, &Ok(risk::risk_in(history, base, &diff, settings)?));
            }
            all.push(facts);
        }
        let judge = |facts: &Facts| policy.evaluate(facts).rules.iter().map(|rule| rule.status).collect_vec();
        statuses.par_extend(all.par_iter().map(judge));
        bar.inc(past.len() as u64);
    }
    Ok(statuses)
}

/// Each commit against its first parent, if it has one.
fn read(handles: &mut [Repo], ends: &[(Option<Oid>, Oid)], settings: &Settings) -> Result<Vec<Option<Change>>> {
    let kinds = settings.kinds.for_history();
    let runs = ends.par_chunks(ends.len().div_ceil(handles.len()));
    let read_run = |(repo, run): (&mut Repo, &[(Option<Oid>, Oid)])| {
        let read_one = |&(base, head): &(Option<Oid>, Oid)| {
            let Some(base) = base else { return Ok(None) };
            let mut change = repo.change(base, Revision::Commit(head), &kinds)?;
            // The merge commit did not exist while the pull request was open.
            change.commits.retain(|commit| commit.id != head || !commit.is_merge);
            Ok(Some(change))
        };
        run.iter().map(read_one).collect_vec()
    };
    handles.par_iter_mut().zip(runs).flat_map_iter(read_run).collect()
}

fn known(change: &PastChange, score: &Score, diff: Option<&Change>, needs: &Needs) -> Facts {
    let Score { probability, percentile, level } = *score;
    Facts {
        change: diff.map(|diff| crate::facts::change(diff, needs)).unwrap_or_default(),
        // Nothing is merged while it is a draft.
        pr: facts::PullRequest { draft: Ok(false), bot_only: Ok(change.is_by_bot), ..Default::default() },
        risk: Ok(facts::Risk { probability, percentile, level }),
        ..Facts::default()
    }
}

/// The facts that a rule reads and git does not record, as a policy names them.
pub(super) fn unrecorded(needs: &Needs) -> Vec<String> {
    let is_unrecorded = |name: &&String| match name.split_once('.') {
        Some(("pr", field)) => !matches!(field, "draft" | "bot_only"),
        Some(_) => matches!(name.as_str(), "change.behind" | "file.text" | "file.coverage" | "line.covered"),
        None => matches!(name.as_str(), "approvals" | "tests" | "suites" | "coverage" | "suspects" | "now"),
    };
    let named = needs.facts.iter().map(|name| format!("facts.{name}"));
    needs.names.iter().filter(is_unrecorded).cloned().chain(named).collect()
}
