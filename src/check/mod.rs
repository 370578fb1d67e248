//! The whole pipeline: from a change to its [`Outcome`].
//!
//! It first gathers evidence from git, the reports and the host. A pure function then decides.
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
mod comparison;
mod coverage;
mod decide;
mod exceptions;
mod facts;
mod gather;
mod people;
mod preview;
pub(crate) mod recording;
mod request;
mod suites;
mod suspects;
mod target;
pub(crate) mod trusted;

use decide::Heading;
use patchgate_core::{Error, Result};
use patchgate_git::{Change, Repo};
use patchgate_policy::Verdict;
pub use request::Request;
pub(crate) use suspects::sources_of;
pub(crate) use target::Target;
use trusted::Trusted;

use crate::outcome::{Outcome, Ranking, Risk};

/// Judges a change from the repository and its reports alone, as on a laptop. It makes no request
/// and posts nothing.
pub fn run(request: &Request) -> Result<Outcome> {
    let repo = Repo::open(&request.repo)?;
    judge(&repo, request, &Target::local(&repo, request)?).map(|(outcome, _)| outcome)
}

/// The bug risk of the change, by the trusted policy's settings. It reads no report.
pub fn score(request: &Request) -> Result<Risk> {
    let repo = Repo::open(&request.repo)?;
    let target = Target::local(&repo, request)?;
    let trusted = Trusted::at(&repo, target.trusted)?;
    let policy = trusted.policies(&repo, request, &target, &mut Vec::new())?.combined;
    let settings = trusted.risk_settings(policy.risk(), request.cache_dir.clone())?;
    patchgate_risk::assess(&repo, &repo.change(target.base, target.head, &trusted.kinds)?, &settings)
        .map_err(Error::new)
}

/// The lines that may have made the tests fail, as [`run`] ranks them. It is an error if no test run is known.
pub fn locate(request: &Request) -> Result<Ranking> {
    let outcome = run(request)?;
    outcome.tests.map(|_| outcome.ranking).map_err(Error::new)
}

pub(crate) fn judge(repo: &Repo, request: &Request, target: &Target) -> Result<(Outcome, Change)> {
    let trusted = Trusted::at(repo, target.trusted)?;
    let change = repo.change(target.base, target.head, &trusted.kinds)?;
    let heading = Heading {
        change: target.summary(repo, &change)?,
        trusted: target.trusted.to_string(),
        advisory: request.advisory,
    };
    let (mut outcome, error) = match gather::evidence(repo, request, target, &trusted, &change) {
        Ok(evidence) => (decide::outcome(heading, evidence), None),
        Err(error) => (decide::stopped(heading, &error), Some(error)),
    };
    // Looking for an override costs requests, so it waits until one is of use.
    if outcome.enforced() != Verdict::Pass || error.is_some() {
        outcome.overridden = exceptions::find_override(repo, target, &request.override_by, &mut outcome.warnings);
    }
    match error {
        // An override outlasts bad input: a broken policy must not block its own repair.
        Some(error) if outcome.overridden.is_none() => Err(error),
        _ => Ok((outcome, change)),
    }
}
