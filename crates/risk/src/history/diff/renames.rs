//! Joins a deleted file and an added one into a rename.

use itertools::Itertools;
use patchgate_core::{Kind, Language};
use patchgate_git::renames::{self, Candidate, Rename};
use patchgate_syntax::lexer::{Lexer, State};

use super::{Objects, Pair, USUAL_LIMIT, lines};

/// Sorts by path. A rename stays within one kind of file, so that a new test cannot claim a source file's past.
pub(super) fn join(objects: &Objects, mut pairs: Vec<Pair>) -> Vec<Pair> {
    pairs.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let deleted = pairs.iter().positions(|pair| pair.new.is_none()).collect();
    let added = pairs.iter().positions(|pair| pair.old.is_none()).collect();
    let content = |at: usize| (pairs[at].kind, pairs[at].old.or(pairs[at].new));
    let read = |files: &[usize], other_side: &[usize]| {
        let kinds = other_side.iter().map(|&at| pairs[at].kind).unique().collect_vec();
        let files = files.iter().map(|&at| (at, &pairs[at])).filter(|(_, pair)| kinds.contains(&pair.kind));
        files.map(|(at, pair)| Candidate { at, path: &pair.path, lines: distinct_lines(objects, pair) }).collect()
    };
    for Rename { from, to } in renames::find(deleted, added, content, read) {
        pairs[to].old = pairs[from].old.take();
        pairs[to].renamed_from = Some(pairs[from].path.clone());
    }
    pairs.retain(|pair| pair.old.is_some() || pair.new.is_some());
    pairs
}

/// The fingerprints of a file's lines of code, each with the file's kind.
fn distinct_lines(objects: &Objects, pair: &Pair) -> Vec<(Kind, u64)> {
    let text = pair.old.or(pair.new).and_then(|id| objects.text(id, &pair.path, USUAL_LIMIT).ok()).unwrap_or_default();
    let (lexer, mut state) = (Lexer::new(Language::of(&pair.path)), State::default());
    let fingerprint = |line: &[u8]| {
        let mut fingerprint = 0;
        state =
            lexer.line(line, state, |token| fingerprint = lines::extend_fingerprint(fingerprint, lines::hash(token)));
        let is_inline_test = pair.kind != Kind::Test && state.follows_test_line();
        (fingerprint != 0 && !is_inline_test).then_some(fingerprint)
    };
    let distinct = text.split(|&byte| byte == b'\n').filter_map(fingerprint).sorted_unstable().dedup();
    distinct.map(|fingerprint| (pair.kind, fingerprint)).collect()
}
