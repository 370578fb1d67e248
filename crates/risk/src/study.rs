//! What the scripts in `benches/` fit and measure on. `examples/risk_rows.rs` prints it.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::Repo;
use serde::Serialize;

use super::history::{Landing, LineSignals, PastFile, StatedFix};
use super::rows::MATURE;
use super::{Settings, read_first};

/// The newest mature changes are read.
const MOST_CHANGES: usize = 500;
/// In a smaller change there is nothing to point out, and a larger one would outweigh the rest.
const SIZES: std::ops::RangeInclusive<usize> = 20..=600;

/// One repository's rows.
#[derive(Serialize)]
pub struct Study {
    stated_fixes: Vec<StatedFix>,
    /// The lines of each change of which fixes rewrote some, but not all.
    changes: Vec<Vec<StudiedLine>>,
}

#[derive(Serialize)]
struct StudiedLine {
    signals: LineSignals,
    tokens: Vec<String>,
    was_fixed: bool,
    /// By the built-in line model.
    score: f64,
    /// Whether it is in one of the passages to read first.
    is_shown: bool,
}

/// Studies the history behind `HEAD`.
pub fn study(repo: &Repo) -> Result<Study> {
    let mut history = Settings::default().history(repo)?;
    let tip = history.reach(repo.resolve("HEAD")?)?;
    history.save();
    let landings = history.landings(tip);
    let by_people = landings.iter().skip(1).rev().filter(|landing| !landing.is_by_bot).map(Landing::head);
    let mature = by_people.filter(|&node| history[tip].time - history[node].time >= MATURE).take(MOST_CHANGES);
    let changes = history.past_lines(tip, &mature.collect_vec())?.into_iter().filter_map(lines_of).collect();
    Ok(Study { stated_fixes: history.stated_fixes(tip)?, changes })
}

fn lines_of(files: Vec<PastFile>) -> Option<Vec<StudiedLine>> {
    let (written, labels): (Vec<_>, Vec<_>) = files.into_iter().map(|file| (file.written, file.was_fixed)).unzip();
    let labels = labels.concat();
    if !SIZES.contains(&labels.len()) || labels.iter().all_equal() {
        return None;
    }
    let passages = read_first::passages(&written);
    let lines = written.iter().flat_map(|file| file.lines.iter().map(|line| (&file.path, line)));
    let studied = lines.zip(labels).map(|((path, line), was_fixed)| StudiedLine {
        signals: line.signals,
        tokens: line.tokens.clone(),
        was_fixed,
        score: read_first::line_score(line),
        is_shown: passages.iter().any(|shown| shown.path == *path && shown.lines().contains(&(line.number + 1))),
    });
    Some(studied.collect())
}
