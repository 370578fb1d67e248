//! The largest networks and trainings that the published method takes on.

use patchgate_core::{Error, Result};

/// With the optimizer's state, 600 MB.
const MOST_WEIGHTS: usize = 50_000_000;
/// Rows times columns of the matrix that a network trains on.
const MOST_CELLS: usize = 50_000_000;
/// Weights times the rows that pass through them: on the order of ten minutes.
const MOST_WORK: f64 = 1e13;
/// A smaller batch takes about as long, because updating the weights is most of the work.
const LEAST_COSTED_ROWS: usize = 8;

/// The size of one training.
pub struct Training {
    pub network: &'static str,
    /// The flag that sets `epochs`.
    pub epochs_flag: &'static str,
    pub weights: usize,
    pub rows: usize,
    pub columns: usize,
    pub epochs: usize,
    /// Rows that pass through the trained network.
    pub rows_afterwards: usize,
}

impl Training {
    /// Refuses a training past a limit.
    pub fn check(&self) -> Result<()> {
        let Self { network, epochs_flag, weights, rows, columns, epochs, rows_afterwards } = *self;
        let otherwise = "narrow the context, or use a formula with `--balance resample`";
        if weights > MOST_WEIGHTS {
            let problem =
                format!("{network} would need {weights} weights for {columns} lines; the limit is {MOST_WEIGHTS}");
            return Err(Error::new(problem).with_help(otherwise));
        }
        if rows.saturating_mul(columns) > MOST_CELLS {
            let problem =
                format!("{network} would train on {rows} rows of {columns} lines; the limit is {MOST_CELLS} cells");
            return Err(Error::new(problem).with_help(otherwise));
        }
        let rows_allowed = MOST_WORK / weights as f64 - rows_afterwards as f64;
        let most_epochs = (rows_allowed / rows.max(LEAST_COSTED_ROWS) as f64) as usize;
        if epochs > most_epochs {
            let problem = format!(
                "{network} would take too long on {rows} rows of {columns} lines: \
                 {epochs} epochs, where the limit for that size is {most_epochs}"
            );
            return Err(Error::new(problem).with_help(format!("lower `{epochs_flag}`, {otherwise}")));
        }
        Ok(())
    }
}
