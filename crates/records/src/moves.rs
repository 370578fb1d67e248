//! Tells the tests that were moved or renamed from those that were removed.
//!
//! Each test that vanished is paired with at most one that appeared, by ever weaker evidence.

use std::hash::Hash;

use itertools::Itertools;
use patchgate_core::Known;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Edits;
use crate::definitions::{Body, Label, block, endings, function, labels_in, labels_of_test, leaf};
use crate::edits::Versions;

/// How alike two bodies must be to be one test under two names, and if the names are alike too.
const ALIKE: f64 = 0.6;
const ALIKE_WITH_NAMES: f64 = 0.35;
/// How alike the bodies of several tests must be to that of a function whose rows of data they became.
const ALIKE_AS_ROW: f64 = 0.25;
/// Words that start with the same letters count as one, as `align` and `alignment` do.
const STEM_LETTERS: usize = 5;
/// Past this many pairs of definitions, only those of the same file are compared.
const MOST_COMPARISONS: usize = 250_000;

/// A test, as far as pairing needs it.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub class: &'a str,
    pub own: &'a str,
}

/// For each test that vanished, the position of the one that appeared in its place.
pub fn successors(vanished: &[Name], appeared: &[Name], edits: &Edits) -> Known<Vec<Option<usize>>> {
    let mut pairing =
        Pairing { vanished, appeared, successors: vec![None; vanished.len()], is_taken: vec![false; appeared.len()] };
    // It moved to another file, class or module.
    pairing.pair_by(|name| Some(name.own));
    pairing.pair_by(|name| Some(leaf(name.own)));
    // Its rows of data changed, whether or not it moved.
    pairing.pair_by(|name| Some((name.class, function(name.own)?)));
    pairing.pair_by(|name| function(name.own));
    pairing.pair_by(|name| function(name.own).is_none().then(|| name.own.replace(|c: char| c.is_ascii_digit(), "")));
    if !pairing.left_vanished().is_empty() && !pairing.left_appeared().is_empty() {
        pairing.pair_by_source(&edits.versions()?);
    }
    Ok(pairing.successors)
}

struct Pairing<'a> {
    vanished: &'a [Name<'a>],
    appeared: &'a [Name<'a>],
    successors: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// A changed line that names some tests, with what follows it.
struct Definition<'a> {
    file: usize,
    label: Label<'a>,
    body: Body,
}

/// The changed lines on one side of the diff that name tests.
struct Definitions<'a> {
    found: Vec<Definition<'a>>,
    /// The tests that each label stands for, such as the rows of one function.
    tests: FxHashMap<Label<'a>, Vec<usize>>,
    /// The tests that no changed line names.
    unnamed: Vec<usize>,
}

impl<'a> Pairing<'a> {
    fn left_vanished(&self) -> Vec<usize> {
        self.successors.iter().positions(Option::is_none).collect()
    }

    fn left_appeared(&self) -> Vec<usize> {
        self.is_taken.iter().positions(|is_taken| !is_taken).collect()
    }

    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(Name<'a>) -> Option<K>) {
        self.pair_among(&self.left_vanished(), &self.left_appeared(), key);
    }

    /// Pairs those of `old` and `new` that are still free and have the same key, in order.
    fn pair_among<K: Hash + Eq>(&mut self, old: &[usize], new: &[usize], key: impl Fn(Name<'a>) -> Option<K>) {
        let mut waiting = FxHashMap::<K, Vec<usize>>::default();
        for &at in new.iter().rev().filter(|&&at| !self.is_taken[at]) {
            key(self.appeared[at]).into_iter().for_each(|key| waiting.entry(key).or_default().push(at));
        }
        for &at in old {
            if self.successors[at].is_none()
                && let Some(successor) = key(self.vanished[at]).and_then(|key| waiting.get_mut(&key)?.pop())
            {
                self.successors[at] = Some(successor);
                self.is_taken[successor] = true;
            }
        }
    }

    fn pair_by_source(&mut self, files: &[Versions]) {
        let before = files.iter().map(|it| (it.before.as_str(), it.file.deleted_lines().map(|(at, _)| at).collect()));
        let after = files.iter().map(|it| (it.after.as_str(), it.file.added_lines().map(|(at, _)| at).collect()));
        let old = Definitions::find(self.vanished, self.left_vanished(), before.collect());
        let new = Definitions::find(self.appeared, self.left_appeared(), after.collect());

        // It was renamed, and does much the same.
        for (old_label, new_label) in renames(&old.found, &new.found) {
            self.pair_among(&old.tests[&old_label], &new.tests[&new_label], |_| Some(()));
        }
        // It became a row of data of a new test, as did others beside it.
        for table in new.found.iter().filter(|definition| new.tests[&definition.label].len() > 1) {
            let folded = old.found.iter().filter(|before| may_be_row_of(before, table)).map(|before| before.label);
            let folded = folded.unique().flat_map(|label| &old.tests[&label]).copied().collect_vec();
            if folded.len() > 1 {
                self.pair_among(&folded, &new.tests[&table.label], |_| Some(()));
            }
        }
        // Its own title stands, and a group around it was renamed.
        let most_words = old.unnamed.iter().map(|&at| endings(self.vanished[at].own).count()).max().unwrap_or(0);
        for words in (1..=most_words).rev() {
            let last_words = |name: Name<'a>| endings(name.own).collect_vec().into_iter().nth_back(words - 1);
            self.pair_among(&old.unnamed, &new.unnamed, last_words);
        }
    }
}

impl<'a> Definitions<'a> {
    /// `files` has each file's text and the numbers of its changed lines.
    fn find(names: &[Name<'a>], wanted: Vec<usize>, files: Vec<(&'a str, Vec<u32>)>) -> Self {
        let possible: FxHashSet<Label> = wanted.iter().flat_map(|&at| labels_of_test(names[at].own)).collect();
        let mut found = Vec::new();
        for (file, (text, changed)) in files.into_iter().enumerate() {
            let lines = text.lines().collect_vec();
            for start in changed.into_iter().map(|number| number as usize - 1).filter(|&start| start < lines.len()) {
                let label = labels_in(lines[start]).find(|label| possible.contains(label));
                found.extend(label.map(|label| Definition { file, label, body: Body::of(block(&lines, start)) }));
            }
        }
        let present: FxHashSet<Label> = found.iter().map(|definition| definition.label).collect();
        let (mut tests, mut unnamed) = (FxHashMap::<Label, Vec<usize>>::default(), Vec::new());
        for at in wanted {
            match labels_of_test(names[at].own).into_iter().find(|label| present.contains(label)) {
                Some(label) => tests.entry(label).or_default().push(at),
                None => unnamed.push(at),
            }
        }
        found.retain(|definition| tests.contains_key(&definition.label));
        Self { found, tests, unnamed }
    }
}

/// The old and new labels of definitions that are alike, the most alike first.
fn renames<'a>(old: &[Definition<'a>], new: &[Definition<'a>]) -> Vec<(Label<'a>, Label<'a>)> {
    let across_files = old.len() * new.len() <= MOST_COMPARISONS;
    let by_file = new.iter().into_group_map_by(|definition| definition.file);
    let everywhere = new.iter().collect_vec();
    let mut pairs = Vec::new();
    for before in old {
        let rivals = if across_files { Some(&everywhere) } else { by_file.get(&before.file) };
        for after in rivals.into_iter().flatten() {
            let likeness = before.body.likeness(&after.body);
            if likeness >= ALIKE || (likeness >= ALIKE_WITH_NAMES && share_most_words(before.label, after.label)) {
                pairs.push((likeness, before.label, after.label));
            }
        }
    }
    pairs.sort_by(|(one, ..), (other, ..)| other.total_cmp(one));
    pairs.into_iter().map(|(_, before, after)| (before, after)).collect()
}

fn may_be_row_of(before: &Definition, table: &Definition) -> bool {
    before.file == table.file
        && before.body.likeness(&table.body) >= ALIKE_AS_ROW
        && !words(before.label).is_disjoint(&words(table.label))
}

/// As `test_adds_one` and `testAddsOneItem` do.
fn share_most_words(one: Label, other: Label) -> bool {
    let (one, other) = (words(one), words(other));
    let shared = one.intersection(&other).count();
    shared > 0 && 2 * shared >= one.len().max(other.len())
}

/// The stems of a name's words. That it starts with `test` says nothing.
fn words(label: Label) -> FxHashSet<String> {
    let (Label::Word(text) | Label::Quoted(text)) = label;
    let spaced: String = text.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    let words = spaced.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    let telling = words.filter(|word| !word.is_empty() && word != "test");
    telling.map(|word| word.chars().take(STEM_LETTERS).collect()).collect()
}
