//! The pull requests that an event is about, as they are now.

use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::{Oid, parse_id};
use serde::{Deserialize, Deserializer};

use super::Repository;
use super::api::User;
use super::event::Trigger;
use crate::conversation::PullRequest;
use crate::host::leg;
use crate::host::rest::{Rest, segment};

pub const READ_PULLS: &str = "a token with `pull-requests: read`";

#[derive(Debug, Clone, Deserialize)]
pub struct PullData {
    pub number: u64,
    pub head: Side,
    pub base: Side,
    /// How many comments it has. Lists of pull requests leave this out.
    pub comments: Option<u64>,
    state: Option<String>,
    title: Option<String>,
    body: Option<String>,
    user: Option<User>,
    draft: Option<bool>,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Side {
    #[serde(deserialize_with = "commit_id")]
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub branch: String,
    repo: Option<RepositoryName>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct RepositoryName {
    full_name: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct Label {
    name: String,
}

fn commit_id<'de, D: Deserializer<'de>>(from: D) -> Result<Oid, D::Error> {
    parse_id(&String::deserialize(from)?).ok_or_else(|| serde::de::Error::custom("`sha` is not a commit id"))
}

impl PullData {
    pub fn is_open(&self) -> bool {
        self.state.as_deref() != Some("closed")
    }
}

/// A pull request at the head that this run judges.
pub struct Pull {
    pub head: Oid,
    /// Live if it could be read, and otherwise from the event.
    pub data: PullData,
    /// Why `data` may be out of date.
    doubt: Option<Unknown>,
    pub read_at: i64,
}

impl Pull {
    pub fn is_outdated(&self) -> bool {
        self.data.head.sha != self.head
    }

    pub fn facts(&self) -> Known<PullRequest> {
        self.doubt.clone().map_or(Ok(()), Err)?;
        let data = self.data.clone();
        Ok(PullRequest {
            number: data.number,
            title: data.title.unwrap_or_default(),
            body: data.body.unwrap_or_default(),
            author_is_bot: data.user.as_ref().is_some_and(|user| user.kind == "Bot"),
            author: data.user.map_or_else(|| "ghost".into(), |user| user.login),
            labels: data.labels.into_iter().map(|label| label.name).collect(),
            draft: data.draft.unwrap_or(false),
            from_fork: data.head.repo != data.base.repo,
            base_branch: data.base.branch,
            head_branch: data.head.branch,
        })
    }
}

impl Repository {
    /// For a merge queue, only the last one in it.
    pub fn pulls(&self, trigger: &Trigger, is_first_attempt: bool) -> Result<Vec<Pull>> {
        let read_at = leg::now();
        match trigger {
            Trigger::Pull(then) => {
                let live = self.pull_data(then.number);
                // With no token the event is all there is, and on a first attempt it is fresh.
                let event_will_do = is_first_attempt && !self.api.transport().has_token();
                let doubt = live.as_ref().err().filter(|_| !event_will_do).cloned();
                Ok(vec![Pull { head: then.head.sha, data: live.unwrap_or_else(|_| (**then).clone()), doubt, read_at }])
            }
            Trigger::Comment(number) | Trigger::Queue { number, .. } => Ok(vec![self.pull(*number)?]),
            Trigger::Run { head, owner, branch } => {
                let found = self.open_pulls(*head, owner, branch).map_err(Error::new)?;
                Ok(found.into_iter().map(|data| Pull { head: *head, data, doubt: None, read_at }).collect())
            }
            Trigger::Push { .. } => Ok(Vec::new()),
        }
    }

    /// A pull request at its present head.
    pub fn pull(&self, number: u64) -> Result<Pull> {
        let read_at = leg::now();
        let data = self.pull_data(number).map_err(Error::new)?;
        Ok(Pull { head: data.head.sha, data, doubt: None, read_at })
    }

    pub fn pull_data(&self, number: u64) -> Known<PullData> {
        let found = self.api.get(&self.route(format_args!("pulls/{number}")));
        found.map_err(|failure| failure.explain(format_args!("read pull request {number}"), READ_PULLS))
    }

    /// The event's own list is empty for forks, and too long otherwise.
    fn open_pulls(&self, head: Oid, owner: &str, branch: &str) -> Known<Vec<PullData>> {
        let list = |filter: &str| -> Known<Vec<PullData>> {
            let found = self.api.list(&self.route(format_args!("pulls?state=open{filter}")));
            found.map_err(|failure| failure.explain("list pull requests", READ_PULLS))
        };
        let of_branch = list(&format!("&head={}", segment(&format!("{owner}:{branch}"))))?;
        if !of_branch.is_empty() {
            return Ok(of_branch);
        }
        Ok(list("")?.into_iter().filter(|pull| pull.head.sha == head).collect())
    }
}
