//! The files at one revision.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use git2::{ErrorCode, ObjectType, Odb, Oid, StatusOptions};
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, FileKinds, Result, files, is_code, text};

use super::index::skips_worktree;
use super::{Change, Repo, Revision};

/// Larger files are not read. GitHub refuses a push that holds one.
pub(crate) const MAX_FILE_BYTES: u64 = 100 * MIB;

/// The files at one revision. It reads nothing outside the repository, whatever path it is given.
pub struct Snapshot {
    repo: Mutex<Repo>,
    revision: Revision,
    /// Regular files only, with their blob unless they are on disk.
    listing: OnceLock<Result<BTreeMap<String, Option<Oid>>>>,
    /// Paths among which are all the untracked files, if those are known without a search.
    changed: Option<Vec<String>>,
    /// The working tree's real path.
    top: OnceLock<Result<PathBuf>>,
}

impl Snapshot {
    pub fn new(repo: &Repo, revision: Revision) -> Result<Self> {
        Ok(Self {
            repo: Mutex::new(repo.reopen()?),
            revision,
            listing: OnceLock::new(),
            changed: None,
            top: OnceLock::new(),
        })
    }

    /// The files as a change leaves them. The change has found the untracked ones already.
    pub(crate) fn after(repo: &Repo, change: &Change) -> Result<Self> {
        let changed = change.files.iter().map(|file| file.path.clone()).collect();
        Ok(Self { changed: Some(changed), ..Self::new(repo, change.head)? })
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Every regular file's path, sorted.
    pub fn paths(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.listing()?.keys().map(String::as_str))
    }

    /// A regular file's bytes, or `None` if the revision has no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let id = match (self.revision, self.listing.get()) {
            (Revision::Commit(commit), None) => blob_at(&self.repo(), commit, path)?,
            _ => match self.listing()?.get(path) {
                Some(None) => return self.read_from_disk(path),
                listed => listed.copied().flatten(),
            },
        };
        let repo = self.repo();
        let (Some(id), odb) = (id, repo.raw().odb()?) else { return Ok(None) };
        let bytes = read_blob(&odb, id).context(format_args!("{path} at {}", self.revision));
        bytes.map(Some).map_err(|error| match repo.has_promisor() && !odb.exists(id) {
            true => error.with_help(format!("this is a partial clone; `git show {id}` downloads the file")),
            false => error,
        })
    }

    /// Like [`Self::read`], decoded, with its lines numbered as a [`crate::Hunk`] has them.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.read(path)?.map(|bytes| text::readable(&text::normalise(path, bytes)).into_owned()))
    }

    /// Whether anything stands at `path`: also a link or a folder, or a link or submodule above it.
    pub fn has_entry(&self, path: &str) -> Result<bool> {
        let repo = self.repo();
        let Revision::Commit(commit) = self.revision else {
            return Ok(workdir(&repo)?.join(path).is_symlink() || workdir(&repo)?.join(path).exists());
        };
        let tree = repo.tree(commit)?;
        let mut above = Path::new(path).ancestors().skip(1).filter_map(|folder| tree.get_path(folder).ok());
        Ok(tree.get_path(Path::new(path)).is_ok() || above.any(|entry| entry.kind() != Some(ObjectType::Tree)))
    }

    /// File kinds as this revision's `.gitattributes` declares them.
    pub fn file_kinds(&self) -> Result<FileKinds> {
        Ok(FileKinds::with_attributes(&self.text(".gitattributes")?.unwrap_or_default()))
    }

    fn read_from_disk(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let find_top = || workdir(&self.repo())?.canonicalize().context("the working tree");
        let top = self.top.get_or_init(find_top).as_ref().map_err(Error::clone)?;
        // A link, in the file's place or a folder's, could lead anywhere.
        match top.join(path).canonicalize() {
            Ok(real) if real.starts_with(top) && real.is_file() => files::read(&real, MAX_FILE_BYTES).map(Some),
            _ => Ok(None),
        }
    }

    fn listing(&self) -> Result<&BTreeMap<String, Option<Oid>>> {
        let list = || match self.revision {
            Revision::Commit(commit) => list_commit(&self.repo(), commit),
            Revision::WorkingTree => list_working_tree(&self.repo(), self.changed.clone()),
        };
        self.listing.get_or_init(list).as_ref().map_err(Error::clone)
    }

    fn repo(&self) -> MutexGuard<'_, Repo> {
        self.repo.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn workdir(repo: &Repo) -> Result<&Path> {
    repo.workdir().ok_or_else(|| {
        Error::new(format!("{}: a bare repository has no working tree", repo.raw().path().display()))
            .with_help("name a commit with --head")
    })
}

pub(crate) fn read_blob(odb: &Odb, id: Oid) -> Result<Vec<u8>> {
    let (size, _) = odb.read_header(id).map_err(|_| Error::new("its content is not in this clone"))?;
    if size as u64 > MAX_FILE_BYTES {
        return Err(Error::new(format!("larger than the limit of {} MiB", MAX_FILE_BYTES / MIB)));
    }
    Ok(odb.read(id)?.data().to_vec())
}

/// Whether an untracked file is part of a change in progress, rather than a tool's leftovers.
pub(crate) fn is_new_code(path: &str) -> bool {
    patchgate_core::POLICY_FILE_NAMES.contains(&path) || is_code(path)
}

fn is_regular(mode: u32) -> bool {
    mode & 0o170_000 == 0o100_000
}

fn blob_at(repo: &Repo, commit: Oid, path: &str) -> Result<Option<Oid>> {
    let tree = repo.tree(commit)?;
    if !Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
        return Ok(None);
    }
    match tree.get_path(Path::new(path)) {
        Ok(entry) => Ok(is_regular(entry.filemode() as u32).then(|| entry.id())),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn list_commit(repo: &Repo, commit: Oid) -> Result<BTreeMap<String, Option<Oid>>> {
    let mut found = Vec::new();
    // `Tree::walk` gives up on a folder whose name is not UTF-8.
    let mut folders = vec![(String::new(), repo.raw().find_commit(commit)?.tree_id())];
    while let Some((folder, tree)) = folders.pop() {
        for entry in &repo.raw().find_tree(tree)? {
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            if entry.kind() == Some(ObjectType::Tree) {
                folders.push((path + "/", entry.id()));
            } else if is_regular(entry.filemode() as u32) {
                found.push((path, Some(entry.id())));
            }
        }
    }
    Ok(found.into_iter().collect())
}

fn list_working_tree(repo: &Repo, changed: Option<Vec<String>>) -> Result<BTreeMap<String, Option<Oid>>> {
    let top = workdir(repo)?;
    let index = repo.index()?;
    let on_disk = |path: &String| fs::symlink_metadata(top.join(path)).is_ok_and(|found| found.is_file());
    let tracked = index.iter().filter(|entry| is_regular(entry.mode)).filter_map(|entry| {
        let path = String::from_utf8_lossy(&entry.path).into_owned();
        if on_disk(&path) { Some((path, None)) } else { skips_worktree(&entry).then_some((path, Some(entry.id))) }
    });
    let untracked = changed.map_or_else(|| find_untracked(repo), Ok)?;
    let untracked = untracked.into_iter().filter(|path| is_new_code(path) && on_disk(path));
    Ok(tracked.chain(untracked.map(|path| (path, None))).collect())
}

fn find_untracked(repo: &Repo) -> Result<Vec<String>> {
    let statuses = repo.raw().statuses(Some(
        StatusOptions::new()
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .exclude_submodules(true)
            .update_index(false),
    ))?;
    let untracked = statuses.iter().filter(|entry| entry.status().is_wt_new());
    Ok(untracked.map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned()).collect())
}
