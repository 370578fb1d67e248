//! The pull request and the people on it, looked up only as far as the policy needs.

use patchgate_core::{Known, Unknown};
use patchgate_git::{Oid, Repo, Revision, Sides, short};
use patchgate_policy::Needs;
use patchgate_policy::facts::{Person, PullRequest};

use super::target::{Setting, Target};
use crate::conversation::{Conversation, TargetThen};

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
                    unresolved_threads: Ok(0),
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
            if self.needs.unresolved_threads() {
                facts.unresolved_threads = conversation.unresolved_threads();
            }
            if self.needs.bot_only() {
                facts.bot_only = is_bot_only(conversation, &found.author);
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

fn is_bot_only(conversation: &dyn Conversation, author: &str) -> Known<bool> {
    if !conversation.is_by_bot()? {
        return Ok(false);
    }
    let is_author = |account: &Option<String>| account.as_ref().is_some_and(|login| same_login(login, author));
    let contributors = conversation.contributors()?;
    Ok(!contributors.is_empty() && contributors.iter().all(is_author))
}

/// Why what someone said of `commit`, with `target_then` as its target, is not about the diff as it is now.
/// The id may be abbreviated.
pub fn why_outdated(repo: &Repo, target: &Target, commit: &str, target_then: TargetThen) -> Known<Option<String>> {
    let (Revision::Commit(head), Some(conversation)) = (target.head, target.conversation()) else {
        return Err(unattached());
    };
    let target_then = match target_then {
        TargetThen::Other => return Ok(Some("the target branch has changed since".into())),
        TargetThen::Contained => target.base,
        TargetThen::At(id) => find_commit(repo, conversation, &id)?,
    };
    let head_then = if head.to_string().starts_with(commit) { head } else { find_commit(repo, conversation, commit)? };
    let (then, now) = (Sides { target: target_then, head: head_then }, Sides { target: target.base, head });
    Ok(if repo.reopen()?.is_same_change(then, now)? {
        None
    } else if head_then == head {
        Some("the diff has changed since, as the target branch was reset".into())
    } else {
        Some(format!("the diff has changed since {}", short(commit)))
    })
}

/// Fetches a commit that a force push left behind. Not `resolve`: a branch can have a name that looks like an id.
fn find_commit(repo: &Repo, conversation: &dyn Conversation, id: &str) -> Known<Oid> {
    let find = |repo: &Repo| repo.raw().find_commit_by_prefix(id).map(|found| found.id());
    if let Ok(found) = find(repo) {
        return Ok(found);
    }
    conversation.fetch_commit(id)?;
    find(&repo.reopen()?).map_err(|_| Unknown::because(format_args!("{id} is not in the clone")))
}

/// Both hosts ignore case in logins.
pub fn same_login(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn unattached() -> Unknown {
    Unknown::because("this run has no pull request")
}
