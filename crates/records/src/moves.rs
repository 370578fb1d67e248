//! Tells the tests that were moved or renamed from those that were removed.
//!
//! Each test that vanished is paired with at most one that appeared, by ever weaker evidence.

use std::collections::BTreeMap;
use std::hash::Hash;

use itertools::Itertools;
use patchgate_core::Known;
use rustc_hash::FxHashMap;

use crate::Edits;
use crate::definitions::{Name, endings, function, leaf, row};
use crate::edits::Scopes;
use crate::renames::Sides;
use crate::sources::{Definition, Side, Sources};

/// Past this many pairs of definitions, each is compared only with some of its own file's.
const MOST_COMPARISONS: usize = 250_000;
/// A test is compared with this many definitions of its name at most.
const MOST_NAMESAKES: usize = 50;

/// For each test that vanished, the position of the one that appeared in its place.
pub fn successors(vanished: &[Name], appeared: &[Name], edits: &Edits) -> Known<Vec<Option<usize>>> {
    if appeared.is_empty() {
        return Ok(vec![None; vanished.len()]);
    }
    let versions = edits.versions()?;
    let only_renamed = Scopes::of(edits.tested.files.iter().filter(|file| file.hunks.is_empty()));
    let sides = Sides::new(
        Sources::find(vanished, &versions, Side::Before, &only_renamed),
        Sources::find(appeared, &versions, Side::After, &only_renamed),
    );
    let mut pairing = Pairing {
        vanished: with_definitions(vanished, &sides.old),
        appeared: with_definitions(appeared, &sides.new),
        sides: &sides,
        changed: Scopes::of(&edits.tested.files),
        successors: vec![None; vanished.len()],
        is_taken: vec![false; appeared.len()],
    };
    // It moved to another file, class or module.
    pairing.pair_namesakes(|test| Some(test.name.own));
    pairing.pair_namesakes(|test| Some(leaf(test.name.own)));
    // Its rows of data changed, whether or not it moved.
    pairing.pair_namesakes(|test| Some((test.name.class, function(test.name.own)?)));
    pairing.pair_namesakes(|test| function(test.name.own));
    // Its own title stands, and a group around it was renamed.
    pairing.pair_namesakes(|test| Some((test.definition?.label, row(test.name.own))));
    pairing.pair_namesakes(|test| Some(test.definition?.label));
    pairing.pair_renamed();
    pairing.pair_titles_without_source();
    Ok(pairing.successors)
}

#[derive(Clone, Copy)]
struct Test<'s, 'a> {
    name: Name<'a>,
    /// Known only if it is in an edited file.
    definition: Option<&'s Definition<'a>>,
    /// A hash of that definition's code.
    digest: Option<u64>,
}

fn with_definitions<'s, 'a>(names: &[Name<'a>], sources: &'s Sources<'a>) -> Vec<Test<'s, 'a>> {
    let test = |(&name, at): (&Name<'a>, &Option<usize>)| {
        let definition = at.map(|at| &sources.definitions[at]);
        Test { name, definition, digest: definition.map(|definition| sources.body(definition).digest) }
    };
    names.iter().zip(&sources.of_test).map(test).collect()
}

/// A definition, and the tests that it stands for, such as the rows of one function.
type Defined<'s, 'a> = (&'s Definition<'a>, Vec<usize>);

struct Pairing<'s, 'a> {
    vanished: Vec<Test<'s, 'a>>,
    appeared: Vec<Test<'s, 'a>>,
    sides: &'s Sides<'a>,
    /// Every file of the change.
    changed: Scopes<'a>,
    successors: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'s, 'a> Pairing<'s, 'a> {
    /// The tests on each side that are not paired yet.
    fn left(&self) -> (Vec<usize>, Vec<usize>) {
        let old = self.successors.iter().positions(Option::is_none).collect();
        (old, self.is_taken.iter().positions(|is_taken| !is_taken).collect())
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.successors[old] = Some(new);
        self.is_taken[new] = true;
    }

    /// Pairs those of `old` and `new` that are still free and have the same key, in order.
    fn pair_among<K: Hash + Eq>(&mut self, old: &[usize], new: &[usize], key: impl Fn(Test<'s, 'a>) -> Option<K>) {
        let mut waiting = FxHashMap::<K, Vec<usize>>::default();
        for &at in new.iter().rev().filter(|&&at| !self.is_taken[at]) {
            key(self.appeared[at]).into_iter().for_each(|key| waiting.entry(key).or_default().push(at));
        }
        for &at in old {
            if self.successors[at].is_none()
                && let Some(key) = key(self.vanished[at])
                && let Some(successor) = waiting.get_mut(&key).and_then(Vec::pop)
            {
                self.pair(at, successor);
            }
        }
    }

    /// Pairs the tests that have the same key, unless their code shows them to be different tests.
    fn pair_namesakes<K: Hash + Eq>(&mut self, key: impl Fn(Test<'s, 'a>) -> Option<K>) {
        let ((old, new), sides) = (self.left(), self.sides);
        self.pair_among(&old, &new, |test| Some((key(test)?, test.definition.map(|it| it.label), test.digest)));
        let (old, new) = self.left();
        let mut waiting = FxHashMap::<K, BTreeMap<Option<usize>, Vec<usize>>>::default();
        for at in new.into_iter().rev() {
            if let Some(key) = key(self.appeared[at]) {
                waiting.entry(key).or_default().entry(sides.new.of_test[at]).or_default().push(at);
            }
        }
        for at in old {
            let Some(namesakes) = key(self.vanished[at]).and_then(|key| waiting.get_mut(&key)) else { continue };
            let rated = namesakes.values_mut().filter(|tests| !tests.is_empty()).take(MOST_NAMESAKES);
            let rated = rated.filter_map(|tests| Some((self.rate_namesake(at, *tests.last()?)?, tests)));
            let best = rated.max_by(|(one, _), (other, _)| one.total_cmp(other)).and_then(|(_, tests)| tests.pop());
            best.into_iter().for_each(|successor| self.pair(at, successor));
        }
    }

    /// How likely two tests of one name are the same, if they can be.
    fn rate_namesake(&self, old: usize, new: usize) -> Option<f64> {
        let (old, new) = (self.vanished[old], self.appeared[new]);
        let stays = old.name.class == new.name.class && function(old.name.own).is_some();
        match (old.definition, new.definition) {
            (Some(before), Some(after)) if before.label != after.label => None,
            (Some(before), Some(after)) => self.sides.as_move(before, after),
            // The change deletes it, and its namesake is someone else's work.
            (Some(before), None) if before.hunk.is_some() && !stays && !self.changed.hold(&new.name) => None,
            _ => Some(0.0),
        }
    }

    /// Pairs the definitions that the diff deletes with those that it adds.
    fn pair_renamed(&mut self) {
        let ((old, new), sides) = (self.left(), self.sides);
        let (old, new) = (by_definition(&sides.old, old), by_definition(&sides.new, new));
        let most_rivals = (MOST_COMPARISONS / old.len().max(1)).max(1);
        let tests = |defined: &[Defined]| defined.iter().flat_map(|(_, tests)| tests).copied().collect_vec();
        if new.len() > most_rivals {
            self.pair_among(&tests(&old), &tests(&new), |test| test.digest);
        }
        let by_file = new.iter().into_group_map_by(|(definition, _)| definition.file);
        let everywhere = new.iter().collect_vec();
        let rivals = |before: &Definition| {
            let rivals = if new.len() <= most_rivals { Some(&everywhere) } else { by_file.get(&before.file) };
            rivals.into_iter().flatten().copied().take(most_rivals)
        };
        let pairs = || old.iter().flat_map(|before| rivals(before.0).map(move |after| (before, after)));

        let renames = pairs().filter_map(|(before, after)| Some((sides.as_rename(before.0, after.0)?, before, after)));
        for (_, before, after) in renames.sorted_by(|(one, ..), (other, ..)| other.total_cmp(one)) {
            self.pair_among(&before.1, &after.1, |test| row(test.name.own));
            self.pair_among(&before.1, &after.1, |_| Some(()));
        }
        // Several tests became the rows of one, or the other way round.
        let tables = pairs().filter(|(before, after)| before.1.len() > 1 || after.1.len() > 1);
        let rows = tables.filter(|(before, after)| sides.may_be_row(before.0, after.0)).collect_vec();
        let (into, out_of) = (rows.iter().counts_by(|(_, it)| it.1[0]), rows.iter().counts_by(|(it, _)| it.1[0]));
        for (before, after) in rows {
            if (after.1.len() > 1 && into[&after.1[0]] > 1) || (before.1.len() > 1 && out_of[&before.1[0]] > 1) {
                self.pair_among(&before.1, &after.1, |_| Some(()));
            }
        }
    }

    /// Titles that no edited file spells out, such as computed ones, have only their words to go by.
    fn pair_titles_without_source(&mut self) {
        let (mut old, mut new) = self.left();
        let is_such = |test: Test| test.definition.is_none() && function(test.name.own).is_none();
        old.retain(|&at| is_such(self.vanished[at]));
        new.retain(|&at| is_such(self.appeared[at]));
        let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        self.pair_among(&old, &new, |test| Some([test.name.class, test.name.own].map(without_digits)));
        let most_words = old.iter().map(|&at| endings(self.vanished[at].name.own).count()).max().unwrap_or(0);
        for words in (2..=most_words).rev() {
            self.pair_among(&old, &new, |test| endings(test.name.own).collect_vec().into_iter().nth_back(words - 1));
        }
    }
}

/// The definitions of those of `tests` that a deleted or added line names, in order.
fn by_definition<'s, 'a>(sources: &'s Sources<'a>, tests: Vec<usize>) -> Vec<Defined<'s, 'a>> {
    let grouped = tests.into_iter().filter_map(|test| Some((sources.of_test[test]?, test))).into_group_map();
    let defined = grouped.into_iter().sorted().map(|(at, tests)| (&sources.definitions[at], tests));
    defined.filter(|(definition, _)| definition.hunk.is_some()).collect()
}
