//! One run of the gate in CI: ask the host what to judge, judge each change, show the verdicts, and post them.

use std::rc::Rc;

use patchgate_core::Result;
use patchgate_git::Repo;

use crate::check::{self, Request, Target};
use crate::host::{Host, Judged, Plan, Published};
use crate::outcome::Outcome;

/// Judges the changes of `plan`. The verdicts go to `show` before anything is posted, so that they outlive the network.
pub fn run<Shown>(
    host: &Host,
    repo: &Repo,
    plan: Plan,
    request: &Request,
    show: impl FnOnce(&[&Outcome]) -> Result<Shown>,
) -> Result<(Shown, Published)> {
    // Only a new handle sees the history that was fetched for the plan.
    let repo = repo.reopen()?;
    let plan = with_named_revisions(plan, &repo, request)?;
    let records = host.records(&repo, plan.trusted)?;
    let mut judged = Vec::new();
    for subject in plan.subjects {
        let mut target = Target::in_ci(&subject, plan.trusted);
        target.records = Some(Rc::clone(&records));
        let (mut outcome, change) = check::judge(&repo, request, &target)?;
        outcome.warnings.extend(plan.warnings.iter().cloned());
        judged.push(Judged { subject, outcome, change });
    }
    let outcomes: Vec<&Outcome> = judged.iter().map(|judged| &judged.outcome).collect();
    let shown = show(&outcomes)?;
    Ok((shown, host.publish(&judged)))
}

/// What the request names outranks what the CI says.
fn with_named_revisions(mut plan: Plan, repo: &Repo, request: &Request) -> Result<Plan> {
    let resolve = |name: &Option<String>| name.as_deref().map(|name| repo.resolve(name)).transpose();
    plan.trusted = resolve(&request.trusted)?.unwrap_or(plan.trusted);
    let (base, head) = (resolve(&request.base)?, resolve(&request.head)?);
    if base.is_some() || head.is_some() {
        plan.subjects = Vec::from_iter(plan.subjects.pop().map(|last| last.with_revisions(base, head)));
    }
    Ok(plan)
}
