//! Decides which suspects of one cause are worth an annotation.

use itertools::Itertools;

use super::Suspect;

pub(crate) const MAX_CONFIDENT: usize = 3;
/// Suspects are annotated if the first few together are this likely to hold the fault.
const ENOUGH_TOGETHER: f64 = 0.5;
/// Without per-test coverage, a score of one half is right far less often.
const ENOUGH_TOGETHER_UNTRACED: f64 = 0.8;
/// Once the annotated suspects are this likely to hold it, another would be noise.
const PLENTY: f64 = 0.9;
const ENOUGH_ALONE: f64 = 0.05;

/// `suspects` are best first. Those already marked stay so, as far as there is room.
pub(crate) fn mark_confident(suspects: &mut [Suspect], per_test: bool) {
    let enough = if per_test { ENOUGH_TOGETHER } else { ENOUGH_TOGETHER_UNTRACED };
    // Of lines that tie, none is more worth an annotation than the one left out.
    let runner_up = suspects.get(MAX_CONFIDENT).map_or(0.0, |suspect| suspect.score);
    let chance_above = |score: f64| suspects.iter().map(|other| other.score).take_while(|&other| other > score).sum();
    let is_clear = |score: &f64| *score > runner_up && *score >= ENOUGH_ALONE && PLENTY > chance_above(*score);
    let clear = suspects.iter().map(|suspect| suspect.score).take_while(is_clear).collect_vec();
    let marked = suspects.iter().positions(|suspect| suspect.confident).collect_vec();
    // A marked line may only be where the fault shows, so the likelier lines go with it.
    let best = if marked.is_empty() && clear.iter().sum::<f64>() < enough { 0 } else { clear.len() };
    let chosen = marked.into_iter().chain(0..best).unique().take(MAX_CONFIDENT).collect_vec();
    suspects.iter_mut().enumerate().for_each(|(at, suspect)| suspect.confident = chosen.contains(&at));
}
