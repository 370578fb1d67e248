//! What a statement shares with the failures' messages: a rare name, or the text of a string.

use itertools::Itertools;
use patchgate_runs::signature::gist;
use patchgate_syntax::lexer::TokenKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Candidate;
use super::group::Group;
use super::words::names;

/// Further on, a message only lists data.
const MAX_LINES: usize = 25;
const MAX_LINE_CHARS: usize = 400;
/// A shorter string is in many messages by chance.
const MIN_STRING_BYTES: usize = 3;

/// What the witnesses said, without their stacks and the source that those quote.
pub(crate) struct Messages(Vec<String>);

/// What one statement has in common with the messages.
#[derive(Default)]
pub(crate) struct Echo {
    /// 1 if every message has a name that no other candidate has, and less for commoner names or fewer messages.
    pub name: f64,
    /// The share of the messages that hold one of its strings.
    pub string: f64,
    /// One such string, or else a name that is in no other candidate.
    pub example: Option<String>,
}

impl Messages {
    pub fn new(group: &Group) -> Self {
        let said = |report| {
            let lines = gist(report).into_iter().take(MAX_LINES);
            lines.map(|line| patchgate_core::words::clip(line, MAX_LINE_CHARS)).join("\n")
        };
        Self(group.witnesses.iter().filter_map(|witness| witness.failure.report).map(said).collect())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// One for each candidate.
    pub fn echoes(&self, candidates: &[Candidate]) -> Vec<Echo> {
        let said: Vec<FxHashSet<&str>> = self.texts().map(|text| names(text).collect()).collect();
        let by_any: FxHashSet<&str> = said.iter().flatten().copied().collect();
        let shared = candidates.iter().map(|candidate| {
            let words = candidate.tokens_of_kind(TokenKind::Word);
            words.filter(|name| by_any.contains(name)).sorted_unstable().dedup().collect_vec()
        });
        let shared = shared.collect_vec();
        let mut holders: FxHashMap<&str, u32> = FxHashMap::default();
        shared.iter().flatten().for_each(|name| *holders.entry(name).or_default() += 1);

        let messages = self.0.len().max(1) as f64;
        let echo = |(candidate, own_names): (&Candidate, &Vec<&str>)| {
            let rarest_in = |message: &FxHashSet<&str>| {
                let least = own_names.iter().filter(|name| message.contains(*name)).map(|name| holders[name]).min();
                least.map_or(0.0, |holders| 1.0 / f64::from(holders).sqrt())
            };
            let strings = candidate.tokens_of_kind(TokenKind::Text).filter(|text| text.len() >= MIN_STRING_BYTES);
            let strings = strings.collect_vec();
            let quoted = self.texts().filter_map(|message| strings.iter().find(|text| message.contains(**text)));
            let quoted = quoted.collect_vec();
            let lone_name = own_names.iter().find(|name| holders[*name] == 1 && name.len() >= MIN_STRING_BYTES);
            Echo {
                name: said.iter().map(rarest_in).sum::<f64>() / messages,
                string: quoted.len() as f64 / messages,
                example: quoted.first().copied().or(lone_name).map(|text| text.trim().to_owned()),
            }
        };
        candidates.iter().zip(&shared).map(echo).collect()
    }
}
