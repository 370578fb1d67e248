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
    // For each line, the position of its best suspect.
    let mut positions = BTreeMap::<u32, usize>::new();
    for (position, suspect) in suspects.iter().enumerate().filter(|(_, suspect)| suspect.path == path) {
        positions.entry(suspect.line).or_insert(position);
    }
    let shown: BTreeSet<u32> =
        positions.keys().flat_map(|line| line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES).collect();
    let lines = text.lines().zip(1..).filter(|(_, number)| shown.contains(number)).map(|(text, number)| {
        let position = positions.get(&number);
        json!({
            "number": number,
            "text": clip(text, LONGEST_LINE).replace('\t', "    "),
            "rank": position.map(|position| position + 1),
            "heat": position.map_or(0, |&position| heat(&suspects[position], suspects)),
            "after_gap": number > 1 && !shown.contains(&(number - 1)),
        })
    });
    json!({ "path": path, "lines": lines.collect_vec() })
}

/// From 100 for the best suspect down to 10. It goes by rank, with ties alike, as rankers' scores have no common scale.
fn heat(suspect: &Suspect, ranked: &[Suspect]) -> usize {
    let rank = 1 + ranked.partition_point(|other| other.score > suspect.score);
    100 / rank.min(10)
}
