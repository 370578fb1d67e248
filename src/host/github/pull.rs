//! The pull requests that an event is about, as they are now.

use std::cell::OnceCell;

use chrono::{DateTime, Utc};
use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::{Oid, parse_id};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::api::User;
use super::event::Trigger;
use super::repository::Repository;
use super::timeline::TimelineEvent;
use crate::conversation::PullRequest;
use crate::host::leg;
use crate::host::network::segment;

pub const READ_PULLS: &str = "a token with `pull-requests: read`";

#[derive(Debug, Clone, Deserialize)]
pub struct PullData {
    pub number: u64,
    pub head: Side,
    pub base: Side,
    /// How many comments it has. Lists of pull requests leave this out.
    pub comments: Option<u64>,
    /// Likewise, how many it has on lines of its diff.
    pub review_comments: Option<u64>,
    state: Option<String>,
    title: Option<String>,
    body: Option<String>,
    pub user: Option<User>,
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
pub struct Label {
    pub name: String,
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
    reviews: OnceCell<Known<Vec<ReviewData>>>,
    timeline: OnceCell<Known<Vec<TimelineEvent>>>,
}

#[derive(Deserialize)]
pub struct ReviewData {
    #[serde(default)]
    pub node_id: String,
    pub user: Option<User>,
    pub state: String,
    pub body: Option<String>,
    pub commit_id: Option<String>,
    pub submitted_at: Option<DateTime<Utc>>,
}

impl Pull {
    fn new(head: Oid, data: PullData, read_at: i64) -> Self {
        Self { head, data, doubt: None, read_at, reviews: OnceCell::new(), timeline: OnceCell::new() }
    }

    /// The submitted reviews, oldest first.
    pub fn reviews(&self, repository: &Repository) -> Known<&[ReviewData]> {
        let read = || {
            let mut reviews: Vec<ReviewData> = self.list(repository, "pulls", "reviews")?;
            reviews.retain(|review| review.state != "PENDING");
            Ok(reviews)
        };
        self.reviews.get_or_init(read).as_deref().map_err(Unknown::clone)
    }

    pub fn reviews_if_read(&self) -> &[ReviewData] {
        self.reviews.get().and_then(|reviews| reviews.as_deref().ok()).unwrap_or_default()
    }

    /// The events of these kinds, oldest first.
    pub fn events(&self, repository: &Repository, kinds: &[&str]) -> Known<Vec<&TimelineEvent>> {
        let timeline = self.timeline.get_or_init(|| self.list(repository, "issues", "timeline"));
        Ok(timeline.as_ref().map_err(Unknown::clone)?.iter().filter(|event| event.is(kinds)).collect())
    }

    /// The list at `FAMILY/NUMBER/WHAT`. GitHub files some of them under `pulls`, and some under `issues`.
    pub fn list<T: DeserializeOwned>(&self, repository: &Repository, family: &str, what: &str) -> Known<Vec<T>> {
        let found = repository.api.list(&repository.route(format_args!("{family}/{}/{what}", self.data.number)));
        found.map_err(|failure| failure.explain(format_args!("read the pull request's {what}"), READ_PULLS))
    }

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
                let event_will_do = is_first_attempt && self.token.is_none();
                let doubt = live.as_ref().err().filter(|_| !event_will_do).cloned();
                let data = live.unwrap_or_else(|_| (**then).clone());
                Ok(vec![Pull { doubt, ..Pull::new(then.head.sha, data, read_at) }])
            }
            Trigger::Numbered(number) | Trigger::Queue { number, .. } => Ok(vec![self.pull(*number)?]),
            Trigger::Run { head, owner, branch } => {
                let found = self.open_pulls(*head, owner, branch).map_err(Error::new)?;
                Ok(found.into_iter().map(|data| Pull::new(*head, data, read_at)).collect())
            }
            Trigger::Push { .. } => Ok(Vec::new()),
        }
    }

    /// A pull request at its present head.
    pub fn pull(&self, number: u64) -> Result<Pull> {
        let read_at = leg::now();
        let data = self.pull_data(number).map_err(Error::new)?;
        Ok(Pull::new(data.head.sha, data, read_at))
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
