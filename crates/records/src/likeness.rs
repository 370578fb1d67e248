//! How alike two tests are, in their code and in their names.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::definitions::tokens;

/// Words that start with the same letters count as one, as `cond` and `condition` do.
const STEM_LETTERS: usize = 4;
/// These say nothing about what a test tests.
const EMPTY_WORDS: [&str; 2] = ["test", "should"];

pub type Stems = FxHashSet<String>;

/// The pairs of neighbouring tokens in some code, each with the number of lines that have it.
#[derive(Default)]
pub struct Phrases(FxHashMap<u64, u32>);

impl Phrases {
    pub fn of(lines: &[&str]) -> Self {
        let mut phrases = Self::default();
        lines.iter().for_each(|line| phrases.add(&unquoted_tokens(line).collect_vec()));
        phrases
    }

    fn add(&mut self, line: &[&str]) {
        let hash = |one: &str, next: &str| xxh3_64_with_seed(next.as_bytes(), xxh3_64(one.as_bytes()));
        let is_sign = |token: &str| matches!(token.as_bytes(), [sign] if sign.is_ascii_punctuation());
        let pairs = match line {
            [only] => vec![(*only, *only)],
            _ => line.iter().copied().tuple_windows().collect(),
        };
        // All code has the likes of `()` and `==`.
        let telling = pairs.into_iter().filter(|(one, next)| !is_sign(one) || !is_sign(next));
        for phrase in telling.map(|(one, next)| hash(one, next)).unique() {
            *self.0.entry(phrase).or_default() += 1;
        }
    }

    fn count(&self, phrase: u64) -> u32 {
        self.0.get(&phrase).copied().unwrap_or(0)
    }
}

/// What a definition does.
pub struct Body<'a> {
    pub tokens: Vec<&'a str>,
    pub stems: Stems,
    /// A hash of the tokens.
    pub digest: u64,
    phrases: Phrases,
}

impl<'a> Body<'a> {
    /// A first line holds little but the name, which is `label`, so it counts only if there is nothing else.
    pub fn of(block: &[&'a str], label: &str) -> Self {
        let (lines, left_out) = match block {
            [] | [_] => (block, Some(label)),
            // A title may be wrapped onto the second line.
            [first, rest @ ..] => (rest, first.trim_end().ends_with('(').then_some(label)),
        };
        let (mut tokens, mut phrases) = (Vec::new(), Phrases::default());
        for line in lines {
            let line = unquoted_tokens(line).filter(|&token| Some(token) != left_out).collect_vec();
            phrases.add(&line);
            tokens.extend(line);
        }
        let text = tokens.join(" ");
        Self { stems: stems(&text), digest: xxh3_64(text.as_bytes()), tokens, phrases }
    }

    /// Whether `other` does all that this one does.
    pub fn is_within(&self, other: &Self) -> bool {
        !self.phrases.0.is_empty() && self.phrases.0.keys().all(|&phrase| other.phrases.count(phrase) > 0)
    }

    /// From 0 for nothing in common to 1 for the same.
    pub fn likeness(&self, other: &Self) -> f64 {
        self.likeness_amid(other, &Phrases::default())
    }

    /// Tests of one file share their setup, so a phrase counts less the more often this body's `file` has it elsewhere.
    pub fn likeness_amid(&self, other: &Self, file: &Phrases) -> f64 {
        let weight = |&phrase: &u64| 1.0 / f64::from(1 + file.count(phrase).saturating_sub(self.phrases.count(phrase)));
        let shared = self.phrases.0.keys().filter(|&&phrase| other.phrases.count(phrase) > 0).map(weight).sum::<f64>();
        let all = self.phrases.0.keys().chain(other.phrases.0.keys()).map(weight).sum::<f64>();
        if all > 0.0 { 2.0 * shared / all } else { 0.0 }
    }
}

/// The stems of a text's words, so that `test_adds_one` and `testAddsOne` have the same.
pub fn stems(text: &str) -> Stems {
    let spaced = [' '].into_iter().chain(text.chars()).tuple_windows().flat_map(|(before, c)| {
        (before.is_lowercase() && c.is_uppercase()).then_some(' ').into_iter().chain(c.to_lowercase())
    });
    let spaced: String = spaced.collect();
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let telling = words.filter(|word| !word.is_empty() && !EMPTY_WORDS.contains(word));
    telling.map(stem).collect()
}

/// `adds` is `add` too.
fn stem(word: &str) -> String {
    let singular = word.strip_suffix('s').filter(|rest| rest.len() > 2);
    singular.unwrap_or(word).chars().take(STEM_LETTERS).collect()
}

/// The share of the longer name's words that the other has too.
pub fn shared_words(one: &Stems, other: &Stems) -> f64 {
    one.intersection(other).count() as f64 / one.len().max(other.len()).max(1) as f64
}

/// The style of quotes is no part of what code does.
pub fn unquoted_tokens(line: &str) -> impl Iterator<Item = &str> {
    tokens(line).map(|token| token.trim_matches(['"', '\'']))
}
