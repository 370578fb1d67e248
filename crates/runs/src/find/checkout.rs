//! The working tree: which files git tracks, and which of the others may be reports.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::words::has_word;
use patchgate_core::{Result, paths};
use patchgate_git::Repo;

use super::listing::Listing;
use super::{names, patterns};
use crate::manifest::{Manifest, REPORTS_FOLDER};
use crate::paths::spelling::ancestors;

/// How far below a tracked folder the search goes.
const MAX_DEPTH: usize = 7;
const MAX_UNTRACKED_ENTRIES: usize = 500_000;
/// A build may leave any amount of XML and JSON, so only the nearest are opened.
const MAX_OTHER_FILES: usize = 2000;

/// Files that make their folder a project of its own.
const PROJECT_FILES: &[&str] = &[
    "Cargo.toml",
    "Gemfile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pubspec.yaml",
    "pyproject.toml",
    "requirements.txt",
    "setup.py",
];

#[derive(Default)]
pub struct Discovery {
    pub listing: Listing,
    /// Files without a report's usual name or place. They matter only if they turn out to hold a failure.
    pub others: Vec<PathBuf>,
    /// Why the search did not cover the whole checkout, if it did not.
    pub gave_up: Option<String>,
}

pub struct Checkout {
    pub top: PathBuf,
    /// The tracked files, from the top.
    pub files: HashSet<String>,
    folders: HashSet<String>,
    projects: HashSet<String>,
}

impl Checkout {
    pub fn open(repo: &Repo, top: &Path) -> Result<Self> {
        let files: HashSet<String> = repo.tracked_paths()?.into_iter().collect();
        let folders: HashSet<&str> = files.iter().flat_map(|file| ancestors(file).skip(1)).collect();
        let folders = folders.into_iter().map(str::to_owned).collect();
        let is_project_file = |name: &str| PROJECT_FILES.contains(&name) || name.ends_with(".csproj");
        let in_folders = files.iter().filter_map(|file| file.rsplit_once('/'));
        let projects = in_folders.filter(|(_, name)| is_project_file(name)).map(|(folder, _)| folder.into()).collect();
        Ok(Self { top: top.to_owned(), files, folders, projects })
    }

    /// Nearest first, so that one huge folder cannot hide the rest. Links are not followed.
    #[tracing::instrument(name = "discover reports", skip_all)]
    pub fn discover(&self) -> Discovery {
        let (mut listing, mut others) = (Listing::default(), Vec::new());
        let (mut queue, mut budget) = (VecDeque::from([(self.top.clone(), 0)]), MAX_UNTRACKED_ENTRIES);
        while let Some((folder, depth)) = queue.pop_front() {
            if depth > 0 && Manifest::is_in(&folder) {
                listing.runs.insert(folder);
                continue;
            }
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten().collect_vec();
            budget = budget.saturating_sub(if depth > 0 { entries.len() } else { 0 });
            for entry in entries.into_iter().sorted_by_cached_key(fs::DirEntry::file_name) {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                let relative = self.relative(&path);
                if kind.is_dir() && self.folders.contains(&relative) {
                    queue.push_front((path, 0));
                } else if kind.is_dir() && depth < MAX_DEPTH && budget > 0 && names::may_hold_reports(&path) {
                    queue.push_back((path, depth + 1));
                } else if kind.is_file() && !self.files.contains(&relative) {
                    if names::may_be_report(relative.as_ref()) {
                        listing.files.insert(path, false);
                    } else if names::may_hold_results(&path) && others.len() < MAX_OTHER_FILES {
                        others.push(path);
                    }
                }
            }
        }
        let gave_up = (budget == 0).then(|| {
            listing.runs.extend(patterns::runs_under(&self.top.join(REPORTS_FOLDER)));
            format!("the search for reports stopped after {MAX_UNTRACKED_ENTRIES} untracked files; name them with --junit and --coverage")
        });
        Discovery { listing, others, gave_up }
    }

    /// The nearest folder at or above `path` that has a package's manifest or a build file; else the top, as "".
    pub fn project_of<'a>(&self, path: &'a str) -> &'a str {
        ancestors(path).find(|folder| self.projects.contains(*folder)).unwrap_or_default()
    }

    /// Whether a manifest of `project` names the folder of `other`.
    pub fn may_depend_on(&self, project: &str, other: &str) -> bool {
        let manifests =
            PROJECT_FILES.iter().map(|name| paths::join(project, name)).filter(|path| self.files.contains(path));
        let mut texts = manifests.filter_map(|path| files::read_text(&self.top.join(path), MIB).ok());
        texts.any(|text| has_word(&text, paths::name(other)))
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.top).unwrap_or(path).iter().map(|part| part.to_string_lossy()).join("/")
    }
}
