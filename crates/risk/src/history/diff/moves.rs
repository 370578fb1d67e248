//! Finds the added lines of a change that it only moved or respaced.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lines::SAME_FILE;
use super::{Counting, FileEdit, Line};

/// Lines of code that must move together. Moving fewer is how the order of statements gets changed.
const BLOCK: usize = 3;

/// A line's file, and its place among that file's removed or added lines.
type Place = (usize, usize);
/// From a removed line to an added one.
type Move = (Place, Place);

pub(super) fn mark(files: &mut [FileEdit], counting: Counting) {
    for at in 0..files.len() {
        let edit = &mut files[at].lines;
        for (file, _) in edit.removed.iter_mut().chain(&mut edit.added).filter_map(|line| line.twin.as_mut()) {
            debug_assert_eq!(*file, SAME_FILE);
            *file = at as u32;
        }
        for (from, to) in respaced(&files[at]) {
            pair(files, (at, from), (at, to));
        }
    }
    if counting == Counting::Behaviour {
        super::inert::mark(files);
    }
    for block in moved(files) {
        // Where a definition stands makes no difference. Where statements stand does.
        let defines = |&(_, (file, line)): &Move| files[file].lines.added[line].starts_definition;
        let is_inert = counting == Counting::Behaviour && block.iter().take(BLOCK).any(defines);
        for (from, to) in block {
            pair(files, from, to);
            files[to.0].lines.added[to.1].is_moved = !is_inert;
        }
    }
}

fn is_loose(line: &Line) -> bool {
    line.twin.is_none() && line.role.is_code()
}

fn pair(files: &mut [FileEdit], (old_file, old): Place, (new_file, new): Place) {
    let numbers = (files[old_file].lines.removed[old].number, files[new_file].lines.added[new].number);
    files[old_file].lines.removed[old].twin = Some((new_file as u32, numbers.1));
    files[new_file].lines.added[new].twin = Some((old_file as u32, numbers.0));
}

/// Equal lines within one hunk.
fn respaced(file: &FileEdit) -> Vec<(usize, usize)> {
    let edit = &file.lines;
    let mut found = Vec::new();
    if edit.removed.is_empty() || edit.added.is_empty() {
        return found;
    }
    for hunk in edit.hunks.iter().filter(|hunk| !hunk.deleted.is_empty() && !hunk.added.is_empty()) {
        let key = |line: &Line| (line.fingerprint, line.is_test, line.step);
        let mut gone: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for from in hunk.deleted.clone().rev().filter(|&from| is_loose(&edit.removed[from])) {
            gone.entry(key(&edit.removed[from])).or_default().push(from);
        }
        let loose = hunk.added.clone().filter(|&to| is_loose(&edit.added[to]));
        found.extend(loose.filter_map(|to| Some((gone.get_mut(&key(&edit.added[to]))?.pop()?, to))));
    }
    found
}

/// Equal blocks anywhere in the change. Each removed line accounts for one added line at most.
fn moved(files: &[FileEdit]) -> Vec<Vec<Move>> {
    let loose = |side: fn(&FileEdit) -> &[Line]| {
        let of_file = |(at, file): (usize, &FileEdit)| {
            let lines = side(file).iter().enumerate().filter(|(_, line)| is_loose(line));
            let group = |line: &Line| 2 * file.pair.kind as u64 + u64::from(line.is_test);
            lines.map(|(place, line)| (line.fingerprint ^ group(line), (at, place))).collect_vec()
        };
        files.iter().enumerate().flat_map(of_file).unzip::<_, _, Vec<u64>, Vec<Place>>()
    };
    let (old, old_places) = loose(|file| &file.lines.removed);
    if old.len() < BLOCK {
        return Vec::new();
    }
    let (new, new_places) = loose(|file| &file.lines.added);
    let mut starts: FxHashMap<&[u64], Vec<usize>> = FxHashMap::default();
    for (start, block) in old.windows(BLOCK).enumerate().rev() {
        starts.entry(block).or_default().push(start);
    }
    let (mut taken, mut found, mut to) = (vec![false; old.len()], Vec::new(), 0);
    while let Some(block) = new.get(to..to + BLOCK) {
        let unclaimed = |starts: &mut Vec<usize>| {
            std::iter::from_fn(|| starts.pop()).find(|&start| !taken[start..start + BLOCK].contains(&true))
        };
        let Some(mut from) = starts.get_mut(block).and_then(unclaimed) else {
            to += 1;
            continue;
        };
        let mut lines = Vec::new();
        while from < old.len() && !taken[from] && new.get(to) == Some(&old[from]) {
            taken[from] = true;
            lines.push((old_places[from], new_places[to]));
            (from, to) = (from + 1, to + 1);
        }
        found.push(lines);
    }
    found
}
