//! Which lines and branches ran, in a form that can be stored, joined and compared.

use itertools::Itertools;
use patchgate_runs::{Coverage, Tally};
use serde::{Deserialize, Serialize};

/// The coverage of some files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lines {
    /// Sorted by path.
    pub files: Vec<FileLines>,
}

/// The coverage of one file. It is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileLines {
    pub path: String,
    /// The lines that ran, in order.
    pub(crate) covered: Vec<u32>,
    /// The lines that can run and did not, in order.
    missed: Vec<u32>,
    /// In the order of their lines.
    branches: Vec<Branches>,
}

/// The ways out of one line.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Branches {
    line: u32,
    taken: u32,
    total: u32,
}

impl FileLines {
    pub fn tally(&self) -> Tally {
        Tally { covered: self.covered.len(), coverable: self.covered.len() + self.missed.len() }
    }

    /// The branches of the lines that `counts` picks.
    pub fn branch_tally(&self, counts: impl Fn(u32) -> bool) -> Tally {
        let picked = self.branches.iter().filter(|branches| counts(branches.line));
        sum(picked.map(|branches| Tally { covered: branches.taken as usize, coverable: branches.total as usize }))
    }

    fn union(self, other: Self) -> Self {
        let covered = self.covered.into_iter().merge(other.covered).dedup().collect_vec();
        let missed = self.missed.into_iter().merge(other.missed).dedup();
        let missed = missed.filter(|line| covered.binary_search(line).is_err()).collect();
        // Counts do not say which branches were taken, so the better one stands for both.
        let branches = self.branches.into_iter().merge_by(other.branches, |one, next| one.line <= next.line);
        let branches = branches.coalesce(|one, next| match one.line == next.line {
            true => Ok(Branches { line: one.line, taken: one.taken.max(next.taken), total: one.total.max(next.total) }),
            false => Err((one, next)),
        });
        Self { path: self.path, covered, missed, branches: branches.collect() }
    }
}

impl Lines {
    /// The lines of `coverage` that count in its percentages.
    pub fn of(coverage: &Coverage) -> Self {
        let files = coverage.files().map(|(path, lines)| {
            let counted = || lines.iter().filter(|line| line.coverable);
            let numbers = |ran| counted().filter(|line| line.ran == ran).map(|line| line.number).collect();
            let branches = coverage.branches.get(path).into_iter().flatten();
            let branches =
                branches.map(|ways| Branches { line: ways.line, taken: ways.taken, total: ways.total }).collect();
            FileLines { path: path.to_owned(), covered: numbers(true), missed: numbers(false), branches }
        });
        Self { files: files.filter(|file| file.tally().coverable > 0).collect() }
    }

    /// A line ran if it ran in any of the parts.
    pub(crate) fn union<'a>(parts: impl IntoIterator<Item = &'a [FileLines]>) -> Self {
        let by_path = parts.into_iter().kmerge_by(|one, next| one.path < next.path).chunk_by(|file| &file.path);
        Self { files: by_path.into_iter().filter_map(|(_, same)| same.cloned().reduce(FileLines::union)).collect() }
    }

    /// From 0 to 100, if any line can run.
    pub fn total(&self) -> Option<f64> {
        percent(sum(self.files.iter().map(FileLines::tally)))
    }

    /// From 0 to 100, if any branch is counted.
    pub fn branch_total(&self) -> Option<f64> {
        percent(sum(self.files.iter().map(|file| file.branch_tally(|_| true))))
    }

    pub fn file(&self, path: &str) -> Option<&FileLines> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }
}

fn sum(tallies: impl Iterator<Item = Tally>) -> Tally {
    tallies.fold(Tally::default(), |sum, next| Tally {
        covered: sum.covered + next.covered,
        coverable: sum.coverable + next.coverable,
    })
}

fn percent(tally: Tally) -> Option<f64> {
    (tally.coverable > 0).then(|| tally.percent())
}
