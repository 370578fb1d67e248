//! Joins a deleted file and an added one into a rename.

use std::cmp::Reverse;

use git2::Oid;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Objects, Pair, lines};
use crate::syntax::lexer::{Lexer, State};
use crate::syntax::{Kind, Language};

/// A line that more deleted files share says nothing of which one moved, and would make the search quadratic.
const MOST_OWNERS: usize = 16;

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
    let mut sources = deleted.iter().rev().map(|&at| ((pairs[at].kind, pairs[at].old), at)).into_group_map();
    added.iter().filter_map(|&at| Some((sources.get_mut(&(pairs[at].kind, pairs[at].new))?.pop()?, at))).collect()
}

/// Files that share half their lines of code, the most alike first.
fn similar(objects: &Objects, pairs: &[Pair], deleted: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    let mut owners: FxHashMap<(Kind, u64), Vec<usize>> = FxHashMap::default();
    let mut sizes = vec![0; pairs.len()];
    let kinds = |side: &[usize]| side.iter().map(|&at| pairs[at].kind).unique().collect_vec();
    let (deleted_kinds, added_kinds) = (kinds(deleted), kinds(added));
    for &from in deleted.iter().filter(|&&at| added_kinds.contains(&pairs[at].kind)) {
        for print in prints(objects, &pairs[from], pairs[from].old) {
            owners.entry((pairs[from].kind, print)).or_default().push(from);
            sizes[from] += 1;
        }
    }
    owners.values().filter(|files| files.len() > MOST_OWNERS).flatten().for_each(|&from| sizes[from] -= 1);
    let mut found = Vec::new();
    for &to in added.iter().filter(|&&at| deleted_kinds.contains(&pairs[at].kind)) {
        let prints = prints(objects, &pairs[to], pairs[to].new);
        let owners = prints.iter().map(|&print| owners.get(&(pairs[to].kind, print)).map_or(&[][..], Vec::as_slice));
        let telling = owners.filter(|files| files.len() <= MOST_OWNERS).collect_vec();
        for (&from, shared) in telling.iter().copied().flatten().counts() {
            let percent = 100 * shared / telling.len().max(sizes[from]);
            let name = |at: usize| pairs[at].path.rsplit('/').next();
            found.extend((percent >= 50).then(|| (Reverse(percent), name(from) != name(to), from, to)));
        }
    }
    found.into_iter().sorted_unstable().map(|(.., from, to)| (from, to)).collect()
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
