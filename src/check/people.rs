//! The pull request and the people on it, looked up only as far as the policy needs.

use patchgate_core::{Known, Unknown};
use patchgate_git::{Repo, Revision};
use patchgate_policy::Needs;
use patchgate_policy::facts::{Person, PullRequest};

use super::target::{Setting, Target};
use crate::conversation::Conversation;

pub const JOB_ACCOUNT: &str = "that is the job's own account, as which anyone who can push may act";

pub struct People<'a> {
    pub repo: &'a Repo,
    pub target: &'a Target,
    pub needs: &'a Needs,
}

impl<'a> People<'a> {
    pub fn new(repo: &'a Repo, target: &'a Target, needs: &'a Needs) -> Self {
        Self { repo, target, needs }
    }

    pub fn pull_request(&self) -> PullRequest {
        let conversation = match &self.target.setting {
            Setting::PullRequest(conversation) if self.needs.pr() => conversation.as_ref(),
            Setting::PullRequest(_) => return PullRequest::default(),
            Setting::Unattached => return crate::facts::pull_request(&Err(unattached())),
            Setting::Laptop { base_branch, head_branch } => {
                return PullRequest {
                    labels: Ok(Vec::new()),
                    bot_only: Ok(false),
                    draft: Ok(false),
                    from_fork: Ok(false),
                    base_branch: Ok(base_branch.clone()),
                    head_branch: Ok(head_branch.clone()),
                    ..crate::facts::pull_request(&Err(Unknown::because("there is no pull request yet")))
                };
            }
        };
        let found = conversation.pull_request();
        let mut facts = crate::facts::pull_request(&found);
        if let Ok(found) = found {
            if self.needs.author() {
                facts.author = Ok(self.person(conversation, &found.author));
            }
            if self.needs.bot_only() && found.author_is_bot {
                let is_bot =
                    |account: &Option<String>| account.as_ref().is_some_and(|login| same_login(login, &found.author));
                facts.bot_only =
                    conversation.contributors().map(|accounts| !accounts.is_empty() && accounts.iter().all(is_bot));
            }
        }
        facts
    }

    /// An account, with the role and teams that the policy may ask about.
    pub fn person(&self, conversation: &dyn Conversation, login: &str) -> Person {
        let mut person = Person::named(login);
        if self.needs.roles {
            person.role = conversation.role(login);
        }
        person.teams =
            self.needs.teams.iter().map(|team| (team.clone(), conversation.is_member(team, login))).collect();
        person
    }

    /// What a reader on a laptop should know about rules that ask for people.
    pub fn caveat(&self) -> Option<String> {
        let asks = self.needs.approvals() || self.needs.names.contains("pr.labels");
        (asks && matches!(self.target.setting, Setting::Laptop { .. }))
            .then(|| "there is no pull request yet, so labels and approvals count as none".into())
    }
}

/// Whether what someone said of `commit`, a whole or abbreviated id, is about the diff as it is now.
pub fn is_for_current_diff(repo: &Repo, target: &Target, commit: &str) -> Known<bool> {
    let (Revision::Commit(head), Some(conversation)) = (target.head, target.conversation()) else { return Ok(false) };
    if head.to_string().starts_with(commit) {
        return Ok(true);
    }
    // Not `resolve`: a branch or tag can be given a name that looks like an id.
    let find = |repo: &Repo| repo.raw().find_commit_by_prefix(commit).map(|found| found.id());
    if find(repo).is_err() {
        conversation.fetch_commit(commit)?;
    }
    let repo = repo.reopen()?;
    let earlier = find(&repo).map_err(|_| Unknown::because(format_args!("{commit} is not in the clone")))?;
    Ok(repo.is_same_change(target.base, earlier, head)?)
}

/// Both hosts ignore case in logins.
pub fn same_login(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn unattached() -> Unknown {
    Unknown::because("this run has no pull request")
}
