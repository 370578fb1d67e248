//! An outcome as Markdown.

use crate::outcome::Outcome;

/// The outcome as `--format markdown` prints it.
pub fn outcome(outcome: &Outcome) -> String {
    format!("### patchgate: {:?}\n", outcome.verdict)
}
