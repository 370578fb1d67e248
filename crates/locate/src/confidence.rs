//! Decides which suspects of one cause are worth an annotation.

use super::Suspect;

pub(crate) const MAX_CONFIDENT: usize = 3;
/// Once the annotated suspects are this likely to hold the fault, another would be noise.
const PLENTY: f64 = 0.9;
/// A suspect with a lower score is never annotated.
const ENOUGH_ALONE: f64 = 0.05;

/// Leaves the best few suspects confident if together they score `enough`, and else none.
/// `suspects` are best first, and those that may be annotated at all come marked.
pub(crate) fn mark_confident(suspects: &mut [Suspect], enough: f64) {
    // Of lines that tie, none is more worth an annotation than the one left out.
    let runner_up = suspects.get(MAX_CONFIDENT).map_or(0.0, |suspect| suspect.score);
    let (mut chosen, mut together, mut last_score) = (0, 0.0, 0.0);
    for Suspect { score, confident, .. } in suspects.iter() {
        let is_needed = together < PLENTY || *score == last_score;
        if !(*confident && is_needed && *score > runner_up && *score >= ENOUGH_ALONE) {
            break;
        }
        chosen += 1;
        together += score;
        last_score = *score;
    }
    for (rank, suspect) in suspects.iter_mut().enumerate() {
        suspect.confident = rank < chosen && together >= enough;
    }
}
