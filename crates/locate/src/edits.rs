//! What the change did to each line of a file.

use std::collections::BTreeMap;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::{FileChange, Hunk};
use patchgate_syntax::diff::{self, ChangedLines, Rewrite, Versions};
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Edit, MAX_LINE_CHARS, SourceFile};

/// A deletion is pinned on statements at most this many lines away.
const MAX_GAP: u32 = 4;
/// So many added lines are compared with so many deleted ones.
const MAX_LINES_COMPARED: usize = 5000;

/// The really changed lines of some files, each given with its text at the head.
pub(crate) fn really_changed(files: &[(&FileChange, String)]) -> Vec<ChangedLines> {
    let old_texts = files.iter().map(|(change, text)| text_before(change, text)).collect_vec();
    let versions = files.iter().zip(&old_texts).map(|((change, new), old)| Versions {
        path: &change.path,
        old: old.as_bytes(),
        new: new.as_bytes(),
    });
    diff::changed_lines(&versions.collect_vec())
}

/// For each changed source file, how its added lines differ from the lines that the change deleted.
pub(crate) fn rewrites(files: &[FileChange]) -> FxHashMap<&str, BTreeMap<u32, Rewrite>> {
    let source = || files.iter().filter(|file| file.kind == Kind::Source);
    let is_short = |text: &str| text.len() < MAX_LINE_CHARS;
    let deleted = source().flat_map(|file| file.deleted_lines().map(|(_, text)| (file.language, text)));
    let deleted = deleted.filter(|(_, text)| is_short(text)).take(MAX_LINES_COMPARED).collect_vec();
    let added = source().flat_map(|file| file.added_lines().map(move |(line, text)| (file, line, text)));
    let added = added.filter(|(_, _, text)| is_short(text)).take(MAX_LINES_COMPARED).collect_vec();
    let texts = added.iter().map(|&(file, _, text)| (file.language, text)).collect_vec();

    let mut by_path: FxHashMap<&str, BTreeMap<u32, Rewrite>> = FxHashMap::default();
    for ((file, line, _), rewrite) in added.into_iter().zip(diff::rewrites(&deleted, &texts)) {
        by_path.entry(&file.path).or_default().insert(line, rewrite);
    }
    by_path
}

/// A file's text at the base, from its text at the head.
pub(crate) fn text_before(change: &FileChange, text: &str) -> String {
    let mut lines = text.lines().zip(1..).peekable();
    let mut old_lines: Vec<&str> = Vec::new();
    for hunk in &change.hunks {
        old_lines.extend(lines.peeking_take_while(|&(_, line)| line < hunk.new_start).map(|(text, _)| text));
        old_lines.extend(hunk.deleted.texts());
        lines.peeking_take_while(|&(_, line)| line < hunk.new_lines().end).for_each(drop);
    }
    old_lines.extend(lines.map(|(text, _)| text));
    old_lines.join("\n")
}

/// The lines of code that the change touched, and those beside the places where it only deleted code.
pub(crate) fn edits(file: &SourceFile, change: &FileChange, real: &ChangedLines) -> BTreeMap<u32, Edit> {
    let mut edits: BTreeMap<u32, Edit> = change.added_lines().map(|(line, _)| (line, Edit::Cosmetic)).collect();
    let deleted: FxHashSet<&str> = change.deleted_lines().map(|(_, text)| text.trim()).collect();
    for &line in &real.new {
        let stood_elsewhere = deleted.contains(file.line(line)) || !change.changes_line(line);
        edits.insert(line, if stood_elsewhere { Edit::Moved } else { Edit::Written });
    }
    edits.retain(|&line, _| file.is_code(line));

    for gap in change.hunks.iter().filter_map(|hunk| gap_of(hunk, real)) {
        let before = (gap.saturating_sub(MAX_GAP)..gap).rfind(|&line| file.is_code(line));
        let after = (gap..gap + MAX_GAP).find(|&line| file.is_code(line));
        for (line, edit) in [(after, Edit::DeletionBefore), (before, Edit::DeletionAfter)] {
            if let Some(line) = line {
                edits.entry(line).and_modify(|known| *known = edit.max(*known)).or_insert(edit);
            }
        }
    }
    edits
}

/// If a hunk really deletes code and writes none, the line that now follows the deletion.
fn gap_of(hunk: &Hunk, real: &ChangedLines) -> Option<u32> {
    let first_within = |lines: &[u32], range: std::ops::Range<u32>| {
        lines.get(lines.partition_point(|&line| line < range.start)).copied().filter(|&line| line < range.end)
    };
    let first_deleted = first_within(&real.old, hunk.old_lines())?;
    // The lines above it in the hunk may have been renamed, one for one.
    let gap = (hunk.new_start + first_deleted - hunk.old_start).min(hunk.new_lines().end);
    first_within(&real.new, hunk.new_lines()).is_none().then_some(gap)
}
