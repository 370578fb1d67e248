//! Finds consistent renames, and gives the old code the new names, so that they no longer differ.
//!
//! One name standing in another's place is a rename within a function, or else within a file, if:
//!
//! - the old name is gone from there, and the new name was not there before;
//! - the change holds the name's definition, so `min` for `max` is none;
//! - it holds a use too, so `on_open` for `on_close` is none.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::Alignment;
use super::code::Code;
use super::names::{defines, is_name, is_variable};

/// The ids of two names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rename {
    from: u64,
    to: u64,
}

/// A place where one name stands for another.
#[derive(Clone, Copy)]
struct Sighting {
    rename: Rename,
    old: usize,
    new: usize,
}

/// Says whether there was any rename.
pub(super) fn apply(old: &mut [Code], new: &[Code], alignments: &[Alignment]) -> bool {
    let files = itertools::izip!(&*old, new, alignments);
    let sightings = files.map(|(old, new, alignment)| sightings(old, new, alignment)).collect_vec();
    let file_wide = file_wide(old, new, &sightings);
    let mut found_any = false;
    for (old, new, sightings, file_wide) in itertools::izip!(old, new, sightings, file_wide) {
        for (function, renames) in local(old, new, &sightings) {
            let places = function.filter(|&at| renames.contains_key(&old.tokens[at].id) && is_variable(old, at));
            for at in places.collect_vec() {
                old.tokens[at].id = renames[&old.tokens[at].id];
                found_any = true;
            }
        }
        for token in old.tokens.iter_mut().filter(|_| !file_wide.is_empty()) {
            token.id = file_wide.get(&token.id).copied().unwrap_or(token.id);
            found_any = true;
        }
    }
    found_any
}

fn sightings(old: &Code, new: &Code, alignment: &Alignment) -> Vec<Sighting> {
    let one_for_one = alignment.replacements.iter().filter(|found| found.old.len() == found.new.len());
    let pairs = one_for_one.flat_map(|found| found.old.iter().copied().zip(found.new.iter().copied()));
    let sighting = |(old_place, new_place): (usize, usize)| {
        let (from, to) = (&old.tokens[old_place], &new.tokens[new_place]);
        let rename = Rename { from: from.id, to: to.id };
        (is_name(from) && is_name(to) && from.id != to.id).then_some(Sighting {
            rename,
            old: old_place,
            new: new_place,
        })
    };
    pairs.filter_map(sighting).collect()
}

/// The sightings of one rename that is consistent within some code.
struct Consistent {
    rename: Rename,
    is_defined: bool,
    /// How often the old name stood there.
    mentions: usize,
}

/// The renames among `sightings` whose old name is not in `new_names`, and whose new name is not in `old_names`.
/// The two count each name's mentions. No name takes part in two renames, and the one seen most often wins.
fn consistent(
    old: &Code,
    sightings: &[Sighting],
    old_names: &FxHashMap<u64, usize>,
    new_names: &FxHashMap<u64, usize>,
) -> Vec<Consistent> {
    let is_clean = |rename: &Rename| !new_names.contains_key(&rename.from) && !old_names.contains_key(&rename.to);
    let by_rename = sightings.iter().filter(|seen| is_clean(&seen.rename)).into_group_map_by(|seen| seen.rename);
    let most_seen = by_rename.into_iter().sorted_by_key(|(_, seen)| (std::cmp::Reverse(seen.len()), seen[0].old));
    let mut taken = FxHashSet::default();
    let mut found = Vec::new();
    for (rename, seen) in most_seen {
        if !taken.contains(&rename.from) && !taken.contains(&rename.to) {
            taken.extend([rename.from, rename.to]);
            let is_defined = seen.iter().any(|seen| defines(old, seen.old));
            found.push(Consistent { rename, is_defined, mentions: old_names.get(&rename.from).copied().unwrap_or(0) });
        }
    }
    found
}

fn count_names(code: &Code, places: impl Iterator<Item = usize>) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::default();
    for token in places.map(|at| &code.tokens[at]).filter(|token| token.is_word()) {
        *counts.entry(token.id).or_default() += 1;
    }
    counts
}

/// For each file, the new id of each name that is renamed throughout it. Its definition may be in another file.
fn file_wide(old: &[Code], new: &[Code], sightings: &[Vec<Sighting>]) -> Vec<FxHashMap<u64, u64>> {
    let in_file = |(old, new, sightings): (&Code, &Code, &Vec<Sighting>)| {
        let names = |code: &Code| count_names(code, 0..code.tokens.len());
        if sightings.is_empty() { Vec::new() } else { consistent(old, sightings, &names(old), &names(new)) }
    };
    let by_file = itertools::izip!(old, new, sightings).map(in_file).collect_vec();
    let everywhere = by_file.iter().flatten().into_group_map_by(|found| found.rename);
    let is_borne_out = |found: &&Consistent| {
        let all = &everywhere[&found.rename];
        all.iter().any(|one| one.is_defined) && all.iter().map(|one| one.mentions).sum::<usize>() > 1
    };
    let renames = |found: &Vec<Consistent>| {
        found.iter().filter(is_borne_out).map(|found| (found.rename.from, found.rename.to)).collect()
    };
    by_file.iter().map(renames).collect()
}

/// The tokens of each old function in which variables are renamed, and the new id of each of those.
fn local(old: &Code, new: &Code, sightings: &[Sighting]) -> Vec<(Range<usize>, FxHashMap<u64, u64>)> {
    let of_variables = sightings.iter().filter(|seen| is_variable(old, seen.old));
    let placed =
        of_variables.filter_map(|seen| Some(((function_at(old, seen.old)?, function_at(new, seen.new)?), *seen)));
    let variables =
        |code: &Code, function: &Range<usize>| count_names(code, function.clone().filter(|&at| is_variable(code, at)));
    let by_function = placed.into_group_map().into_iter().sorted_by_key(|(_, sightings)| sightings[0].old);
    let renames = by_function.map(|((old_function, new_function), sightings)| {
        let found = consistent(old, &sightings, &variables(old, &old_function), &variables(new, &new_function));
        let borne_out = found.into_iter().filter(|found| found.is_defined && found.mentions > 1);
        (old_function, borne_out.map(|found| (found.rename.from, found.rename.to)).collect())
    });
    renames.collect()
}

/// The tokens of the function around a token.
fn function_at(code: &Code, at: usize) -> Option<Range<usize>> {
    let earlier = code.definitions.partition_point(|definition| code.span(&definition.rows).start <= at);
    let definition = code.definitions[..earlier].last().filter(|definition| definition.is_function)?;
    Some(code.span(&definition.rows)).filter(|tokens| tokens.contains(&at))
}
