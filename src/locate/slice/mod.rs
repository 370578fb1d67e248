//! The failure context: a backward slice from a failure, over the lines that the failing test ran.

use std::sync::Arc;

use crate::git::Snapshot;
use crate::reports::{Coverage, LineId, TestCase};
use crate::syntax::dependence::Outline;

/// The files under test.
pub trait Sources: Sync {
    fn paths(&self) -> Vec<&str>;
    fn text(&self, path: &str) -> Option<String>;
}

/// A file that cannot be read is not sliced: its executed lines stand in.
impl Sources for Snapshot {
    fn paths(&self) -> Vec<&str> {
        Snapshot::paths(self).map(Iterator::collect).unwrap_or_default()
    }

    fn text(&self, path: &str) -> Option<String> {
        Snapshot::text(self, path).ok().flatten()
    }
}

/// One failure to slice from.
#[derive(Debug, Clone, Copy)]
pub struct Criterion<'a> {
    /// The stack's paths and lines within the repository, test files included, innermost first.
    pub frames: &'a [(&'a str, u32)],
    /// The failing test. Its assertions stand in for missing frames.
    pub test: Option<&'a TestCase>,
    /// The lines that it ran, ascending.
    pub executed: &'a [LineId],
}

/// How a line bears on a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reach {
    /// Dependences between the line and the failure, which is at 0. `None` if its file could not be sliced.
    pub distance: Option<u32>,
    /// It ran before the test did, as at import.
    pub at_import: bool,
}

/// The lines that a failure depends on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Slice {
    /// Columns of the coverage matrix, ascending.
    pub lines: Vec<(LineId, Reach)>,
    /// Statements that coverage does not list, by path and first line: constants, and the test's own code.
    pub unlisted: Vec<(String, u32, Reach)>,
    /// `false` if there was no line to start from, so that `lines` are just the executed lines.
    pub seeded: bool,
}

impl Slice {
    pub fn get(&self, line: LineId) -> Option<Reach> {
        self.lines.binary_search_by_key(&line, |entry| entry.0).ok().map(|at| self.lines[at].1)
    }
}

/// Slices any number of failures, from any thread, and parses each file at most once.
pub struct Slicer<'a> {
    _sources: &'a dyn Sources,
    _coverage: &'a Coverage,
}

impl<'a> Slicer<'a> {
    pub fn new(sources: &'a dyn Sources, coverage: &'a Coverage) -> Self {
        Self { _sources: sources, _coverage: coverage }
    }

    /// The outline of a file, unless it is missing, too large or in a language without a query file.
    pub fn outline(&self, _path: &str) -> Option<Arc<Outline>> {
        None
    }

    /// Like [`Self::outline`] for each path, in parallel.
    pub fn outlines(&self, paths: &[&str]) -> Vec<Option<Arc<Outline>>> {
        paths.iter().map(|path| self.outline(path)).collect()
    }

    pub fn slice(&self, criterion: &Criterion) -> Slice {
        let whole = Reach { distance: None, at_import: false };
        Slice { lines: criterion.executed.iter().map(|&line| (line, whole)).collect(), ..Slice::default() }
    }
}
