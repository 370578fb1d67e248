//! The words that a statement and its surroundings share with the names of the failing tests.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use super::group::Group;
use super::words::{self, Stem, Word};

/// A word of less weight is too common to give as a reason.
const TELLING_WEIGHT: f64 = 0.3;

/// A set of the tests' words, a bit for each.
type Mask = u128;

/// Where in a test a word stands.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Name,
    /// Its name, its class and its file.
    Title,
}

/// One of the tests' words.
struct Term {
    stem: Stem,
    spelling: String,
    /// For each [`Part`], the share of the tests that have the word there.
    shares: [f64; 2],
    /// 1 if no candidate has the word, 0 if all do.
    rarity: f64,
}

impl Term {
    fn weight(&self, part: Part) -> f64 {
        self.shares[part as usize] * self.rarity
    }
}

/// The tests' words in and around one statement.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shared {
    pub own: Mask,
    /// In the names of its function, its class and its file.
    pub scope: Mask,
    /// Anywhere in its function.
    pub function: Mask,
}

pub(crate) struct Overlap {
    /// One for each bit of a mask.
    terms: Vec<Term>,
    /// One for each candidate.
    pub shared: Vec<Shared>,
}

impl Overlap {
    pub fn new(group: &Group, candidates: &[Candidate]) -> Self {
        let mut terms = vocabulary(group);
        let bits = Bits(terms.iter().zip(0..).map(|(term, bit)| (term.stem, 1 << bit)).collect());
        let by_file = candidates.chunk_by(Candidate::is_in_file_of);
        let shared = by_file.flat_map(|candidates| shared_in_file(candidates, &bits)).collect_vec();
        let mut holders = vec![0_u32; terms.len()];
        shared.iter().flat_map(|shared| members(shared.own)).for_each(|bit| holders[bit] += 1);
        let all = candidates.len() as f64 + 2.0;
        for (term, holders) in terms.iter_mut().zip(holders) {
            term.rarity = (all / f64::from(holders + 1)).log(all);
        }
        Self { terms, shared }
    }

    /// Grows with the number and the rarity of the words, ever more slowly.
    pub fn amount(&self, mask: Mask, part: Part) -> f64 {
        members(mask).map(|bit| self.terms[bit].weight(part)).sum::<f64>().ln_1p()
    }

    /// The words that are rare enough to mention, the rarest first.
    pub fn telling(&self, mask: Mask, part: Part) -> Vec<&str> {
        let telling = members(mask).map(|bit| &self.terms[bit]).filter(|term| term.weight(part) >= TELLING_WEIGHT);
        let rarest_first = telling.sorted_by(|one, other| other.weight(part).total_cmp(&one.weight(part)));
        rarest_first.map(|term| term.spelling.as_str()).collect()
    }
}

/// The bits that are set.
fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// As many of the tests' words as a mask holds, preferring those of their names.
fn vocabulary(group: &Group) -> Vec<Term> {
    let mut terms: FxHashMap<Stem, Term> = FxHashMap::default();
    let share = 1.0 / group.witnesses.len() as f64;
    for failure in group.witnesses.iter().map(|witness| witness.failure) {
        let name = failure.case.map_or("", |case| &case.id.name);
        for (part, text) in [(Part::Name, name), (Part::Title, &failure.name)] {
            // A parameter's value follows the bracket.
            let without_values = text.split('[').next().unwrap_or_default();
            for Word { stem, spelling } in words::of(without_values).unique_by(|word| word.stem) {
                let new = || Term { stem, spelling: spelling.to_lowercase(), shares: [0.0; 2], rarity: 0.0 };
                terms.entry(stem).or_insert_with(new).shares[part as usize] += share;
            }
        }
    }
    let worth = |term: &Term| term.shares.iter().sum::<f64>();
    let best =
        terms.into_values().sorted_by(|one, other| worth(other).total_cmp(&worth(one)).then(one.stem.cmp(&other.stem)));
    best.take(Mask::BITS as usize).collect()
}

/// The bit of each of the tests' words.
struct Bits(FxHashMap<Stem, Mask>);

impl Bits {
    fn of_stems(&self, stems: impl Iterator<Item = Stem>) -> Mask {
        union(stems.filter_map(|stem| self.0.get(&stem).copied()))
    }

    fn of_text(&self, text: &str) -> Mask {
        self.of_stems(words::of(text).map(|word| word.stem))
    }
}

fn union(masks: impl Iterator<Item = Mask>) -> Mask {
    masks.fold(0, |all, mask| all | mask)
}

fn shared_in_file(candidates: &[Candidate], bits: &Bits) -> Vec<Shared> {
    let file = &candidates[0].file;
    let lines = file.words().iter().map(|stems| bits.of_stems(stems.iter().copied())).collect_vec();
    let in_line = |number: u32| lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or(0);
    let in_lines = |numbers: RangeInclusive<u32>| union(numbers.map(in_line));
    let file_name = patchgate_core::paths::name(&file.path);
    let in_file_name = bits.of_text(file_name.rsplit_once('.').map_or(file_name, |(stem, _extension)| stem));
    let mut in_functions: FxHashMap<RangeInclusive<u32>, Mask> = FxHashMap::default();
    let shared = |candidate: &Candidate| {
        let own = in_lines(candidate.line()..=candidate.statement.last_line);
        let in_heads_above =
            |start: u32| union(file.enclosing(candidate.line()).filter(|&head| head < start).map(in_line));
        let Some(function) = candidate.function() else {
            return Shared { own, scope: in_file_name | in_heads_above(candidate.line()), function: own };
        };
        let scope = in_file_name | in_heads_above(*function.lines.start()) | bits.of_text(function.name);
        let function = *in_functions.entry(function.lines.clone()).or_insert_with(|| in_lines(function.lines));
        Shared { own, scope, function }
    };
    candidates.iter().map(shared).collect()
}
