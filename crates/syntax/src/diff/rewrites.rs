//! Tells how each added line differs from the deleted line that is most like it, wherever that stood.

use itertools::Itertools;
use patchgate_core::Language;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::align::{differences, places};
use crate::lexer::tokens_of_line;

/// Two lines are versions of each other if they have this share of their tokens in common.
const LEAST_LIKENESS: f64 = 0.5;
/// A pair of tokens that more deleted lines have says little about which one was rewritten.
const MAX_LINES_PER_PAIR: usize = 50;

/// How an added line came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    /// A deleted line had the same tokens.
    Same,
    /// It only gained tokens, or was edited just as other lines were.
    Routine,
    /// One token took the place of another, as on no other line.
    OneToken,
    /// It was edited otherwise, or is like no deleted line.
    Other,
}

/// A line's text, and the language of its file.
pub type Line<'a> = (Option<Language>, &'a str);

/// The hashes of some tokens.
type Keys = Vec<u64>;

#[derive(PartialEq, Eq, Hash)]
struct Substitution {
    old: Keys,
    new: Keys,
}

/// One for each of the `added` lines. Give all the lines of a change together.
pub fn rewrites(deleted: &[Line], added: &[Line]) -> Vec<Rewrite> {
    let deleted = Deleted::new(deleted);
    let edits = added.iter().map(|&line| deleted.edit_that_gives(&keys(line))).collect_vec();
    let uses = edits.iter().flatten().flat_map(|edit| edit.iter().unique()).counts();
    let describe = |edit: &Vec<Substitution>| {
        let mut lone = edit.iter().filter(|substitution| uses[substitution] == 1);
        if edit.is_empty() {
            Rewrite::Same
        } else if lone.clone().next().is_none() || edit.iter().all(|substitution| substitution.old.is_empty()) {
            Rewrite::Routine
        } else if lone.any(|substitution| substitution.old.len() == 1 && substitution.new.len() == 1) {
            Rewrite::OneToken
        } else {
            Rewrite::Other
        }
    };
    edits.iter().map(|edit| edit.as_ref().map_or(Rewrite::Other, describe)).collect()
}

fn keys((language, text): Line) -> Keys {
    tokens_of_line(language, text).iter().map(|token| xxh3_64(token.text)).collect()
}

/// The distinct deleted lines.
struct Deleted {
    lines: Vec<Keys>,
    all: FxHashSet<Keys>,
    /// For two tokens in a row, the places of the lines that have them.
    by_pair: FxHashMap<(u64, u64), Vec<usize>>,
}

impl Deleted {
    fn new(lines: &[Line]) -> Self {
        let lines = lines.iter().map(|&line| keys(line)).unique().collect_vec();
        let mut by_pair: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, line) in lines.iter().enumerate() {
            pairs(line).for_each(|pair| by_pair.entry(pair).or_default().push(at));
        }
        Self { all: lines.iter().cloned().collect(), lines, by_pair }
    }

    /// What turns the likest deleted line into `new`, if any is alike enough.
    fn edit_that_gives(&self, new: &Keys) -> Option<Vec<Substitution>> {
        if self.all.contains(new) {
            return Some(Vec::new());
        }
        let old = self.likest(new)?;
        let substitution = |hunk: imara_diff::Hunk| Substitution {
            old: old[places(&hunk.before)].to_vec(),
            new: new[places(&hunk.after)].to_vec(),
        };
        let edit = differences(old.clone(), new.clone()).into_iter().map(substitution).collect_vec();
        let differing: usize = edit.iter().map(|substitution| substitution.old.len() + substitution.new.len()).sum();
        let likeness = 1.0 - differing as f64 / (old.len() + new.len()) as f64;
        (likeness >= LEAST_LIKENESS).then_some(edit)
    }

    /// The line with the largest share of pairs in common. Of equals, the first.
    fn likest(&self, new: &Keys) -> Option<&Keys> {
        let with_pair = |pair| self.by_pair.get(&pair).into_iter().flatten().take(MAX_LINES_PER_PAIR).copied();
        let shared = pairs(new).flat_map(with_pair).sorted_unstable().dedup_with_count();
        let shares = shared.map(|(count, at)| (count as f64 / (self.lines[at].len() + new.len()) as f64, at));
        shares.min_by(|one, other| other.0.total_cmp(&one.0)).map(|(_share, at)| &self.lines[at])
    }
}

fn pairs(line: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    line.iter().copied().tuple_windows().sorted_unstable().dedup()
}

#[cfg(test)]
mod tests {
    use super::Rewrite::*;
    use super::*;

    #[test]
    fn an_edit_is_routine_if_it_only_adds_or_is_made_twice() {
        let python = |lines: &[&'static str]| lines.iter().map(|&line| (Some(Language::Python), line)).collect_vec();
        let deleted = ["a = get(old, 1)", "put(b, 2, old)", "if old.size < c.limit:", "log(d, e)", "return f * g"];
        let added =
            ["a = get(new, 1)", "put(b, 2, new)", "if new.size > c.limit:", "log(d, e, h)", "  return f*g", "x += 1"];
        assert_eq!(rewrites(&python(&deleted), &python(&added)), [Routine, Routine, OneToken, Routine, Same, Other]);
    }
}
