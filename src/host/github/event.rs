//! What started the workflow.

use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files};
use patchgate_git::{Oid, parse_id};
use serde::Deserialize;
use serde_json::Value;

use super::pull::PullData;
use crate::host::base::Origin;
use crate::host::comment::is_marked;
use crate::host::{required_var, var};

/// GitHub sends no larger payload. <https://docs.github.com/en/webhooks/webhook-events-and-payloads#payload-cap>
const MAX_PAYLOAD_BYTES: u64 = 25 * MIB;
pub const QUEUE_BRANCHES: &str = "gh-readonly-queue/";

pub struct Event {
    pub trigger: Trigger,
    pub default_branch: Option<String>,
    /// Our own comment was written or edited. Unless the token is `GITHUB_TOKEN`, that starts workflows too.
    pub is_own_comment: bool,
    /// Who changed a label, if that started this run or the relay that led to it.
    pub labeller: Option<String>,
}

pub enum Trigger {
    /// The pull request as it was when the event fired.
    Pull(Box<PullData>),
    /// A comment on the pull request with this number, or a request to decide on it again.
    Numbered(u64),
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
        let may_be_label = ["labeled", "unlabeled"].iter().any(|action| payload["action"] == *action)
            || payload["workflow_run"].is_object();
        Ok(Self {
            trigger,
            labeller: payload["sender"]["login"].as_str().filter(|_| may_be_label).map(str::to_owned),
            default_branch: payload["repository"]["default_branch"].as_str().map(str::to_owned),
            is_own_comment: payload["comment"]["body"].as_str().is_some_and(is_marked),
        })
    }

    pub fn origin(&self) -> Origin {
        match &self.trigger {
            Trigger::Pull(pull) => {
                Origin::PullRequest { target: pull.base.branch.clone(), head: Some(pull.head.sha), merge_base: None }
            }
            Trigger::Queue { base_branch, .. } => Origin::Queue { target: base_branch.clone() },
            Trigger::Push { before, branch, .. } => Origin::Push { branch: branch.clone(), before: *before },
            // These events name no target, and check out the default branch.
            Trigger::Numbered(_) | Trigger::Run { .. } => Origin::Push { branch: None, before: None },
        }
    }
}

/// <https://docs.github.com/en/actions/reference/workflows-and-actions/events-that-trigger-workflows>
fn trigger(payload: &Value) -> Result<Trigger> {
    let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let commit =
        |pointer: &str| parse_id(text(pointer)).ok_or_else(|| Error::new(format!("no commit id at {pointer}")));
    let commented_pull = payload["issue"]["number"].as_u64().filter(|_| payload["issue"]["pull_request"].is_object());
    let named_pull = text("/inputs/pull-request");

    let name = var("GITHUB_EVENT_NAME").unwrap_or_default();
    match name.as_str() {
        _ if name.starts_with("pull_request") => {
            Ok(Trigger::Pull(Box::deserialize(&payload["pull_request"]).context("`pull_request`")?))
        }
        "issue_comment" if let Some(number) = commented_pull => Ok(Trigger::Numbered(number)),
        "workflow_dispatch" if !named_pull.is_empty() => {
            Ok(Trigger::Numbered(named_pull.trim().parse().context("the input `pull-request`")?))
        }
        "merge_group" => {
            let parent = commit("/merge_group/base_sha").ok();
            queue(commit("/merge_group/head_sha")?, parent, text("/merge_group/head_ref"))
        }
        "workflow_run" => {
            let (head, branch) = (commit("/workflow_run/head_sha")?, text("/workflow_run/head_branch"));
            match text("/workflow_run/event") {
                "merge_group" => queue(head, None, branch),
                cause if cause.starts_with("pull_request") => {
                    let owner = text("/workflow_run/head_repository/owner/login").to_owned();
                    Ok(Trigger::Run { head, owner, branch: branch.to_owned() })
                }
                _ => Ok(Trigger::Push { head, before: None, branch: None }),
            }
        }
        _ => Ok(Trigger::Push {
            head: var("GITHUB_SHA").as_deref().and_then(parse_id).map_or_else(|| commit("/after"), Ok)?,
            before: commit("/before").ok(),
            branch: text("/ref").strip_prefix("refs/heads/").map(str::to_owned),
        }),
    }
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
