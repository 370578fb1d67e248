//! The names of a project's files, which tell what runners it may use.

use std::path::{Path, PathBuf};

use patchgate_git::Repo;
use walkdir::WalkDir;

use patchgate_core::paths::relative;

/// Where git does not know the files, a look near the top is enough.
const DEPTH_WITHOUT_GIT: usize = 3;
const MAX_FILES_WITHOUT_GIT: usize = 20_000;

pub struct Project {
    pub root: PathBuf,
    /// From `root`, with forward slashes.
    pub files: Vec<String>,
}

impl Project {
    /// The files that git tracks under `root`, and new ones at its top.
    pub fn at(root: &Path) -> Self {
        let index = Repo::open(root).ok().and_then(|repo| repo.raw().index().ok());
        let entries = index.iter().flat_map(|index| index.iter());
        let mut files: Vec<String> = entries.map(|entry| String::from_utf8_lossy(&entry.path).into_owned()).collect();
        let depth = if files.is_empty() { DEPTH_WITHOUT_GIT } else { 1 };
        let on_disk = WalkDir::new(root).max_depth(depth).into_iter().flatten().take(MAX_FILES_WITHOUT_GIT);
        files.extend(on_disk.filter(|entry| entry.file_type().is_file()).map(|entry| relative(root, entry.path())));
        files.sort_unstable();
        files.dedup();
        Self { root: root.to_owned(), files }
    }

    pub fn has_file_ending(&self, endings: &[&str]) -> bool {
        self.files.iter().any(|path| endings.iter().any(|ending| path.ends_with(ending)))
    }
}
