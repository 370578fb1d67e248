//! Suspicious lines, as text for a terminal.

use std::fmt::Write;

use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::{clip, count, with_commas};
use patchgate_locate::Ranking;

use super::style::{BAD, BOLD, CAUTION, DIM, NOTE};

const SOURCE_CHARS: usize = 90;
const NAME_CHARS: usize = 110;
const TESTS_NAMED: usize = 3;

/// Each cause with its tests and its suspects, then the notes.
pub fn text(ranking: &Ranking) -> String {
    let mut blocks = (0..ranking.causes.len()).map(|cause| cause_block(ranking, cause)).collect_vec();
    if blocks.is_empty() {
        let why = if ranking.notes.is_empty() { "no test failed" } else { "no failure is the change's" };
        blocks.push(format!("{why}, so there is nothing to locate\n"));
    }
    if !ranking.notes.is_empty() {
        blocks.push(ranking.notes.iter().map(|note| format!("{NOTE}note:{NOTE:#} {}\n", inert(note))).collect());
    }
    blocks.join("\n")
}

fn cause_block(ranking: &Ranking, at: usize) -> String {
    let cause = &ranking.causes[at];
    let label = if ranking.causes.len() > 1 {
        format!("cause {} of {}, ", at + 1, ranking.causes.len())
    } else {
        String::new()
    };
    let mut block =
        format!("{BAD}✗ {label}{}:{BAD:#} {}\n", count(cause.tests.len(), "failure"), inert(&cause.summary));
    let named = cause.tests.iter().take(TESTS_NAMED).map(|name| inert(&clip(name, NAME_CHARS)));
    let others = cause.tests.len().checked_sub(TESTS_NAMED).filter(|&others| others > 0);
    for line in named.chain(others.map(|others| format!("and {} more", with_commas(others)))) {
        let _ = writeln!(block, "  {DIM}{line}{DIM:#}");
    }
    for (suspect, rank) in ranking.suspects.iter().filter(|suspect| suspect.cause == at).zip(1..) {
        let mark = if suspect.confident { format!("   {CAUTION}likely{CAUTION:#}") } else { String::new() };
        let _ = writeln!(block, "\n{rank:>3}. {BOLD}{}:{}{BOLD:#}{mark}", inert(&suspect.path), suspect.line);
        if let Some(source) = &suspect.source {
            let _ = writeln!(block, "     {DIM}│{DIM:#} {}", inert(&clip(source, SOURCE_CHARS)));
        }
        let _ = writeln!(block, "     {DIM}{}{DIM:#}", inert(&suspect.reasons.join("; ")));
    }
    block
}
