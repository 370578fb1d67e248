//! The coverage matrix: which test ran which line.

use std::collections::BTreeMap;
use std::ops::Range;

use super::branches::Branches;
use super::packed::Packed;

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
    /// For each file whose report counts branches, the lines that have any, in order.
    pub branches: BTreeMap<String, Vec<Branches>>,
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
    /// It counts in percentages: its report fits the file, and also lists the lines that did not run.
    pub coverable: bool,
}

/// The lines that one test ran.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// An index into [`super::TestRun::cases`].
    pub test: usize,
    lines: Packed,
}

impl Row {
    pub fn new(test: usize, mut lines: Vec<LineId>) -> Self {
        // Lines come in a sorted run for each file, which the stable sort merges.
        lines.sort();
        Self { test, lines: lines.into_iter().map(u64::from).collect() }
    }

    /// In ascending order.
    pub fn lines(&self) -> impl Iterator<Item = LineId> + '_ {
        self.ranges().flatten()
    }

    /// The same lines, as runs of consecutive ids.
    pub fn ranges(&self) -> impl Iterator<Item = Range<LineId>> + '_ {
        self.lines.runs().map(|run| run.start as LineId..run.end as LineId)
    }
}

impl Coverage {
    /// Each path with its lines.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[Line])> {
        self.paths.iter().enumerate().map(|(file, path)| (path.as_str(), self.lines_at(file)))
    }

    /// The lines of a file, if a report lists it.
    pub fn lines_of(&self, path: &str) -> Option<&[Line]> {
        self.paths.binary_search_by(|listed| listed.as_str().cmp(path)).ok().map(|file| self.lines_at(file))
    }

    fn lines_at(&self, file: usize) -> &[Line] {
        let start = |file: usize| self.lines.partition_point(|line| (line.file as usize) < file);
        &self.lines[start(file)..start(file + 1)]
    }
}
