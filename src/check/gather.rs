//! Gathers the evidence about a change. Everything that reads git, a file or the host starts here.

use std::path::Path;
use std::{panic, thread};

use itertools::Itertools;
use patchgate_core::{Known, Result};
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_locate::Ranking;
use patchgate_policy::{Facts, Policy};
use patchgate_records::Edits;
use patchgate_risk as risk;

use super::approvals::{self, Approvals};
use super::people::People;
use super::preview::{self, Proposal};
use super::suites::{Scene, TestResults};
use super::trusted::Trusted;
use super::{Request, Target, comparison, coverage, exceptions, facts, suspects, target};
use crate::outcome::{Comparison, Sources};

/// All that a decision rests on.
pub struct Evidence {
    /// The policies in force, as one.
    pub policy: Policy,
    pub facts: Facts,
    pub approvals: Known<Approvals>,
    pub risk: Known<risk::Risk>,
    pub results: TestResults,
    pub comparison: Known<Comparison>,
    pub ranking: Ranking,
    pub sources: Sources,
    /// The reports that were read, from the repository's root.
    pub reports: Vec<String>,
    /// Present if the change edits the policy.
    pub proposed: Option<Proposed>,
    pub warnings: Vec<String>,
}

/// The change's own policy, and where the evidence differs for it.
pub struct Proposed {
    pub proposal: Proposal,
    /// The tests under its quarantine, if that is not the one in force.
    pub results: Option<TestResults>,
    /// It may come from a fork.
    pub is_from_stranger: bool,
}

pub fn evidence(
    repo: &Repo,
    request: &Request,
    target: &Target,
    trusted: &Trusted,
    change: &Change,
) -> Result<Evidence> {
    let mut warnings = Vec::new();
    let policies = trusted.policies(repo, request, target, &mut warnings)?;
    let proposal = Proposal::of(repo, change, &trusted.files, &policies)?;
    let policy = policies.combined;
    let needs = preview::needs(&policy, proposal.as_ref());
    let risk_settings = trusted.risk_settings(policy.risk(), request.cache_dir.clone())?;

    let people = People::new(repo, target, &needs);
    let mut facts = facts::initial(change, &people, request)?;
    let approvals = match request.approvals.clone() {
        Some(facts) => Ok(Approvals { facts, missing_owners: Vec::new() }),
        None => approvals::gather(&people, change, &trusted.files, &mut warnings),
    };

    let tested_files = Snapshot::new(repo, target.tested_revision())?;
    let tested_change = target.tested_change(repo, change, &trusted.kinds)?;
    let own_part = target::own_part(&tested_change, change);
    let scene = Scene {
        repo,
        request,
        target,
        sources: &tested_files,
        change: &own_part,
        trusted: &trusted.files,
        measures_suites: needs.reads("suites.coverage"),
    };
    let read_tests = |policy: &Policy| TestResults::read(&scene, policy, &facts);
    let risk_repo = repo.reopen()?;
    let (mut risk, results) = thread::scope(|scope| {
        let risk = scope.spawn(move || risk::assess(&risk_repo, change, &risk_settings));
        let results = read_tests(&policy);
        (risk.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), results)
    });
    let mut results = results?;

    // A quarantine also decides what a run's exit status means, so the reports are read again under it.
    let own_quarantine = proposal.as_ref().and_then(|proposal| proposal.with_own_quarantine(&policy));
    let mut proposed_results = own_quarantine.as_ref().map(read_tests).transpose()?;

    let edits = Edits { repo, kinds: &trusted.kinds, own: change, tested: &tested_change };
    let baseline = comparison::baseline(request, target, &results, &edits, &needs, &mut warnings);
    let branch = comparison::branch_name(repo, target.trusted);
    let mut comparison = comparison::compare_tests(&baseline, &mut results, &edits, &branch);
    if let Some(results) = &mut proposed_results {
        // Only its facts are of use.
        let _ = comparison::compare_tests(&baseline, results, &edits, &branch);
    }
    let lost_coverage = coverage::add_facts(&mut facts, &needs, &scene, &results, &baseline, &edits);
    if let Ok(risk) = &mut risk {
        coverage::note_untested(&mut risk.read_first, &results.changed_lines, &edits);
    }
    if let (Ok(comparison), Ok(baseline)) = (&mut comparison, &baseline) {
        comparison.lost_coverage = lost_coverage;
        warnings.extend(comparison::idle_quarantines(&baseline.record, &policy, request.today));
    }

    let proposed = proposal.map(|proposal| Proposed {
        proposal,
        results: proposed_results,
        is_from_stranger: may_be_from_fork(target),
    });

    let ranking = suspects::rank(repo, target, &results.reports, &tested_files, &tested_change, &trusted.kinds);
    facts::complete(&mut facts, &approvals, &risk, &results, &ranking);
    let ranking = suspects::or_note(ranking);
    let sources = match ranking.suspects.is_empty() {
        true => Sources::new(),
        false => suspects::sources_of(&ranking, &Snapshot::new(repo, target.head)?),
    };

    // Waivers cost requests, so only those for rules that fail without them are looked up.
    if needs.waivers && target.conversation().is_some() {
        facts.waivers = exceptions::find_waivers(&people, &policy, &policy.evaluate(&facts).rules, &mut warnings);
    }

    warnings.extend(policy.warnings(request.today));
    warnings.extend(people.caveat().filter(|_| request.approvals.is_none()));
    warnings.extend(results.reports.warnings.iter().unique().cloned());
    let reports = results.reports.files.iter().map(|file| from_root(repo, &file.path)).unique().collect();
    Ok(Evidence { policy, facts, approvals, risk, results, comparison, ranking, sources, reports, proposed, warnings })
}

fn may_be_from_fork(target: &Target) -> bool {
    target.conversation().is_some_and(|conversation| !conversation.pull_request().is_ok_and(|pull| !pull.from_fork))
}

fn from_root(repo: &Repo, path: &Path) -> String {
    repo.workdir().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path).display().to_string()
}
