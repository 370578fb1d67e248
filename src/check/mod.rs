//! The whole pipeline: from a change to its [`Outcome`].
//!
//! ```no_run
//! use patchgate::check::{self, Request};
//!
//! let request = Request { base: Some("main".into()), head: Some("HEAD".into()), ..Request::default() };
//! let outcome = check::run(&request)?;
//! println!("{:?}", outcome.verdict);
//! # Ok::<(), patchgate::Error>(())
//! ```

mod advice;
mod approvals;
mod codeowners;
mod comments;
mod exceptions;
mod facts;
mod people;
mod preview;
mod request;
mod suites;
mod suspects;
mod target;
pub(crate) mod trusted;

use std::{panic, thread};

use patchgate_core::Result;
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_policy::Verdict;
use patchgate_risk as risk;
use people::People;
use preview::Proposal;
pub use request::Request;
use suites::TestResults;
pub(crate) use target::Target;
use trusted::Trusted;

use crate::outcome::Outcome;

/// Judges a change from the repository and its reports alone, as on a laptop. It makes no request
/// and posts nothing.
pub fn run(request: &Request) -> Result<Outcome> {
    let repo = Repo::open(&request.repo)?;
    judge(&repo, request, &Target::local(&repo, request)?).map(|(outcome, _)| outcome)
}

pub(crate) fn judge(repo: &Repo, request: &Request, target: &Target) -> Result<(Outcome, Change)> {
    let trusted = Trusted::at(repo, target.trusted)?;
    let change = repo.change(target.base, target.head, &trusted.kinds)?;
    let mut outcome = Outcome::undecided(target.summary(repo, &change)?, target.trusted.to_string(), request.advisory);
    let decided = decide(repo, request, target, &trusted, &change, &mut outcome);
    if outcome.enforced() != Verdict::Pass || decided.is_err() {
        outcome.overridden = exceptions::find_override(repo, target, &request.override_by, &mut outcome.warnings);
    }
    match decided {
        // A broken policy must not block its own repair.
        Err(error) if outcome.overridden.is_some() => outcome.warnings.push(error.to_string()),
        other => other?,
    }
    Ok((outcome, change))
}

fn decide(
    repo: &Repo,
    request: &Request,
    target: &Target,
    trusted: &Trusted,
    change: &Change,
    outcome: &mut Outcome,
) -> Result<()> {
    let policies = trusted.policies(repo, request, target, &mut outcome.warnings)?;
    let policy = &policies.combined;
    let proposal = Proposal::of(repo, change, &trusted.files, &policies)?;
    let needs = preview::needs(policy, proposal.as_ref());
    let settings = trusted.risk_settings(policy.risk(), request.cache_dir.clone())?;

    let people = People::new(repo, target, &needs);
    let mut facts = facts::initial(change, &outcome.change.head, &people, request)?;
    let approvals = approvals::gather(&people, change, &trusted.files, &mut outcome.warnings);

    let sources = Snapshot::new(repo, target.tested_revision())?;
    let tested = target.tested_change(repo, change, &trusted.kinds)?;
    let own_part = target::own_part(&tested, change);
    let own_repo = repo.reopen()?;
    let (risk, results) = thread::scope(|scope| {
        let risk = scope.spawn(move || risk::assess(&own_repo, change, &settings));
        let results = TestResults::read(repo, request, policy, &facts, &sources, &own_part);
        (risk.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), results)
    });
    let results = results?;
    let ranking = suspects::rank(repo, target, &results.reports, &sources, &tested, &trusted.kinds);
    facts::complete(&mut facts, &approvals, &risk, &results, &ranking);

    let mut evaluation = tracing::info_span!("policy").in_scope(|| policy.evaluate(&facts));
    facts.waivers = exceptions::find_waivers(&people, policy, &evaluation.rules, &mut outcome.warnings);
    if !facts.waivers.is_empty() {
        evaluation = policy.evaluate(&facts);
    }
    advice::add(&mut evaluation.rules, policy, &approvals, &results);

    (outcome.verdict, outcome.rules, outcome.risk) = (evaluation.verdict, evaluation.rules, risk);
    outcome.policies = policy.files().to_vec();
    outcome.approved_by = approvals.ok().map(|approvals| approvals.logins());
    outcome.ranking = suspects::or_note(ranking);
    outcome.warnings.extend(policy.warnings(request.today));
    outcome.warnings.extend(people.caveat());
    results.record(repo, outcome);
    if let Some(proposal) = proposal {
        proposal.record(policy, target, facts, outcome);
    }
    Ok(())
}
