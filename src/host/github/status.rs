//! The one status to make required.
//!
//! GitHub keeps every status ever set on a commit. Each of ours carries its job's own result in
//! the fragment of its link, so that history is a log that no job can overwrite, and the state on
//! show is the gravest of the jobs' latest results.

use itertools::Itertools;
use octocrab::models::StatusState;
use patchgate_core::words::clip;
use patchgate_git::Oid;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::repository::Repository;
use super::runner;
use crate::host::leg::{self, Job, Leg, State};
use crate::host::network::Reply;

/// No job is likely to have this name. A job and a status of one name must both pass.
pub const CONTEXT: &str = "patchgate/verdict";
/// Followed by an encoded [`Report`]. The number is the version of its layout.
const REPORT: &str = "#patchgate-1-";
/// Followed by `JOB:WORKFLOW_PATH`. A workflow writes this for a job that died without a verdict.
const STOPPED: &str = "#patchgate-stopped:";
/// GitHub refuses a longer one with 422: <https://github.com/zalando/zappr/issues/378>
const MAX_DESCRIPTION_CHARS: usize = 140;
const ROUNDS: usize = 5;
const REQUIRED_QUERY: &str =
    "query($owner: String!, $name: String!, $commit: GitObjectID!, $context: String!, $pull: Int!) {
  repository(owner: $owner, name: $name) { object(oid: $commit) {
    ... on Commit { status { context(name: $context) { isRequired(pullRequestNumber: $pull) } } } } } }";

/// One entry of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub leg: Leg,
    /// Two pull requests can share a head, and with it the status. `None` if the run failed to find out.
    pub pull: Option<u64>,
}

#[derive(Deserialize)]
struct StatusData {
    context: String,
    state: StatusState,
    target_url: Option<String>,
}

impl StatusData {
    fn report(&self) -> Option<Report> {
        leg::decode(self.target_url.as_ref()?.split_once(REPORT)?.1)
    }

    /// The name of the job that died, if this status says so.
    fn stopped_job(&self) -> Option<String> {
        let (job, workflow) = self.target_url.as_ref()?.split_once(STOPPED)?.1.split_once(':')?;
        Some(format!("{}/{job}", runner::workflow_name(workflow)))
    }
}

/// Whether a job's result is still the latest of its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Latest,
    Superseded,
}

/// All results together, as GitHub shows them.
struct Sum<'a> {
    state: StatusState,
    description: String,
    /// The one to link to.
    job: &'a Job,
}

impl Repository {
    /// Adds `own` to the log on `commit` and shows the sum. Every write is followed by a read,
    /// since it may have covered another job's.
    #[tracing::instrument(name = "status", skip_all)]
    pub fn set_status(&self, commit: Oid, own: &Report, headline: &str) -> Reply<Standing> {
        let mut standing = Standing::Latest;
        for round in 0..ROUNDS {
            // Only a pass can do harm by showing for a moment, so only a pass reads first.
            let writes_first = round == 0 && own.leg.state != State::Pass;
            let has_written = self.api.patience().retrying(|may_be_done| {
                let log = if writes_first && !may_be_done { Vec::new() } else { self.read_log(commit)? };
                let mut reports = log.iter().filter_map(StatusData::report).collect_vec();
                let is_logged = reports.contains(own);
                reports.push(own.clone());
                let latest = self.latest_reports(&reports, own, commit);
                standing = if latest.contains(&own) { Standing::Latest } else { Standing::Superseded };

                let doubt = job_without_verdict(&log, own).or_else(|| leg_in_doubt(&reports, &latest));
                let sum = sum(&latest, own, headline, doubt);
                let is_shown = log.first().is_some_and(|newest| newest.state == sum.state);
                if is_logged && is_shown {
                    return Ok(false);
                }
                self.write_status(commit, own, &sum).map(|()| true)
            })?;
            if !has_written {
                break;
            }
        }
        Ok(standing)
    }

    /// Newest first.
    fn read_log(&self, commit: Oid) -> Reply<Vec<StatusData>> {
        let mut log: Vec<StatusData> = self.api.list(&self.route(format_args!("commits/{commit}/statuses")))?;
        log.retain(|status| status.context.eq_ignore_ascii_case(CONTEXT));
        Ok(log)
    }

    fn write_status(&self, commit: Oid, own: &Report, sum: &Sum) -> Reply<()> {
        let page = self.run_url(sum.job).unwrap_or_else(|| "http://localhost/".into());
        // GitHub refuses characters outside the Basic Multilingual Plane here.
        let description = sum.description.replace(|character: char| character.len_utf8() == 4, "?");
        let written = self.api.write(async |crab| {
            crab.repos(&self.owner, &self.name)
                .create_status(commit.to_string(), sum.state)
                .context(CONTEXT.to_owned())
                .description(clip(&description, MAX_DESCRIPTION_CHARS).into_owned())
                .target(format!("{page}{REPORT}{}", leg::encode(own)))
                .send()
                .await
        })?;
        if let Some(creator) = written.and_then(|status| status.creator) {
            self.learn_account(creator.login);
        }
        Ok(())
    }

    /// The reports that no later one replaces, less those of pull requests that have moved on.
    fn latest_reports<'a>(&self, reports: &'a [Report], own: &Report, commit: Oid) -> Vec<&'a Report> {
        let has_moved_on =
            |pull: &u64| self.pull_data(*pull).is_ok_and(|data| !data.is_open() || data.head.sha != commit);
        let other_pulls = reports.iter().filter(|report| report.pull != own.pull).filter_map(|report| report.pull);
        let moved_on = other_pulls.unique().filter(has_moved_on).collect_vec();
        let is_gone = |report: &Report| report.pull.is_some_and(|pull| moved_on.contains(&pull));
        let is_replaced = |old: &Report| {
            reports.iter().any(|new| (old.pull.is_none() || new.pull == old.pull) && new.leg.replaces(&old.leg))
        };
        reports.iter().filter(|report| !is_gone(report) && !is_replaced(report)).unique_by(leg::encode).collect()
    }

    /// Whether a ruleset or a branch's protection is known to hold `pull` until the status is green.
    pub fn requires_status(&self, pull: u64, commit: Oid) -> bool {
        let commit = commit.to_string();
        let variables =
            json!({"owner": self.owner, "name": self.name, "commit": commit, "context": CONTEXT, "pull": pull});
        let data = self.graphql.query(REQUIRED_QUERY, &variables).unwrap_or_default();
        data["repository"]["object"]["status"]["context"]["isRequired"] == true
    }
}

/// Names another job that died, and has not reported since. Its older result must not stand in for it.
fn job_without_verdict(log: &[StatusData], own: &Report) -> Option<String> {
    let mut reported_since = vec![own.leg.job.family];
    for status in log {
        reported_since.extend(status.report().map(|report| report.leg.job.family));
        if let Some(job) = status.stopped_job().filter(|job| !reported_since.contains(&leg::digest(job))) {
            return Some(format!("{job} stopped without a verdict"));
        }
    }
    None
}

/// Names a job whose legs share an id, if one did not pass and only some ran again. Nothing tells which ones did.
fn leg_in_doubt(reports: &[Report], latest: &[&Report]) -> Option<String> {
    let all_jobs = || reports.iter().map(|report| &report.leg.job);
    let legs_beside = |job: &Job| {
        let of_attempt =
            all_jobs().filter(|other| (&other.id, other.run, other.attempt) == (&job.id, job.run, job.attempt));
        of_attempt.map(|other| other.step).unique().count()
    };
    let is_partly_repeated = |old: &Job| {
        let mut shown = latest.iter().map(|report| &report.leg.job);
        let mut later = all_jobs().filter(|new| new.id == old.id && new.run == old.run && new.attempt > old.attempt);
        shown.any(|job| job.id == old.id && job.run == old.run && job.attempt > old.attempt)
            && later.all(|new| legs_beside(new) < legs_beside(old))
    };
    let mut not_passed = reports.iter().map(|report| &report.leg).filter(|leg| leg.state != State::Pass);
    let leg = not_passed.find(|leg| is_partly_repeated(&leg.job))?;
    Some(format!("cannot tell which leg ran again: run all jobs again, or set PATCHGATE_MATRIX in {}", leg.job.id))
}

fn sum<'a>(latest: &[&'a Report], own: &'a Report, headline: &str, doubt: Option<String>) -> Sum<'a> {
    let gravest = latest.iter().copied().max_by_key(|report| (report.leg.state, *report == own)).unwrap_or(own);
    let job = &gravest.leg.job;
    if let Some(description) = doubt.filter(|_| gravest.leg.state < State::Undecided) {
        return Sum { state: StatusState::Error, description, job };
    }
    let missing = missing_legs(latest);
    if gravest.leg.state == State::Pass && missing > 0 {
        let description = format!("waiting for {missing} more of the matrix's jobs");
        return Sum { state: StatusState::Pending, description, job };
    }
    let (state, word) = match gravest.leg.state {
        State::Pass => (StatusState::Success, "passed"),
        State::Waiting => (StatusState::Pending, "waiting for approval"),
        State::Undecided => (StatusState::Error, "undecided"),
        State::Blocked => (StatusState::Failure, "blocked"),
    };
    let description = match gravest.pull {
        Some(pull) if gravest.pull != own.pull => format!("{word} on pull request {pull}, which has the same head"),
        _ if gravest != own => format!("{word} in {}", job.id),
        _ => headline.to_owned(),
    };
    Sum { state, description, job }
}

/// How many legs have yet to report, in the matrix that lacks the most.
fn missing_legs(latest: &[&Report]) -> u32 {
    let jobs = || latest.iter().map(|report| &report.leg.job);
    let reported = |family| jobs().filter(|job| job.family == family).count() as u32;
    jobs().map(|job| job.legs.saturating_sub(reported(job.family))).max().unwrap_or(0)
}
