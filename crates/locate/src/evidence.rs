//! Measures every piece of evidence about each candidate.

use itertools::Itertools;
use patchgate_syntax::dependence::StatementKind::Condition;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, Tie, candidates};
use super::edits::Edit;
use super::group::Group;
use super::model::Signals;
use super::overlap::{Overlap, Part};
use super::program::Program;
use super::shape::shape;
use super::spectrum::Runs;
use super::test_code;

/// Keeps the logarithm finite for a line that coverage clears.
const LEAST_SCORE_SHARE: f64 = 0.02;
/// A statement this many lines from a changed one is half as near as it can be.
const NEAR_CHANGE_LINES: f64 = 3.0;
/// A line further from the failure than this counts as outside the slice.
const MAX_SLICE_STEPS: u32 = 30;

/// The candidates of a group, and what is known of each.
pub(crate) struct Evidence<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub signals: Vec<Signals>,
    /// `None` without per-test coverage, and for a statement that coverage does not tie to the failures.
    pub runs: Vec<Option<Runs>>,
    pub overlap: Overlap,
}

impl<'a> Evidence<'a> {
    #[tracing::instrument(name = "evidence", skip_all)]
    pub fn new(group: &Group<'_, 'a>, program: &Program<'a>) -> Self {
        let candidates = candidates(group, program);
        let runs = candidates.iter().map(|found| Some(group.spectrum.as_ref()?.of(found.tie.line()?))).collect();
        let overlap = Overlap::new(group, &candidates);
        let mut evidence = Self { signals: candidates.iter().map(shape).collect(), candidates, runs, overlap };
        evidence.add_stack(group);
        let mut scores = evidence.scores(group, program);
        evidence.credit_guards(&mut scores);
        evidence.add_spectrum(&scores, group);
        evidence.add_change(&scores, test_code::has_old_test(group, program));
        evidence.add_nearness_to_change();
        evidence.add_slice(group);
        evidence.add_words();
        evidence
    }

    fn each(&mut self) -> impl Iterator<Item = (&Candidate<'a>, &mut Signals)> {
        self.candidates.iter().zip(&mut self.signals)
    }

    fn scores(&self, group: &Group, program: &Program) -> Vec<f64> {
        let Some(spectrum) = &group.spectrum else {
            return self.candidates.iter().map(|candidate| f64::from(candidate.tie != Tie::NotRun)).collect();
        };
        let is_measured =
            |found: &Candidate| function_of(found).is_some() && !program.all_columns(&found.file.path).is_empty();
        let score = |((candidate, runs), signals): ((&Candidate, &Option<Runs>), &Signals)| match runs {
            Some(runs) => runs.score,
            None if candidate.tie == Tie::NotRun => 0.0,
            // The tool missed the line that throws, and no passing test ran it. This is Ochiai's score for that.
            None if signals.innermost > 0.0 && is_measured(candidate) => signals.innermost.sqrt(),
            None => spectrum.everywhere().score,
        };
        self.candidates.iter().zip(&self.runs).zip(&self.signals).map(score).collect()
    }

    /// A line that throws on purpose did as it was told, so the condition around it is at least as suspicious.
    fn credit_guards(&mut self, scores: &mut [f64]) {
        for (at, thrower) in self.candidates.iter().enumerate() {
            if self.signals[at].raises * self.signals[at].innermost == 0.0 {
                continue;
            }
            let Some(head) = thrower.file.enclosing(thrower.line()).next() else { continue };
            let is_guard = |found: &Candidate| {
                found.line() == head && found.statement.kind == Condition && found.file.path == thrower.file.path
            };
            if let Some(guard) = self.candidates[..at].iter().rposition(is_guard) {
                scores[guard] = scores[guard].max(scores[at]);
                self.signals[guard].guards_throw = self.signals[at].innermost;
            }
        }
    }

    fn add_spectrum(&mut self, scores: &[f64], group: &Group) {
        for (candidate, signals) in self.each() {
            signals.not_run = f64::from(candidate.tie == Tie::NotRun);
            signals.widely_used = (candidate.users as f64).ln_1p();
        }
        let Some(spectrum) = &group.spectrum else { return };
        let ranks = Ranks::new(scores.iter().copied());
        let best = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let failures = spectrum.everywhere().failing;
        let is_partial = |runs: &Runs| runs.failing < failures;
        let paths_differ = self.runs.iter().flatten().any(is_partial);
        for ((signals, runs), &score) in self.signals.iter_mut().zip(&self.runs).zip(scores) {
            signals.spectrum = (score / best + LEAST_SCORE_SHARE).ln();
            signals.spectrum_rank = -ranks.of(score).ln();
            signals.partial = f64::from(runs.as_ref().is_some_and(is_partial));
            if paths_differ && runs.is_some() && signals.partial + signals.describes == 0.0 {
                signals.agreed = 1.0 / ranks.of(score);
            }
        }
    }

    fn add_change(&mut self, scores: &[f64], has_old_test: bool) {
        let live = self.candidates.iter().zip(scores).filter(|(candidate, _)| candidate.is_live_edit());
        let ranks = Ranks::new(live.map(|(_, &score)| score));
        let all = self.candidates.len() as f64;
        for ((candidate, signals), &score) in self.each().zip(scores).filter(|found| found.0.0.is_live_edit()) {
            signals.changed = (all / ranks.of(score)).ln();
            signals.rewritten = f64::from(candidate.edit != Some(Edit::Moved));
            signals.breaks_old_test = f64::from(has_old_test);
        }
    }

    fn add_nearness_to_change(&mut self) {
        let mut signals = self.signals.iter_mut();
        for in_file in self.candidates.chunk_by(|a, b| a.file.path == b.file.path) {
            let edited = in_file.iter().filter(|found| found.edit.is_some()).map(Candidate::line).collect_vec();
            for (candidate, signals) in in_file.iter().zip(&mut signals) {
                let next = edited.partition_point(|&line| line < candidate.line());
                let around = edited[next.saturating_sub(1)..].iter().take(2);
                let gap = around.map(|line| line.abs_diff(candidate.line())).min();
                signals.near_change = gap.map_or(0.0, |gap| 1.0 / (1.0 + f64::from(gap) / NEAR_CHANGE_LINES));
            }
        }
    }

    fn add_stack(&mut self, group: &Group) {
        let places =
            self.candidates.iter().enumerate().map(|(at, found)| ((found.file.path.as_str(), found.line()), at));
        let places: FxHashMap<(&str, u32), usize> = places.collect();
        let files: FxHashMap<&str, _> =
            self.candidates.iter().map(|found| (found.file.path.as_str(), &found.file)).collect();
        let share = 1.0 / group.witnesses.len() as f64;
        let (mut functions, mut thrown) = (FxHashMap::default(), FxHashSet::default());
        for (failure, _) in &group.witnesses {
            let stack = failure.frames.iter().filter_map(|frame| {
                let statement = files.get(frame.path.as_str())?.statement_at(frame.line)?;
                places.get(&(frame.path.as_str(), statement.first_line)).copied()
            });
            for (at, depth) in stack.unique().zip(1_u32..) {
                let (candidate, nearness) = (&self.candidates[at], 1.0 / f64::from(depth));
                self.signals[at].on_stack += share * nearness;
                if let Some(function) = function_of(candidate) {
                    let nearest: &mut f64 = functions.entry(function).or_default();
                    *nearest = nearest.max(nearness);
                }
                if depth == 1 {
                    self.signals[at].innermost += share;
                    thrown.extend(candidate.names());
                }
            }
        }
        if thrown.is_empty() {
            return;
        }
        let shared = self
            .candidates
            .iter()
            .map(|found| found.names().filter(|name| thrown.contains(name)).unique().collect_vec());
        let shared = shared.collect_vec();
        let (holders, all) = (shared.iter().flatten().counts(), self.candidates.len() as f64 + 2.0);
        for ((candidate, signals), names) in self.candidates.iter().zip(&mut self.signals).zip(&shared) {
            signals.function_on_stack =
                function_of(candidate).and_then(|at| functions.get(&at).copied()).unwrap_or(0.0);
            signals.innermost_names =
                names.iter().map(|name| (all / (holders[name] as f64 + 1.0)).log(all)).sum::<f64>().ln_1p();
        }
    }

    fn add_slice(&mut self, group: &Group) {
        if group.slice.is_empty() {
            return;
        }
        for (candidate, signals) in self.each() {
            signals.slice = -f64::from(candidate.distance.unwrap_or(u32::MAX).min(MAX_SLICE_STEPS)).ln_1p();
        }
    }

    fn add_words(&mut self) {
        let words = &self.overlap;
        for (shared, signals) in words.shared.iter().zip(&mut self.signals) {
            signals.name_nearby = words.amount(shared.near, Part::Name);
            signals.name_in_function = words.amount(shared.function | shared.scope, Part::Name);
            signals.title_in_scope = words.amount(shared.scope, Part::Title);
            signals.check_words = words.amount(shared.own, Part::Check);
        }
    }
}

fn function_of<'c>(candidate: &'c Candidate) -> Option<(&'c str, u32)> {
    Some((&candidate.file.path, *candidate.file.function_at(candidate.line())?.1.start()))
}

/// Scores, highest first.
struct Ranks(Vec<f64>);

impl Ranks {
    fn new(scores: impl Iterator<Item = f64>) -> Self {
        Self(scores.sorted_by(|a, b| b.total_cmp(a)).collect())
    }

    /// From 1. Ties share the middle of their places.
    fn of(&self, score: f64) -> f64 {
        let above = self.0.partition_point(|&other| other > score);
        (above + 1 + self.0.partition_point(|&other| other >= score)) as f64 / 2.0
    }
}
