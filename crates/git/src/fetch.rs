//! Fetching into a CI checkout, which libgit2 as built here cannot do.
//!
//! The checkout may belong to another user, and a pull request's code may have written its hooks
//! and settings. So git runs in an empty repository of our own that shares only the object store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use git2::{ObjectFormat, Oid, Repository, RepositoryInitOptions};
use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use tempfile::TempDir;

use super::Repo;

/// Lists the commits of a partial clone whose whole history has been fetched.
const FILLED_FILE: &str = "patchgate-filled";
const FETCHED: &str = "refs/fetched/";
const SETTINGS: [(&str, &str); 8] = [
    // Housekeeping there would see none of the checkout's refs, and prune its objects.
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("fetch.writeCommitGraph", "false"),
    // Loose objects would need new folders, which the checkout's owner could not delete.
    ("fetch.unpackLimit", "1"),
    ("core.hooksPath", "/dev/null"),
    ("protocol.version", "2"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
];

/// Where to fetch from.
pub struct Remote {
    pub url: String,
    /// git settings, such as credentials. They travel in the environment, not in arguments or files.
    pub settings: Vec<(String, String)>,
}

/// Fetches whole histories into one clone.
pub struct Fetcher {
    repo: Repo,
    remote: Remote,
    scratch: TempDir,
}

impl Fetcher {
    pub fn new(repo: &Repo, remote: Remote) -> Result<Self> {
        let scratch = TempDir::new().context("cannot make a temporary folder")?;
        let mut options = RepositoryInitOptions::new();
        options.bare(true).external_template(false).object_format(repo.raw().object_format());
        Repository::init_opts(scratch.path(), &options)?;
        // The server leaves out whatever these commits reach, so they must lack nothing.
        let (complete, cut) = match repo.has_promisor() {
            true => (read_ids(repo, FILLED_FILE), BTreeSet::new()),
            false => (tips(repo)?, read_ids(repo, "shallow")),
        };
        let refs = complete.iter().filter(|id| repo.has_commit(**id)).map(|id| format!("{id} refs/have/{id}\n"));
        files::write_atomically(&scratch.path().join("packed-refs"), refs.collect::<String>().as_bytes())?;
        write_ids(&scratch.path().join("shallow"), &cut)?;
        Ok(Self { repo: repo.reopen()?, remote, scratch })
    }

    /// Fetches refs, patterns of refs or commit ids, and gives the tip of everything fetched so far
    /// by its name on the remote. A pattern that matches nothing is no error.
    pub fn fetch(&self, wanted: &[String]) -> Result<BTreeMap<String, Oid>> {
        let fetched = self.run_fetch(wanted, None)?;
        self.record(&fetched)?;
        Ok(fetched)
    }

    /// Like [`Self::fetch`], with only the last `depth` commits of each, or all of them. The history
    /// that the checkout's own branches show stays as it is.
    pub fn fetch_to_depth(&self, wanted: &[String], depth: Option<u32>) -> Result<BTreeMap<String, Oid>> {
        let fetched = self.run_fetch(wanted, depth)?;
        let mut cut = parse_ids(&self.scratch.path().join("shallow"));
        cut.retain(|commit| self.lacks_a_parent(*commit));
        cut.extend(read_ids(&self.repo, "shallow"));
        write_ids(&self.repo.raw().commondir().join("shallow"), &cut)?;
        Ok(fetched)
    }

    /// The newest commit that both have, in the history that has been fetched.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        let output = self.git().arg("merge-base").args([one, other].map(|id| id.to_string())).output().ok()?;
        parse_id(String::from_utf8_lossy(&output.stdout).trim())
    }

    #[tracing::instrument(name = "fetch", skip_all)]
    fn run_fetch(&self, wanted: &[String], depth: Option<u32>) -> Result<BTreeMap<String, Oid>> {
        let mut git = self.git();
        git.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
        if let Some(depth) = depth {
            git.arg(format!("--depth={depth}"));
        } else if self.scratch.path().join("shallow").exists() {
            git.arg("--unshallow");
        }
        git.arg("patchgate").args(wanted.iter().map(|name| format!("+{name}:{FETCHED}{name}")));
        let output = git.output().context("cannot run git")?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr).replace(&self.remote.url, "the remote");
            let cause = said.lines().find_map(|line| line.strip_prefix("fatal: ")).unwrap_or(said.trim());
            return Err(Error::new(format!("git fetch failed: {cause}")));
        }
        let scratch = Repository::open_bare(self.scratch.path())?;
        let name_and_tip = |reference: git2::Reference| {
            Some((reference.name().ok()?.strip_prefix(FETCHED)?.to_owned(), reference.target()?))
        };
        let fetched = scratch.references()?.flatten().filter_map(name_and_tip).collect();
        Ok(fetched)
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.scratch.path()).stdin(Stdio::null());
        for name in ["GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_SHALLOW_FILE", "GIT_NAMESPACE"] {
            git.env_remove(name);
        }
        git.env("GIT_DIR", self.scratch.path())
            .env("GIT_OBJECT_DIRECTORY", self.repo.raw().commondir().join("objects"));
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("LC_ALL", "C");
        let own = self.remote.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let mut count: usize = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (key, value) in own.chain(SETTINGS).chain([("remote.patchgate.url", self.remote.url.as_str())]) {
            git.env(format!("GIT_CONFIG_KEY_{count}"), key).env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        git.env("GIT_CONFIG_COUNT", count.to_string());
        git
    }

    /// Tells the checkout which of its history is now whole.
    fn record(&self, fetched: &BTreeMap<String, Oid>) -> Result<()> {
        let folder = self.repo.raw().commondir();
        let mut cut = read_ids(&self.repo, "shallow");
        if !cut.is_empty() {
            cut.extend(parse_ids(&self.scratch.path().join("shallow")));
            cut.retain(|commit| self.lacks_a_parent(*commit));
            write_ids(&folder.join("shallow"), &cut)?;
        }
        if self.repo.has_promisor() {
            write_ids(&folder.join(FILLED_FILE), &fetched.values().copied().collect())?;
        }
        Ok(())
    }

    fn lacks_a_parent(&self, commit: Oid) -> bool {
        self.repo.recorded_parents(commit).into_iter().any(|parent| !self.repo.has_commit(parent))
    }
}

impl Repo {
    /// A commit's parents, even at the cut of a shallow clone, where libgit2 hides them.
    pub fn recorded_parents(&self, id: Oid) -> Vec<Oid> {
        let Ok(commit) = self.raw().find_commit(id) else { return Vec::new() };
        let header = String::from_utf8_lossy(commit.raw_header_bytes());
        header.lines().filter_map(|line| parse_id(line.strip_prefix("parent ")?)).collect()
    }

    pub fn has_commit(&self, id: Oid) -> bool {
        self.raw().find_commit(id).is_ok()
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.raw().graph_descendant_of(tip, commit).unwrap_or(false)
    }

    /// Whether the clone was made without some of its files.
    pub fn has_promisor(&self) -> bool {
        !self.settings(r"^(remote\..*\.promisor|extensions\.partialclone)$").is_empty()
    }

    /// Whether a fetch has filled this partial clone since its `HEAD` last moved.
    pub(crate) fn is_filled(&self) -> bool {
        self.resolve("HEAD").is_ok_and(|head| read_ids(self, FILLED_FILE).contains(&head))
    }

    /// The settings whose names match `pattern`.
    pub fn settings(&self, pattern: &str) -> Vec<(String, String)> {
        let mut found = Vec::new();
        let mut keep = |entry: &git2::ConfigEntry| {
            let value = if entry.has_value() { entry.value().ok() } else { Some("true") };
            found.extend(entry.name().ok().map(str::to_owned).zip(value.map(str::to_owned)));
        };
        if let Err(error) = self.raw().config().and_then(|config| config.entries(Some(pattern))?.for_each(&mut keep)) {
            tracing::debug!(%error, "the repository's settings were not read");
        }
        found
    }
}

/// A whole commit id. The hosts write one of zeros for "none".
pub fn parse_id(text: &str) -> Option<Oid> {
    let format = match text.len() {
        40 => ObjectFormat::Sha1,
        64 => ObjectFormat::Sha256,
        _ => return None,
    };
    Oid::from_str_ext(text, format).ok().filter(|id| !id.is_zero())
}

fn tips(repo: &Repo) -> Result<BTreeSet<Oid>> {
    let branches = repo.raw().branches(None)?.flatten().filter_map(|(branch, _)| branch.get().target());
    Ok(branches.chain(repo.resolve("HEAD")).collect())
}

fn read_ids(repo: &Repo, name: &str) -> BTreeSet<Oid> {
    parse_ids(&repo.raw().commondir().join(name))
}

fn parse_ids(path: &Path) -> BTreeSet<Oid> {
    fs::read_to_string(path).unwrap_or_default().lines().filter_map(parse_id).collect()
}

/// No ids means no file: git calls a repository shallow if the file is there at all.
fn write_ids(path: &Path, ids: &BTreeSet<Oid>) -> Result<()> {
    match ids.is_empty() {
        false => files::write_atomically(path, (ids.iter().join("\n") + "\n").as_bytes()),
        true if path.exists() => fs::remove_file(path).context(path.display()),
        true => Ok(()),
    }
}
