//! Ranks the suspects of one group of failures.

use itertools::Itertools;
use patchgate_runs::LineId;

use super::candidates::{Candidate, Tie};
use super::cgan::Tally;
use super::confidence::{MAX_CONFIDENT, mark_confident};
use super::edits::Edit;
use super::evidence::Evidence;
use super::failure::{Failure, sample};
use super::group::Group;
use super::model::Signals;
use super::program::Program;
use super::reasons::reasons;
use super::spectrum::count_passing;
use super::{Inputs, Options, Suspect, test_code};

/// One line that all failures ran is preferred to several faults, unless it is this many times less likely than the best.
const ONE_FAULT_ODDS: f64 = 3.0;
/// A suspect names so many of the tests that it explains.
pub(crate) const MAX_TESTS_NAMED: usize = 5;
/// They are looked for among so many failures.
const MAX_TESTS_SEARCHED: usize = 32;

/// What every group is ranked with.
pub(crate) struct Fusion<'a> {
    pub program: Program<'a>,
    pub options: &'a Options,
    passing: Tally,
}

/// The suspects of some failures, best first.
pub(crate) struct Ranked {
    pub suspects: Vec<Suspect>,
    /// If the failures seem to have several causes, the line by which coverage ties the best suspect to some of them.
    pub pivot: Option<LineId>,
}

impl<'a> Fusion<'a> {
    pub fn new(program: Program<'a>, inputs: &Inputs<'a>, options: &'a Options) -> Self {
        let passing = count_passing(inputs.tests, program.coverage);
        Self { program, options, passing }
    }

    pub fn examine<'g>(&'g self, failures: &'g [&'g Failure<'a>]) -> (Group<'g, 'a>, Evidence<'a>) {
        let group = Group::new(failures, &self.program, &self.passing, self.options);
        let evidence = Evidence::new(&group, &self.program);
        (group, evidence)
    }

    #[tracing::instrument(name = "rank", skip_all, fields(failures = failures.len()))]
    pub fn rank(&self, failures: &[&Failure<'a>]) -> Ranked {
        let (group, evidence) = self.examine(failures);
        let chances = self.options.weights.probabilities(&evidence.signals, group.spectrum.is_some());
        let place = |at: usize| (&evidence.candidates[at].file.path, evidence.candidates[at].line());
        let order = (0..chances.len())
            .sorted_by(|&a, &b| chances[b].total_cmp(&chances[a]).then_with(|| place(a).cmp(&place(b))));
        // A changed line that throws is annotated however low it ranks.
        let throws =
            |at: usize| evidence.candidates[at].edit == Some(Edit::Written) && evidence.signals[at].innermost > 0.0;
        let most = self.options.most().max(MAX_CONFIDENT + 1);
        let order =
            order.enumerate().filter(|&(rank, at)| rank < most || throws(at)).map(|found| found.1).collect_vec();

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
                confident: throws(at),
                source: source_of(candidate),
                reasons: reasons(&evidence, at, &group, &self.program),
                cause: 0,
                tests: if candidate.tie == Tie::NotRun { Vec::new() } else { explained(candidate.tie.line()) },
                ..Suspect::default()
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
            ..Suspect::default()
        });
        let mut suspects = in_product.chain(in_tests).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
        mark_confident(&mut suspects, group.spectrum.is_some());
        let explains_all = |(signals, &chance): (&Signals, &f64)| {
            signals.partial + signals.not_run == 0.0 && chance * ONE_FAULT_ODDS >= chances[order[0]]
        };
        let best = order.first().filter(|_| !evidence.signals.iter().zip(&chances).any(explains_all));
        Ranked { suspects, pivot: best.and_then(|&at| evidence.candidates[at].tie.line()) }
    }
}

fn source_of(candidate: &Candidate) -> Option<String> {
    candidate.file.is_read().then(|| candidate.file.line(candidate.line()).to_owned())
}
