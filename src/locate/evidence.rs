//! Measures every piece of evidence about each candidate.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::age::Past;
use super::candidates::{Candidate, Tie, candidates};
use super::edits::Edit;
use super::group::Group;
use super::model::Signals;
use super::overlap::{Overlap, Part};
use super::program::Program;
use super::spectrum::Runs;
use super::test_code;
use crate::syntax::dependence::StatementKind;

/// Past versions are read for so many of the most promising files.
const MAX_DATED_FILES: usize = 16;
/// Past this many tokens, a statement is no likelier to be wrong.
const MAX_TOKENS: usize = 40;
/// Assumed of a statement whose text is not at hand.
const USUAL_TOKENS: usize = 8;

/// The candidates of a group, and what is known of each.
pub(super) struct Evidence<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub signals: Vec<Signals>,
    /// `None` without per-test coverage, and for a statement that coverage does not tie to the failures.
    pub runs: Vec<Option<Runs>>,
    pub overlap: Overlap,
}

impl<'a> Evidence<'a> {
    #[tracing::instrument(name = "evidence", skip_all)]
    pub fn new(group: &Group<'_, 'a>, program: &Program<'a>, past: &Past) -> Self {
        let candidates = candidates(group, program);
        let runs = candidates.iter().map(|found| Some(group.spectrum.as_ref()?.of(found.tie.line()?))).collect();
        let overlap = Overlap::new(group, &candidates);
        let mut evidence = Self { signals: candidates.iter().map(shape).collect(), candidates, runs, overlap };
        let scores = evidence.scores(group);
        evidence.add_spectrum(&scores, group);
        evidence.add_change(&scores, test_code::has_old_test(group, program));
        evidence.add_recency(past);
        evidence.add_stack(group);
        evidence.add_slice(group);
        evidence.add_words();
        evidence
    }

    fn each(&mut self) -> impl Iterator<Item = (&Candidate<'a>, &mut Signals)> {
        self.candidates.iter().zip(&mut self.signals)
    }

    fn scores(&self, group: &Group) -> Vec<f64> {
        let everywhere = group.spectrum.as_ref().map_or(1.0, |spectrum| spectrum.everywhere().score);
        let score = |(candidate, runs): (&Candidate, &Option<Runs>)| match (runs, candidate.tie) {
            (Some(runs), _) => runs.score,
            (None, Tie::NotRun) => 0.0,
            (None, _) => everywhere,
        };
        self.candidates.iter().zip(&self.runs).map(score).collect()
    }

    fn add_spectrum(&mut self, scores: &[f64], group: &Group) {
        for (candidate, signals) in self.each() {
            signals.not_run = f64::from(candidate.tie == Tie::NotRun);
            signals.unseen = f64::from(candidate.tie == Tie::Unseen);
            signals.used = f64::from(matches!(candidate.tie, Tie::Used(_)));
            signals.opens = f64::from(matches!(candidate.tie, Tie::Opens(_)));
        }
        let Some(spectrum) = &group.spectrum else { return };
        let (ranks, best) =
            (Ranks::new(scores.iter().copied()), scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max));
        let mut inside: FxHashMap<(&str, u32), f64> = FxHashMap::default();
        for (candidate, &score) in self.candidates.iter().zip(scores) {
            if let Some(head) = candidate.file.enclosing(candidate.line()).next() {
                let best = inside.entry((&candidate.file.path, head)).or_default();
                *best = best.max(score);
            }
        }
        let all = spectrum.everywhere();
        let ll = |runs: Runs| {
            let (ef, ep) = (f64::from(runs.failing), f64::from(runs.passing));
            let (nf, np) = (f64::from(all.failing) - ef, f64::from(all.passing) - ep);
            let h = |a: f64, b: f64| if a > 0.0 { a * (a / (a + b + 1.0)).ln() } else { 0.0 };
            h(ef, ep) + h(ep, ef) + nf * (1.0 / (np + ep + 2.0)).ln()
        };
        let best_ll = self.runs.iter().map(|runs| ll(runs.unwrap_or(all))).fold(f64::MIN, f64::max);
        for (at, candidate) in self.candidates.iter().enumerate() {
            let (signals, score) = (&mut self.signals[at], scores[at]);
            signals.spectrum_rank = -ranks.of(score).ln();
            signals.spectrum = score / best;
            signals.spectrum_log = (score / best + 0.02).ln();
            signals.failing_share = f64::from(self.runs[at].unwrap_or(all).failing) / f64::from(all.failing);
            signals.likelihood = -(best_ll - ll(self.runs[at].unwrap_or(all))).ln_1p();
            let guarded = inside.get(&(candidate.file.path.as_str(), candidate.line())).copied().unwrap_or(0.0);
            signals.guard = (guarded - score).max(0.0) / best;
        }
    }

    fn add_change(&mut self, scores: &[f64], has_old_test: bool) {
        let is_live = |candidate: &Candidate| candidate.edit.is_some() && candidate.tie != Tie::NotRun;
        let live = self.candidates.iter().zip(scores).filter(|(candidate, _)| is_live(candidate));
        let ranks = Ranks::new(live.clone().map(|(_, &score)| score));
        let functions: FxHashSet<_> = live.filter_map(|(candidate, _)| function_of(candidate)).collect();
        let all = self.candidates.len() as f64;
        for ((candidate, signals), &score) in self.candidates.iter().zip(&mut self.signals).zip(scores) {
            signals.changed_function = f64::from(function_of(candidate).is_some_and(|at| functions.contains(&at)));
            signals.written = f64::from(candidate.edit == Some(Edit::Written));
            signals.deletion = f64::from(matches!(candidate.edit, Some(Edit::DeletionAfter | Edit::DeletionBefore)));
            if is_live(candidate) {
                signals.changed = 1.0;
                signals.changed_function = 1.0;
                signals.changed_rank = (all / ranks.of(score)).ln();
                signals.breaks_old_test = f64::from(has_old_test);
            }
        }
    }

    #[tracing::instrument(name = "recency", skip_all)]
    fn add_recency(&mut self, past: &Past) {
        let files = self.candidates.iter().map(|candidate| &candidate.file).dedup_by(|a, b| a.path == b.path);
        let files = files.filter(|file| file.is_read()).take(MAX_DATED_FILES).collect_vec();
        let dated: FxHashMap<&str, _> = files.par_iter().map(|file| (file.path.as_str(), past.recency(file))).collect();
        for (candidate, signals) in self.candidates.iter().zip(&mut self.signals) {
            let lines = dated
                .get(candidate.file.path.as_str())
                .and_then(|lines| lines.get(candidate.line() as usize - 1..candidate.statement.last_line as usize));
            let newest = lines.unwrap_or_default().iter().copied().fold(0.0, f64::max);
            signals.recent = newest.max(signals.written).max(signals.deletion);
            signals.recent_old = if candidate.edit.is_none() { newest } else { 0.0 };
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
                self.signals[at].on_stack = 1.0;
                self.signals[at].stack_depth += share * nearness;
                if let Some(function) = function_of(candidate) {
                    let nearest: &mut f64 = functions.entry(function).or_default();
                    *nearest = nearest.max(nearness);
                }
                if depth == 1 {
                    self.signals[at].throws += share;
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
            signals.stack_function = function_of(candidate).and_then(|at| functions.get(&at).copied()).unwrap_or(0.0);
            signals.throw_names =
                names.iter().map(|name| (all / (holders[name] as f64 + 1.0)).log(all)).sum::<f64>().ln_1p();
        }
    }

    fn add_slice(&mut self, group: &Group) {
        if group.slice.is_empty() {
            return;
        }
        let near = |candidate: &Candidate| candidate.distance.map_or(0.0, |steps| 1.0 / (1.0 + f64::from(steps) / 4.0));
        let ranks = Ranks::new(self.candidates.iter().map(near));
        for (candidate, signals) in self.each() {
            signals.in_slice = f64::from(candidate.in_slice);
            signals.in_data = f64::from(candidate.data.is_some());
            signals.data_near = candidate.data.map_or(0.0, |steps| 1.0 / (1.0 + f64::from(steps) / 4.0));
            signals.slice_near = near(candidate);
            signals.slice_rank = -ranks.of(near(candidate)).ln();
            signals.slice_log = -f64::from(candidate.distance.unwrap_or(30).min(30)).ln_1p();
        }
    }

    fn add_words(&mut self) {
        let words = &self.overlap;
        for (shared, signals) in words.shared.iter().zip(&mut self.signals) {
            signals.own_name = words.amount(shared.own, Part::Name);
            signals.near_name = words.amount(shared.near, Part::Name);
            signals.scope_name = words.amount(shared.scope | shared.path, Part::Name);
            signals.heads_name = words.amount(shared.own | shared.heads | shared.path, Part::Name);
            signals.function_name = words.amount(shared.function | shared.scope | shared.path, Part::Name);
            signals.path_title = words.amount(shared.path, Part::Title);
            signals.scope_title = words.amount(shared.scope | shared.path, Part::Title);
            signals.scope_body = words.amount(shared.scope, Part::Body);
            signals.own_body = words.rarest(shared.own, Part::Body);
            signals.heads_body = words.rarest(shared.own | shared.heads, Part::Body);
            signals.near_body = words.amount(shared.near, Part::Body);
            signals.function_body = words.amount(shared.function, Part::Body);
            signals.own_message = words.amount(shared.own, Part::Message);
        }
    }
}

fn function_of<'c>(candidate: &'c Candidate) -> Option<(&'c str, u32)> {
    Some((&candidate.file.path, *candidate.file.function_at(candidate.line())?.1.start()))
}

/// What a statement's own text says, whatever the tests do.
fn shape(candidate: &Candidate) -> Signals {
    let code = candidate.file.code(&candidate.statement).take(MAX_TOKENS).collect_vec();
    let tokens = |line: &str| {
        let names = line.split(|character: char| !character.is_alphanumeric() && character != '_');
        names.filter(|name| !name.is_empty()).count()
            + line.bytes().filter(|&byte| byte.is_ascii_punctuation() && byte != b'_').count()
    };
    let size =
        |count: usize| (if candidate.file.is_read() { count.clamp(1, MAX_TOKENS) } else { USUAL_TOKENS } as f64).ln();
    let is = |kinds: &[StatementKind]| f64::from(kinds.contains(&candidate.statement.kind));
    use StatementKind::*;
    Signals {
        size: size(code.iter().map(|line| tokens(line)).sum()),
        size_code: size(
            code.iter().flat_map(|line| line.split(['"', '\'']).step_by(2)).map(|part| tokens(part) + 1).sum(),
        ),
        condition: is(&[Condition]),
        looping: is(&[Loop]),
        throw: is(&[Throw]),
        definition: is(&[Definition]),
        inert: is(&[Label, Import, Declaration]),
        call: is(&[Call]),
        returns: is(&[Return]),
        handler: is(&[Handler]),
        top_level: f64::from(candidate.file.has_outline() && candidate.file.function_at(candidate.line()).is_none()),
        ..Signals::default()
    }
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
