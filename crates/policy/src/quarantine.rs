//! The tests that are known to be flaky, and a quick way to look a failure up among them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use chrono::NaiveDate;

/// One entry of a policy's `quarantine`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The tests' full name. Only `*` is special, as the names of tests are full of brackets.
    pub test: String,
    /// Its last day.
    pub until: NaiveDate,
    /// As `file:line`.
    pub place: String,
}

impl Entry {
    /// Whether it stands for the test of this full name.
    pub fn names(&self, test: &str) -> bool {
        let Some((start, rest)) = self.test.split_once('*') else { return self.test == test };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let Some(mut unmatched) = test.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
            return false;
        };
        for piece in middle.split('*') {
            let Some((_, after)) = unmatched.split_once(piece) else { return false };
            unmatched = after;
        }
        true
    }

    /// The texts that every name which it matches holds.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        self.test.split('*').filter(|piece| !piece.is_empty())
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Quarantine {
    entries: Vec<Entry>,
    index: OnceLock<Index>,
}

/// One search of a name finds the few entries that could match it.
#[derive(Debug, Clone)]
struct Index {
    /// Each entry's rarest piece.
    pieces: AhoCorasick,
    /// For each of those, the positions of its entries.
    entries: Vec<Vec<usize>>,
}

impl Index {
    fn of(entries: &[Entry]) -> Self {
        let mut uses = BTreeMap::<&str, usize>::new();
        for piece in entries.iter().flat_map(Entry::pieces) {
            *uses.entry(piece).or_default() += 1;
        }
        let mut by_piece = BTreeMap::<&str, Vec<usize>>::new();
        for (at, entry) in entries.iter().enumerate() {
            let rarest = entry.pieces().min_by_key(|piece| (uses[piece], Reverse(piece.len())));
            by_piece.entry(rarest.unwrap_or_default()).or_default().push(at);
        }
        let pieces = AhoCorasick::new(by_piece.keys()).expect("a policy file is far too small to overflow the search");
        Self { pieces, entries: by_piece.into_values().collect() }
    }
}

impl Quarantine {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, index: OnceLock::new() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn extend(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.index.take();
    }

    pub fn covers(&self, test: &str, today: NaiveDate) -> bool {
        let index = self.index.get_or_init(|| Index::of(&self.entries));
        let candidates = index.pieces.find_overlapping_iter(test).flat_map(|found| &index.entries[found.pattern()]);
        candidates.map(|&at| &self.entries[at]).any(|entry| today <= entry.until && entry.names(test))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_special() {
        let entry = |test: &str| Entry { test: test.into(), until: NaiveDate::MAX, place: String::new() };
        let quarantine = Quarantine::new(["a::x", "a::rows[*]", "*::slow", "b*mid*b"].map(entry).into());
        let covers = |test| quarantine.covers(test, NaiveDate::MIN);
        assert!(["a::x", "a::rows[1]", "a::rows[]", "c::slow", "bmidb", "b-mid-b"].into_iter().all(covers));
        assert!(!["a::x #2", "aa::x", "a::rows1", "c::slower", "bmid", "b", ""].into_iter().any(covers));
    }
}
