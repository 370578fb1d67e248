//! Suspects that the model does not weigh: test code and dependencies.
//!
//! Mined faults lie in the product's own code, so no weight can be fitted for these. Rules give each a share instead.

/// The product's code keeps at least the rest.
const MOST_SHARE: f64 = 0.9;

pub(crate) struct ExtraSuspect {
    pub path: String,
    pub line: u32,
    pub source: String,
    /// Its share of the blame.
    pub share: f64,
    pub reasons: Vec<String>,
}

/// Scales the shares down if together they are too large, and returns what is left for the product's code.
pub(crate) fn share_left(suspects: &mut [ExtraSuspect]) -> f64 {
    let claimed: f64 = suspects.iter().map(|suspect| suspect.share).sum();
    if claimed > MOST_SHARE {
        suspects.iter_mut().for_each(|suspect| suspect.share *= MOST_SHARE / claimed);
    }
    1.0 - claimed.min(MOST_SHARE)
}
