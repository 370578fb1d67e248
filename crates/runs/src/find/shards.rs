//! Which shards of a suite have not reported.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::words::{count, some_of};

use super::runs::Run;
use crate::manifest::Manifest;

/// Why the runs are not a whole suite, if they are not.
pub fn missing_shards(runs: &[Run], expected: Option<u32>) -> Option<String> {
    let sharded = runs.iter().map(|run| &run.manifest).filter_map(|run| Some((run.shard?.total, run))).collect_vec();
    let splits = sharded.iter().copied().into_group_map_by(|&(total, run)| (&run.suite, run.command.first(), total));
    for ((_, _, total), split) in splits.into_iter().sorted_by_key(|(key, _)| *key) {
        // Two runners behind one launcher are two splits. But a wrapper may start other runners in each shard.
        let has_one_runner_each = split.iter().all(|(_, run)| run.runners.len() == 1);
        let by_runner =
            split.into_iter().map(|(_, run)| run).into_group_map_by(|run| has_one_runner_each.then_some(&run.runner));
        let mut by_runner = by_runner.into_iter().sorted_by_key(|(runner, _)| *runner);
        if let Some(gap) = by_runner.find_map(|(_, runs)| missing_from(&runs, total)) {
            return Some(gap);
        }
    }
    let expected = expected.filter(|&expected| !sharded.iter().any(|&(total, _)| total == expected))?;
    (!sharded.is_empty() || runs.len() < expected as usize).then(|| {
        format!("{expected} shards are expected, but no run is one of {expected}; run each with `collect --shard I/{expected}`")
    })
}

/// Shards may each have a job's name. Where two jobs have the same shard, each must have them all.
fn missing_from(split: &[&Manifest], total: u32) -> Option<String> {
    let shards_by_job = split.iter().map(|run| (run.shard, &run.job)).unique();
    let jobs_repeat = !shards_by_job.map(|(shard, _)| shard).all_unique();
    let jobs = split.iter().into_group_map_by(|run| run.job.as_deref().filter(|_| jobs_repeat));
    jobs.into_iter().sorted_by_key(|(job, _)| *job).find_map(|(job, runs)| {
        let present: BTreeSet<u32> = runs.iter().filter_map(|run| Some(run.shard?.index)).collect();
        let missing = (1..=total).filter(|index| !present.contains(index));
        let missing = missing.map(|index| format!("{index}/{total}")).collect_vec();
        let owner = runs[0].suite.as_deref().into_iter().chain(job).pad_using(1, |_| &runs[0].runner).join(", ");
        (!missing.is_empty()).then(|| format!("{} of {owner}; {GATHER}", none_from(&missing)))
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
