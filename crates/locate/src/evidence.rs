//! Measures every piece of evidence about each candidate.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::{FileChange, Status};
use patchgate_syntax::dependence::StatementKind::{Condition, Loop};
use patchgate_syntax::diff::Rewrite;
use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Tie, candidates};
use super::group::Group;
use super::message::{Echo, Messages};
use super::model::Signals;
use super::oddities::{Oddity, oddities};
use super::overlap::{Overlap, Part};
use super::program::Program;
use super::shape::shapes;
use super::source::Edit;
use super::spectrum::{Runs, Spectrum};
use super::stack::Frame;
use super::test_code;
use super::uses::tie_definitions_to_uses;

/// Keeps the logarithm finite for a line that coverage clears.
const LEAST_SCORE_SHARE: f64 = 0.02;
/// A statement this many lines from a changed one is half as near as it can be.
const NEAR_CHANGE_LINES: f64 = 3.0;
/// A line further from the failure than this counts as outside the slice.
const MAX_SLICE_STEPS: u32 = 30;

/// The candidates of a group, and what is known of each. The lists run in parallel.
pub(crate) struct Evidence<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub signals: Vec<Signals>,
    /// `None` without per-test coverage, and for a statement that coverage does not tie to the failures.
    pub runs: Vec<Option<Runs>>,
    pub overlap: Overlap,
    pub echoes: Vec<Echo>,
    pub oddities: Vec<Option<Oddity>>,
    /// The place of the condition directly around each candidate.
    guards: Vec<Option<usize>>,
}

impl<'a> Evidence<'a> {
    #[tracing::instrument(name = "evidence", skip_all)]
    pub fn new(group: &Group<'_, 'a>, program: &Program<'a>) -> Self {
        let mut candidates = candidates(group, program);
        tie_definitions_to_uses(&mut candidates, group);
        let messages = Messages::new(group);
        let mut evidence = Self {
            signals: shapes(&candidates),
            runs: candidates.iter().map(|found| Some(group.spectrum.as_ref()?.of(found.tie.line()?))).collect(),
            overlap: Overlap::new(group, &candidates),
            echoes: messages.echoes(&candidates),
            oddities: oddities(&candidates, &messages),
            guards: guards(&candidates),
            candidates,
        };
        evidence.add_stack(group);
        evidence.add_guards_of_throws();
        if let Some(spectrum) = &group.spectrum {
            evidence.add_spectrum(spectrum, program);
            evidence.add_guards_of_runs();
            evidence.add_skipped_blocks(spectrum, program);
        }
        evidence.add_preludes_to_errors();
        evidence.add_change(test_code::has_old_test(group, program));
        evidence.add_marks_of_slips();
        evidence.add_nearness_to_change();
        evidence.add_slice(group);
        evidence.add_words();
        evidence
    }

    /// Whether all the failures may have run a candidate.
    pub fn explains_all(&self, at: usize) -> bool {
        self.signals[at].partial == 0.0 && self.candidates[at].tie != Tie::NotRun
    }

    /// Whether there is a change, and outside the tests it touches nothing that the failures ran.
    pub fn is_untouched(&self, program: &Program) -> bool {
        // No line stands for what was done to such a file.
        let is_opaque = |file: &FileChange| {
            let lacks_lines = file.status == Status::Deleted || file.old_path.is_some() || file.hunks.is_empty();
            !matches!(file.kind, Kind::Docs | Kind::Test) && (lacks_lines || file.kind == Kind::Generated)
        };
        let is_touched = |candidate: &Candidate| candidate.edit.is_some() && candidate.tie != Tie::NotRun;
        let files = program.changed_files();
        let may_be_touched = files.iter().any(is_opaque) || !program.bumps().is_empty();
        !files.is_empty() && !may_be_touched && !self.candidates.iter().any(is_touched)
    }

    fn each(&mut self) -> impl Iterator<Item = (&Candidate<'a>, &mut Signals)> {
        self.candidates.iter().zip(&mut self.signals)
    }

    fn add_stack(&mut self, group: &Group) {
        let by_file: FxHashMap<&str, (usize, &[Candidate])> =
            files(&self.candidates).map(|(start, in_file)| (in_file[0].file.path.as_str(), (start, in_file))).collect();
        let place_of = |frame: &Frame| {
            let (start, in_file) = by_file.get(frame.path.as_str())?;
            let first_line = in_file[0].file.statement_at(frame.line)?.first_line;
            Some(start + in_file.binary_search_by_key(&first_line, Candidate::line).ok()?)
        };
        let share = 1.0 / group.witnesses.len() as f64;
        for witness in &group.witnesses {
            for (at, depth) in witness.failure.frames.iter().filter_map(place_of).unique().zip(1_u32..) {
                self.signals[at].on_stack += share / f64::from(depth);
                self.signals[at].innermost += share * f64::from(depth == 1);
            }
        }
    }

    /// What builds an error's message, right before it is thrown, is as innocent as the throw.
    fn add_preludes_to_errors(&mut self) {
        for at in (1..self.candidates.len()).filter(|&at| self.guards[at].is_some()) {
            let opens_block = self.guards[at - 1] == self.guards[at] && self.guards[at] == at.checked_sub(2);
            if opens_block && self.candidates[at - 1].statement.kind != Condition {
                self.signals[at - 1].raises = self.signals[at - 1].raises.max(self.signals[at].raises);
            }
        }
    }

    /// Each line that threw on purpose, with the condition around it.
    fn guarded_throws(&self) -> Vec<(usize, usize)> {
        let threw = |at: &usize| self.signals[*at].raises > 0.0 && self.signals[*at].innermost > 0.0;
        (0..self.candidates.len()).filter(threw).filter_map(|at| Some((at, self.guards[at]?))).collect()
    }

    fn add_guards_of_throws(&mut self) {
        for (throw, guard) in self.guarded_throws() {
            self.signals[guard].guards_throw = self.signals[throw].innermost;
        }
    }

    /// Each candidate's suspiciousness by coverage, from 0 to 1.
    fn scores(&self, spectrum: &Spectrum, program: &Program) -> Vec<f64> {
        let score = |at: usize| {
            let (candidate, innermost) = (&self.candidates[at], self.signals[at].innermost);
            let is_measured =
                || candidate.function().is_some() && !program.all_columns(&candidate.file.path).is_empty();
            match self.runs[at] {
                Some(runs) => runs.score,
                None if candidate.tie == Tie::NotRun => 0.0,
                // The tool missed the line that throws, and no passing test ran it. This is Ochiai's score for that.
                None if innermost > 0.0 && is_measured() => innermost.sqrt(),
                None => spectrum.everywhere().score,
            }
        };
        let mut scores = (0..self.candidates.len()).map(score).collect_vec();
        // A line that throws on purpose did as it was told, so the condition around it is at least as suspicious.
        for (throw, guard) in self.guarded_throws() {
            scores[guard] = scores[guard].max(scores[throw]);
        }
        scores
    }

    fn add_spectrum(&mut self, spectrum: &Spectrum, program: &Program) {
        let scores = self.scores(spectrum, program);
        let ranks = Ranks::new(&scores);
        let best = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let failures = spectrum.everywhere().failing;
        let is_partial = |runs: &Runs| runs.failing < failures;
        let paths_differ = self.runs.iter().flatten().any(is_partial);
        for (signals, runs, score) in itertools::izip!(&mut self.signals, &self.runs, scores) {
            signals.spectrum = (score / best + LEAST_SCORE_SHARE).ln();
            signals.spectrum_rank = -ranks.of(score).ln();
            signals.partial = f64::from(runs.as_ref().is_some_and(is_partial));
            if paths_differ && runs.as_ref().is_some_and(|runs| !is_partial(runs)) {
                signals.agreed = 1.0 / ranks.of(score);
            }
        }
        for (candidate, signals) in self.each() {
            signals.unseen = f64::from(candidate.tie == Tie::Unseen && candidate.file.kind == Kind::Source);
        }
    }

    /// Compares each condition with the statements under it.
    fn add_guards_of_runs(&mut self) {
        let counts = |at: usize| self.runs[at].map(|runs| (runs.failing, runs.passing));
        for (at, guard) in self.guards.iter().enumerate() {
            let Some(guard) = *guard else { continue };
            let rise = self.signals[at].spectrum - self.signals[guard].spectrum;
            self.signals[guard].guards_rarer = self.signals[guard].guards_rarer.max(rise);
            if at == guard + 1 && counts(at).is_some() {
                self.signals[guard].never_skipped = f64::from(counts(at) == counts(guard));
            }
        }
    }

    /// Compares the tests that reached each condition with those that passed its block by.
    fn add_skipped_blocks(&mut self, spectrum: &Spectrum, program: &Program) {
        for (candidate, signals, reached) in itertools::izip!(&self.candidates, &mut self.signals, &self.runs) {
            let (file, head) = (&candidate.file, &candidate.statement);
            let Some(reached) = reached.filter(|_| matches!(head.kind, Condition | Loop)) else { continue };
            let Some(body) = file.start_of_body(head) else { continue };
            let inside = program.columns(&file.path, *body.start(), *body.end()).map(|line| spectrum.of(line));
            let (failing, passing) =
                inside.fold((0, 0), |(failing, passing), runs| (runs.failing.max(failing), runs.passing.max(passing)));
            let skipped =
                spectrum.of_counts(reached.failing.saturating_sub(failing), reached.passing.saturating_sub(passing));
            let all = spectrum.of_counts(reached.failing, reached.passing);
            let rise = (skipped.score + LEAST_SCORE_SHARE) / (all.score + LEAST_SCORE_SHARE);
            signals.skips_rarer = rise.ln().max(0.0);
            signals.never_entered = f64::from(failing + passing == 0);
        }
    }

    fn add_marks_of_slips(&mut self) {
        for (candidate, signals, oddity) in itertools::izip!(&self.candidates, &mut self.signals, &self.oddities) {
            if candidate.is_live_edit() {
                signals.routine_edit = f64::from(candidate.rewrites().all_equal_value() == Ok(Rewrite::Routine));
                signals.one_token = f64::from(candidate.rewrites().contains(&Rewrite::OneToken));
                signals.odd = f64::from(oddity.is_some());
            }
        }
    }

    fn add_change(&mut self, has_old_test: bool) {
        for (candidate, signals) in self.each() {
            signals.written = f64::from(candidate.is_live_edit() && candidate.edit == Some(Edit::Written));
            signals.breaks_old_test = f64::from(candidate.is_live_edit() && has_old_test);
        }
    }

    fn add_nearness_to_change(&mut self) {
        for (start, in_file) in files(&self.candidates) {
            let changed = in_file.iter().filter(|found| found.edit > Some(Edit::Cosmetic));
            let changed = changed.map(Candidate::line).collect_vec();
            for (candidate, signals) in in_file.iter().zip(&mut self.signals[start..]) {
                let next = changed.partition_point(|&line| line < candidate.line());
                let before_and_after = changed[next.saturating_sub(1)..].iter().take(2);
                let gap = before_and_after.map(|line| line.abs_diff(candidate.line())).min();
                let gap = gap.filter(|_| candidate.tie != Tie::NotRun);
                signals.near_change = gap.map_or(0.0, |gap| 1.0 / (1.0 + f64::from(gap) / NEAR_CHANGE_LINES));
            }
        }
    }

    fn add_slice(&mut self, group: &Group) {
        if group.slice.is_empty() {
            return;
        }
        let steps = |candidate: &Candidate| candidate.distance.unwrap_or(MAX_SLICE_STEPS).min(MAX_SLICE_STEPS);
        let in_functions = self.candidates.iter().filter_map(|found| Some((function_of(found)?, steps(found))));
        let nearest = in_functions.into_grouping_map().min();
        for (candidate, signals) in self.candidates.iter().zip(&mut self.signals) {
            let least_steps = function_of(candidate).map_or(steps(candidate), |function| nearest[&function]);
            signals.slice = -f64::from(steps(candidate)).ln_1p();
            signals.function_slice = -f64::from(least_steps).ln_1p();
        }
    }

    fn add_words(&mut self) {
        let words = &self.overlap;
        for (shared, echo, signals) in itertools::izip!(&words.shared, &self.echoes, &mut self.signals) {
            signals.name_in_statement = words.amount(shared.own, Part::Name);
            signals.name_in_function = words.amount(shared.function | shared.scope, Part::Name);
            signals.title_in_scope = words.amount(shared.scope, Part::Title);
            signals.name_in_message = echo.name;
            signals.string_in_message = echo.string;
        }
    }
}

/// The candidates of each file, and the place of the first of them among all.
fn files<'c, 'a>(candidates: &'c [Candidate<'a>]) -> impl Iterator<Item = (usize, &'c [Candidate<'a>])> {
    let mut end = 0;
    candidates.chunk_by(Candidate::is_in_file_of).map(move |in_file| {
        end += in_file.len();
        (end - in_file.len(), in_file)
    })
}

fn guards(candidates: &[Candidate]) -> Vec<Option<usize>> {
    let mut guards = Vec::with_capacity(candidates.len());
    for (start, in_file) in files(candidates) {
        let guard = |candidate: &Candidate| {
            let head = candidate.file.enclosing(candidate.line()).next()?;
            let at = in_file.binary_search_by_key(&head, Candidate::line).ok()?;
            (in_file[at].statement.kind == Condition).then_some(start + at)
        };
        guards.extend(in_file.iter().map(guard));
    }
    guards
}

/// The path and the first line of a candidate's function.
fn function_of<'c>(candidate: &'c Candidate) -> Option<(&'c str, u32)> {
    Some((&candidate.file.path, *candidate.function()?.lines.start()))
}

/// Scores, highest first.
struct Ranks(Vec<f64>);

impl Ranks {
    fn new(scores: &[f64]) -> Self {
        Self(scores.iter().copied().sorted_by(|one, other| other.total_cmp(one)).collect())
    }

    /// From 1. Ties share the middle of their places.
    fn of(&self, score: f64) -> f64 {
        let first_place = self.0.partition_point(|&other| other > score) + 1;
        let last_place = self.0.partition_point(|&other| other >= score);
        (first_place + last_place) as f64 / 2.0
    }
}
