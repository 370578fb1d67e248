//! The source around suspects, shaded by suspicion.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use patchgate_core::words::clip;
use patchgate_locate::Suspect;
use serde_json::{Value, json};

use crate::outcome::Sources;

const CONTEXT_LINES: u32 = 3;
const LONGEST_LINE: usize = 300;

/// For each file, best suspect first, its lines near a suspect.
pub fn excerpts(suspects: &[Suspect], sources: &Sources) -> Vec<Value> {
    let paths = suspects.iter().map(|suspect| suspect.path.as_str()).unique();
    // A file that cannot be read is still named in the list of suspects.
    paths.filter_map(|path| Some(excerpt(path, sources.get(path)?, suspects))).collect()
}

fn excerpt(path: &str, text: &str, suspects: &[Suspect]) -> Value {
    let ranks: BTreeMap<u32, usize> = suspects
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, suspect)| suspect.path == path)
        .map(|(at, suspect)| (suspect.line, at))
        .collect();
    let shown: BTreeSet<u32> =
        ranks.keys().flat_map(|line| line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES).collect();
    let lines = text.lines().zip(1..).filter(|(_, number)| shown.contains(number)).map(|(text, number)| {
        // By rank, with ties alike: rankers' scores have no common scale.
        let above = ranks.get(&number).map(|&at| suspects.partition_point(|other| other.score > suspects[at].score));
        json!({
            "number": number,
            "text": clip(text, LONGEST_LINE).replace('\t', "    "),
            "rank": ranks.get(&number).map(|at| at + 1),
            "heat": above.map_or(0, |above| 100 / (above + 1).min(10)),
            "after_gap": number > 1 && !shown.contains(&(number - 1)),
        })
    });
    json!({ "path": path, "lines": lines.collect_vec() })
}
