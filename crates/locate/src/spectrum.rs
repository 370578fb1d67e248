//! How the failing and the passing tests split over the lines.

use itertools::Itertools;
use patchgate_runs::{Coverage, LineId, Row, TestRun, TestStatus};
use rayon::prelude::*;

use super::cgan::{self, Counts, Formula, Tally};
use super::failure::Failure;

/// The GAN sees at most this many of a context's lines, the most suspicious ones.
const MAX_CONTEXT_LINES: usize = 1000;

/// The rows of the tests that passed at once. A flaky test's row mixes a pass and a failure.
pub(crate) fn passing_rows<'a>(tests: &TestRun, coverage: &'a Coverage) -> Vec<&'a Row> {
    coverage.rows.iter().filter(|row| tests.cases[row.test].status == TestStatus::Passed).collect()
}

/// For each line, the number of passing tests that ran it.
#[tracing::instrument(name = "count", skip_all)]
pub(crate) fn count_passing(tests: &TestRun, coverage: &Coverage) -> Tally {
    let (rows, columns) = (passing_rows(tests, coverage), coverage.lines.len());
    let share = rows.len().div_ceil(rayon::current_num_threads()).max(1);
    let counted = rows.par_chunks(share).map(|rows| count(columns, rows.iter().map(|row| row.lines())));
    let ran = counted.reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
    Tally { rows: rows.len(), ran: ran.unwrap_or_else(|| vec![0; columns]) }
}

fn count(columns: usize, rows: impl Iterator<Item = impl Iterator<Item = LineId>>) -> Vec<u32> {
    let mut ran = vec![0; columns];
    rows.flatten().for_each(|line| ran[line as usize] += 1);
    ran
}

/// Rows with only the lines of `context`, each renumbered by its place there.
pub(crate) fn restrict(
    rows: impl Iterator<Item = impl Iterator<Item = LineId>>,
    context: &[LineId],
    columns: usize,
) -> Vec<cgan::Row> {
    let mut places = vec![None; columns];
    context.iter().zip(0..).for_each(|(&line, place)| places[line as usize] = Some(place));
    rows.map(|row| row.filter_map(|line| places[line as usize]).collect()).collect()
}

/// What the tests say of one line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Runs {
    pub failing: u32,
    pub passing: u32,
    /// From 0 to 1.
    pub score: f64,
}

/// The counts and scores of every line, for one group of failures.
pub(crate) struct Spectrum<'a> {
    failing: Tally,
    passing: &'a Tally,
    scores: Vec<f64>,
}

impl<'a> Spectrum<'a> {
    /// Scores each line by Ochiai.
    pub fn new(failures: &[&Failure], passing: &'a Tally) -> Self {
        let ran = count(passing.ran.len(), failures.iter().map(|failure| failure.executed()));
        let failing = Tally { rows: failures.len(), ran };
        Self { scores: Formula::Ochiai.scores(&failing, passing), failing, passing }
    }

    /// Scores the lines of the failure context again, after the GAN has balanced their rows.
    #[tracing::instrument(name = "gan", skip_all)]
    pub fn balance(&mut self, failures: &[&Failure], context: impl Iterator<Item = LineId>) {
        let context = self.best(context, MAX_CONTEXT_LINES);
        let rows = restrict(failures.iter().map(|failure| failure.executed()), &context, self.scores.len());
        let ran = context.iter().map(|&line| self.passing.ran[line as usize]).collect();
        let scores = cgan::quick(&rows, &Tally { rows: self.passing.rows, ran });
        context.iter().zip(scores).for_each(|(&line, score)| self.scores[line as usize] = score);
    }

    /// The `most` highest-scoring of the lines that a failure ran, ascending.
    pub fn best(&self, among: impl Iterator<Item = LineId>, most: usize) -> Vec<LineId> {
        let mut lines = among.filter(|&line| self.failing.ran[line as usize] > 0).collect_vec();
        if lines.len() > most {
            let score = |line: LineId| self.scores[line as usize];
            lines.select_nth_unstable_by(most, |&a, &b| score(b).total_cmp(&score(a)).then(a.cmp(&b)));
            lines.truncate(most);
            lines.sort_unstable();
        }
        lines
    }

    pub fn of(&self, line: LineId) -> Runs {
        let at = line as usize;
        Runs { failing: self.failing.ran[at], passing: self.passing.ran[at], score: self.scores[at] }
    }

    /// A line that every test ran: consistent with the failures, and no more.
    pub fn everywhere(&self) -> Runs {
        self.of_counts(self.failing.rows as u32, self.passing.rows as u32)
    }

    /// Ochiai's score for a path that so many tests took.
    pub fn of_counts(&self, failing: u32, passing: u32) -> Runs {
        let (ef, ep) = (f64::from(failing), f64::from(passing));
        let counts = Counts { ef, ep, nf: self.failing.rows as f64 - ef, np: self.passing.rows as f64 - ep };
        Runs { failing, passing, score: Formula::Ochiai.score(counts) }
    }
}
