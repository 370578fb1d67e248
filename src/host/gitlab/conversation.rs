//! Approvals, notes, roles and groups on GitLab.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use chrono::{DateTime, TimeDelta, Utc};
use patchgate_core::{Known, Unknown};
use patchgate_git::parse_id;
use serde::Deserialize;
use serde_json::Value;

use super::api::{Api, Note, READ_TOKEN, User};
use super::merge_request::MergeRequest;
use super::threads::is_thread;
use crate::conversation::{Comment, Conversation, Platform, PullRequest, Review, ReviewState, Role};
use crate::host::checkout::Checkout;
use crate::host::comment::is_marked;
use crate::host::rest::{Rest, segment};
use crate::host::transport::Reply;

const APPROVED: &str = "approved this merge request";
/// GitLab touches a note again while it saves it.
const SAVING: TimeDelta = TimeDelta::seconds(1);

pub struct MergeConversation {
    api: Rc<Api>,
    request: Rc<MergeRequest>,
    checkout: Rc<Checkout>,
    notes: OnceCell<Known<Vec<Note>>>,
    reviews: OnceCell<Known<Vec<Review>>>,
    author_is_bot: OnceCell<bool>,
    /// Members are looked up by number. `None` if nobody has the name.
    user_ids: RefCell<HashMap<String, Option<u64>>>,
    /// By the route of a project or a group, and a user's name.
    access: RefCell<HashMap<(String, String), Known<u64>>>,
}

#[derive(Deserialize)]
struct Approvals {
    approved_by: Vec<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    user: User,
    /// Only recent releases give it.
    approved_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct Version {
    head_commit_sha: String,
    created_at: DateTime<Utc>,
    /// Equal for two versions with the same diff.
    patch_id_sha: Option<String>,
}

#[derive(Deserialize)]
struct Reviewer {
    user: User,
    state: String,
}

impl MergeConversation {
    pub fn new(api: &Rc<Api>, request: &Rc<MergeRequest>, checkout: &Rc<Checkout>) -> Self {
        let conversation = Self {
            api: Rc::clone(api),
            request: Rc::clone(request),
            checkout: Rc::clone(checkout),
            notes: OnceCell::new(),
            reviews: OnceCell::new(),
            author_is_bot: OnceCell::new(),
            user_ids: RefCell::default(),
            access: RefCell::default(),
        };
        request.live.iter().for_each(|live| conversation.remember(&live.author));
        conversation
    }

    fn remember(&self, user: &User) {
        self.user_ids.borrow_mut().insert(user.username.to_lowercase(), Some(user.id));
    }

    /// For what `CI_JOB_TOKEN` cannot read. Its 404 would pass for "not a member".
    fn with_own_token<T>(&self, what: &str, read: impl FnOnce() -> Reply<T>) -> Known<T> {
        if !self.api.may_write {
            return Err(Unknown::because(format!("CI_JOB_TOKEN cannot read {what}; that needs {READ_TOKEN}")));
        }
        read().map_err(|failure| failure.explain(format_args!("read {what}"), READ_TOKEN))
    }

    fn notes(&self) -> Known<&Vec<Note>> {
        let read = || {
            let notes = self.api.list::<Note>(&format!("{}/notes?sort=asc&order_by=created_at", self.request.route));
            let notes = notes.map_err(|failure| failure.explain("read the notes", READ_TOKEN))?;
            notes.iter().for_each(|note| self.remember(&note.author));
            Ok(notes)
        };
        self.notes.get_or_init(read).as_ref().map_err(Unknown::clone)
    }

    fn is_before_retarget(&self, time: DateTime<Utc>) -> Known<bool> {
        let retargets =
            |text: &str| text.starts_with("changed target branch from") || text.contains("now targets the `");
        Ok(self.notes()?.iter().any(|note| note.system && retargets(&note.body) && time <= note.created_at))
    }

    fn read_reviews(&self) -> Known<Vec<Review>> {
        let route = &self.request.route;
        let approvals =
            self.with_own_token("approvals", || self.api.get::<Approvals>(&format!("{route}/approvals")))?;
        let versions: Vec<Version> = match approvals.approved_by.is_empty() {
            true => Vec::new(),
            false => self.with_own_token("the diff's versions", || self.api.list(&format!("{route}/versions")))?,
        };
        let mut reviews = Vec::new();
        for approval in &approvals.approved_by {
            self.remember(&approval.user);
            let is_record = |note: &&Note| note.system && note.author.id == approval.user.id && note.body == APPROVED;
            let time =
                approval.approved_at.or(self.notes()?.iter().filter(is_record).map(|note| note.created_at).max());
            let commit = match time {
                Some(time) if !self.is_before_retarget(time)? => approved_head(&versions, time),
                _ => None,
            };
            reviews.push(Review { user: approval.user.username.clone(), state: ReviewState::Approved, commit });
        }
        // Only a reviewer can request changes, and approving withdraws the request.
        let has_approved = |user: &User| approvals.approved_by.iter().any(|approval| approval.user.id == user.id);
        if !self.request.live.clone()?.reviewers.iter().flatten().all(has_approved) {
            let reviewers =
                self.with_own_token("reviews", || self.api.list::<Reviewer>(&format!("{route}/reviewers")))?;
            for Reviewer { user, .. } in reviewers.into_iter().filter(|reviewer| reviewer.state == "requested_changes")
            {
                self.remember(&user);
                reviews.push(Review { user: user.username, state: ReviewState::ChangesRequested, commit: None });
            }
        }
        Ok(reviews)
    }

    /// The access level of `user` in a project or a group; 0 for none.
    fn access_level(&self, place: &str, what: &str, user: &str) -> Known<u64> {
        let read = || {
            let Some(id) = self.user_id(user)? else { return Ok(0) };
            // Everyone in `acme` inherits a place in `acme/dba`, so only a group's direct members count.
            let members = if place == self.request.project { "members/all" } else { "members" };
            match self.api.find::<Value>(&format!("{place}/{members}/{id}"))? {
                Some(member) if member["state"] == "active" => Ok(member["access_level"].as_u64().unwrap_or(0)),
                // A group that the token cannot see gives the same 404 as someone who is not in it.
                None if place != self.request.project => {
                    self.api.get::<Value>(&format!("{place}?with_projects=false")).map(|_| 0)
                }
                _ => Ok(0),
            }
        };
        let key = (place.to_lowercase(), user.to_lowercase());
        self.access.borrow_mut().entry(key).or_insert_with(|| self.with_own_token(what, read)).clone()
    }

    fn user_id(&self, name: &str) -> Reply<Option<u64>> {
        if let Some(id) = self.user_ids.borrow().get(&name.to_lowercase()) {
            return Ok(*id);
        }
        let id = self.api.get::<Vec<User>>(&format!("/users?username={}", segment(name)))?.first().map(|user| user.id);
        self.user_ids.borrow_mut().insert(name.to_lowercase(), id);
        Ok(id)
    }

    fn is_bot(&self, user: &User) -> bool {
        may_be_bot(&user.username)
            && self.api.get::<User>(&format!("/users/{}", user.id)).is_ok_and(|account| account.bot)
    }
}

/// Anyone can choose a bot's name, but only such a name is worth the request that settles it.
fn may_be_bot(name: &str) -> bool {
    ["bot", "service_account"].iter().any(|word| name.to_lowercase().contains(word))
}

/// An approval names no commit: it is for the version of its time, unless the diff changed later.
fn approved_head(versions: &[Version], time: DateTime<Utc>) -> Option<String> {
    let approved =
        versions.iter().filter(|version| version.created_at < time).max_by_key(|version| version.created_at)?;
    let differs =
        |later: &Version| later.patch_id_sha.as_ref().zip(approved.patch_id_sha.as_ref()).is_some_and(|(a, b)| a != b);
    let has_changed = versions.iter().filter(|version| version.created_at >= time).any(differs);
    (!has_changed).then(|| approved.head_commit_sha.clone())
}

impl Conversation for MergeConversation {
    fn platform(&self) -> Platform {
        Platform::GitLab
    }

    fn pull_request(&self) -> Known<PullRequest> {
        let live = self.request.live.clone()?;
        Ok(PullRequest {
            number: self.request.number,
            author_is_bot: *self.author_is_bot.get_or_init(|| self.is_bot(&live.author)),
            title: live.title,
            body: live.description.unwrap_or_default(),
            author: live.author.username,
            labels: live.labels,
            draft: live.draft,
            base_branch: live.target_branch,
            head_branch: self.request.source_branch.clone(),
            from_fork: live.source_project_id != live.target_project_id,
        })
    }

    fn reviews(&self) -> Known<Vec<Review>> {
        self.reviews.get_or_init(|| self.read_reviews()).clone()
    }

    fn comments(&self) -> Known<Vec<Comment>> {
        let comment = |note: &Note| {
            Ok(Comment {
                user: note.author.username.clone(),
                body: note.body.clone(),
                edited: note.updated_at - note.created_at >= SAVING,
                before_retarget: self.is_before_retarget(note.created_at)?,
            })
        };
        // Our own note shows the line that waives a rule, and is posted with a member's token.
        self.notes()?
            .iter()
            .filter(|note| !note.system && !is_marked(&note.body) && !is_thread(&note.body))
            .map(comment)
            .collect()
    }

    /// Whoever opened the request answers for its first commits, and GitLab records each later push.
    fn contributors(&self) -> Known<Vec<Option<String>>> {
        let is_push = |text: &str| {
            text.strip_prefix("added ")
                .is_some_and(|rest| rest.split_whitespace().nth(1).is_some_and(|word| word.starts_with("commit")))
        };
        let pushers =
            self.notes()?.iter().filter(|note| note.system && is_push(&note.body)).map(|note| note.author.clone());
        Ok(pushers.chain([self.request.live.clone()?.author]).map(|user| Some(user.username)).collect())
    }

    fn role(&self, user: &str) -> Known<Role> {
        Ok(match self.access_level(&self.request.project, "the project's members", user)? {
            50.. => Role::Admin,
            40.. => Role::Maintain,
            30.. => Role::Write,
            20.. => Role::Triage,
            10.. => Role::Read,
            _ => Role::None,
        })
    }

    fn is_member(&self, team: &str, user: &str) -> Known<bool> {
        let group = team.trim_start_matches('@');
        let level = self.access_level(&format!("/groups/{}", segment(group)), &format!("the group {group}"), user);
        // GitLab writes a user and a top-level group alike, and no name is both.
        let names_a_user = || !group.contains('/') && self.api.may_write && matches!(self.user_id(group), Ok(Some(_)));
        match level {
            Err(_) if names_a_user() => Ok(false),
            level => Ok(level? > 0),
        }
    }

    fn is_job_account(&self, user: &str) -> bool {
        let is_it = |own: User| own.bot && own.username == user;
        // If GitLab does not say whose the token is, it may be this bot's.
        self.api.may_write && may_be_bot(user) && self.api.account().map_or(true, is_it)
    }

    fn fetch_commit(&self, id: &str) -> Known<()> {
        let route = || format!("{}/repository/commits/{}", self.request.project, segment(id));
        let whole = parse_id(id).or_else(|| parse_id(self.api.get::<Value>(&route()).ok()?["id"].as_str()?));
        self.checkout.fetch_commit(whole.ok_or_else(|| Unknown::because(format!("GitLab has no commit {id}")))?)
    }
}
