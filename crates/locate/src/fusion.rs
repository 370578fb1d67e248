//! Ranks the suspects of one group of failures.

use itertools::Itertools;
use patchgate_runs::LineId;
use rustc_hash::FxHashSet;

use super::candidates::Tie;
use super::cgan::Tally;
use super::confidence::{MAX_CONFIDENT, mark_confident};
use super::evidence::Evidence;
use super::extra::{self, ExtraSuspect};
use super::failure::{Failure, sample};
use super::group::Group;
use super::program::Program;
use super::ranking::MAX_TESTS_NAMED;
use super::reasons::reasons;
use super::spectrum::count_passing;
use super::{Inputs, Options, Suspect, dependencies, test_code};

/// One line that all failures ran is preferred to several faults, unless it is this many times less likely than the best.
const ONE_FAULT_ODDS: f64 = 3.0;
/// A statement is plausible unless it is this many times less likely than the best.
const PLAUSIBLE_ODDS: f64 = 20.0;
/// The tests that a suspect names are looked for among so many failures.
const MAX_TESTS_SEARCHED: usize = 32;

/// What every group is ranked with.
pub(crate) struct Fusion<'a> {
    pub program: Program<'a>,
    pub options: &'a Options,
    passing: Tally,
}

pub(crate) struct Ranked {
    /// Best first.
    pub suspects: Vec<Suspect>,
    /// If the failures seem to have several causes, the line by which coverage ties the best suspect to some of them.
    pub pivot: Option<LineId>,
    /// The paths and lines of the statements that are not far behind the best one.
    pub plausible: FxHashSet<(String, u32)>,
    /// There is a change, and outside the tests it touches nothing that the failures ran.
    pub is_untouched: bool,
}

impl<'a> Fusion<'a> {
    pub fn new(program: Program<'a>, inputs: &Inputs<'a>, options: &'a Options) -> Self {
        let passing = count_passing(inputs.tests, program.coverage);
        Self { program, options, passing }
    }

    pub fn group<'g>(&'g self, failures: &'g [&'g Failure<'a>]) -> Group<'g, 'a> {
        Group::new(failures, &self.program, &self.passing, self.options)
    }

    #[tracing::instrument(name = "rank", skip_all, fields(failures = failures.len()))]
    pub fn rank(&self, failures: &[&Failure<'a>]) -> Ranked {
        let (program, group) = (&self.program, self.group(failures));
        let evidence = Evidence::new(&group, program);
        let model = self.options.weights.model(group.spectrum.is_some());
        let chances = model.probabilities(&evidence.signals);
        let mut best_first = best_first(&evidence, &chances);
        // As when a linter fails the command: what the tests ran says nothing about that.
        let is_unplaced = failures.iter().all(|failure| failure.case.is_none() && failure.frames.is_empty());
        if is_unplaced {
            best_first.retain(|&at| evidence.candidates[at].edit.is_some());
        }

        let code_changed = evidence.candidates.iter().any(|found| found.is_live_edit() && found.tie != Tie::Unseen);
        let mut extras = test_code::suspects(&group, program, &evidence.candidates);
        extras.extend(dependencies::suspects(&group, program, code_changed));
        let share_of_code = extra::share_left(&mut extras);
        let is_untouched = !is_unplaced && evidence.is_untouched(program);
        // The change cannot have broken a test that it left alone and that ran none of it.
        let is_innocent = is_untouched && extras.is_empty() && test_code::has_old_test(&group, program);

        let tests = TestNames::new(failures);
        let in_code = best_first.iter().take(self.options.most().max(MAX_CONFIDENT + 1)).map(|&at| {
            let candidate = &evidence.candidates[at];
            let is_cleared = candidate.tie == Tie::NotRun;
            Suspect {
                confident: !is_cleared && !is_innocent,
                source: candidate.file.text_of(candidate.line()),
                reasons: reasons(&evidence, at, &group, program),
                tests: if is_cleared { Vec::new() } else { tests.that_ran(candidate.tie.line()) },
                ..Suspect::new(&candidate.file.path, candidate.line(), chances[at] * share_of_code)
            }
        });
        let elsewhere = extras.into_iter().map(|ExtraSuspect { path, line, source, share, reasons }| Suspect {
            confident: true,
            source: Some(source),
            reasons,
            tests: tests.that_ran(None),
            ..Suspect::new(&path, line, share)
        });
        let mut suspects = in_code.chain(elsewhere).collect_vec();
        suspects.sort_by(|one, other| other.score.total_cmp(&one.score));
        mark_confident(&mut suspects, model.enough_to_annotate);

        let pivot = best_first.first().and_then(|&best| pivot(&evidence, &chances, best));
        let plausible = best_first.iter().take_while(|&&at| chances[at] * PLAUSIBLE_ODDS >= chances[best_first[0]]);
        let plausible =
            plausible.map(|&at| &evidence.candidates[at]).map(|found| (found.file.path.clone(), found.line()));
        Ranked { suspects, pivot, plausible: plausible.collect(), is_untouched }
    }
}

/// The candidates' places in the evidence, by their chance and then by their path and line.
fn best_first(evidence: &Evidence, chances: &[f64]) -> Vec<usize> {
    let place = |at: usize| (&evidence.candidates[at].file.path, evidence.candidates[at].line());
    let by_chance = |&one: &usize, &other: &usize| chances[other].total_cmp(&chances[one]);
    (0..chances.len())
        .sorted_by(|one, other| by_chance(one, other).then_with(|| place(*one).cmp(&place(*other))))
        .collect()
}

/// The best suspect's line, unless some statement that all the failures ran is about as likely.
fn pivot(evidence: &Evidence, chances: &[f64], best: usize) -> Option<LineId> {
    let is_likely = |at: &usize| chances[*at] * ONE_FAULT_ODDS >= chances[best];
    let one_explains_all = (0..chances.len()).filter(is_likely).any(|at| evidence.explains_all(at));
    evidence.candidates[best].tie.line().filter(|_| !one_explains_all)
}

/// Some of the failures, each with the lines that it ran.
struct TestNames<'f, 'a>(Vec<(&'f Failure<'a>, Vec<LineId>)>);

impl<'f, 'a> TestNames<'f, 'a> {
    fn new(failures: &[&'f Failure<'a>]) -> Self {
        let searched = sample(failures, MAX_TESTS_SEARCHED).into_iter();
        Self(searched.map(|failure| (failure, failure.executed().collect())).collect())
    }

    /// The first few that ran a line, or may have.
    fn that_ran(&self, line: Option<LineId>) -> Vec<String> {
        let ran = |executed: &[LineId]| line.is_none_or(|line| executed.binary_search(&line).is_ok());
        let failures = self.0.iter().filter(|(failure, executed)| !failure.is_traced() || ran(executed));
        failures.map(|(failure, _)| failure.name.clone()).take(MAX_TESTS_NAMED).collect()
    }
}
