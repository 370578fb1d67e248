//! Picks the few passages of a change whose lines are likeliest to be fixed later, and says what is in them.
//!
//! The line model is linear, and only ranks the lines of one change. `benches/fit_lines.py` fits it.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::words::clip;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Passage;
use crate::history::{LineSignals, WrittenFile, WrittenLine};

const MOST_PASSAGES: usize = 3;
/// In lines of code. A longer hunk is cut into equal parts.
const LONGEST: usize = 12;
/// Turning to a passage costs a reader as much as this many lines, so one odd line does not outrank a dense block.
const COST_OF_TURNING: f64 = 3.0;
const MOST_TOPICS: usize = 2;
const LONGEST_NAME: usize = 60;

#[derive(Deserialize)]
struct LineModel {
    signals: LineSignals,
    /// The tokens that selection kept.
    tokens: FxHashMap<String, f64>,
}

static MODEL: LazyLock<LineModel> =
    LazyLock::new(|| serde_json::from_str(include_str!("lines.json")).expect("the line model is valid"));

/// The log-odds that this line is fixed later, up to a constant for its change.
pub(crate) fn line_score(line: &WrittenLine) -> f64 {
    let of_tokens: f64 = line.tokens.iter().filter_map(|token| MODEL.tokens.get(token)).sum();
    line.signals.weighed_by(&MODEL.signals) + of_tokens
}

/// Some lines of one hunk and one function.
struct Candidate<'a> {
    file: &'a WrittenFile,
    lines: &'a [WrittenLine],
    /// The later fixes to be expected for each line read.
    merit: f64,
}

/// The riskiest first, and no two of one function.
pub(crate) fn passages(files: &[WrittenFile]) -> Vec<Passage> {
    let best_first = files.iter().flat_map(candidates).sorted_by(|a, b| b.merit.total_cmp(&a.merit));
    let apart = best_first
        .unique_by(|Candidate { file, lines, .. }| (&file.path, lines[0].function.as_ref().ok_or(lines[0].hunk)));
    let passage = |Candidate { file, lines, .. }| Passage {
        path: file.path.clone(),
        line: lines[0].number + 1,
        end_line: lines[lines.len() - 1].number + 1,
        reason: [what(lines), place(&lines[0]), past(file, &lines[0])].concat(),
        lines_not_run: None,
    };
    apart.take(MOST_PASSAGES).map(passage).collect()
}

fn candidates(file: &WrittenFile) -> impl Iterator<Item = Candidate<'_>> {
    let runs = file.lines.chunk_by(|a, b| a.hunk == b.hunk && a.function == b.function);
    runs.flat_map(|run| run.chunks(run.len().div_ceil(run.len().div_ceil(LONGEST)))).map(move |lines| {
        let odds: f64 = lines.iter().map(|line| line_score(line).exp()).sum();
        Candidate { file, lines, merit: odds / (lines.len() as f64 + COST_OF_TURNING) }
    })
}

/// Such as "new branches and error handling".
fn what(lines: &[WrittenLine]) -> String {
    let having = |signal: fn(&LineSignals) -> f64| lines.iter().filter(|line| signal(&line.signals) > 0.0).count();
    let topic = |signal, one, many| match having(signal) {
        0 => None,
        1 => Some(one),
        _ => Some(many),
    };
    let topics = [
        topic(|line| line.changes_signature, "signature", "signatures"),
        topic(|line| line.concurrency, "concurrent code", "concurrent code"),
        topic(|line| line.branches, "condition", "conditions"),
        topic(|line| line.errors, "error handling", "error handling"),
        topic(|line| line.loops, "loop", "loops"),
    ];
    let topics = topics.into_iter().flatten().take(MOST_TOPICS).join(" and ");
    let age = if having(|line| line.hunk_removed) > 0 { "rewritten" } else { "new" };
    format!("{age} {}", if topics.is_empty() { "code" } else { &topics })
}

fn place(line: &WrittenLine) -> String {
    line.function.as_ref().map(|name| format!(" in {}()", clip(name, LONGEST_NAME))).unwrap_or_default()
}

/// One earlier fix tells a reviewer nothing.
fn past(file: &WrittenFile, line: &WrittenLine) -> String {
    match (line.function.as_ref().map(|_| line.function_fixes), file.fixes_in_a_year) {
        // A fix whose lines are all gone has left no trace.
        (Some(fixes @ 2..), _) => format!(", which was fixed at least {fixes} times"),
        (_, fixes @ 2..) => format!(", in a file that was fixed {fixes} times in the last year"),
        _ => String::new(),
    }
}
