//! The commit that the checked-out code is to be compared with, for a job that only runs tests.
//!
//! It is the one that `check` takes, found with no request to the host's API and with little history.

use patchgate_core::{Error, Result};
use patchgate_git::{Fetcher, Health, Oid, Repo, short};

use super::upstream::Upstream;

/// Most branches left their target a few commits ago. `None` is the whole history.
const DEPTHS: [Option<u32>; 4] = [Some(8), Some(64), Some(512), None];

/// A commit whose files are all in the clone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    pub commit: Oid,
    /// As people know it, such as `main`.
    pub name: String,
}

/// What a CI event says about where its change comes from.
pub(super) enum Origin {
    /// A pull request's `head`, which may be checked out as a merge into `target`.
    PullRequest {
        target: String,
        head: Option<Oid>,
        /// The commit that the checked-out one grew from, if the CI knows it.
        merge_base: Option<Oid>,
    },
    /// A queue or a train. Its commit also holds the changes ahead, so the commit's parent is not the base.
    Queue {
        target: String,
    },
    Push {
        branch: Option<String>,
        before: Option<Oid>,
    },
}

/// Outside CI: where the checked-out commit left the default branch.
pub(super) fn on_a_laptop(repo: &Repo) -> Result<Base> {
    let branch = repo.default_branch().ok_or_else(|| Error::new("cannot tell which branch is the default"))?;
    let name = branch.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/origin/").to_owned();
    let commit = repo.raw().merge_base(repo.resolve(&branch)?, repo.resolve("HEAD")?);
    Ok(Base { commit: commit.map_err(|_| Error::new(format!("the clone has no commit in common with {name}")))?, name })
}

pub(super) fn in_ci(repo: &Repo, upstream: &Upstream, origin: Origin) -> Result<Base> {
    let search = Search { repo, upstream, checked_out: repo.resolve("HEAD")? };
    let parents = repo.recorded_parents(search.checked_out);
    match origin {
        Origin::PullRequest { target, head, merge_base } => {
            let commit = match (parents.as_slice(), merge_base) {
                (&[merged_into, merged], _) if Some(merged) == head => search.have(merged_into)?,
                (_, Some(merge_base)) => search.have(merge_base)?,
                _ => search.fork_point(&target)?,
            };
            Ok(Base { commit, name: target })
        }
        Origin::Queue { target } => Ok(Base { commit: search.fork_point(&target)?, name: target }),
        Origin::Push { branch, before } => {
            let default = upstream.default_branch.clone();
            let default = default.ok_or_else(|| Error::new("the CI does not name the default branch"))?;
            if branch.as_ref() != Some(&default) {
                let commit = search.fork_point(&default)?;
                if commit != search.checked_out {
                    return Ok(Base { commit, name: default });
                }
            }
            let replaced = before.or(parents.first().copied());
            let commit = search.have(replaced.ok_or_else(|| Error::new("this is the first commit"))?)?;
            Ok(Base { commit, name: short(&commit.to_string()).to_owned() })
        }
    }
}

struct Search<'a> {
    repo: &'a Repo,
    upstream: &'a Upstream,
    checked_out: Oid,
}

impl Search<'_> {
    /// Fetches `commit` without its history, unless the clone has it.
    fn have(&self, commit: Oid) -> Result<Oid> {
        if self.repo.has_promisor() || !self.repo.has_commit(commit) {
            self.fetcher()?.fetch_to_depth(&[commit.to_string()], Some(1))?;
        }
        Ok(commit)
    }

    /// Where the checked-out commit left `branch`.
    fn fork_point(&self, branch: &str) -> Result<Oid> {
        if let Some(commit) = self.fork_point_in_clone(branch).filter(|_| self.repo.health() == Health::Whole) {
            return Ok(commit);
        }
        let (fetcher, branch_ref) = (self.fetcher()?, format!("refs/heads/{branch}"));
        for depth in DEPTHS {
            let fetched = fetcher.fetch_to_depth(&[branch_ref.clone(), self.checked_out.to_string()], depth)?;
            if let Some(commit) = fetched.get(&branch_ref).and_then(|tip| fetcher.merge_base(*tip, self.checked_out)) {
                return Ok(commit);
            }
        }
        Err(Error::new(format!("the change has no commit in common with {branch}")))
    }

    /// A fork's own branch of that name is not the target.
    fn fork_point_in_clone(&self, branch: &str) -> Option<Oid> {
        let is_fork = self.upstream.is_fork(self.repo);
        let tip = self.repo.raw().refname_to_id(&format!("refs/remotes/origin/{branch}")).ok().filter(|_| !is_fork)?;
        self.repo.raw().merge_base(tip, self.checked_out).ok()
    }

    fn fetcher(&self) -> Result<Fetcher> {
        let remote = self.upstream.remote(self.repo);
        Fetcher::new(self.repo, remote.ok_or_else(|| Error::new("the clone has no remote to fetch from"))?)
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use patchgate_git::parse_id;
    use tempfile::TempDir;

    use super::*;

    fn git(folder: &Path, command: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(folder).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", folder.join("none"));
        let output = git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(command.split(' '));
        let output = output.output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// `feature` has 10 commits and left `main` 2 commits ago. `queue` merges it after `ahead`.
    struct Server {
        folder: TempDir,
        path: PathBuf,
    }

    impl Server {
        fn new() -> Self {
            let folder = TempDir::new().unwrap();
            git(folder.path(), "init -q -b main server");
            let path = folder.path().join("server");
            let grow = |switch: &str, commits: usize| {
                git(&path, switch);
                (0..commits).for_each(|number| {
                    drop(git(&path, &format!("commit -q --allow-empty -m {}{number}", switch.len())))
                });
            };
            grow("status", 70);
            grow("switch -q -c feature", 10);
            grow("switch -q main", 2);
            grow("switch -q -c ahead main", 1);
            for (name, onto) in [("merged", "main"), ("queue", "ahead")] {
                git(&path, &format!("switch -q -c {name} {onto}"));
                git(&path, "merge -q --no-ff -m Merge feature");
            }
            Self { folder, path }
        }

        fn id(&self, name: &str) -> Option<Oid> {
            parse_id(&git(&self.path, &format!("rev-parse {name}")))
        }

        /// The base of a clone of the last commit of `branch`, which must come to no harm.
        fn base_of(&self, branch: &str, origin: Origin) -> Option<Oid> {
            let clone = TempDir::new_in(self.folder.path()).unwrap();
            git(clone.path(), &format!("clone -q --depth=1 --no-local -b {branch} ../server ."));
            let default_branch = Some("main".into());
            let upstream =
                Upstream { url: None, path: "acme/shop".into(), default_branch, login: None, whole_clone: "" };
            let base = in_ci(&Repo::open(clone.path()).unwrap(), &upstream, origin).unwrap();

            git(clone.path(), &format!("ls-tree {}", base.commit));
            git(clone.path(), "fsck --no-dangling");
            assert_eq!(git(clone.path(), "rev-list --count --all"), "1");
            assert!(!Repo::open(clone.path()).unwrap().has_commit(self.id("main~71").unwrap()));
            Some(base.commit)
        }
    }

    #[test]
    fn each_event_finds_its_base_in_a_shallow_clone_without_the_whole_history() {
        let server = Server::new();
        let pull = |merge_base| Origin::PullRequest { target: "main".into(), head: server.id("feature"), merge_base };
        let push = |branch: &str, before| Origin::Push { branch: Some(branch.into()), before };
        for (branch, origin, base) in [
            ("merged", pull(None), "main"),
            ("feature", pull(None), "main~2"),
            ("feature", pull(server.id("main~2")), "main~2"),
            ("queue", Origin::Queue { target: "main".into() }, "main"),
            ("feature", push("feature", server.id("feature^")), "main~2"),
            ("main", push("main", server.id("main~2")), "main~2"),
            ("main", push("main", None), "main^"),
        ] {
            assert_eq!(server.base_of(branch, origin), server.id(base), "{branch} against {base}");
        }
    }
}
