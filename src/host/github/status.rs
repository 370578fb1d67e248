//! The one status to make required.
//!
//! GitHub keeps every status ever set on a commit. Each of ours carries its job's own result in
//! the fragment of its link, so that history is a log that no job can overwrite, and the state on
//! show is the gravest of the jobs' latest results.

use http::Method;
use itertools::Itertools;
use patchgate_core::words::clip;
use patchgate_git::Oid;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Repository;
use super::api::User;
use crate::host::leg;
use crate::host::leg::{Job, Leg, State};
use crate::host::rest::Rest;
use crate::host::transport::Reply;

/// No job is likely to have this name. A job and a status of one name must both pass.
pub const CONTEXT: &str = "patchgate/verdict";
/// The number is the version of the record's layout.
const RECORD: &str = "#patchgate-1-";
const MAX_DESCRIPTION_CHARS: usize = 140;
const ROUNDS: usize = 5;
const REQUIRED_QUERY: &str =
    "query($owner: String!, $name: String!, $commit: GitObjectID!, $context: String!, $pull: Int!) {
  repository(owner: $owner, name: $name) { object(oid: $commit) {
    ... on Commit { status { context(name: $context) { isRequired(pullRequestNumber: $pull) } } } } } }";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub leg: Leg,
    /// Two pull requests can share a head, and with it the status. `None` if the run failed to find out.
    pub pull: Option<u64>,
}

#[derive(Deserialize)]
struct StatusData {
    context: String,
    state: String,
    target_url: Option<String>,
}

impl StatusData {
    fn record(&self) -> Option<Record> {
        leg::decode(self.target_url.as_ref()?.split_once(RECORD)?.1)
    }
}

/// What setting the status brought to light.
#[derive(Default)]
pub struct Logged {
    /// The token's account, if GitHub said.
    pub account: Option<User>,
    /// A later run of the same job has reported already.
    pub is_superseded: bool,
}

impl Repository {
    /// Adds `own` to the log on `commit` and shows the sum. Every write is followed by a read,
    /// since it may have covered another job's.
    #[tracing::instrument(name = "status", skip_all)]
    pub fn set_status(&self, commit: Oid, own: &Record, headline: &str) -> Reply<Logged> {
        let mut logged = Logged::default();
        // Only a pass can do harm by showing for a moment, so only a pass reads first.
        let mut may_skip_reading = own.leg.state != State::Pass;
        for _ in 0..ROUNDS {
            let wrote = self.api.transport().retrying(|may_exist| {
                let log = if may_skip_reading && !may_exist { Vec::new() } else { self.read_log(commit)? };
                let mut records = log.iter().filter_map(StatusData::record).collect_vec();
                let is_logged = records.contains(own);
                records.push(own.clone());
                let standing = self.standing(&records, own, commit);
                logged.is_superseded = !standing.contains(&own);
                let shown = sum(&standing, own, headline);
                if is_logged && log.first().is_some_and(|newest| newest.state == shown.state) {
                    return Ok(None);
                }
                self.write_status(commit, own, &shown).map(Some)
            })?;
            let Some(status) = wrote else { break };
            (logged.account, may_skip_reading) = (User::deserialize(&status["creator"]).ok(), false);
        }
        Ok(logged)
    }

    /// Newest first.
    fn read_log(&self, commit: Oid) -> Reply<Vec<StatusData>> {
        let mut log: Vec<StatusData> = self.api.list(&self.route(format_args!("commits/{commit}/statuses")))?;
        log.retain(|status| status.context.eq_ignore_ascii_case(CONTEXT));
        Ok(log)
    }

    fn write_status(&self, commit: Oid, own: &Record, shown: &Sum) -> Reply<Value> {
        let page = self.run_url(shown.job).unwrap_or_else(|| "http://localhost/".into());
        // GitHub refuses characters outside the Basic Multilingual Plane here.
        let description = shown.description.replace(|c: char| c.len_utf8() == 4, "?");
        let status = json!({
            "context": CONTEXT,
            "state": shown.state,
            "description": clip(&description, MAX_DESCRIPTION_CHARS),
            "target_url": format!("{page}{RECORD}{}", leg::encode(own)),
        });
        self.api.write(Method::POST, &self.route(format_args!("statuses/{commit}")), &status)
    }

    /// The results that no later one replaces, less those of pull requests that have moved on.
    fn standing<'a>(&self, records: &'a [Record], own: &Record, commit: Oid) -> Vec<&'a Record> {
        let has_moved_on =
            |pull: &u64| self.pull_data(*pull).is_ok_and(|data| !data.is_open() || data.head.sha != commit);
        let others = records.iter().filter(|record| record.pull != own.pull).filter_map(|record| record.pull);
        let gone = others.unique().filter(has_moved_on).map(Some).collect_vec();
        let is_replaced = |old: &Record| {
            records.iter().any(|new| (old.pull.is_none() || new.pull == old.pull) && new.leg.replaces(&old.leg))
        };
        let standing = records.iter().filter(|record| !gone.contains(&record.pull) && !is_replaced(record));
        standing.unique_by(leg::encode).collect()
    }

    /// Whether a ruleset or a branch's protection is known to hold `pull` until the status is green.
    pub fn requires_status(&self, pull: u64, commit: Oid) -> bool {
        let commit = commit.to_string();
        let variables =
            json!({"owner": self.owner, "name": self.name, "commit": commit, "context": CONTEXT, "pull": pull});
        let data = self.query(REQUIRED_QUERY, &variables).unwrap_or_default();
        data["repository"]["object"]["status"]["context"]["isRequired"] == true
    }
}

/// All results together, as GitHub shows them.
struct Sum<'a> {
    state: &'static str,
    description: String,
    /// The one to link to.
    job: &'a Job,
}

fn sum<'a>(standing: &[&'a Record], own: &'a Record, headline: &str) -> Sum<'a> {
    let gravest = standing.iter().copied().max_by_key(|record| (record.leg.state, *record == own)).unwrap_or(own);
    let (state, word) = match gravest.leg.state {
        State::Pass => ("success", "passed"),
        State::Waiting => ("pending", "waiting for approval"),
        State::Undecided => ("error", "undecided"),
        State::Blocked => ("failure", "blocked"),
    };
    let reported = |family| standing.iter().filter(|record| record.leg.job.family == family).count() as u32;
    let missing =
        standing.iter().map(|record| record.leg.job.legs.saturating_sub(reported(record.leg.job.family))).max();
    let description = match (missing, gravest.pull) {
        (Some(missing @ 1..), _) if gravest.leg.state == State::Pass => {
            let description = format!("waiting for {missing} more of the matrix's jobs");
            return Sum { state: "pending", description, job: &gravest.leg.job };
        }
        (_, Some(pull)) if gravest.pull != own.pull => {
            format!("{word} on pull request {pull}, which has the same head")
        }
        _ if gravest != own => format!("{word} in {}", gravest.leg.job.id),
        _ => headline.to_owned(),
    };
    Sum { state, description, job: &gravest.leg.job }
}
