//! Tells which lines a change really changes, by tokens and not by text.
//!
//! These change nothing: new formatting, a comment, an annotation with no effect at run time, a consistent rename,
//! and a whole definition moved. All else does, such as swapping two names or reordering statements.
//!
//! It rests on the lexer, not on a parse, and when in doubt it reports a change. Still it can be wrong either way, so
//! use it only to rank. It must never decide an origin, coverage, freshness or an approval.

mod align;
mod annotations;
mod code;
mod definitions;
mod formatting;
mod names;
mod renames;
mod rewrites;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::align::Alignment;
use self::code::Code;
pub use self::rewrites::{Rewrite, rewrites};

/// One file before and after a change. An added file has an empty `old`, and a deleted one an empty `new`.
#[derive(Debug, Clone, Copy)]
pub struct Versions<'a> {
    /// It tells the language.
    pub path: &'a str,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

/// The lines of one file that really changed. They count from 1, and ascend.
///
/// A line that only lost or only gained some tokens is listed on both sides. If lines were only deleted, `new` has
/// nothing for them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangedLines {
    pub old: Vec<u32>,
    pub new: Vec<u32>,
}

impl ChangedLines {
    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }
}

/// The really changed lines of each file, in the same order. Give all files of a change together, since a rename or a
/// move may span them.
pub fn changed_lines(files: &[Versions]) -> Vec<ChangedLines> {
    let mut old = files.iter().map(|file| Code::read(file.path, file.old)).collect_vec();
    let new = files.iter().map(|file| Code::read(file.path, file.new)).collect_vec();
    let mut alignments = align_files(&old, &new);
    if renames::apply(&mut old, &new, &alignments) {
        alignments = align_files(&old, &new);
    }
    itertools::izip!(&old, &new, alignments).map(|(old, new, alignment)| alignment.changed_lines(old, new)).collect()
}

/// Aligns what is left of each file once the definitions that stayed the same are taken out, wherever they now stand.
fn align_files(old: &[Code], new: &[Code]) -> Vec<Alignment> {
    let (old_rows, new_rows) = definitions::rows_outside_unchanged(old, new);
    let files = itertools::izip!(old, new, old_rows, new_rows);
    files.map(|(old, new, old_rows, new_rows)| Alignment::new(old, &old_rows, new, &new_rows)).collect_vec()
}
