//! Which runs of `collect` count, and which a later one has replaced.

use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use patchgate_core::files;

use crate::manifest::Manifest;

#[derive(Debug, Clone)]
pub struct Run {
    pub folder: PathBuf,
    /// The folder as people know it.
    pub shown: String,
    pub manifest: Manifest,
    /// How the judged code differs from what it tested, if it does.
    pub change_since: Option<String>,
}

impl Run {
    /// `pytest (backend, shard 2/8)`.
    pub fn name(&self) -> String {
        let Manifest { runner, suite, shard, .. } = &self.manifest;
        let parts = suite.iter().cloned().chain(shard.map(|shard| format!("shard {shard}"))).join(", ");
        if parts.is_empty() { runner.clone() } else { format!("{runner} ({parts})") }
    }

    /// What takes the run out of the way.
    pub fn remedy(&self) -> String {
        // The action leaves a run without a command for a job that did not report.
        if self.manifest.command.is_empty() {
            return "run it again".into();
        }
        format!("run that command again, or delete {}", self.shown)
    }

    pub fn unfinished(&self) -> String {
        format!("the run of {} did not finish; {}", self.name(), self.remedy())
    }

    /// What the command said of errors, if `collect` kept any.
    pub fn error_lines(&self) -> String {
        let path = Some(self.folder.join(Manifest::ERRORS_FILE)).filter(|path| !path.is_symlink());
        path.and_then(|path| files::read_text(&path, files::MIB).ok()).unwrap_or_default()
    }

    pub fn was_running_at(&self, time: SystemTime) -> bool {
        self.manifest.ended.is_some_and(|ended| (self.manifest.started..=ended).contains(&DateTime::from(time)))
    }

    fn has_passed(&self) -> bool {
        self.manifest.exit_status == Some(0)
    }

    fn recency(&self) -> Recency {
        Recency { attempt: self.manifest.attempt, started: self.manifest.started, has_failed: !self.has_passed() }
    }
}

/// Orders runs from the oldest to the newest. In a tie, a failed one stands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Recency {
    attempt: u32,
    started: DateTime<Utc>,
    has_failed: bool,
}

/// On a laptop, a green run may be meant to replace a failed run of another command, and does not.
pub fn earlier_failure(runs: &[Run]) -> Option<String> {
    let local = || runs.iter().filter(|run| !run.manifest.is_from_ci() && run.manifest.shard.is_none());
    local().max_by_key(|run| run.recency()).filter(|newest| newest.has_passed())?;
    let failed = local().find(|run| run.manifest.exit_status.is_some_and(|status| status != 0))?;
    Some(format!("an earlier run of {} failed on this code, and still counts; {}", failed.name(), failed.remedy()))
}

/// The runs of `suite`. If no run names a suite, they serve any.
pub fn of_suite(mut runs: Vec<Run>, suite: Option<&str>) -> Vec<Run> {
    if suite.is_some() && runs.iter().any(|run| run.manifest.suite.is_some()) {
        runs.retain(|run| run.manifest.suite.as_deref() == suite);
    }
    runs
}

/// The runs that no later run of the same command replaces, in an order that does not depend on their folders' names.
pub fn latest(runs: Vec<Run>) -> Vec<Run> {
    let same_command = runs.into_iter().into_group_map_by(|run| {
        let Manifest { command, directory, suite, job, shard, .. } = run.manifest.clone();
        (command, directory, suite, job, shard)
    });
    let mut kept = same_command.into_values().flat_map(latest_of_command).collect_vec();
    kept.sort_by_cached_key(|run| (run.manifest.shard, run.name(), run.manifest.started, run.folder.clone()));
    kept
}

fn latest_of_command(mut runs: Vec<Run>) -> Vec<Run> {
    let current = runs.iter().filter(|run| run.change_since.is_none());
    let current_commits = current.map(|run| run.manifest.commit().map(str::to_owned)).collect_vec();
    if !current_commits.is_empty() {
        runs.retain(|run| current_commits.iter().any(|commit| commit.as_deref() == run.manifest.commit()));
    }
    // A cell is one machine's part of a matrix. Outside CI only the surroundings tell cells apart.
    let by_cell =
        runs.into_iter().into_group_map_by(|run| run.manifest.origin.clone().or(run.manifest.setting.clone()));
    let cells = by_cell.into_values().map(last_build).sorted_by_key(|cell| cell[0].recency());

    // Each cell of a later attempt is a second try of one earlier cell, and the others stand.
    let mut standing = Vec::<Vec<Run>>::new();
    for cell in cells {
        let new = &cell[0].manifest;
        let earlier = standing.iter().positions(|earlier| earlier[0].manifest.attempt < new.attempt);
        let likeness =
            |at: &usize| (standing[*at][0].manifest.setting == new.setting, !standing[*at].iter().all(Run::has_passed));
        if let Some(retried) = earlier.max_by_key(likeness) {
            standing.remove(retried);
        }
        standing.push(cell);
    }
    standing.concat()
}

/// The newest run, with the others of its CI build: a loop may run one command with several settings.
fn last_build(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| std::cmp::Reverse(run.recency()));
    let build = runs[0].manifest.build.clone();
    let together = runs.iter().take_while(|run| build.is_some() && run.manifest.build == build).count();
    runs.truncate(together.max(1));
    runs
}
