//! Which runs of `collect` count, and which shards are missing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::words::{count, some_of};

use crate::manifest::Manifest;

#[derive(Debug, Clone)]
pub struct Run {
    pub folder: PathBuf,
    pub manifest: Manifest,
}

impl Run {
    /// `pytest (backend, shard 2/8)`.
    pub fn name(&self) -> String {
        let Manifest { runner, suite, shard, .. } = &self.manifest;
        let parts = suite.iter().cloned().chain(shard.map(|shard| format!("shard {shard}"))).join(", ");
        if parts.is_empty() { runner.clone() } else { format!("{runner} ({parts})") }
    }

    pub(super) fn unfinished(&self) -> String {
        format!("the run of {} did not finish; run it again", self.name())
    }

    fn job(&self) -> (&str, Option<&str>, Option<&str>, &str) {
        let Manifest { runner, suite, job, directory, .. } = &self.manifest;
        (runner, suite.as_deref(), job.as_deref(), directory)
    }
}

/// The runs of `suite`. If no run names a suite, they serve any.
pub fn of_suite(mut runs: Vec<Run>, suite: Option<&str>) -> Vec<Run> {
    if suite.is_some() && runs.iter().any(|run| run.manifest.suite.is_some()) {
        runs.retain(|run| run.manifest.suite.as_deref() == suite);
    }
    runs
}

/// The runs that no later one replaces, in an order that does not depend on their folders' names.
pub fn latest(runs: &[Run]) -> Vec<Run> {
    let age = |run: &Run| (run.manifest.attempt, run.manifest.started, run.manifest.exit_status != Some(0));
    let mut kept = Vec::new();
    for job in runs.iter().into_group_map_by(|run| run.job()).into_values() {
        let Some(newest) = job.iter().max_by_key(|run| age(run)).map(|run| &run.manifest) else { continue };
        let layout = |manifest: &Manifest| (manifest.commit.clone(), manifest.shard.map(|shard| shard.total));
        // In CI, one job can run several commands; elsewhere, these are left from other sources or another split.
        let current = job.iter().filter(|run| run.manifest.origin.is_some() || layout(&run.manifest) == layout(newest));
        for shard in current.into_group_map_by(|run| run.manifest.shard).into_values() {
            let last_attempt = shard.into_iter().max_set_by_key(|run| run.manifest.attempt).into_iter();
            let origins = last_attempt.into_group_map_by(|run| &run.manifest.origin).into_values();
            for same in origins {
                let Some(&&last) = same.iter().max_by_key(|run| age(run)) else { continue };
                let together = |run: &Run| run.manifest.build.is_some() && run.manifest.build == last.manifest.build;
                kept.extend(
                    same.iter().filter(|run| run.folder == last.folder || together(run)).map(|&&run| run.clone()),
                );
            }
        }
    }
    kept.sort_by_cached_key(|run| (run.manifest.shard, run.name(), run.manifest.started, run.folder.clone()));
    kept
}

/// Why the runs are not a whole suite, if they are not.
pub fn missing_shards(runs: &[Run], expected: Option<u32>) -> Option<String> {
    let sharded = runs.iter().filter_map(|run| Some((run.manifest.shard?, run))).collect_vec();
    let splits =
        sharded.iter().into_group_map_by(|(shard, run)| (&run.manifest.suite, &run.manifest.runner, shard.total));
    for ((suite, runner, total), split) in splits.iter().sorted_by_key(|(key, _)| *key) {
        // Shards may each have a job's name. Where two jobs have the same shard, each must have them all.
        let jobs_repeat =
            !split.iter().map(|(shard, run)| (shard, run.job())).unique().map(|(shard, _)| shard).all_unique();
        let jobs = split.iter().into_group_map_by(|(_, run)| jobs_repeat.then(|| run.job()));
        for (job, present) in jobs.iter().sorted_by_key(|(job, _)| *job) {
            let present: BTreeSet<u32> = present.iter().map(|(shard, _)| shard.index).collect();
            let missing = (1..=*total).filter(|index| !present.contains(index));
            let missing = missing.map(|index| format!("{index}/{total}")).collect_vec();
            if !missing.is_empty() {
                let owner =
                    suite.as_deref().into_iter().chain(job.and_then(|job| job.2)).pad_using(1, |_| runner).join(", ");
                return Some(format!("{} of {owner}; {GATHER}", none_from(&missing)));
            }
        }
    }
    let expected = expected.filter(|&expected| !sharded.iter().any(|(shard, _)| shard.total == expected))?;
    (!sharded.is_empty() || runs.len() < expected as usize).then(|| {
        format!("{expected} shards are expected, but no run is one of {expected}; run each with `collect --shard I/{expected}`")
    })
}

const GATHER: &str = "make this job wait for every shard and download its reports";

fn none_from(shards: &[String]) -> String {
    format!("no report from shard{} {}", if shards.len() == 1 { "" } else { "s" }, some_of(shards, 10))
}

/// The same without manifests, where a shard is a file or a folder of files. The search for them began at `starts`.
pub fn missing_files(files: &[&Path], starts: &[PathBuf], expected: u32) -> Option<String> {
    let mut common =
        files.first()?.ancestors().skip(1).find(|folder| files.iter().all(|file| file.starts_with(folder)))?;
    // If only one shard reported, what its files have in common is its own folder.
    let starts = starts.iter().map(|start| start.strip_prefix(".").unwrap_or(start));
    if let Some(start) = starts.filter(|start| common.starts_with(start)).max() {
        let numbered =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().iter().any(u8::is_ascii_digit));
        let own = common.ancestors().take_while(|folder| *folder != start).filter(|folder| numbered(folder)).last();
        let plain_files = files.iter().any(|file| file.parent() == Some(common) && !numbered(file));
        common =
            own.or(Some(common).filter(|_| plain_files && common != start)).and_then(Path::parent).unwrap_or(common);
    }
    let shards = files.iter().filter_map(|file| file.strip_prefix(common).ok()?.iter().next()).unique();
    let shards = shards.map(|name| name.to_string_lossy()).collect_vec();
    if expected <= 1 || shards.len() == expected as usize {
        return None;
    }
    if shards.len() > expected as usize {
        return Some(format!(
            "cannot tell whether {} come from all {expected} shards; give each shard one file or one folder, or use `collect --shard`",
            count(files.len(), "JUnit file")
        ));
    }
    let number = |name: &str| name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
    let numbers: BTreeSet<u32> = shards.iter().filter_map(|name| number(name)).filter(|&n| n <= expected).collect();
    let first = u32::from(!numbers.contains(&0));
    let missing =
        (first..first.saturating_add(expected)).filter(|n| !numbers.contains(n)).take(10_000).map(|n| n.to_string());
    let which = if numbers.len() == shards.len() {
        none_from(&missing.collect_vec())
    } else {
        format!("found {}", some_of(&shards, 10))
    };
    Some(format!("only {} of {expected} shards reported: {which}; {GATHER}", shards.len()))
}
