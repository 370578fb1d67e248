//! Finds the tokens in which two versions differ: first by whole lines, and then within the lines that differ.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use itertools::Itertools;

use super::ChangedLines;
use super::code::{Code, fingerprint};

/// A longer run of differing lines is not compared token by token.
const MAX_BLOCK_TOKENS: usize = 20_000;

/// Tokens that stand in the place of others. Each side holds places in its version's tokens, and may be empty.
pub(super) struct Replacement {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
    /// The tokens on both sides of it that stayed, each with its old place and its new one.
    neighbours: Vec<(usize, usize)>,
}

pub(super) struct Alignment {
    pub replacements: Vec<Replacement>,
}

impl Alignment {
    /// Compares some rows of two versions.
    pub fn new(old: &Code, old_rows: &[usize], new: &Code, new_rows: &[usize]) -> Self {
        let fingerprints =
            |code: &Code, rows: &[usize]| rows.iter().map(|&row| fingerprint(code.row(row), 0)).collect();
        let tokens = |code: &Code, rows: &[usize]| rows.iter().flat_map(|&row| code.rows[row].clone()).collect_vec();
        let mut replacements = Vec::new();
        for block in differences(fingerprints(old, old_rows), fingerprints(new, new_rows)) {
            let old_tokens = tokens(old, &old_rows[places(&block.before)]);
            let new_tokens = tokens(new, &new_rows[places(&block.after)]);
            replacements.extend(within_block(old, old_tokens, new, new_tokens));
        }
        Self { replacements }
    }

    pub fn changed_lines(&self, old: &Code, new: &Code) -> ChangedLines {
        let mut changed = ChangedLines::default();
        for replacement in &self.replacements {
            let old_lines = replacement.old.iter().map(|&at| old.tokens[at].line).dedup().collect_vec();
            let new_lines = replacement.new.iter().map(|&at| new.tokens[at].line).dedup().collect_vec();
            // A line that lost tokens has changed too, though all that is left of it stayed.
            for &(old_place, new_place) in &replacement.neighbours {
                let (old_line, new_line) = (old.tokens[old_place].line, new.tokens[new_place].line);
                changed.new.extend((new_lines.is_empty() && old_lines.contains(&old_line)).then_some(new_line));
                changed.old.extend((old_lines.is_empty() && new_lines.contains(&new_line)).then_some(old_line));
            }
            changed.old.extend(old_lines);
            changed.new.extend(new_lines);
        }
        for lines in [&mut changed.old, &mut changed.new] {
            lines.sort_unstable();
            lines.dedup();
        }
        changed
    }
}

fn within_block(old: &Code, old_tokens: Vec<usize>, new: &Code, new_tokens: Vec<usize>) -> Vec<Replacement> {
    let keys = |code: &Code, tokens: &[usize]| tokens.iter().map(|&at| code.tokens[at].key()).collect_vec();
    let (old_keys, new_keys) = (keys(old, &old_tokens), keys(new, &new_tokens));
    if old_keys == new_keys {
        return Vec::new();
    }
    if old_keys.is_empty() || new_keys.is_empty() || old_keys.len() + new_keys.len() > MAX_BLOCK_TOKENS {
        return vec![Replacement { old: old_tokens, new: new_tokens, neighbours: Vec::new() }];
    }
    let replacement = |hunk: Hunk| {
        let (before, after) = (places(&hunk.before), places(&hunk.after));
        let pair = |old: Option<usize>, new: Option<usize>| Some((*old_tokens.get(old?)?, *new_tokens.get(new?)?));
        let neighbours =
            [pair(before.start.checked_sub(1), after.start.checked_sub(1)), pair(Some(before.end), Some(after.end))];
        let neighbours = neighbours.into_iter().flatten().collect();
        Replacement { old: old_tokens[before].to_vec(), new: new_tokens[after].to_vec(), neighbours }
    };
    differences(old_keys, new_keys).into_iter().map(replacement).collect()
}

pub(super) fn differences(old: Vec<u64>, new: Vec<u64>) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.into_iter());
    input.update_after(new.into_iter());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks().collect()
}

pub(super) fn places(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
