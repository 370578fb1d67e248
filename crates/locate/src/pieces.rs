//! A file's change, cut into the smallest parts that can be reverted alone: one for each statement.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use patchgate_git::{FileChange, Hunk};
use patchgate_syntax::dependence::Outline;
use patchgate_syntax::diff::ChangedLines;

use crate::edits;

/// Pairing lines takes the product of a hunk's two sizes. A larger hunk stays in one piece.
const MAX_PAIRS: usize = 250_000;
/// Lines that share less than this part of their words are not versions of each other.
const MIN_LIKENESS: f64 = 0.3;

/// Lines of the head, and what stood in their place on the base.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    /// The first line of its statement. For lines that were only deleted, the line that now follows them.
    pub line: u32,
    pub new_lines: Range<u32>,
    pub old_texts: Vec<String>,
}

impl Piece {
    /// Whether it only renames, moves, formats or comments, by what `really_changed` found in its file.
    pub fn is_cosmetic(&self, real: &ChangedLines) -> bool {
        match self.new_lines.is_empty() {
            true => real.old.is_empty() || self.old_texts.iter().all(|text| text.trim().is_empty()),
            false => !real.new.iter().any(|line| self.new_lines.contains(line)),
        }
    }
}

/// The really changed lines of some files, each given with its text at the head.
pub fn really_changed(files: &[(&FileChange, String)]) -> Vec<ChangedLines> {
    edits::really_changed(files)
}

/// In the order of the file. Without an outline, each line is a statement.
pub fn of(file: &FileChange, outline: Option<&Outline>) -> Vec<Piece> {
    let first_line = |line: u32| outline.and_then(|it| it.statement_at(line)).map(|statement| statement.first_line);
    let mut pieces: Vec<Piece> = Vec::new();
    for mut piece in file.hunks.iter().flat_map(pair_lines) {
        let statement = first_line(piece.new_lines.start);
        let is_inside_statement = statement.is_some_and(|first| first < piece.new_lines.start);
        piece.line = statement.unwrap_or(piece.line);
        match pieces.last_mut().filter(|last| last.new_lines.end == piece.new_lines.start) {
            // A later line of a statement, a closing brace, or more deleted lines.
            Some(last)
                if is_inside_statement
                    || (outline.is_some() && statement.is_none() && !piece.new_lines.is_empty())
                    || (last.new_lines.is_empty() && piece.new_lines.is_empty()) =>
            {
                last.new_lines.end = piece.new_lines.end;
                last.old_texts.append(&mut piece.old_texts);
            }
            _ => pieces.push(piece),
        }
    }
    pieces
}

/// `text`, which begins at `first_line`, with these pieces as on the base. They are in the order of the file.
pub fn revert<'a>(text: &str, first_line: u32, pieces: impl DoubleEndedIterator<Item = &'a Piece>) -> String {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines = text.lines().collect_vec();
    for piece in pieces.rev() {
        let index = |line: u32| (line.saturating_sub(first_line) as usize).min(lines.len());
        let replaced = index(piece.new_lines.start)..index(piece.new_lines.end);
        lines.splice(replaced, piece.old_texts.iter().map(String::as_str));
    }
    lines.into_iter().flat_map(|line| [line, ending]).collect()
}

/// What the statement at `line` was on the base. Empty if it is new or the change left it alone.
pub fn earlier_statement(text: &str, outline: &Outline, pieces: &[Piece], line: u32) -> String {
    let Some(statement) = outline.statement_at(line) else { return String::new() };
    let (first, last) = (statement.first_line, statement.last_line);
    let is_own = |piece: &&Piece| piece.line == first && piece.new_lines.end > first;
    if !pieces.iter().any(|piece| is_own(&piece)) {
        return String::new();
    }
    let current = text.lines().skip(first as usize - 1).take((last - first + 1) as usize).join("\n");
    revert(&current, first, pieces.iter().filter(is_own)).trim_end().to_owned()
}

/// A piece for each line, in which each rewritten line is paired with its likeliest earlier version.
fn pair_lines(hunk: &Hunk) -> Vec<Piece> {
    let (old, new) = (hunk.deleted.texts().collect_vec(), hunk.added.texts().collect_vec());
    let piece = |old_range: Range<usize>, new_range: Range<usize>| Piece {
        line: hunk.new_start + new_range.start as u32,
        new_lines: hunk.new_start + new_range.start as u32..hunk.new_start + new_range.end as u32,
        old_texts: old[old_range].iter().map(|text| (*text).to_owned()).collect(),
    };
    if old.len() * new.len() > MAX_PAIRS {
        return vec![piece(0..old.len(), 0..new.len())];
    }
    let mut pieces = Vec::new();
    let (mut next_old, mut next_new) = (0, 0);
    for (old_at, new_at) in best_pairs(&old, &new).into_iter().chain([(old.len(), new.len())]) {
        // Between two pairs, lines in the same position are taken for each other's versions.
        while next_old < old_at || next_new < new_at {
            let (old_end, new_end) = ((next_old + 1).min(old_at), (next_new + 1).min(new_at));
            pieces.push(piece(next_old..old_end, next_new..new_end));
            (next_old, next_new) = (old_end, new_end);
        }
        if old_at < old.len() {
            (next_old, next_new) = (old_at + 1, new_at + 1);
            pieces.push(piece(old_at..next_old, new_at..next_new));
        }
    }
    pieces
}

/// The pairs of old and new lines, in order, that are most alike in sum.
fn best_pairs(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let (old, new) = (old.iter().map(|it| words(it)).collect_vec(), new.iter().map(|it| words(it)).collect_vec());
    let likeness = |old_at: usize, new_at: usize| {
        let shared = old[old_at].intersection(&new[new_at]).count();
        let likeness = 2.0 * shared as f64 / (old[old_at].len() + new[new_at].len()).max(1) as f64;
        if likeness >= MIN_LIKENESS { likeness } else { -1.0 }
    };
    // The best sum for the lines from each two positions on.
    let mut best = vec![vec![0.0_f64; new.len() + 1]; old.len() + 1];
    for (old_at, new_at) in (0..old.len()).rev().cartesian_product((0..new.len()).rev()) {
        let paired = best[old_at + 1][new_at + 1] + likeness(old_at, new_at);
        best[old_at][new_at] = paired.max(best[old_at + 1][new_at]).max(best[old_at][new_at + 1]);
    }
    let (mut pairs, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    while old_at < old.len() && new_at < new.len() {
        if best[old_at][new_at] == best[old_at + 1][new_at] {
            old_at += 1;
        } else if best[old_at][new_at] == best[old_at][new_at + 1] {
            new_at += 1;
        } else {
            pairs.push((old_at, new_at));
            (old_at, new_at) = (old_at + 1, new_at + 1);
        }
    }
    pairs
}

fn words(line: &str) -> HashSet<&str> {
    line.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}
