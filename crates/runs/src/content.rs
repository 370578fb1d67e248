//! The content of a repository's files at one moment: a commit, and where the disk differed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use git2::{FileMode, ObjectFormat, ObjectType, Oid, Repository, Tree};
use patchgate_core::files::MIB;
use patchgate_core::{Error, FileKinds, Kind, Language, POLICY_FILE_NAMES, Result, is_code, paths};
use patchgate_git::{Repo, Uncommitted, parse_id};
use serde::{Deserialize, Serialize};

/// Untracked data matters only if it is committed later, so little time is spent on it.
const MAX_UNTRACKED_DATA_FILES: usize = 2000;
const MAX_UNTRACKED_DATA_BYTES: u64 = 64 * MIB;

/// Follows the id of a file that can be run as a program.
const EXECUTABLE: &str = " executable";

/// Below these, even Markdown is what a program reads.
const DATA_FOLDERS: [&str; 4] = ["templates", "prompts", "fixtures", "resources"];
const PICTURES: [&str; 6] = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"];

/// For each path, the id that git gives its bytes and whether it is executable, or none if the file is absent.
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
        let id_on_disk = |file: &Path| id_on_disk(file, git.object_format());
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
        Ok(git.find_tree(object_id(&self.tree)?)?)
    }

    pub(crate) fn commit_id(&self) -> Result<Oid> {
        object_id(&self.commit)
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

fn object_id(text: &str) -> Result<Oid> {
    parse_id(text).ok_or_else(|| Error::new("a run names no commit of git's"))
}

/// Whether two ids are of the same bytes, executable or not.
pub fn have_same_bytes(one: &str, other: &str) -> bool {
    one.trim_end_matches(EXECUTABLE) == other.trim_end_matches(EXECUTABLE)
}

fn file_id(bytes: Oid, is_executable: bool) -> String {
    format!("{bytes}{}", if is_executable { EXECUTABLE } else { "" })
}

pub fn id_in_tree(tree: &Tree, path: &str) -> Option<String> {
    let entry = tree.get_path(Path::new(path)).ok().filter(|entry| entry.kind() != Some(ObjectType::Tree))?;
    Some(file_id(entry.id(), entry.filemode() == i32::from(FileMode::BlobExecutable)))
}

/// The id of the bytes as they lie, before any filter or change of line ends.
pub fn id_on_disk(file: &Path, format: ObjectFormat) -> Option<String> {
    let found = file.symlink_metadata().ok()?;
    if found.is_symlink() {
        let target = fs::read_link(file).ok()?;
        Some(Oid::hash_object_ext(ObjectType::Blob, target.as_os_str().as_encoded_bytes(), format).ok()?.to_string())
    } else if found.is_file() {
        let is_executable = cfg_select! {
            unix => std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0,
            _ => false,
        };
        Some(file_id(Oid::hash_file_ext(ObjectType::Blob, file, format).ok()?, is_executable))
    } else {
        submodule_id(file)
    }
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
    let lies_in = |names: &[&str]| path.split('/').any(|folder| names.contains(&folder));
    let is_picture_of_docs = lies_in(&["docs", "doc"]) && PICTURES.iter().any(|ending| path.ends_with(ending));
    let is_prose = match FileKinds::default().of(path) {
        Kind::Docs => Language::of(path).is_none() && (!lies_in(&DATA_FOLDERS) || lies_in(&["docs", "doc"])),
        Kind::Other => is_picture_of_docs,
        _ => false,
    };
    let is_bookkeeping = matches!(paths::name(path), ".gitignore" | "CODEOWNERS");
    !is_prose && !is_bookkeeping && !POLICY_FILE_NAMES.contains(&path)
}
