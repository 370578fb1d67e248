//! Which passing and failing tests ran which statement of a context.

use std::borrow::Borrow;

/// The columns that one test ran, ascending and without repeats.
pub type Row = Vec<u32>;

/// A coverage matrix, restricted to the statements of a context.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Matrix {
    /// The number of statements. Every entry of a row is below it.
    pub columns: usize,
    /// A row for each failing test.
    pub failing: Vec<Row>,
    /// A row for each passing test, even one that ran none of the statements.
    pub passing: Vec<Row>,
}

/// The column sums of some rows, which is all that a formula needs of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    /// The number of rows.
    pub rows: usize,
    /// For each column, the number of rows that ran it.
    pub ran: Vec<u32>,
}

impl Tally {
    /// Sums `rows`, whose entries are below `columns`.
    pub fn of(columns: usize, rows: impl IntoIterator<Item = impl Borrow<Row>>) -> Self {
        let mut tally = Self { rows: 0, ran: vec![0; columns] };
        for row in rows {
            tally.rows += 1;
            row.borrow().iter().for_each(|&column| tally.ran[column as usize] += 1);
        }
        tally
    }
}
