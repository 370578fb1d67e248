//! Finds the changed lines that cannot change behaviour: consistent renames, and annotations with no effect.

use itertools::Itertools;
use patchgate_syntax::diff::{Versions, changed_lines};
use rustc_hash::FxHashSet;

use super::excerpt::{Cutting, Excerpt};
use super::{Edit, FileEdit, Line, Role, lines};

/// Marks them in all files of one change, since a rename may span files.
pub(super) fn mark(files: &mut [FileEdit]) {
    let excerpts = files.iter_mut().enumerate().filter_map(|(at, file)| Some((at, file.lines.excerpt.take()?)));
    let mut excerpts = excerpts.collect_vec();
    // A rename shows twice at least: where the name is defined, and where it is used.
    let seen = excerpts.iter().flat_map(|(_, excerpt)| excerpt.substitutions.iter().copied());
    let repeated: FxHashSet<_> = seen.duplicates().collect();
    let may_rename = |excerpt: &Excerpt| excerpt.substitutions.iter().any(|seen| repeated.contains(seen));
    excerpts.retain(|(_, excerpt)| excerpt.may_annotate || may_rename(excerpt));

    let versions = excerpts.iter().map(|(at, excerpt)| Versions {
        path: &files[*at].pair.path,
        old: &excerpt.old.text,
        new: &excerpt.new.text,
    });
    let changed = changed_lines(&versions.collect_vec());
    for ((at, excerpt), changed) in excerpts.iter().zip(changed) {
        let edit = &mut files[*at].lines;
        mark_unchanged(&mut edit.removed, &excerpt.old, &changed.old);
        mark_unchanged(&mut edit.added, &excerpt.new, &changed.new);
        edit.test_tokens_lost = lines::test_tokens_lost(edit, &excerpt.pieces);
        pair_up(edit, *at as u32);
    }
}

/// `changed` counts the cutting's lines from 1.
fn mark_unchanged(lines: &mut [Line], cutting: &Cutting, changed: &[u32]) {
    let unchanged = cutting.numbers.iter().zip(1..).filter(|(_, row)| changed.binary_search(row).is_err());
    let unchanged: FxHashSet<u32> = unchanged.filter_map(|(number, _)| *number).collect();
    for line in lines.iter_mut().filter(|line| line.twin.is_none() && line.role.is_code()) {
        line.is_inert = unchanged.contains(&line.number);
    }
}

/// Gives each inert line a twin in its hunk, so that it keeps the origin of the line that it replaces. One that
/// replaces nothing is as good as a comment.
fn pair_up(edit: &mut Edit, file: u32) {
    let inert = |lines: &[Line]| lines.iter().filter(|line| line.is_inert).map(|line| line.number).collect_vec();
    let give_twins = |lines: &mut [Line], others: &[u32]| {
        for (at, line) in lines.iter_mut().filter(|line| line.is_inert).enumerate() {
            match others.get(at).or(others.last()) {
                Some(&other) => line.twin = Some((file, other)),
                None => line.role = Role::Comment,
            }
        }
    };
    for hunk in &edit.hunks {
        let (removed, added) = (&mut edit.removed[hunk.deleted.clone()], &mut edit.added[hunk.added.clone()]);
        let (old, new) = (inert(removed), inert(added));
        give_twins(removed, &new);
        give_twins(added, &old);
    }
}
