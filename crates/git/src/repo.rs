//! Opening a repository and naming its commits.

use std::fmt::{self, Display};
use std::path::Path;

use git2::{ErrorCode, Oid, Repository, RepositoryOpenFlags, Tree};
use patchgate_core::files::MIB;
use patchgate_core::{Error, Result};

/// A git repository, bare or not.
pub struct Repo(Repository);

/// How much of its history a clone has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Whole,
    /// Old commits are cut off.
    Shallow,
    /// Old files or trees may never have been downloaded.
    Partial,
}

/// One state of the repository's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Revision {
    Commit(Oid),
    /// Tracked files as they are on disk, and new source and test files that are not ignored.
    WorkingTree,
}

impl Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit(id) => f.write_str(short(&id.to_string())),
            Self::WorkingTree => f.write_str("working tree"),
        }
    }
}

/// A commit id as people quote it.
pub fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

impl Repo {
    /// Opens the repository at or above `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        // `Repository::discover` forgets the working tree of a `.git` that is a file.
        let no_ceilings: [&Path; 0] = [];
        Repository::open_ext(dir, RepositoryOpenFlags::CROSS_FS, no_ceilings).map(Self).map_err(|error| {
            match error.code() {
                ErrorCode::NotFound => Error::new(format!("{}: not a git repository", dir.display()))
                    .with_help("run patchgate inside a clone, or name one with --repo"),
                _ => Error::new(format!("{}: {}", dir.display(), error.message()))
                    .with_help("check that `git status` works there"),
            }
        })
    }

    /// Another handle, for another thread or to see what a fetch brought.
    pub fn reopen(&self) -> Result<Self> {
        let mut again = Repository::open(self.0.path())?;
        if let Some(top) = self.workdir().filter(|top| again.workdir() != Some(top)) {
            again.set_workdir(top, false)?;
        }
        Ok(Self(again))
    }

    pub fn raw(&self) -> &Repository {
        &self.0
    }

    /// The top of the working tree; a bare repository has none.
    pub fn workdir(&self) -> Option<&Path> {
        self.0.workdir()
    }

    pub fn health(&self) -> Health {
        if self.0.is_shallow() {
            Health::Shallow
        } else if self.has_promisor() && !self.is_filled() {
            Health::Partial
        } else {
            Health::Whole
        }
    }

    /// The commit that `name` means. A CI clone often has a branch only as `origin/name`.
    pub fn resolve(&self, name: &str) -> Result<Oid> {
        self.find(name).or_else(|| self.find(&format!("refs/remotes/origin/{name}"))).ok_or_else(|| {
            let help = match self.health() {
                _ if self.has_no_commits() => "the repository has no commits yet; make one first",
                Health::Shallow => DEEPEN,
                _ => "check the spelling, or run `git fetch`",
            };
            Error::new(format!("unknown revision `{name}`")).with_help(help)
        })
    }

    /// What `--head` stands for: the commit named, or else the working tree, or in a bare repository `HEAD`.
    pub fn head_revision(&self, named: Option<&str>) -> Result<Revision> {
        match named {
            None if self.workdir().is_some() => Ok(Revision::WorkingTree),
            _ => self.resolve(named.unwrap_or("HEAD")).map(Revision::Commit),
        }
    }

    /// The commit at `revision`; for the working tree, the one checked out.
    pub fn commit_at(&self, revision: Revision) -> Result<Oid> {
        match revision {
            Revision::Commit(id) => Ok(id),
            Revision::WorkingTree => self.resolve("HEAD"),
        }
    }

    /// The full name of the default branch's ref. The remote's copy comes first: it is what a
    /// pull request will meet.
    pub fn default_branch(&self) -> Option<String> {
        let target = |name: &str| Some(self.0.find_reference(name).ok()?.symbolic_target().ok()??.to_owned());
        let declared = [target("refs/remotes/origin/HEAD"), self.0.is_bare().then(|| target("HEAD")).flatten()];
        let configured = self.0.config().and_then(|config| config.get_string("init.defaultBranch")).ok();
        let names: Vec<&str> = ["main", "master", "trunk"].into_iter().chain(configured.as_deref()).collect();
        let usual = ["refs/remotes/origin", "refs/heads"]
            .into_iter()
            .flat_map(|place| names.iter().map(move |name| format!("{place}/{name}")));
        declared.into_iter().flatten().chain(usual).find(|name| self.find(name).is_some())
    }

    /// The tree of a commit, or the tree itself.
    pub fn tree(&self, id: Oid) -> Result<Tree<'_>> {
        Ok(self.0.find_object(id, None)?.peel_to_tree()?)
    }

    /// At least one, the newest first.
    pub(crate) fn merge_bases(&self, base: Oid, head: Oid) -> Result<Vec<Oid>> {
        self.0.merge_bases(base, head).map(|bases| bases.to_vec()).map_err(|error| {
            if error.code() != ErrorCode::NotFound {
                return error.into();
            }
            let help = match self.health() {
                Health::Shallow => DEEPEN,
                _ => "name the branch that this change starts from with --base",
            };
            let (base, head) = (Revision::Commit(base), Revision::Commit(head));
            Error::new(format!("{base} and {head} have no history in common")).with_help(help)
        })
    }

    /// libgit2's `is_empty` also wants the unborn branch to have the configured name.
    fn has_no_commits(&self) -> bool {
        self.0.head().is_err() && self.0.references().is_ok_and(|mut references| references.next().is_none())
    }

    fn find(&self, name: &str) -> Option<Oid> {
        Some(self.0.revparse_single(name).ok()?.peel_to_commit().ok()?.id())
    }
}

const DEEPEN: &str =
    "this clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)";

/// Extensions that change nothing for a reader, and that libgit2 refuses unless it is told so:
/// <https://git-scm.com/docs/git-config#Documentation/git-config.txt-extensions>.
const HARMLESS_EXTENSIONS: [&str; 4] = ["partialclone", "compatobjectformat", "submodulepathconfig", "noop-v1"];

/// Sets libgit2 up for a program that only reads repositories. It holds for the whole process, so only a program's
/// `main` should call it. Without it, libgit2 refuses another user's checkout and the `partialClone` extension.
///
/// # Safety
///
/// No other thread may be using libgit2.
pub unsafe fn configure_process() {
    // SAFETY: the caller promises that nothing reads these globals meanwhile.
    unsafe {
        // Containers often run as another user than the checkout's owner. The check guards against
        // hooks and programs named in the repository's settings, and libgit2 runs neither.
        let _ = git2::opts::set_verify_owner_validation(false);
        // git itself does not hash objects again when it reads them from a pack.
        git2::opts::strict_hash_verification(false);
        let _ = git2::opts::set_extensions(&HARMLESS_EXTENSIONS);
        // By default libgit2 keeps 256 MiB of objects and maps whole packs. A walk reads each object about once.
        let _ = git2::opts::set_cache_max_size(8 * MIB as isize);
        let _ = git2::opts::set_mwindow_size(4 * MIB as usize);
        let _ = git2::opts::set_mwindow_mapped_limit(56 * MIB as usize);
    }
}
