//! The words that a statement and its surroundings share with the failing tests.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use super::group::Group;
use super::source::SourceFile;
use super::words::{self, Stem, Word};

/// Lines on each side of a statement that count as near it.
const NEAR: u32 = 3;
const MAX_CHECK_LINES: usize = 60;

/// A set of the tests' words, a bit for each.
type Mask = u128;

/// Where in a test a word stands.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Name,
    /// Its name, its class and its file.
    Title,
    /// The statement where it failed, and the line above, which often computes what is checked.
    Check,
}

struct Term {
    spelling: String,
    /// For each [`Part`], the share of the tests that have the word there.
    shares: [f64; 3],
    /// 1 if no candidate has the word, 0 if all do.
    rarity: f64,
}

/// The tests' words in and around one statement.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shared {
    pub own: Mask,
    pub near: Mask,
    /// In the names of its function, its class and its file.
    pub scope: Mask,
    pub function: Mask,
}

pub(crate) struct Overlap {
    terms: Vec<Term>,
    /// One for each candidate.
    pub shared: Vec<Shared>,
}

impl Overlap {
    pub fn new(group: &Group, candidates: &[Candidate]) -> Self {
        let (words, mut terms): (Vec<Stem>, Vec<Term>) = vocabulary(group).into_iter().unzip();
        let bits: FxHashMap<Stem, Mask> = words.into_iter().zip(0..).map(|(word, bit)| (word, 1 << bit)).collect();
        let by_file = candidates.chunk_by(|a, b| a.file.path == b.file.path);
        let shared = by_file.flat_map(|candidates| shared_in_file(candidates, &bits)).collect_vec();
        let mut holders = vec![0_u32; terms.len()];
        shared.iter().flat_map(|shared| members(shared.own)).for_each(|bit| holders[bit] += 1);
        let all = candidates.len() as f64 + 2.0;
        terms.iter_mut().zip(holders).for_each(|(term, holders)| term.rarity = (all / f64::from(holders + 1)).log(all));
        Self { terms, shared }
    }

    fn weights(&self, mask: Mask, part: Part) -> impl Iterator<Item = (f64, &Term)> {
        members(mask).map(|bit| &self.terms[bit]).map(move |term| (term.shares[part as usize] * term.rarity, term))
    }

    /// Grows with the number and the rarity of the words, ever more slowly.
    pub fn amount(&self, mask: Mask, part: Part) -> f64 {
        self.weights(mask, part).map(|found| found.0).sum::<f64>().ln_1p()
    }

    /// The words that are rare enough to mention, the rarest first.
    pub fn telling(&self, mask: Mask, part: Part) -> Vec<&str> {
        let telling = self.weights(mask, part).filter(|found| found.0 >= 0.3).sorted_by(|a, b| b.0.total_cmp(&a.0));
        telling.map(|found| found.1.spelling.as_str()).collect()
    }
}

fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// As many of the tests' words as a mask holds, preferring those of their names.
fn vocabulary(group: &Group) -> Vec<(Stem, Term)> {
    let mut terms: FxHashMap<Stem, Term> = FxHashMap::default();
    for (failure, body) in &group.witnesses {
        let name = failure.case.map_or("", |case| &case.id.name);
        let check = body.iter().flat_map(|body| {
            let failed = body.file.statement_at(body.failed_at);
            let (first, last) = failed.map_or((body.failed_at, body.failed_at), |at| (at.first_line, at.last_line));
            let from = if first - 1 > *body.lines.start() { first - 1 } else { first };
            (from..=last).take(MAX_CHECK_LINES).map(|line| body.file.line(line))
        });
        // A parameter's value follows the bracket.
        let without_values = |name: &str| name.split('[').next().unwrap_or_default().to_owned();
        let parts = [without_values(name), without_values(&failure.name), check.collect_vec().join("\n")];
        for (part, text) in parts.iter().enumerate() {
            for Word { stem, spelling } in words::of(text).unique_by(|word| word.stem) {
                let new = || Term { spelling: spelling.to_lowercase(), shares: [0.0; 3], rarity: 0.0 };
                terms.entry(stem).or_insert_with(new).shares[part] += 1.0 / group.witnesses.len() as f64;
            }
        }
    }
    let worth = |term: &Term| term.shares.iter().sum::<f64>();
    let best = terms.into_iter().sorted_by(|a, b| worth(&b.1).total_cmp(&worth(&a.1)).then(a.0.cmp(&b.0)));
    best.take(Mask::BITS as usize).collect()
}

fn shared_in_file(candidates: &[Candidate], bits: &FxHashMap<Stem, Mask>) -> Vec<Shared> {
    let file: &SourceFile = &candidates[0].file;
    let mask =
        |words: &mut dyn Iterator<Item = Stem>| words.filter_map(|word| bits.get(&word)).fold(0, |all, bit| all | bit);
    let lines = file.words().iter().map(|words| mask(&mut words.iter().copied())).collect_vec();
    let line = |number: u32| lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or(0);
    let span = |numbers: RangeInclusive<u32>| numbers.map(line).fold(0, |all, mask| all | mask);
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let path = mask(&mut words::of(name.rsplit_once('.').map_or(name, |parts| parts.0)).map(|word| word.stem));
    let mut functions: FxHashMap<RangeInclusive<u32>, Mask> = FxHashMap::default();
    let shared = |candidate: &Candidate| {
        let (first, last) = (candidate.statement.first_line, candidate.statement.last_line);
        let own = span(first..=last);
        let function = file.function_at(first).map(|function| function.1);
        let start = function.as_ref().map_or(first, |lines| *lines.start());
        let name = file.function_at(first).map_or(0, |function| mask(&mut words::of(function.0).map(|word| word.stem)));
        let scope =
            file.enclosing(first).filter(|&head| head < start).map(line).fold(name | path, |all, mask| all | mask);
        let function = function.map_or(own, |lines| *functions.entry(lines.clone()).or_insert_with(|| span(lines)));
        Shared { own, near: span(first.saturating_sub(NEAR)..=last + NEAR), scope, function }
    };
    candidates.iter().map(shared).collect()
}
