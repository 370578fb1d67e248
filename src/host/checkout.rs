//! The CI's clone, completed with the history that a decision needs.

use std::collections::BTreeMap;

use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::{Fetcher, Health, Oid, Repo, Revision, parse_id};

use super::network::NAME_YOUR_CA;
use super::upstream::Upstream;
use super::{Options, Plan, Subject, Tested};

/// What to fetch beside the default branch.
#[derive(Default)]
pub struct Wanted {
    pub branches: Vec<String>,
    /// Patterns of refs, which need not match any.
    pub patterns: Vec<String>,
    pub commits: Vec<Oid>,
}

pub struct Checkout {
    pub repo: Repo,
    /// Tips by their names on the remote.
    pub fetched: BTreeMap<String, Oid>,
    upstream: Upstream,
    fetcher: Option<Fetcher>,
    /// The clone's own branches may be those of a fork, whose policy must not judge it.
    is_fork: bool,
    /// From `--tested`.
    tested: Option<String>,
    failure: Option<Error>,
}

impl Checkout {
    /// A failed fetch is no error yet: the clone may hold all that is needed.
    pub fn complete(repo: &Repo, upstream: Upstream, mut wanted: Wanted, options: &Options) -> Result<Self> {
        let tested = options.tested.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned);
        wanted.commits.extend(tested.as_deref().and_then(parse_id));
        wanted.commits.extend(repo.resolve("HEAD"));
        // A partial clone may have a commit and lack its files.
        wanted.commits.retain(|id| repo.has_promisor() || !repo.has_commit(*id));

        let mut checkout = Self {
            repo: repo.reopen()?,
            fetched: BTreeMap::new(),
            is_fork: upstream.is_fork(repo),
            upstream,
            fetcher: None,
            tested,
            failure: None,
        };
        if !options.no_fetch {
            checkout.failure = checkout.fetch(&wanted).err();
            checkout.repo = repo.reopen()?;
        }
        Ok(checkout)
    }

    /// All at once if that works. One missing name fails a whole fetch, so then the rest goes on without it.
    fn fetch(&mut self, wanted: &Wanted) -> Result<()> {
        let Some(remote) = self.upstream.remote(&self.repo) else { return Ok(()) };
        let fetcher = self.fetcher.insert(Fetcher::new(&self.repo, remote)?);
        let default_branch = self.upstream.default_branch.as_deref();
        let branches = wanted.branches.iter().map(String::as_str).chain(default_branch);
        let branches: Vec<String> = branches.map(|name| format!("refs/heads/{name}")).collect();
        let commits: Vec<String> = wanted.commits.iter().map(Oid::to_string).collect();
        let mut patterns = wanted.patterns.clone();
        if default_branch.is_none() {
            patterns.push("HEAD".into());
        }

        if let Ok(fetched) = fetcher.fetch(&[&branches[..], &patterns, &commits].concat()) {
            self.fetched = fetched;
            return Ok(());
        }
        patterns.extend(branches.iter().map(|name| format!("{name}*")));
        self.fetched = fetcher.fetch(&patterns)?;
        for commit in commits {
            self.fetched.extend(fetcher.fetch(&[commit]).unwrap_or_default());
        }
        Ok(())
    }

    /// A branch's tip on the remote or, failing that, in the clone.
    fn branch(&self, name: &str) -> Option<Oid> {
        let (own_ref, tracking_ref) = (format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}"));
        if let Some(&tip) = self.fetched.get(&own_ref) {
            // This lets `--base main` work in a shallow clone. A ref that exists is left as it is.
            let _ = self.repo.raw().reference(&tracking_ref, tip, false, "patchgate: fetch");
            return Some(tip);
        }
        let in_clone = [tracking_ref, own_ref].iter().find_map(|name| self.repo.raw().refname_to_id(name).ok());
        in_clone.filter(|_| !self.is_fork)
    }

    /// The tip of the `branch` that `head` is to be merged into. The event's commit for it can lag,
    /// so it serves only if the branch is not to be had, or holds the change already.
    pub fn base_of(&self, head: Oid, branch: &str, from_event: Option<Oid>) -> Result<Oid> {
        let (tip, from_event) = (self.branch(branch), from_event.filter(|id| self.repo.has_commit(*id)));
        let known = tip.filter(|tip| !self.repo.contains(*tip, head)).or(from_event).or(tip);
        known.ok_or_else(|| self.lacks(&format!("the branch `{branch}`")))
    }

    /// The default branch's tip. `base` is the target branch and its commit, in case they are it.
    pub fn trusted(&self, base: Option<(&str, Oid)>) -> Result<Oid> {
        let tip = match self.upstream.default_branch.as_deref() {
            Some(name) => self.branch(name).or(base.filter(|(branch, _)| *branch == name).map(|(_, id)| id)),
            None => self.fetched.get("HEAD").copied().or_else(|| {
                self.repo.default_branch().filter(|_| !self.is_fork).and_then(|name| self.repo.resolve(&name).ok())
            }),
        };
        tip.ok_or_else(|| self.lacks("the default branch, which holds the policy,"))
    }

    pub fn commit(&self, id: Oid) -> Result<Oid> {
        let lacks = || self.lacks(&format!("commit {}", Revision::Commit(id)));
        self.repo.has_commit(id).then_some(id).ok_or_else(lacks)
    }

    /// The merge commit that the tests of `head` ran on: the one named by `--tested`, or else the
    /// first that fits among the one checked out and `guesses`.
    pub fn tested(&self, head: Oid, guesses: &[Option<Oid>]) -> Result<Option<Tested>> {
        let as_merge_of_head = |commit: Oid| {
            let parents: Vec<Oid> = self.repo.raw().find_commit(commit).ok()?.parent_ids().collect();
            match parents[..] {
                [base, merged] if merged == head => Some(Tested { commit, base }),
                _ => None,
            }
        };
        let fits = |commit: &Oid| *commit == head || as_merge_of_head(*commit).is_some();
        let commit = match &self.tested {
            None => self.repo.resolve("HEAD").into_iter().chain(guesses.iter().flatten().copied()).find(fits),
            Some(named) => Some(self.repo.resolve(named).ok().filter(fits).ok_or_else(|| {
                let head = Revision::Commit(head);
                Error::new(format!("--tested {named} is neither the head, {head}, nor a merge of it"))
                    .with_help("run the tests again: the reports are of another commit")
            })?),
        };
        Ok(commit.and_then(as_merge_of_head))
    }

    /// A push is judged against the default branch or, on that branch, against what it replaced.
    pub fn plan_push(&self, head: Oid, before: Option<Oid>, branch: Option<&str>) -> Result<Plan> {
        let head = self.commit(head)?;
        let trusted = self.trusted(branch.map(|branch| (branch, head)))?;
        let base = if self.repo.contains(trusted, head) { self.replaced_by(head, before)? } else { trusted };
        Ok(self.plan(trusted, vec![Subject::without_pull_request(base, head)]))
    }

    /// What a branch held before `head` was pushed to it. The first commit of all replaces itself.
    fn replaced_by(&self, head: Oid, before: Option<Oid>) -> Result<Oid> {
        let first_parent = self.repo.recorded_parents(head).first().copied();
        match before.into_iter().chain(first_parent).find(|id| self.repo.has_commit(*id)) {
            Some(replaced) => Ok(replaced),
            None if first_parent.is_some() => Err(self.lacks("the commit before this push")),
            None => Ok(head),
        }
    }

    pub fn plan(&self, trusted: Oid, subjects: Vec<Subject>) -> Plan {
        let mut warnings =
            Vec::from_iter(self.failure.iter().map(|error| format!("{error}; using the clone as it is")));
        if self.repo.health() != Health::Whole {
            warnings.push(format!("the clone lacks part of its history; {}", self.upstream.whole_clone));
        }
        Plan { trusted, subjects, warnings }
    }

    pub fn fetch_commit(&self, id: Oid) -> Known<()> {
        let fetcher = self.fetcher.as_ref().ok_or_else(|| Unknown::from(self.lacks(&format!("commit {id:.7}"))))?;
        fetcher.fetch(&[id.to_string()]).map(drop).map_err(|error| Unknown::because(format!("commit {id:.7}: {error}")))
    }

    fn lacks(&self, what: &str) -> Error {
        let cause = self.failure.iter().map(|error| format!(", and {error}")).collect::<String>();
        let help = if cause.contains("certificate") { NAME_YOUR_CA } else { self.upstream.whole_clone };
        Error::new(format!("{what} is not in the clone{cause}")).with_help(help)
    }
}
