//! The content of a repository's files at one moment: a commit, and where the disk differed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use git2::{ObjectType, Oid, Repository, Tree};
use patchgate_core::files::MIB;
use patchgate_core::{FileKinds, Kind, Language, POLICY_FILE_NAMES, Result, is_code, paths};
use patchgate_git::{Repo, Uncommitted};
use serde::{Deserialize, Serialize};

/// Untracked data matters only if it is committed later, so little time is spent on it.
const MAX_UNTRACKED_DATA_FILES: usize = 2000;
const MAX_UNTRACKED_DATA_BYTES: u64 = 64 * MIB;

/// For each path, the id that git gives its bytes, or none if the file is absent.
pub type FileIds = BTreeMap<String, Option<String>>;

/// Enough to tell, in any clone that has the commit, what every file held.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub commit: String,
    pub tree: String,
    pub parents: Vec<String>,
    /// Tracked files that differ from the commit.
    pub edited: FileIds,
    /// Files that git neither tracks nor ignores.
    pub untracked: FileIds,
}

/// Which untracked files to record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    Code,
    CodeAndData,
}

/// A file that differs between two contents, with its id in the later one.
pub struct Difference {
    pub path: String,
    pub later: Option<String>,
}

impl Content {
    pub(crate) fn of_commit(git: &Repository, id: Oid) -> Result<Self> {
        let commit = git.find_commit(id)?;
        // In a shallow clone libgit2 hides the parents, but the commit's text still names them.
        let header = String::from_utf8_lossy(commit.raw_header_bytes());
        let parents = header.lines().filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect();
        Ok(Self { commit: id.to_string(), tree: commit.tree_id().to_string(), parents, ..Self::default() })
    }

    /// The working tree as it is now.
    #[tracing::instrument(name = "read the working tree", skip_all)]
    pub fn on_disk(repo: &Repo, wanted: Untracked) -> Result<Self> {
        let git = repo.raw();
        let mut content = Self::of_commit(git, repo.resolve("HEAD")?)?;
        let Some(top) = repo.workdir() else { return Ok(content) };
        let (mut data_files, mut data_bytes) = (0, 0);
        for Uncommitted { path, is_untracked } in repo.uncommitted()? {
            let file = top.join(&path);
            if !is_untracked {
                content.edited.insert(path, id_on_disk(&file));
            } else if is_code(&path) {
                content.untracked.insert(path, id_on_disk(&file));
            } else if wanted == Untracked::CodeAndData && data_files < MAX_UNTRACKED_DATA_FILES {
                let Some(found) = file.symlink_metadata().ok().filter(|found| !found.is_dir()) else { continue };
                if data_bytes + found.len() <= MAX_UNTRACKED_DATA_BYTES {
                    data_files += 1;
                    data_bytes += found.len();
                    content.untracked.insert(path, id_on_disk(&file));
                }
            }
        }
        Ok(content)
    }

    /// The files that differ in `later`, in the order of their paths. It fails if the clone lacks either tree.
    pub(crate) fn differences(&self, later: &Self, git: &Repository) -> Result<Vec<Difference>> {
        let (own_tree, later_tree) = (self.find_tree(git)?, later.find_tree(git)?);
        let mut paths: BTreeSet<String> = self.uncommitted().chain(later.uncommitted()).cloned().collect();
        if self.tree != later.tree {
            let diff = git.diff_tree_to_tree(Some(&own_tree), Some(&later_tree), None)?;
            let changed = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
            paths.extend(changed.map(|path| String::from_utf8_lossy(path).into_owned()));
        }
        let differing = paths.into_iter().filter_map(|path| {
            let id = later.id_of(&path, &later_tree);
            (id != self.id_of(&path, &own_tree)).then_some(Difference { path, later: id })
        });
        Ok(differing.collect())
    }

    pub(crate) fn find_tree<'a>(&self, git: &'a Repository) -> Result<Tree<'a>> {
        Ok(git.find_tree(self.tree.parse()?)?)
    }

    /// The paths that may differ from the commit.
    pub(crate) fn uncommitted(&self) -> impl Iterator<Item = &String> {
        self.edited.keys().chain(self.untracked.keys())
    }

    /// The id of a file that is edited or untracked.
    pub(crate) fn uncommitted_id(&self, path: &str) -> Option<&Option<String>> {
        self.edited.get(path).or_else(|| self.untracked.get(path))
    }

    fn id_of(&self, path: &str, tree: &Tree) -> Option<String> {
        self.uncommitted_id(path).cloned().unwrap_or_else(|| id_in_tree(tree, path))
    }
}

pub fn id_in_tree(tree: &Tree, path: &str) -> Option<String> {
    let entry = tree.get_path(Path::new(path)).ok().filter(|entry| entry.kind() != Some(ObjectType::Tree))?;
    Some(entry.id().to_string())
}

/// The id of the bytes as they lie, before any filter or change of line ends.
pub fn id_on_disk(file: &Path) -> Option<String> {
    let kind = file.symlink_metadata().ok()?.file_type();
    let id = if kind.is_symlink() {
        Oid::hash_object(ObjectType::Blob, fs::read_link(file).ok()?.as_os_str().as_encoded_bytes())
    } else if kind.is_file() {
        Oid::hash_file(ObjectType::Blob, file)
    } else {
        return submodule_id(file);
    };
    Some(id.ok()?.to_string())
}

/// A submodule's commit, with its own edits if it has any.
fn submodule_id(folder: &Path) -> Option<String> {
    let repo = Repo::open(folder).ok().filter(|_| folder.join(".git").exists())?;
    let Content { commit, edited, .. } = Content::on_disk(&repo, Untracked::Code).ok()?;
    if edited.is_empty() {
        return Some(commit);
    }
    let state = serde_json::to_vec(&(commit, edited)).ok()?;
    Some(Oid::hash_object(ObjectType::Blob, &state).ok()?.to_string())
}

/// Whether a change to this file could change a test's verdict. Only prose and the gate's own settings cannot.
pub fn can_affect_tests(path: &str) -> bool {
    let is_prose = FileKinds::default().of(path) == Kind::Docs && Language::of(path).is_none();
    let is_bookkeeping = matches!(paths::name(path), ".gitignore" | "CODEOWNERS");
    !is_prose && !is_bookkeeping && !POLICY_FILE_NAMES.contains(&path)
}
