//! The failure context: a backward slice from a failure, over the lines that the failing test ran.
//!
//! 1. `program` holds the files that bear on a failure, parsed by `library`, and says which statements ran.
//! 2. `seeds` finds the statements at which the test failed.
//! 3. `index` lists, for each name, the statements that set, call and read it.
//! 4. `search` goes backwards from the seeds, and gives each statement that it reaches a distance.

mod index;
mod library;
mod program;
mod search;
mod seeds;

use std::collections::BTreeMap;
use std::sync::Arc;

use patchgate_git::Snapshot;
use patchgate_runs::{Coverage, LineId, TestCase};
use patchgate_syntax::dependence::{Outline, StatementKind};

use self::index::Index;
use self::library::Library;
use self::program::{Program, Ran};
use self::search::Distances;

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
    /// `false` if no line to start from leads to an executed one, so that `lines` are just the executed lines.
    pub seeded: bool,
}

impl Slice {
    pub fn get(&self, line: LineId) -> Option<Reach> {
        let (_, reach) = self.lines[self.lines.binary_search_by_key(&line, |&(line, _)| line).ok()?];
        Some(reach)
    }
}

/// Slices any number of failures, from any thread, and parses each file at most once.
pub struct Slicer<'a> {
    library: Library<'a>,
    coverage: &'a Coverage,
}

impl<'a> Slicer<'a> {
    pub fn new(sources: &'a dyn Sources, coverage: &'a Coverage) -> Self {
        Self { library: Library::new(sources), coverage }
    }

    /// The outline of a file, unless it is missing, too large or in a language without a query file.
    pub fn outline(&self, path: &str) -> Option<Arc<Outline>> {
        self.library.outline(path)
    }

    #[tracing::instrument(skip_all)]
    pub fn slice(&self, criterion: &Criterion) -> Slice {
        let mut program = Program::new(&self.library, self.coverage, criterion.executed);
        let seeds = seeds::prepare(&mut program, criterion);
        let index = Index::new(&program, seeds.test);
        let distances = search::run(&program, &index, &seeds);
        let mut slice = reached(&program, &distances);
        let reaches_a_run = slice.lines.iter().any(|(_, reach)| !reach.at_import);
        let has_no_coverage = criterion.executed.is_empty();
        slice.seeded = reaches_a_run || (has_no_coverage && !distances.is_empty());

        // What could not be sliced stays in, at no known distance.
        let is_unsliced = |&&line: &&LineId| !slice.seeded || !program.has_column(line);
        let unknown = Reach { distance: None, at_import: false };
        let unsliced: Vec<_> = criterion.executed.iter().filter(is_unsliced).map(|&line| (line, unknown)).collect();
        slice.lines.extend(unsliced);
        slice.lines.sort_by_key(|&(line, _)| line);
        slice.lines.dedup_by_key(|&mut (line, _)| line);
        slice
    }
}

/// The lines of the statements that a search reached.
fn reached(program: &Program, distances: &Distances) -> Slice {
    let (mut lines, mut unlisted) = (BTreeMap::new(), BTreeMap::new());
    let mut nearest_first: Vec<_> = distances.iter().map(|(&at, &distance)| (distance, at)).collect();
    nearest_first.sort_unstable();
    for (distance, at) in nearest_first {
        let (file, statement) = (&program.files[at.file], program.statement(at));
        let reach = |ran| Reach { distance: Some(distance), at_import: ran < Ran::InTest };
        let columns = file.columns_of(at.statement);
        for column in columns {
            lines.entry(column.line).or_insert(reach(column.ran));
        }
        if columns.is_empty() && !matches!(statement.kind, StatementKind::Definition | StatementKind::Label) {
            unlisted.entry((file.path.as_str(), statement.first_line)).or_insert(reach(program.ran(at)));
        }
    }
    Slice {
        lines: lines.into_iter().collect(),
        unlisted: unlisted.into_iter().map(|((path, line), reach)| (path.to_owned(), line, reach)).collect(),
        ..Slice::default()
    }
}
