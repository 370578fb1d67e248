//! Looks for reports among the files that git does not track, and tells those of older sources.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use git2::{Status, StatusOptions};
use itertools::Itertools;
use patchgate_core::{Language, Result, is_code};
use patchgate_git::Repo;

use super::{Listing, names};
use crate::manifest::Manifest;
use crate::paths::spelling::{ancestors, is_within};

/// How far below a tracked folder the search goes.
const MAX_DEPTH: usize = 7;
const MAX_UNTRACKED_ENTRIES: usize = 500_000;
/// Archives round times to two seconds.
pub const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub struct Checkout {
    repo: Repo,
    top: PathBuf,
    files: HashSet<String>,
    folders: HashSet<String>,
}

impl Checkout {
    pub fn open(top: &Path) -> Result<Self> {
        let repo = Repo::open(top)?;
        let index = repo.index()?;
        let files: HashSet<String> = index.iter().map(|entry| String::from_utf8_lossy(&entry.path).into()).collect();
        let folders: HashSet<&str> = files.iter().flat_map(|file| ancestors(file).skip(1)).collect();
        let folders = folders.into_iter().map(str::to_owned).collect();
        Ok(Self { repo, top: top.to_owned(), files, folders })
    }

    /// Nearest first, so that one huge folder cannot hide the rest. Links are not followed.
    #[tracing::instrument(name = "discover reports", skip_all)]
    pub fn discover(&self, warnings: &mut Vec<String>) -> Listing {
        let mut listing = Listing::default();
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
                } else if kind.is_file() && !self.files.contains(&relative) && names::may_be_report(relative.as_ref()) {
                    listing.files.insert(path, false);
                }
            }
        }
        if budget == 0 {
            warnings.push(format!(
                "the search for reports stopped after {MAX_UNTRACKED_ENTRIES} untracked files; name them with --junit and --coverage"
            ));
        }
        listing
    }

    /// The nearest folder above a report that holds tracked files: the project that it is about.
    pub fn project_of(&self, report: &Path) -> String {
        ancestors(&self.relative(report))
            .skip(1)
            .find(|folder| self.folders.contains(*folder))
            .unwrap_or_default()
            .into()
    }

    /// The source and test files whose text is newer than `since`.
    pub fn edits(&self, since: SystemTime) -> Edits {
        let committed = self.repo.raw().head().and_then(|head| head.peel_to_commit()).map(|head| head.time().seconds());
        let committed = SystemTime::UNIX_EPOCH + Duration::from_secs(committed.unwrap_or(0).try_into().unwrap_or(0));
        let code = self.files.iter().filter(|file| Language::of(file).is_some());
        let touched = code
            .filter_map(|file| Some((modified(&self.top.join(file)).filter(|&at| at > since + CLOCK_SLACK)?, file)));
        let touched = touched.filter(|(_, file)| is_code(file)).collect_vec();
        let edited = if touched.is_empty() { HashSet::new() } else { self.uncommitted() };
        // A later CI job checks out new files and unpacks reports with their old times. Committed text
        // is never newer than its commit.
        let written = touched
            .into_iter()
            .map(|(at, file)| (if edited.contains(file) { at } else { at.min(committed) }, file.clone()));
        Edits(written.sorted().rev().collect())
    }

    /// A file in `project` that a switch away from `commit` rewrote after `report`. The commit that is checked out
    /// now may be older than the report, and then [`Self::edits`] sees nothing.
    pub fn switched_after(&self, report: &Path, commit: &str, project: &str) -> Option<String> {
        let git = self.repo.raw();
        let then = git.find_commit(commit.parse().ok()?).and_then(|commit| commit.tree()).ok()?;
        let now = git.head().and_then(|head| head.peel_to_tree()).ok()?;
        let (diff, written) = (git.diff_tree_to_tree(Some(&then), Some(&now), None).ok()?, modified(report)?);
        let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes().map(String::from_utf8_lossy));
        let mut code = paths.map(String::from).filter(|file| is_within(file, project) && is_code(file));
        code.find(|file| modified(&self.top.join(file)).is_some_and(|at| at > written))
    }

    fn uncommitted(&self) -> HashSet<String> {
        let statuses =
            self.repo.raw().statuses(Some(StatusOptions::new().exclude_submodules(true).update_index(false)));
        let edited = statuses.iter().flat_map(|all| all.iter()).filter(|entry| entry.status() != Status::CURRENT);
        edited.map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned()).collect()
    }

    fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.top).unwrap_or(path).iter().map(|part| part.to_string_lossy()).join("/")
    }
}

/// Newest first.
#[derive(Default)]
pub struct Edits(Vec<(SystemTime, String)>);

impl Edits {
    /// A file in `project` that changed after `report` was written.
    pub fn after(&self, report: &Path, project: &str) -> Option<&str> {
        let written = modified(report)? + CLOCK_SLACK;
        let later = self.0.iter().take_while(|(at, _)| *at > written);
        later.map(|(_, file)| file.as_str()).find(|file| is_within(file, project))
    }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}
