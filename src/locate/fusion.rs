//! Ranks the suspects of one group of failures, and decides which are worth an annotation.

use itertools::Itertools;

use super::age::Past;
use super::candidates::{Candidate, Tie};
use super::cgan::Tally;
use super::edits::Edit;
use super::evidence::Evidence;
use super::failure::{Failure, sample};
use super::group::Group;
use super::model::probabilities;
use super::program::Program;
use super::reasons::reasons;
use super::spectrum::count_passing;
use super::{Inputs, Options, Suspect, test_code};
use crate::reports::LineId;

const MAX_CONFIDENT: usize = 3;
/// Suspects are annotated if the first few together are this likely to hold the fault.
const ENOUGH_TOGETHER: f64 = 0.5;
/// One that is less likely than this is noise beside the others.
const ENOUGH_ALONE: f64 = 0.05;
/// A suspect names so many of the tests that it explains.
pub(super) const MAX_TESTS_NAMED: usize = 5;
/// They are looked for among so many failures.
const MAX_TESTS_SEARCHED: usize = 32;

/// What every group is ranked with.
pub(super) struct Fusion<'a> {
    pub program: Program<'a>,
    pub options: &'a Options,
    passing: Tally,
    past: Past,
}

/// The suspects of some failures, best first.
pub(super) struct Ranked {
    pub suspects: Vec<Suspect>,
    /// The line by which coverage ties the best suspect to the failures.
    pub pivot: Option<LineId>,
}

impl<'a> Fusion<'a> {
    pub fn new(program: Program<'a>, inputs: &Inputs<'a>, options: &'a Options) -> Self {
        let passing = count_passing(inputs.tests, program.coverage);
        Self { program, options, passing, past: Past::new(inputs.repo, inputs.sources) }
    }

    pub fn examine<'g>(&'g self, failures: &'g [&'g Failure<'a>]) -> (Group<'g, 'a>, Evidence<'a>) {
        let group = Group::new(failures, &self.program, &self.passing, self.options);
        let evidence = Evidence::new(&group, &self.program, &self.past);
        (group, evidence)
    }

    #[tracing::instrument(name = "rank", skip_all, fields(failures = failures.len()))]
    pub fn rank(&self, failures: &[&Failure<'a>]) -> Ranked {
        let (group, evidence) = self.examine(failures);
        let chances = probabilities(&evidence.signals, group.spectrum.is_some());
        let place = |at: usize| (&evidence.candidates[at].file.path, evidence.candidates[at].line());
        let order = (0..chances.len())
            .sorted_by(|&a, &b| chances[b].total_cmp(&chances[a]).then_with(|| place(a).cmp(&place(b))));
        let order = order.take(self.options.most().max(MAX_CONFIDENT + 1)).collect_vec();

        let in_tests = test_code::suspects(&group, &self.program, &evidence.candidates);
        let left = 1.0 - in_tests.iter().map(|suspect| suspect.share).sum::<f64>();
        let searched = sample(failures, MAX_TESTS_SEARCHED)
            .into_iter()
            .map(|one| (one, one.executed().collect_vec()))
            .collect_vec();
        let explained = |line: Option<LineId>| {
            let ran = searched
                .iter()
                .filter(|(one, ran)| !one.is_traced() || line.is_none_or(|line| ran.binary_search(&line).is_ok()));
            ran.map(|(failure, _)| failure.name.clone()).take(MAX_TESTS_NAMED).collect_vec()
        };
        let in_product = order.iter().map(|&at| {
            let candidate = &evidence.candidates[at];
            Suspect {
                path: candidate.file.path.clone(),
                line: candidate.line(),
                score: chances[at] * left,
                confident: candidate.edit == Some(Edit::Written) && evidence.signals[at].throws > 0.0,
                source: source_of(candidate),
                reasons: reasons(&evidence, at, &group, &self.program),
                cause: 0,
                tests: if candidate.tie == Tie::NotRun { Vec::new() } else { explained(candidate.tie.line()) },
            }
        });
        let in_tests = in_tests.into_iter().map(|found| Suspect {
            path: found.path,
            line: found.line,
            score: found.share,
            confident: false,
            source: Some(found.source),
            reasons: vec![found.reason.to_owned()],
            cause: 0,
            tests: explained(None),
        });
        let mut suspects = in_product.chain(in_tests).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
        mark_confident(&mut suspects);
        Ranked { suspects, pivot: order.first().and_then(|&at| evidence.candidates[at].tie.line()) }
    }
}

fn source_of(candidate: &Candidate) -> Option<String> {
    candidate.file.is_read().then(|| candidate.file.line(candidate.line()).to_owned())
}

/// Keeps the marks of changed lines that throw, and adds the best suspects if they are likely enough.
fn mark_confident(suspects: &mut [Suspect]) {
    // Of lines that tie, none is more worth an annotation than the one left out.
    let runner_up = suspects.get(MAX_CONFIDENT).map_or(0.0, |suspect| suspect.score);
    let is_clear = |suspect: &Suspect| suspect.score > runner_up && suspect.score >= ENOUGH_ALONE;
    let together: f64 = suspects.iter().filter(|suspect| is_clear(suspect)).map(|suspect| suspect.score).sum();
    let throwing = suspects.iter().positions(|suspect| suspect.confident);
    let best = suspects.iter().positions(|suspect| is_clear(suspect) && together >= ENOUGH_TOGETHER);
    let chosen = throwing.chain(best).unique().take(MAX_CONFIDENT).collect_vec();
    suspects.iter_mut().enumerate().for_each(|(at, suspect)| suspect.confident = chosen.contains(&at));
}
