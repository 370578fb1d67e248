//! What people said and did on one pull request, in terms that fit every host.

use patchgate_core::Known;
pub use patchgate_core::Role;
use serde::Serialize;

/// Reads one pull request from its host. Each call may cost a request, so ask only when needed.
pub trait Conversation {
    /// Whose CODEOWNERS syntax applies.
    fn platform(&self) -> Platform;
    /// The pull request as it is now.
    fn pull_request(&self) -> Known<PullRequest>;
    /// Submitted reviews, oldest first.
    fn reviews(&self) -> Known<Vec<Review>>;
    /// Comments and the texts of reviews, oldest first.
    fn comments(&self) -> Known<Vec<Comment>>;
    /// The accounts that the host vouches wrote or pushed the branch's commits. A commit that it
    /// cannot vouch for, as its author can be forged, is `None`.
    fn contributors(&self) -> Known<Vec<Option<String>>>;
    /// What `user` may do in the repository.
    fn role(&self, user: &str) -> Known<Role>;
    /// Whether `user` belongs to `team`, written `org/team` or `group/subgroup`.
    fn is_member(&self, team: &str, user: &str) -> Known<bool>;
    /// Whether `user` is the bot behind the job's token, as which anyone who can push may act.
    fn is_job_account(&self, user: &str) -> bool;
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
    /// Whether that account is a bot.
    pub author_is_bot: bool,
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
    /// The head that was reviewed. `None` if the host cannot tell, or if the pull request has been
    /// retargeted since; such an approval does not count.
    pub commit: Option<String>,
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
    /// The writer's login.
    pub user: String,
    /// The text.
    pub body: String,
    /// Whether the text has changed since, which anyone with write access can do.
    pub edited: bool,
    /// Whether it is older than the pull request's last change of target branch.
    pub before_retarget: bool,
}
