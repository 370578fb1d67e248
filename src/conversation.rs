//! What people said and did on one pull request, in terms that fit every host.

use chrono::{DateTime, Utc};
use patchgate_core::Known;
pub use patchgate_core::Role;
use serde::Serialize;

/// Reads one pull request from its host. Each call may cost a request, so ask only when needed.
pub trait Conversation {
    /// Whose CODEOWNERS syntax applies.
    fn platform(&self) -> Platform;
    /// The pull request as it is now.
    fn pull_request(&self) -> Known<PullRequest>;
    /// Whether the account that opened it is a bot.
    fn is_by_bot(&self) -> Known<bool>;
    /// Submitted reviews, oldest first.
    fn reviews(&self) -> Known<Vec<Review>>;
    /// Comments and the texts of reviews, oldest first.
    fn comments(&self) -> Known<Vec<Comment>>;
    /// Whether the text of a comment that [may be edited](Comment::may_be_edited) has changed.
    fn is_edited(&self, comment: &Comment) -> Known<bool>;
    /// What the pull request was to be merged into at `time`.
    fn target_at(&self, time: DateTime<Utc>) -> Known<TargetThen>;
    /// How many threads on the pull request await resolving, other than patchgate's own.
    fn unresolved_threads(&self) -> Known<usize>;
    /// The accounts that the host vouches wrote or pushed the branch's commits. A commit that it
    /// cannot vouch for, as its author can be forged, is `None`.
    fn contributors(&self) -> Known<Vec<Option<String>>>;
    /// What `user` may do in the repository.
    fn role(&self, user: &str) -> Known<Role>;
    /// Whether `user` belongs to `team`, written `org/team` or `group/subgroup`.
    fn is_member(&self, team: &str, user: &str) -> Known<bool>;
    /// Whether `user` is the account behind the job's token, as which anyone who can push may act.
    fn is_job_account(&self, user: &str) -> Known<bool>;
    /// Makes a commit that a force push left behind readable in the clone, if the host still has it.
    fn fetch_commit(&self, id: &str) -> Known<()>;
}

/// A code host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    /// github.com or Enterprise Server.
    GitHub,
    /// gitlab.com or self-managed.
    GitLab,
}

/// A pull request, or a GitLab merge request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PullRequest {
    /// Its number within the repository.
    pub number: u64,
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// The login of whoever opened it.
    pub author: String,
    /// Its labels' names.
    pub labels: Vec<String>,
    /// Whether it is marked as not ready.
    pub draft: bool,
    /// The branch to merge into.
    pub base_branch: String,
    /// The branch to merge.
    pub head_branch: String,
    /// Whether that branch lives in another repository.
    pub from_fork: bool,
}

/// One person's verdict on one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Review {
    /// The reviewer's login.
    pub user: String,
    /// The verdict.
    pub state: ReviewState,
    /// The head that was reviewed. `None` if the host cannot tell; such an approval does not count.
    pub commit: Option<String>,
    /// When it was given. Without that, too, an approval does not count.
    pub at: Option<DateTime<Utc>>,
}

/// The target branch at an earlier time. With the head of that time, it gives the diff that people saw.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TargetThen {
    /// The present target, which has only grown since.
    Contained,
    /// The present target, as of this commit. It may have been reset or rewritten since.
    At(String),
    /// Another branch, or one that the host no longer knows.
    Other,
}

/// A review's verdict. A review that only comments has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    /// May merge.
    Approved,
    /// May not merge yet.
    ChangesRequested,
    /// An earlier verdict, withdrawn.
    Dismissed,
}

/// Something that a person wrote on the pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    /// The host's id for it.
    pub id: String,
    /// The writer's login.
    pub user: String,
    /// The text.
    pub body: String,
    /// When it was written.
    pub at: DateTime<Utc>,
    /// False if the text is known to be as it was written. Others with write access can edit it.
    pub may_be_edited: bool,
}
