//! What a change does to each file's lines, with reformatted and moved code told from new code.

mod lines;
mod moves;
mod objects;
mod probes;
mod renames;
mod text;
mod trees;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use git2::Oid;
use itertools::Itertools;
pub(super) use lines::{Line, Mark, Role};
pub(super) use objects::{Objects, Readers, Unread};
use patchgate_core::{Kind, Language};
use patchgate_syntax::lexer::Lexer;
pub(super) use probes::Probe;
use rayon::prelude::*;
use text::{Text, Texts};
pub(super) use trees::{blob_at_top, merged_pairs, pairs, pairs_on_disk};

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
}

#[derive(Debug, Clone)]
pub(super) struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// Its part of [`Edit::removed`].
    pub removed: Range<usize>,
    /// Its part of [`Edit::added`].
    pub added: Range<usize>,
}

/// Compares the files of many changes.
pub(super) fn compare(readers: &Readers, requests: Vec<Request>) -> Vec<Vec<FileEdit>> {
    compare_within(readers, requests, usize::MAX).unwrap_or_default()
}

/// Like [`compare`], but gives up rather than hold more than `most_lines` in memory.
///
/// The work goes file by file and newest first, not change by change. Each version is then read and lexed once,
/// in the order in which git stores its deltas.
pub(super) fn compare_within(
    readers: &Readers,
    requests: Vec<Request>,
    most_lines: usize,
) -> Option<Vec<Vec<FileEdit>>> {
    /// Versions of one file in one task: a much-changed file must not keep a single thread busy.
    const RUN: usize = 256;
    let all = requests.iter().flat_map(|request| request.pairs.iter().map(|pair| (pair, request.detail)));
    let mut jobs = all.enumerate().collect_vec();
    jobs.par_sort_unstable_by(|(a, (first, _)), (b, (second, _))| first.path.cmp(&second.path).then(b.cmp(a)));
    let runs = jobs.chunk_by(|a, b| a.1.0.path == b.1.0.path).flat_map(|file| file.chunks(RUN)).collect_vec();
    let held = AtomicUsize::new(0);
    let fits = |edit: &Edit| {
        let lines = edit.removed.len() + edit.added.len() + edit.probes.len();
        held.fetch_add(lines, Ordering::Relaxed) + lines <= most_lines
    };
    let compare_run = |run: &&[(usize, (&Pair, Detail))]| {
        let objects = readers.get();
        let mut texts = Texts::new(Language::of(&run[0].1.0.path));
        let edits = run.iter().map(|&(at, (pair, detail))| (at, edit(&objects, &mut texts, pair, detail)));
        edits.map(|(at, edit)| fits(&edit).then_some((at, edit))).collect()
    };
    let edits: Vec<Vec<_>> = runs.par_iter().with_max_len(4).map(compare_run).collect::<Option<_>>()?;
    let mut edits = edits.into_iter().flatten().collect_vec();
    edits.sort_unstable_by_key(|(at, _)| *at);

    let mut edits = edits.into_iter();
    let mut files_of = |request: Request| {
        request.pairs.into_iter().zip(&mut edits).map(|(pair, (_, lines))| FileEdit { pair, lines }).collect_vec()
    };
    let mut changes = requests.into_iter().map(&mut files_of).collect_vec();
    changes.par_iter_mut().for_each(|files| moves::mark(files));
    Some(changes)
}

fn edit(objects: &Objects, texts: &mut Texts, pair: &Pair, detail: Detail) -> Edit {
    if pair.old == pair.new {
        return Edit::default();
    }
    let ([old, new], differences) = match texts.compare(objects, pair.old, pair.new) {
        Ok(found) => found,
        Err(unread) => return Edit { unread: Some(unread), ..Edit::default() },
    };
    let mut edit = Edit::default();
    let (mut removed, mut added) = (0, 0);
    for (old, new) in differences {
        let hunk = Hunk { removed: removed..removed + old.len(), added: added..added + new.len(), old, new };
        (removed, added) = (hunk.removed.end, hunk.added.end);
        edit.hunks.push(hunk);
    }
    let sides = Sides { old: &old, new: &new, lexer: texts.lexer(), kind: pair.kind };
    if detail >= Detail::Lines && pair.kind != Kind::Docs {
        lines::describe(&mut edit, sides);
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
    kind: Kind,
}
