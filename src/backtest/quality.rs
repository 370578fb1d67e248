//! How well the risk score told the changes that needed a fix, beside counting added lines.

use itertools::Itertools;
use patchgate_risk::metrics::{Bin, Ranking, Scored};
use patchgate_risk::{Caught, exposed, metrics};
use serde::Serialize;

use super::ChangeRecord;

/// How the risk score did on settled changes by people.
#[derive(Debug, Clone, Serialize)]
pub struct Quality {
    /// How many those are.
    pub changes: usize,
    /// How many of them needed a fix.
    pub buggy: usize,
    /// Their ranking by risk.
    pub model: Ranking,
    /// Their ranking by size.
    pub lines_added: Ranking,
    /// Predictions are for the time that each change has had to show a bug.
    pub calibration: Vec<Bin>,
    /// The mean gap between predicted and observed, from 0 to 1.
    pub calibration_error: f64,
    /// Bugs caught against changes flagged.
    pub caught: Vec<Caught>,
}

impl Quality {
    /// Each change comes with its age in seconds.
    pub(super) fn of<'a>(changes: impl Iterator<Item = (&'a ChangeRecord, i64)>) -> Option<Self> {
        // Bots' bumps are many and seldom traced to, so telling them apart would flatter any score.
        let by_people = changes.filter(|(change, _)| !change.is_by_bot);
        let rows = by_people.filter_map(|(change, age)| Some((change, age, change.needed_fix?))).collect_vec();
        let scored = |score: fn(&ChangeRecord, i64) -> f64| {
            rows.iter()
                .map(|&(change, age, needed_fix)| Scored { score: score(change, age), is_buggy: needed_fix })
                .collect_vec()
        };
        let by_model = scored(|change, _| change.score.probability);
        let by_size = scored(|change, _| change.lines_added.into());
        let calibration = metrics::calibration(&scored(|change, age| change.score.probability * exposed(age)));
        Some(Self {
            changes: rows.len(),
            buggy: rows.iter().filter(|(.., needed_fix)| *needed_fix).count(),
            model: Ranking::of(&by_model)?,
            lines_added: Ranking::of(&by_size)?,
            calibration_error: metrics::calibration_error(&calibration),
            calibration,
            caught: Caught::curve(&by_model, &by_size),
        })
    }
}
