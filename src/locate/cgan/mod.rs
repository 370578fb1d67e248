//! CGAN4FL on a coverage matrix: balancing, formulas and neural rankers.

mod formula;
mod matrix;
mod options;

pub use formula::{Counts, Formula};
pub use matrix::{Matrix, Row, Tally};
pub use options::{Balance, Options, Ranker};

use crate::{Error, Result};

/// Each column's suspiciousness by the published method. Higher is more suspicious, and every score is finite.
pub fn paper(matrix: &Matrix, options: &Options) -> Result<Vec<f64>> {
    let formula = options.ranker.formula().ok_or_else(|| Error::new("the neural rankers are not built yet"))?;
    let mut failing = Tally::of(matrix.columns, &matrix.failing);
    let passing = Tally::of(matrix.columns, &matrix.passing);
    match options.balance {
        Balance::None => {}
        Balance::Resample => {
            let missing = passing.rows.saturating_sub(failing.rows);
            failing = Tally::of(matrix.columns, matrix.failing.iter().cycle().take(failing.rows + missing));
        }
        Balance::Gan | Balance::Undersample => return Err(Error::new("this way of balancing is not built yet")),
    }
    Ok(formula.scores(&failing, &passing))
}

/// Each column's suspiciousness, from 0 to 1, by the cheap form of the method.
pub fn quick(failing: &[Row], passing: &Tally) -> Vec<f64> {
    Formula::Ochiai.scores(&Tally::of(passing.ran.len(), failing), passing)
}
