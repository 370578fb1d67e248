//! Joins a deleted file and an added one into a rename.

use git2::Oid;
use itertools::Itertools;
use patchgate_core::{Kind, Language};
use patchgate_git::renames;
use patchgate_git::renames::Candidate;
use patchgate_syntax::lexer::{Lexer, State};

use super::{Objects, Pair, lines};

/// Sorts by path. A rename stays within one kind of file, so that a new test cannot claim a source file's past.
pub(super) fn join(objects: &Objects, mut pairs: Vec<Pair>) -> Vec<Pair> {
    pairs.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    for find in [identical, similar] {
        let deleted = pairs.iter().positions(|pair| pair.new.is_none()).collect_vec();
        let added = pairs.iter().positions(|pair| pair.old.is_none()).collect_vec();
        if deleted.is_empty() || added.is_empty() {
            break;
        }
        for (from, to) in find(objects, &pairs, &deleted, &added) {
            if pairs[from].old.is_some() && pairs[to].old.is_none() {
                pairs[to].old = pairs[from].old.take();
                pairs[to].renamed_from = Some(pairs[from].path.clone());
            }
        }
        pairs.retain(|pair| pair.old.is_some() || pair.new.is_some());
    }
    pairs
}

fn identical(_: &Objects, pairs: &[Pair], deleted: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    renames::identical(deleted, added, |at| (pairs[at].kind, pairs[at].old.or(pairs[at].new)))
}

fn similar(objects: &Objects, pairs: &[Pair], deleted: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    let kinds = |side: &[usize]| side.iter().map(|&at| pairs[at].kind).unique().collect_vec();
    let (deleted_kinds, added_kinds) = (kinds(deleted), kinds(added));
    let candidate = |&at: &usize| {
        let pair = &pairs[at];
        let lines = || prints(objects, pair, pair.old.or(pair.new)).into_iter().map(|print| (pair.kind, print));
        (deleted_kinds.contains(&pair.kind) && added_kinds.contains(&pair.kind)).then(|| Candidate {
            at,
            path: &pair.path,
            lines: lines().collect(),
        })
    };
    renames::similar(deleted.iter().filter_map(candidate), added.iter().filter_map(candidate))
}

fn prints(objects: &Objects, pair: &Pair, blob: Option<Oid>) -> Vec<u64> {
    let language = Language::of(&pair.path);
    let text = blob.and_then(|id| objects.text(id, language.is_some()).ok()).unwrap_or_default();
    let (lexer, mut state) = (Lexer::new(language), State::default());
    let print = |line: &[u8]| {
        let mut print = 0;
        state = lexer.line(line, state, |token| print = lines::extend_print(print, lines::hash(token)));
        (print != 0 && (pair.kind == Kind::Test || !state.follows_test_line())).then_some(print)
    };
    text.split(|&byte| byte == b'\n').filter_map(print).sorted_unstable().dedup().collect()
}
