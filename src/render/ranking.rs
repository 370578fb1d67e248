//! Suspicious lines, as text for a terminal.

use super::terminal::inert;
use super::words::clip;
use crate::locate::Ranking;

/// The best `most` suspects, one to a line, safe to print and without indentation.
pub fn top_lines(ranking: &Ranking, most: usize) -> Vec<String> {
    let suspects = ranking.suspects.iter().take(most).zip(1..);
    suspects
        .map(|(suspect, rank)| {
            let source = clip(suspect.source.as_deref().unwrap_or_default(), 60);
            inert(&format!("{rank}. {}:{}   {source}   {}", suspect.path, suspect.line, suspect.reasons.join("; ")))
        })
        .collect()
}
