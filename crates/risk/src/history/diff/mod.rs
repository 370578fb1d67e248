//! What a change does to each file's lines, with reformatted and moved code told from new code.

mod excerpt;
mod inert;
mod lines;
mod moves;
mod objects;
mod outline;
mod probes;
mod renames;
mod text;
mod trees;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use excerpt::Excerpt;
use git2::Oid;
use itertools::Itertools;
pub(super) use lines::{Line, Mark};
pub(super) use objects::{Objects, Readers, USUAL_LIMIT, Unread};
pub(super) use outline::{Outline, Unit};
use patchgate_core::{Kind, Language};
use patchgate_syntax::lexer::Lexer;
pub(super) use patchgate_syntax::lines::Role;
pub(super) use probes::Probe;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub(super) use text::Comparison;
use text::{Text, Texts};
pub(super) use trees::{blob_at_top, merged_pairs, pairs, pairs_on_disk};

/// What counts as a change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Counting {
    /// Only what can change behaviour.
    #[default]
    Behaviour,
    /// Renames, annotations and patchgate's own files too.
    Tokens,
}

impl Counting {
    /// What model files of version 1 were fitted on.
    pub(crate) fn of_version_1() -> Self {
        Self::Tokens
    }
}

/// One file before and after a change. It is absent from one side at most.
#[derive(Debug, Clone)]
pub(super) struct Pair {
    pub path: String,
    /// The path before, if it was another.
    pub renamed_from: Option<String>,
    pub kind: Kind,
    pub old: Option<Oid>,
    pub new: Option<Oid>,
}

impl Pair {
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }

    /// Whether it configures, builds or lays out the product. Other files without a language are data or prose.
    pub fn is_config(&self) -> bool {
        const ENDINGS: &str = "ac am bazel bzl cfg cmake conf css dockerfile gradle graphql html in ini json kts l m4 \
                               makefile mk properties proto scss tf toml xml y yaml yml";
        let ending = self.path.rsplit(['.', '/']).next().unwrap_or_default();
        let is_listed = || ENDINGS.split(' ').any(|known| known.eq_ignore_ascii_case(ending));
        self.kind == Kind::Other && (is_listed() || self.path.ends_with("CMakeLists.txt"))
    }

    /// Whether it is a policy, its cases, or in a folder of them.
    fn is_policy(&self) -> bool {
        self.kind != Kind::Source && self.path.split('/').any(|name| name.starts_with(".patchgate"))
    }
}

/// The files of one change, and what is wanted of them.
pub(super) struct Request {
    pub pairs: Vec<Pair>,
    pub detail: Detail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    /// Which lines differ.
    Positions,
    /// And what they hold.
    Lines,
    /// The same, for the one change that is being judged: it must not score lower for padding a file of code.
    LinesOfLargeFilesToo,
    /// And which old lines may hold the bug, if this is a fix.
    Probes,
}

/// What a change does to one file. Lines count from 0.
#[derive(Debug)]
pub(super) struct FileEdit {
    pub pair: Pair,
    pub lines: Edit,
}

#[derive(Debug, Default)]
pub(super) struct Edit {
    /// Why the lines are unknown, if they are.
    pub unread: Option<Unread>,
    pub hunks: Vec<Hunk>,
    /// Every hunk's old lines, end to end.
    pub removed: Vec<Line>,
    /// Every hunk's new lines, end to end.
    pub added: Vec<Line>,
    /// Names and values that test code had and has no more. Adding tests cannot raise it.
    pub test_tokens_lost: u32,
    pub probes: Vec<Probe>,
    /// What the syntactic diff is to look at, until it has.
    excerpt: Option<Excerpt>,
}

/// Its sides are its parts of [`Edit::removed`] and [`Edit::added`].
pub(super) type Hunk = patchgate_git::Hunk<Range<usize>>;

/// One file of one change.
struct Job<'a> {
    /// Its place among the files of all the changes, oldest first.
    order: usize,
    pair: &'a Pair,
    detail: Detail,
}

/// Compares the files of many changes.
pub(super) fn compare(readers: &Readers, counting: Counting, requests: Vec<Request>) -> Vec<Vec<FileEdit>> {
    compare_within(readers, counting, requests, usize::MAX).unwrap_or_default()
}

/// Like [`compare`], but gives up rather than hold more than `most_lines` in memory.
///
/// The work goes file by file and newest first, not change by change. Each version is then read and lexed once,
/// in the order in which git stores its deltas.
pub(super) fn compare_within(
    readers: &Readers,
    counting: Counting,
    requests: Vec<Request>,
    most_lines: usize,
) -> Option<Vec<Vec<FileEdit>>> {
    /// Versions of one file in one task: a much-changed file must not keep a single thread busy.
    const RUN: usize = 256;
    let all = requests.iter().flat_map(|request| request.pairs.iter().map(|pair| (pair, request.detail)));
    let mut jobs = all.enumerate().map(|(order, (pair, detail))| Job { order, pair, detail }).collect_vec();
    jobs.par_sort_unstable_by_key(|job| (&job.pair.path, Reverse(job.order)));
    let runs = jobs.chunk_by(|a, b| a.pair.path == b.pair.path).flat_map(|file| file.chunks(RUN)).collect_vec();
    let held = AtomicUsize::new(0);
    let fits = |edit: &Edit| {
        let lines = edit.removed.len()
            + edit.added.len()
            + edit.probes.len()
            + edit.excerpt.as_ref().map_or(0, Excerpt::weight);
        held.fetch_add(lines, Ordering::Relaxed) + lines <= most_lines
    };
    let compare_run = |run: &&[Job]| {
        let objects = readers.get();
        let mut texts = Texts::new(&run[0].pair.path);
        let compare_one = |job: &Job| {
            let edit = edit(&objects, &mut texts, job.pair, job.detail, counting);
            fits(&edit).then_some((job.order, edit))
        };
        run.iter().map(compare_one).collect()
    };
    let edits: Vec<Vec<_>> = runs.par_iter().with_max_len(4).map(compare_run).collect::<Option<_>>()?;
    let mut edits = edits.into_iter().flatten().collect_vec();
    edits.sort_unstable_by_key(|(order, _)| *order);

    let mut edits = edits.into_iter();
    let mut files_of = |request: Request| {
        request.pairs.into_iter().zip(&mut edits).map(|(pair, (_, lines))| FileEdit { pair, lines }).collect_vec()
    };
    let mut changes = requests.into_iter().map(&mut files_of).collect_vec();
    changes.par_iter_mut().for_each(|files| moves::mark(files, counting));
    Some(changes)
}

fn edit(objects: &Objects, texts: &mut Texts, pair: &Pair, detail: Detail, counting: Counting) -> Edit {
    if pair.old == pair.new {
        return Edit::default();
    }
    let is_read_in_full = detail == Detail::LinesOfLargeFilesToo && Language::of(&pair.path).is_some();
    let limit = if is_read_in_full { objects::JUDGED_LIMIT } else { USUAL_LIMIT };
    let Comparison { old, new, differences } = match texts.compare(objects, pair, limit) {
        Ok(found) => found,
        Err(unread) => return Edit { unread: Some(unread), ..Edit::default() },
    };
    let mut edit = Edit::default();
    let (mut all_deleted, mut all_added) = (0, 0);
    for difference in differences {
        let deleted = all_deleted..all_deleted + difference.deleted as usize;
        let added = all_added..all_added + difference.added as usize;
        (all_deleted, all_added) = (deleted.end, added.end);
        edit.hunks.push(Hunk { old_start: difference.old_start, new_start: difference.new_start, deleted, added });
    }
    let sides = Sides { old: &old, new: &new, lexer: texts.lexer(), language: texts.language(), kind: pair.kind };
    if detail >= Detail::Lines && pair.kind != Kind::Docs {
        let pieces = lines::describe(&mut edit, sides);
        if counting == Counting::Behaviour {
            if pair.is_policy() || (pair.kind == Kind::Other && new.is_model()) {
                edit.removed
                    .iter_mut()
                    .chain(&mut edit.added)
                    .for_each(|line| (line.role, line.is_inert) = (Role::Comment, true));
                edit.test_tokens_lost = 0;
            } else {
                edit.excerpt = excerpt::cut(&edit, pieces, sides, &pair.path);
            }
        }
    }
    if detail == Detail::Probes {
        edit.probes = probes::around(&edit, sides);
    }
    edit
}

/// Both versions of a file, ready to be read.
#[derive(Clone, Copy)]
struct Sides<'a> {
    old: &'a Text,
    new: &'a Text,
    lexer: Lexer,
    language: Option<Language>,
    kind: Kind,
}
