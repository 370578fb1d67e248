//! Why a statement is a suspect, in plain words.

use indicatif::HumanCount;
use itertools::Itertools;

use super::candidates::Tie;
use super::edits::Edit;
use super::evidence::Evidence;
use super::group::Group;
use super::overlap::Part;
use super::program::Program;
use super::spectrum::Runs;

/// A dependence further away than this is not worth a mention.
const NEAR_STEPS: u32 = 3;
const MAX_REASONS: usize = 3;

/// The reasons for the candidate at `at`, strongest first.
pub(crate) fn reasons(evidence: &Evidence, at: usize, group: &Group, program: &Program) -> Vec<String> {
    let (candidate, signals) = (&evidence.candidates[at], &evidence.signals[at]);
    let edit = candidate.edit.map(|edit| match edit {
        Edit::Written => "changed here",
        Edit::Moved => "moved or indented by this change",
        Edit::DeletionBefore => "this change deleted code just above",
        Edit::DeletionAfter => "this change deleted code just below",
    });
    let frame = if signals.innermost > 0.0 { "the innermost line of the stack trace" } else { "in the stack trace" };
    let stack = (signals.on_stack > 0.0).then_some(frame);
    let stack = stack.or((signals.guards_throw > 0.0).then_some("decides whether the error is thrown"));
    let is_near = stack.is_none() && candidate.distance.is_some_and(|steps| steps <= NEAR_STEPS);
    let dependence = is_near.then(|| "the failing line depends on it".to_owned());
    let counts = evidence.runs[at].zip(group.spectrum.as_ref()).map(|(runs, all)| run_by(runs, all.everywhere()));
    let coverage = match (candidate.tie, counts) {
        (Tie::Used(line), counts) => {
            let (path, line) = program.place(line);
            Some(format!(
                "feeds {path}:{line}{}",
                counts.map(|counts| format!(", which is {counts}")).unwrap_or_default()
            ))
        }
        (Tie::Opens(_), Some(counts)) => Some(format!("its body is {counts}")),
        (_, Some(counts)) => Some(counts),
        (Tie::NotRun, _) => Some("no failing test ran it".to_owned()),
        (Tie::Unseen, _) if program.coverage.lines.is_empty() || signals.on_stack > 0.0 => None,
        (Tie::Unseen, _) => Some("coverage cannot see this line".to_owned()),
        (_, None) => Some("ran during the tests".to_owned()),
    };
    let shared = evidence.overlap.shared[at];
    let words = evidence.overlap.telling(shared.near | shared.scope, Part::Name);
    let words = (!words.is_empty()).then(|| {
        format!("shares {} with the test's name", words.iter().take(2).map(|word| format!("\"{word}\"")).join(" and "))
    });
    let reasons = edit.into_iter().chain(stack).map(str::to_owned).chain(coverage).chain(dependence).chain(words);
    let reasons = reasons.take(MAX_REASONS).collect_vec();
    if reasons.is_empty() { vec!["in the backward slice of the failure".to_owned()] } else { reasons }
}

/// `run by 2 of 2 failing and 1 of 8 passing tests`.
pub(crate) fn run_by(runs: Runs, all: Runs) -> String {
    let part = |some: u32, all: u32| format!("{} of {}", HumanCount(some.into()), HumanCount(all.into()));
    match all.passing {
        0 => format!("run by {} failing tests", part(runs.failing, all.failing)),
        _ => format!(
            "run by {} failing and {} passing tests",
            part(runs.failing, all.failing),
            part(runs.passing, all.passing)
        ),
    }
}
