//! Whether the code changed after a plain report was written. Such a report does not say what it tested, so file
//! times and git's log of checkouts have to tell.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use git2::Oid;
use itertools::Itertools;
use patchgate_core::{Result, ci, is_code};
use patchgate_git::Revision;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::checkout::Checkout;
use super::names;
use crate::content::{Content, can_affect_tests};
use crate::judged::Judged;
use crate::paths::spelling::{ancestors, is_within};

/// Archives round times to two seconds.
pub const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// How long a test command may go on writing files, such as its coverage pages, after its report.
const WINDING_UP: Duration = Duration::from_secs(2);

/// A file that was written or deleted.
#[derive(Clone)]
struct Edit {
    path: String,
    at: SystemTime,
    /// The time may be that of a test command's own output.
    may_be_output: bool,
}

impl Edit {
    fn of_tracked_file(path: &str, at: SystemTime) -> Self {
        Self { path: path.to_owned(), at, may_be_output: false }
    }

    /// The last change of a file. One that is gone went no later than the last change of the folder above it.
    fn on_disk(path: &str, checkout: &Checkout) -> Option<Self> {
        let (dated, at) = ancestors(path).find_map(|path| Some((path, modified(&checkout.top.join(path))?)))?;
        let is_untracked = dated == path && !checkout.files.contains(path);
        let is_project_folder = checkout.project_of(dated) == dated;
        Some(Self { path: path.to_owned(), at, may_be_output: is_untracked || is_project_folder })
    }

    fn is_after(&self, time: SystemTime) -> bool {
        self.at > if self.may_be_output { time + WINDING_UP } else { time }
    }
}

/// When each file of the working tree last changed. Every list has the newest first.
pub struct Ages {
    cloned: Option<SystemTime>,
    committed: SystemTime,
    /// Files whose time shows a change by itself.
    rewritten: Vec<Edit>,
    /// Code by when its text was written, which for committed text is no later than its commit.
    authored: Vec<Edit>,
    /// What differs on disk from the judged commit, and since when.
    unjudged: Vec<Edit>,
    /// Each commit that has been checked out, and from when.
    checkouts: Vec<(SystemTime, Oid)>,
    /// For some of those commits, the files that have been switched since.
    switched: RefCell<FxHashMap<Oid, Vec<Edit>>>,
    /// When each project's newest report was written.
    last_reports: FxHashMap<String, SystemTime>,
}

impl Ages {
    #[tracing::instrument(name = "date the sources", skip_all)]
    pub fn read<'a>(checkout: &Checkout, judged: &Judged, reports: impl Iterator<Item = &'a Path>) -> Result<Self> {
        let (git, disk) = (judged.repo().raw(), judged.disk()?);
        let committed = from_git(git.find_commit(disk.commit_id()?)?.time());
        let in_ci = ci::is_job();

        // A CI job's later steps write all sorts of files, and often the same bytes again.
        let counts = |path: &&String| !in_ci || (is_code(path) && !disk.untracked.contains_key(*path));
        let uncommitted =
            disk.uncommitted().filter(counts).filter_map(|path| Edit::on_disk(path, checkout)).collect_vec();
        let clean = checkout.files.par_iter().filter(|path| disk.uncommitted_id(path).is_none());
        // A file that is clean and absent lies outside a sparse checkout.
        let clean = clean.filter_map(|path| Some(Edit::of_tracked_file(path, modified(&checkout.top.join(path))?)));
        let clean: Vec<_> = clean.collect();

        let mut authored =
            clean.iter().map(|edit| Edit::of_tracked_file(&edit.path, edit.at.min(committed))).collect_vec();
        let mut rewritten = if in_ci { Vec::new() } else { clean };
        let mut unjudged = Vec::new();
        match judged.revision() {
            Revision::WorkingTree => {
                authored.extend(uncommitted.iter().cloned());
                rewritten.extend(uncommitted);
            }
            // In CI the reports come from other jobs, whatever this one has checked out.
            Revision::Commit(_) if in_ci => {}
            Revision::Commit(_) => {
                let differing = disk.differences(&judged.content()?, git)?.into_iter().map(|file| file.path);
                unjudged.extend(differing.map(|path| {
                    let edited = disk.uncommitted_id(&path).and_then(|_| Edit::on_disk(&path, checkout));
                    edited.unwrap_or_else(|| Edit::of_tracked_file(&path, SystemTime::UNIX_EPOCH))
                }));
            }
        }
        for edits in [&mut rewritten, &mut authored, &mut unjudged] {
            edits.sort_unstable_by(|a, b| (Reverse(a.at), &a.path).cmp(&(Reverse(b.at), &b.path)));
        }

        let log = git.reflog("HEAD").ok();
        let entries = log.iter().flat_map(|log| log.iter());
        let checkouts = entries.map(|entry| (from_git(entry.committer().when()), entry.id_new())).collect();
        let in_git_folder = fs::read_dir(git.path()).into_iter().flatten().flatten();
        let cloned = in_git_folder.filter_map(|entry| arrived(&entry.path())).min();
        let dated = reports
            .filter_map(|path| Some((checkout.project_of(&checkout.relative(path)).to_owned(), modified(path)?)));
        let last_reports = dated.into_grouping_map().max().into_iter().collect();
        Ok(Self {
            cloned,
            committed,
            rewritten,
            authored,
            unjudged,
            checkouts,
            switched: RefCell::default(),
            last_reports,
        })
    }

    /// A file that changed after `report`. `inside` is the report's folder, unless it lies outside the repository.
    pub fn changed_after(
        &self,
        report: &Path,
        inside: Option<&str>,
        checkout: &Checkout,
        judged: &Judged,
    ) -> Option<String> {
        let (written, arrived) = (modified(report)?, arrived(report)?);
        let project = checkout.project_of(inside.unwrap_or_default());
        let first_after = |edits: &[Edit], time: SystemTime, counts: fn(&str) -> bool| {
            let mut later = edits.iter().take_while(|edit| edit.at > time).filter(|edit| edit.is_after(time));
            let matters = |edit: &&Edit| counts(&edit.path) && !self.is_tested_elsewhere(edit, project, checkout);
            later.find(matters).map(|edit| edit.path.clone())
        };
        // The files of a clone that is younger than the report are all newer than it, changed or not.
        let in_this_clone = || {
            self.cloned.filter(|cloned| *cloned <= arrived)?;
            first_after(&self.rewritten, arrived, is_input)
                .or_else(|| first_after(&self.switched_after(arrived, checkout, judged), arrived, is_input))
        };
        // A report that was unpacked or moved here keeps the time at which it was written.
        let since_written = || {
            let time = inside.map(|_| written + CLOCK_SLACK)?;
            first_after(&self.authored, time, is_code).or_else(|| {
                let mut deleted = (time < self.committed).then(|| self.switched_after(time, checkout, judged))?;
                deleted.retain(|edit| !checkout.files.contains(&edit.path));
                first_after(&deleted, time, is_code)
            })
        };
        in_this_clone().or_else(since_written)
    }

    /// The files that differ between the commit that was checked out at `time` and the present one.
    fn switched_after(&self, time: SystemTime, checkout: &Checkout, judged: &Judged) -> Vec<Edit> {
        // git's log cuts its times to whole seconds.
        let then = self.checkouts.iter().find(|(since, _)| *since + Duration::from_secs(1) <= time);
        // Within the first second, only the first checkout can be meant.
        let then = then.or(self.checkouts.last().filter(|(since, _)| *since <= time));
        let Some(&(_, commit)) = then else { return Vec::new() };
        let mut switched = self.switched.borrow_mut();
        switched.entry(commit).or_insert_with(|| switched_since(commit, checkout, judged).unwrap_or_default()).clone()
    }

    /// A file that was not as the judged commit has it when `report` was written.
    pub fn unjudged_at(&self, report: &Path) -> Option<&str> {
        let written = modified(report)? + CLOCK_SLACK;
        self.unjudged.iter().find(|edit| edit.at <= written && is_input(&edit.path)).map(|edit| edit.path.as_str())
    }

    /// Build tools rerun only the projects that an edit can reach, and keep the others' reports.
    fn is_tested_elsewhere(&self, edit: &Edit, report_project: &str, checkout: &Checkout) -> bool {
        let edited_project = checkout.project_of(&edit.path);
        !is_within(report_project, edited_project)
            && !is_within(edited_project, report_project)
            && edited_project != report_project
            && self.last_reports.get(edited_project).is_some_and(|written| *written >= edit.at)
            && !checkout.may_depend_on(report_project, edited_project)
    }
}

/// The files that differ between an earlier checkout and the present one, newest first.
fn switched_since(commit: Oid, checkout: &Checkout, judged: &Judged) -> Result<Vec<Edit>> {
    let git = judged.repo().raw();
    let present = Content::of_commit(git, judged.disk()?.commit_id()?)?;
    let differing = Content::of_commit(git, commit)?.differences(&present, git)?.into_iter();
    let edits = differing.filter_map(|file| Edit::on_disk(&file.path, checkout));
    Ok(edits.sorted_by_key(|edit| Reverse(edit.at)).collect())
}

/// Some projects commit their reports, which each run then rewrites.
fn is_input(path: &str) -> bool {
    let is_report = names::promises_coverage(path.as_ref()) || names::promises_results(path.as_ref());
    can_affect_tests(path) && !is_report
}

fn from_git(time: git2::Time) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(time.seconds().try_into().unwrap_or(0))
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).ok()?.modified().ok()
}

/// When a file was written or unpacked on this machine.
fn arrived(path: &Path) -> Option<SystemTime> {
    let found = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let placed = {
        use std::os::unix::fs::MetadataExt;
        Some(
            SystemTime::UNIX_EPOCH + Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?),
        )
    };
    #[cfg(not(unix))]
    let placed = found.created().ok();
    placed.max(found.modified().ok())
}
