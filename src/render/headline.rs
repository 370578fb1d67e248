//! An outcome in a few plain words, for a heading or a status.

use super::summary::{self, Standing};
use crate::outcome::Outcome;

/// Such as `blocked: 2 of 5 rules failed`. It holds no outside text.
pub fn headline(outcome: &Outcome) -> String {
    match summary::headline(outcome) {
        _ if outcome.overridden.is_some() => "passed by an emergency override".into(),
        _ if outcome.waits_for_people() => "waiting for approval".into(),
        Standing { label, text, .. } => format!("{label}: {text}"),
    }
}
