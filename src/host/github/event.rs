//! What started the workflow.

use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files};
use patchgate_git::{Oid, parse_id};
use serde::Deserialize;
use serde_json::Value;

use super::pull::PullData;
use crate::host::{required_var, var};

/// GitHub sends no larger payload.
const MAX_PAYLOAD_BYTES: u64 = 25 * MIB;
pub const QUEUE_BRANCHES: &str = "gh-readonly-queue/";

pub struct Event {
    pub trigger: Trigger,
    pub default_branch: Option<String>,
}

pub enum Trigger {
    /// The pull request as it was when the event fired.
    Pull(Box<PullData>),
    /// A comment on the pull request with this number.
    Comment(u64),
    /// Another workflow has run for a pull request, which GitHub may not name.
    Run {
        head: Oid,
        owner: String,
        branch: String,
    },
    Queue {
        head: Oid,
        parent: Option<Oid>,
        base_branch: String,
        number: u64,
    },
    Push {
        head: Oid,
        before: Option<Oid>,
        branch: Option<String>,
    },
}

impl Event {
    pub fn from_environment() -> Result<Self> {
        let path = required_var("GITHUB_EVENT_PATH")?;
        let text = files::read_text(Path::new(&path), MAX_PAYLOAD_BYTES)?;
        let payload: Value = serde_json::from_str(&text).context(&path)?;
        let trigger = trigger(&payload).context(&path)?;
        Ok(Self { trigger, default_branch: payload["repository"]["default_branch"].as_str().map(str::to_owned) })
    }
}

fn trigger(payload: &Value) -> Result<Trigger> {
    let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let commit =
        |pointer: &str| parse_id(text(pointer)).ok_or_else(|| Error::new(format!("no commit id at {pointer}")));
    let name = var("GITHUB_EVENT_NAME").unwrap_or_default();
    if name.starts_with("pull_request") {
        return Ok(Trigger::Pull(Box::deserialize(&payload["pull_request"]).context("`pull_request`")?));
    }
    Ok(match (name.as_str(), text("/workflow_run/event"), payload["issue"]["number"].as_u64()) {
        ("issue_comment", _, Some(number)) if payload["issue"]["pull_request"].is_object() => Trigger::Comment(number),
        ("merge_group", ..) => queue(
            commit("/merge_group/head_sha")?,
            commit("/merge_group/base_sha").ok(),
            text("/merge_group/head_ref"),
        )?,
        ("workflow_run", "merge_group", _) => {
            queue(commit("/workflow_run/head_sha")?, None, text("/workflow_run/head_branch"))?
        }
        ("workflow_run", cause, _) if cause.starts_with("pull_request") => Trigger::Run {
            head: commit("/workflow_run/head_sha")?,
            owner: text("/workflow_run/head_repository/owner/login").to_owned(),
            branch: text("/workflow_run/head_branch").to_owned(),
        },
        ("workflow_run", ..) => Trigger::Push { head: commit("/workflow_run/head_sha")?, before: None, branch: None },
        _ => Trigger::Push {
            head: var("GITHUB_SHA").as_deref().and_then(parse_id).map_or_else(|| commit("/after"), Ok)?,
            before: commit("/before").ok(),
            branch: text("/ref").strip_prefix("refs/heads/").map(str::to_owned),
        },
    })
}

fn queue(head: Oid, parent: Option<Oid>, branch: &str) -> Result<Trigger> {
    let (base_branch, number) =
        queued(branch).ok_or_else(|| Error::new(format!("the queue's branch `{branch}` names no pull request")))?;
    Ok(Trigger::Queue { head, parent, base_branch: base_branch.to_owned(), number })
}

/// The target branch and the pull request in `gh-readonly-queue/main/pr-104-SHA`.
pub fn queued(branch: &str) -> Option<(&str, u64)> {
    let (base, rest) = branch.trim_start_matches("refs/heads/").strip_prefix(QUEUE_BRANCHES)?.rsplit_once("/pr-")?;
    Some((base, rest.split('-').next()?.parse().ok()?))
}
