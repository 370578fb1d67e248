//! Approvals, notes, roles and groups on GitLab.

use std::cell::OnceCell;
use std::rc::Rc;

use chrono::{DateTime, TimeDelta, Utc};
use patchgate_core::{Known, Unknown};
use patchgate_git::parse_id;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, Note, READ_TOKEN, User};
use super::discussions::Discussions;
use super::members::{Members, role_named};
use super::merge_request::MergeRequest;
use crate::conversation::{Comment, Conversation, Platform, PullRequest, Review, ReviewState, Role, TargetThen};
use crate::host::checkout::Checkout;
use crate::host::comment::is_marked;
use crate::host::memo::Memo;
use crate::host::network::{Reply, segment};
use crate::host::remarks::Mark;

/// GitLab touches a note again while it saves it.
const TIME_TO_SAVE: TimeDelta = TimeDelta::seconds(1);
/// What the REST API does not say of a note. <https://docs.gitlab.com/api/graphql/reference/#note>
const NOTE_QUERY: &str = "query($id: NoteID!) { note(id: $id) { lastEditedBy { id } maxAccessLevelOfAuthor } }";

pub struct MergeConversation {
    api: Rc<Api>,
    members: Rc<Members>,
    request: Rc<MergeRequest>,
    checkout: Rc<Checkout>,
    reviews: OnceCell<Known<Vec<Review>>>,
    versions: OnceCell<Known<Vec<Version>>>,
    note_details: Memo<Known<Value>>,
    roles: Memo<Known<Role>>,
    memberships: Memo<Known<bool>>,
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

/// The diff as it was from one push on. <https://docs.gitlab.com/api/merge_requests/#get-merge-request-diff-versions>
#[derive(Deserialize)]
struct Version {
    head_commit_sha: String,
    /// The merge base.
    base_commit_sha: Option<String>,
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
    pub fn new(api: &Rc<Api>, members: &Rc<Members>, request: &Rc<MergeRequest>, checkout: &Rc<Checkout>) -> Self {
        if let Ok(live) = &request.live {
            members.remember(&live.author);
        }
        Self {
            api: Rc::clone(api),
            members: Rc::clone(members),
            request: Rc::clone(request),
            checkout: Rc::clone(checkout),
            reviews: OnceCell::new(),
            versions: OnceCell::new(),
            note_details: Memo::default(),
            roles: Memo::default(),
            memberships: Memo::default(),
        }
    }

    /// For what `CI_JOB_TOKEN` cannot read. Its 404 would pass for "not a member".
    fn require_access_token(&self, what: &str) -> Known<()> {
        if !self.api.has_access_token() {
            return Err(Unknown::because(format!("CI_JOB_TOKEN cannot read {what}; that needs {READ_TOKEN}")));
        }
        Ok(())
    }

    fn with_access_token<T>(&self, what: &str, read: impl FnOnce() -> Reply<T>) -> Known<T> {
        self.require_access_token(what)?;
        read().map_err(|failure| failure.explain(format_args!("read {what}"), READ_TOKEN))
    }

    fn notes(&self) -> Known<&[Note]> {
        self.request.notes(&self.api)
    }

    fn note_details(&self, id: &str) -> Known<Value> {
        let variables = json!({"id": format!("gid://gitlab/Note/{id}")});
        self.note_details.get_or(id.to_owned(), || {
            self.with_access_token("a note's details", || Ok(self.api.query(NOTE_QUERY, &variables)?["note"].clone()))
        })
    }

    fn versions(&self) -> Known<&[Version]> {
        let route = format!("{}/versions", self.request.route);
        let read = || self.with_access_token("the diff's versions", || self.api.list(&route));
        self.versions.get_or_init(read).as_deref().map_err(Unknown::clone)
    }

    fn version_at(&self, time: DateTime<Utc>) -> Known<Option<&Version>> {
        let earlier = self.versions()?.iter().filter(|version| version.created_at < time);
        Ok(earlier.max_by_key(|version| version.created_at))
    }

    /// An approval names no commit: it is for the version of its time, unless the diff changed later.
    fn approved_head(&self, time: DateTime<Utc>) -> Known<Option<String>> {
        let Some(approved) = self.version_at(time)? else { return Ok(None) };
        let differs = |later: &Version| match (&later.patch_id_sha, &approved.patch_id_sha) {
            (Some(later), Some(approved)) => later != approved,
            _ => false,
        };
        let has_changed = self.versions()?.iter().filter(|version| version.created_at >= time).any(differs);
        Ok((!has_changed).then(|| approved.head_commit_sha.clone()))
    }

    fn review_of(&self, approval: &Approval) -> Known<Review> {
        let is_record = |note: &&Note| note.is_approval() && note.author.id == approval.user.id;
        let recorded_at = self.notes()?.iter().filter(is_record).map(|note| note.created_at).max();
        let at = approval.approved_at.or(recorded_at);
        let commit = at.map(|time| self.approved_head(time)).transpose()?.flatten();
        Ok(Review { user: approval.user.username.clone(), state: ReviewState::Approved, commit, at })
    }

    fn read_reviews(&self) -> Known<Vec<Review>> {
        let route = &self.request.route;
        let approvals: Approvals =
            self.with_access_token("approvals", || self.api.get(&format!("{route}/approvals")))?;
        let mut reviews = Vec::new();
        for approval in &approvals.approved_by {
            self.members.remember(&approval.user);
            reviews.push(self.review_of(approval)?);
        }

        // Only a reviewer can request changes, and approving withdraws the request.
        let has_approved = |user: &User| approvals.approved_by.iter().any(|approval| approval.user.id == user.id);
        if self.request.live.clone()?.reviewers.iter().flatten().all(has_approved) {
            return Ok(reviews);
        }
        let reviewers: Vec<Reviewer> =
            self.with_access_token("reviews", || self.api.list(&format!("{route}/reviewers")))?;
        for Reviewer { user, .. } in reviewers.into_iter().filter(|reviewer| reviewer.state == "requested_changes") {
            self.members.remember(&user);
            reviews.push(Review { user: user.username, state: ReviewState::ChangesRequested, commit: None, at: None });
        }
        Ok(reviews)
    }

    fn read_role(&self, user: &str) -> Known<Role> {
        let listed = || self.members.listed_role(&self.api, &self.request.project, user);
        if let Some(role) = self.with_access_token("the project's members", listed)? {
            return Ok(role);
        }
        // A member whom the list hides is still shown with their role on each note, and an approval leaves one.
        let is_theirs = |note: &&Note| note.author.is(user);
        let Some(note) = self.notes()?.iter().rfind(is_theirs) else { return Ok(Role::None) };
        match self.note_details(&note.id.to_string())?["maxAccessLevelOfAuthor"].as_str() {
            None => Ok(Role::None),
            Some(name) => role_named(name).ok_or_else(|| {
                Unknown::because(format!(
                    "GitLab does not say what {user}'s role `{name}` allows; add them to the project"
                ))
            }),
        }
    }
}

impl Conversation for MergeConversation {
    fn platform(&self) -> Platform {
        Platform::GitLab
    }

    fn pull_request(&self) -> Known<PullRequest> {
        let live = self.request.live.clone()?;
        Ok(PullRequest {
            number: self.request.number,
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

    /// A service account can have any name, and anyone can choose a bot's.
    fn is_by_bot(&self) -> Known<bool> {
        let route = format!("/users/{}", self.request.live.clone()?.author.id);
        Ok(self.api.has_access_token() && self.with_access_token("the author", || self.api.get::<User>(&route))?.bot)
    }

    fn reviews(&self) -> Known<Vec<Review>> {
        self.reviews.get_or_init(|| self.read_reviews()).clone()
    }

    fn comments(&self) -> Known<Vec<Comment>> {
        // Our own note shows the line that waives a rule, and is posted with a member's token.
        let is_by_a_person = |note: &&Note| !note.system && !is_marked(&note.body) && Mark::of(&note.body).is_none();
        let comments = self.notes()?.iter().filter(is_by_a_person).map(|note| {
            self.members.remember(&note.author);
            Comment {
                id: note.id.to_string(),
                user: note.author.username.clone(),
                body: note.body.clone(),
                at: note.created_at,
                may_be_edited: note.updated_at - note.created_at >= TIME_TO_SAVE,
            }
        });
        Ok(comments.collect())
    }

    fn is_edited(&self, comment: &Comment) -> Known<bool> {
        // Only an explicit null says that nobody edited it.
        Ok(self.note_details(&comment.id)?.get("lastEditedBy") != Some(&Value::Null))
    }

    fn target_at(&self, time: DateTime<Utc>) -> Known<TargetThen> {
        if self.notes()?.iter().any(|note| note.is_retarget() && note.created_at >= time) {
            return Ok(TargetThen::Other);
        }
        let merge_base = self.version_at(time)?.and_then(|version| version.base_commit_sha.clone());
        Ok(merge_base.map_or(TargetThen::Other, TargetThen::At))
    }

    fn unresolved_threads(&self) -> Known<usize> {
        self.with_access_token("the threads", || Discussions::new(&self.api, &self.request).count_unresolved())
    }

    /// Whoever opened the request answers for its first commits, and GitLab records each later push.
    fn contributors(&self) -> Known<Vec<Option<String>>> {
        let pushers = self.notes()?.iter().filter(|note| note.is_push()).map(|note| note.author.username.clone());
        Ok(pushers.chain([self.request.live.clone()?.author.username]).map(Some).collect())
    }

    fn role(&self, user: &str) -> Known<Role> {
        self.roles.get_or(user.to_lowercase(), || self.read_role(user))
    }

    fn is_member(&self, team: &str, user: &str) -> Known<bool> {
        let group = team.trim_start_matches('@');
        self.require_access_token(&format!("the group {group}"))?;
        let key = format!("{group} {user}").to_lowercase();
        self.memberships.get_or(key, || self.members.is_in_group(&self.api, group, user))
    }

    /// Any account may be a service's, so only GitLab's word on whose the token is will do.
    fn is_job_account(&self, user: &str) -> Known<bool> {
        if !self.api.has_access_token() {
            return Ok(false);
        }
        Ok(self.with_access_token("whose the token is", || self.api.account())?.is(user))
    }

    fn fetch_commit(&self, id: &str) -> Known<()> {
        let look_up = || {
            let route = format!("{}/repository/commits/{}", self.request.project, segment(id));
            parse_id(self.api.get::<Value>(&route).ok()?["id"].as_str()?)
        };
        let whole_id = parse_id(id).or_else(look_up);
        self.checkout.fetch_commit(whole_id.ok_or_else(|| Unknown::because(format!("GitLab has no commit {id}")))?)
    }
}
