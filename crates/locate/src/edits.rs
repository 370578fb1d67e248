//! What the change did to each line of a file.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::source::{SourceFile, is_code};

/// A deletion is pinned on statements at most this many lines away.
const MAX_GAP: u32 = 4;

/// From the slightest to the most telling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edit {
    /// The same text stood elsewhere in the file, or at another indentation.
    Moved,
    DeletionAfter,
    DeletionBefore,
    Written,
}

/// The lines of code that the change wrote, and those beside the places where it only deleted code.
pub(crate) fn edits(file: &SourceFile) -> BTreeMap<u32, Edit> {
    let Some(change) = file.change else { return BTreeMap::new() };
    let deleted: FxHashSet<&str> = change.hunks.iter().flat_map(|hunk| &hunk.deleted).map(|line| line.trim()).collect();
    let written = change.added_lines().filter(|(_, text)| is_code(text));
    let edit = |text: &str| if deleted.contains(text.trim()) { Edit::Moved } else { Edit::Written };
    let mut edits: BTreeMap<u32, Edit> = written.map(|(line, text)| (line, edit(text))).collect();
    let has_code = |lines: &[String]| lines.iter().any(|line| is_code(line));
    for hunk in change.hunks.iter().filter(|hunk| has_code(&hunk.deleted) && !has_code(&hunk.added)) {
        let gap = hunk.new_lines();
        let before = (gap.start.saturating_sub(MAX_GAP)..gap.start).rfind(|&line| is_code(file.line(line)));
        let after = (gap.end..gap.end + MAX_GAP).find(|&line| is_code(file.line(line)));
        for (line, edit) in [(after, Edit::DeletionBefore), (before, Edit::DeletionAfter)] {
            if let Some(line) = line {
                edits.entry(line).or_insert(edit);
            }
        }
    }
    edits
}
