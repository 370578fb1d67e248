//! From an event to the changes to judge.

use std::rc::Rc;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::{Oid, Repo, parse_id};

use super::GitHub;
use super::conversation::PullConversation;
use super::event::{QUEUE_BRANCHES, Trigger, queued};
use super::pull::Pull;
use crate::host::checkout::{Checkout, Wanted};
use crate::host::{Backend, Plan, Subject, Tested, var};

impl GitHub {
    pub(super) fn plan(&self, repo: &Repo) -> Result<Plan> {
        let pulls = self.pulls()?;
        let push = |head, before: Option<Oid>, branch| {
            let wanted = Wanted { commits: before.into_iter().chain([head]).collect(), ..Wanted::default() };
            self.checkout(repo, wanted)?.plan_push(head, before, branch)
        };
        match &self.event.trigger {
            Trigger::Push { head, before, branch } => push(*head, *before, branch.as_deref()),
            Trigger::Run { head, .. } if pulls.is_empty() => push(*head, None, None),
            Trigger::Queue { head, parent, base_branch, .. } => self.plan_queue(repo, *head, *parent, base_branch),
            _ => self.plan_pulls(repo, &pulls),
        }
    }

    fn plan_pulls(&self, repo: &Repo, pulls: &[Rc<Pull>]) -> Result<Plan> {
        let merge_ref = |pull: &Pull| format!("refs/pull/{}/merge", pull.data.number);
        let checkout = self.checkout(
            repo,
            Wanted {
                branches: pulls.iter().map(|pull| pull.data.base.branch.clone()).collect(),
                patterns: pulls.iter().map(|pull| format!("refs/pull/{}/*", pull.data.number)).collect(),
                commits: pulls.iter().map(|pull| pull.head).collect(),
            },
        )?;
        let mut subjects = Vec::new();
        for pull in pulls {
            let (head, target) = (checkout.commit(pull.head)?, &pull.data.base);
            let merges =
                [var("GITHUB_SHA").as_deref().and_then(parse_id), checkout.fetched.get(&merge_ref(pull)).copied()];
            let tested = checkout.tested(head, &merges)?;
            let base = checkout.base_of(head, &target.branch, Some(target.sha))?;
            subjects.push(self.subject(&checkout, pull, base, tested));
        }
        let target =
            pulls.last().zip(subjects.last()).map(|(pull, subject)| (pull.data.base.branch.as_str(), subject.base));
        Ok(checkout.plan(checkout.trusted(target)?, subjects))
    }

    /// The queue's commit also holds the pull requests ahead, and merging it merges them.
    fn plan_queue(&self, repo: &Repo, commit: Oid, parent: Option<Oid>, branch: &str) -> Result<Plan> {
        let last = self.pulls()?.remove(0);
        let checkout = self.checkout(
            repo,
            Wanted {
                branches: vec![branch.to_owned()],
                patterns: vec![format!("refs/heads/{QUEUE_BRANCHES}{branch}/*")],
                commits: vec![commit, last.head],
            },
        )?;
        let base = checkout.base_of(checkout.commit(commit)?, branch, parent)?;
        let mut subjects = Vec::new();
        let queued = queued_between(&checkout, base, commit)?;
        for number in queued.into_iter().filter(|number| *number != last.data.number) {
            let pull = Rc::new(self.repository.pull(number)?);
            if checkout.repo.has_promisor() || !checkout.repo.has_commit(pull.head) {
                checkout.fetch_commit(pull.head).map_err(patchgate_core::Error::new)?;
            }
            subjects.push(self.subject(&checkout, &pull, base, Some(Tested { commit, base })));
        }
        checkout.commit(last.head)?;
        subjects.push(self.subject(&checkout, &last, base, Some(Tested { commit, base })));
        for subject in &mut subjects {
            subject.name += &format!(" (#{})", subject.number.unwrap_or_default());
        }
        Ok(checkout.plan(checkout.trusted(Some((branch, base)))?, subjects))
    }

    fn subject(&self, checkout: &Rc<Checkout>, pull: &Rc<Pull>, base: Oid, tested: Option<Tested>) -> Subject {
        Subject {
            name: format!("{}..{}", pull.data.base.branch, pull.data.head.branch),
            base,
            head: pull.head,
            tested,
            conversation: Some(Rc::new(PullConversation::new(&self.repository, pull, checkout))),
            number: Some(pull.data.number),
        }
    }

    fn checkout(&self, repo: &Repo, wanted: Wanted) -> Result<Rc<Checkout>> {
        Checkout::complete(repo, self.upstream(), wanted, &self.options).map(Rc::new)
    }
}

/// The pull requests in the queue's commits, the front first. Each has a branch of the queue
/// while it waits; a merge commit names its own too.
fn queued_between(checkout: &Checkout, base: Oid, tip: Oid) -> Result<Vec<u64>> {
    let mut walk = checkout.repo.raw().revwalk()?;
    walk.simplify_first_parent()?;
    walk.push(tip)?;
    walk.hide(base)?;
    let mut numbers = Vec::new();
    for id in walk {
        let commit = checkout.repo.raw().find_commit(id?)?;
        let branches = checkout.fetched.iter().filter(|(_, tip)| **tip == commit.id());
        numbers.extend(branches.filter_map(|(name, _)| queued(name)).map(|(_, number)| number));
        let message = String::from_utf8_lossy(commit.message_bytes());
        let merged = message.strip_prefix("Merge pull request #").filter(|_| commit.parent_count() == 2);
        numbers.extend(merged.and_then(|rest| rest.split(' ').next()?.parse::<u64>().ok()));
    }
    Ok(numbers.into_iter().rev().unique().collect())
}
