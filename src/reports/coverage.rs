//! The coverage matrix: which test ran which line.

/// An index into [`Coverage::lines`].
pub type LineId = u32;

/// Which lines can run, which ran, and which test ran them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    /// Relative to the repository's root, and sorted.
    pub paths: Vec<String>,
    /// The matrix's columns: every line that a report lists, sorted by file and number.
    pub lines: Vec<Line>,
    /// The matrix's rows, sorted by test. Empty if there is no trustworthy per-test data.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line {
    /// An index into [`Coverage::paths`].
    pub file: u32,
    /// From 1.
    pub number: u32,
    /// It ran at some point, in a test or not.
    pub ran: bool,
    /// Per-test data says that it ran outside any test, as at import.
    pub ran_outside_tests: bool,
}

/// The lines that one test ran.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// An index into [`super::TestRun::cases`].
    pub test: usize,
    lines: Vec<LineId>,
}

impl Row {
    pub fn new(test: usize, mut lines: Vec<LineId>) -> Self {
        lines.sort_unstable();
        lines.dedup();
        Self { test, lines }
    }

    /// In ascending order.
    pub fn lines(&self) -> impl Iterator<Item = LineId> + '_ {
        self.lines.iter().copied()
    }
}
