//! The forward pass: records each commit's edits, then measures it and traces it if it is a fix.

use git2::Oid;
use itertools::Itertools;
use patchgate_core::{Result, progress};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::diff::{self, Detail, FileEdit, Objects, Readers, Request, Unread};
use super::fixes::{self, Reference, Topic};
use super::origins::{self, Before, Ignored};
use super::store::{Commit, Node, Store};
use super::window::Header;
use super::{Rules, measure, szz};

/// Commits whose changed lines are in memory at once.
const BATCH: usize = 2048;
/// A batch with more lines is tried again with fewer commits. A bot that rewrites a data file makes such batches.
const BATCH_LINES: usize = if cfg!(test) { 100 } else { 3_000_000 };
/// Neighbouring commits share most of their trees, so one thread takes several.
const RUN: usize = 64;

/// A commit that has been read but not compared.
struct Planned {
    is_fix: bool,
    is_by_bot: bool,
    references: Vec<Reference>,
    topic: Topic,
    ignore_file: Option<Oid>,
    /// One for each parent of a merge that blends files; otherwise one.
    requests: Vec<Request>,
}

/// A commit that has been stored, but not measured or traced. It is no merge.
struct Recorded {
    node: Node,
    ignore_file: Option<Oid>,
    files: Vec<FileEdit>,
}

/// Adds commits, given parents first. `check` may stop the walk after any batch.
#[tracing::instrument(name = "walk", skip_all, fields(commits = missing.len()))]
pub(super) fn extend(
    store: &mut Store,
    readers: &Readers,
    rules: &Rules,
    missing: &[Header],
    check: impl Fn(&Store) -> Result<()>,
) -> Result<()> {
    let bar = progress::bar("reading history", missing.len());
    let (mut left, mut size) = (missing, BATCH);
    while !left.is_empty() {
        let (batch, rest) = left.split_at(size.min(left.len()));
        let plan_run = |run: &[Header]| {
            let objects = readers.get();
            run.iter().map(|header| plan(&objects, rules, header)).collect_vec()
        };
        let planned: Vec<_> = batch.par_chunks(RUN).flat_map_iter(plan_run).collect();
        let mut planned: Vec<Planned> = planned.into_iter().try_collect()?;
        let counts = planned.iter().map(|plan| plan.requests.len()).collect_vec();
        let requests = planned.iter_mut().flat_map(|plan| plan.requests.drain(..)).collect();
        let most_lines = if batch.len() > 1 { BATCH_LINES } else { usize::MAX };
        let Some(mut compared) =
            diff::compare_within(readers, rules.counting, requests, most_lines).map(Vec::into_iter)
        else {
            size = batch.len().div_ceil(8);
            continue;
        };
        (left, size) = (rest, BATCH.min(size + size.div_ceil(2)));

        let mut added = Vec::with_capacity(batch.len());
        for ((header, plan), count) in batch.iter().zip(planned).zip(counts) {
            let (mut sides, ignore_file) = (compared.by_ref().take(count).collect_vec(), plan.ignore_file);
            let node = record(store, header, plan, &sides);
            if header.parents.len() <= 1 {
                added.push(Recorded { node, ignore_file, files: sides.pop().unwrap_or_default() });
            }
        }
        judge(store, readers, added);
        check(store)?;
        bar.inc(batch.len() as u64);
    }
    Ok(())
}

fn plan(objects: &Objects, rules: &Rules, header: &Header) -> Result<Planned> {
    let repo = objects.repo.raw();
    let commit = repo.find_commit(header.id)?;
    let trees: Vec<Oid> =
        header.parents.iter().map(|&id| repo.find_commit(id).map(|found| found.tree_id())).try_collect()?;
    let message = String::from_utf8_lossy(commit.message_bytes());
    let is_merge = trees.len() > 1;
    let references = if is_merge { Vec::new() } else { fixes::references(&message) };
    let is_fix = !is_merge && rules.fixes.is_fix(&message);
    let requests = if is_merge {
        let sides = diff::merged_pairs(objects, &rules.kinds, &trees, commit.tree_id())?;
        sides.into_iter().map(|pairs| Request { pairs, detail: Detail::Positions }).collect()
    } else {
        let pairs = diff::pairs(objects, &rules.kinds, trees.first().copied(), commit.tree_id())?;
        let is_traced = is_fix && pairs.len() <= szz::MOST_FILES;
        vec![Request { pairs, detail: if is_traced { Detail::Probes } else { Detail::Lines } }]
    };
    let ignore_file = trees.first().map(|&tree| Ignored::file_in(objects, tree)).transpose()?.flatten();
    let is_by_bot = fixes::is_by_bot(commit.author().name_bytes(), &message);
    Ok(Planned { is_fix, is_by_bot, references, topic: Topic::of(&message), ignore_file, requests })
}

/// Stores a commit and the versions that it makes. `sides` has its files against each parent.
fn record(store: &mut Store, header: &Header, plan: Planned, sides: &[Vec<FileEdit>]) -> Node {
    let parents = header.parents.iter().map(|&id| store.node(id)).collect_vec();
    let files = sides.first().map_or(&[][..], Vec::as_slice);
    let absent = files.iter().filter_map(|file| match file.lines.unread {
        Some(Unread::Absent(id)) => Some(id.as_bytes().to_vec()),
        _ => None,
    });
    let absent = absent.collect_vec();
    let node = store.add_commit(Commit {
        id: header.id,
        time: header.time,
        parent: parents.first().copied().flatten(),
        depth: parents.first().copied().flatten().map_or(0, |parent| store[parent].depth + 1),
        is_merge: parents.len() > 1,
        is_fix: plan.is_fix,
        is_by_bot: plan.is_by_bot,
        features: None,
        merged: parents.iter().skip(1).flatten().copied().collect(),
        generation: parents.iter().flatten().map(|&parent| store[parent].generation + 1).max().unwrap_or(0),
        references: plan.references,
        topic: plan.topic,
        traced: Vec::new(),
        suspects: Vec::new(),
        files: files.len() as u32,
        absent_files: absent.len() as u32,
    });
    store.absent.extend(absent);

    let source = |store: &Store, side: usize, file: &FileEdit| {
        store.version_at((*parents.get(side)?)?, file.pair.old_path(), file.pair.old?)
    };
    let sources = files.iter().map(|file| source(store, 0, file)).collect_vec();
    for (at, file) in files.iter().enumerate() {
        let Some(blob) = file.pair.new else { continue };
        // Every side lists the same paths in the same order.
        let others = sides.iter().enumerate().skip(1).filter_map(|(side, files)| Some((side, files.get(at)?)));
        let merged = others.map(|(side, file)| (file, source(store, side, file))).collect_vec();
        let earlier = sources[at].into_iter().chain(merged.iter().filter_map(|(_, source)| *source));
        let heat = earlier.map(|version| store.heat_at(version, header.time)).fold(0.0, f32::max);
        let is_fix = plan.is_fix && files.len() <= szz::MOST_FILES && measure::changes_code(file);
        store.add_version(
            node,
            &file.pair.path,
            blob,
            origins::spans((file, sources[at]), &sources, &merged),
            heat,
            is_fix,
        );
    }
    node
}

fn judge(store: &mut Store, readers: &Readers, added: Vec<Recorded>) {
    let ignore_files = added.iter().map(|commit| commit.ignore_file).unique();
    let ignored: FxHashMap<_, _> = ignore_files.map(|file| (file, Ignored::read(&readers.get(), file))).collect();
    let measure = |Recorded { node, ignore_file, files }: &Recorded| {
        measure::measure(Before::commit(store, *node, &ignored[ignore_file]), files).features
    };
    let measured: Vec<_> = added.par_iter().map(measure).collect();
    for (commit, features) in added.iter().zip(measured) {
        store.commits[commit.node.0 as usize].features = Some(features);
    }
    // SZZ reads the features of its candidates, which may be in this batch.
    let trace = |Recorded { node, ignore_file, files }: Recorded| {
        let szz::Blame { culprits, suspects } =
            szz::blame(Before::commit(store, node, &ignored[&ignore_file]), node, &files);
        // Whatever its message says, a fix to nothing but comments, docs or tests shows no bug in the product.
        let shows_bug = files.iter().any(measure::changes_product);
        (node, culprits.iter().filter(|_| shows_bug).flat_map(szz::Culprit::versions).collect(), suspects)
    };
    for (node, traced, suspects) in added.into_par_iter().map(trace).collect::<Vec<_>>() {
        let commit = &mut store.commits[node.0 as usize];
        (commit.traced, commit.suspects) = (traced, suspects);
    }
}
