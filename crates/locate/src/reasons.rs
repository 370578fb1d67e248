//! Why a statement is a suspect, in plain words.

use indicatif::HumanCount;
use itertools::Itertools;
use patchgate_core::words::clip;

use super::candidates::Tie;
use super::evidence::Evidence;
use super::group::Group;
use super::model::Signals;
use super::overlap::Part;
use super::program::Program;
use super::source::Edit;
use super::spectrum::Runs;

/// A dependence further away than this is not worth a mention.
const NEAR_STEPS: u32 = 3;
const MAX_REASONS: usize = 3;
const MAX_QUOTED_CHARS: usize = 30;

/// The reasons for the candidate at `at`, strongest first.
pub(crate) fn reasons(evidence: &Evidence, at: usize, group: &Group, program: &Program) -> Vec<String> {
    let candidate = &evidence.candidates[at];
    let stack = from_stack(&evidence.signals[at]);
    let is_near = stack.is_none() && candidate.distance.is_some_and(|steps| steps <= NEAR_STEPS);
    let reasons = [
        candidate.edit.map(from_edit).map(str::to_owned),
        evidence.oddities[at].as_ref().map(ToString::to_string),
        stack.map(str::to_owned),
        from_coverage(evidence, at, group, program),
        from_message(evidence, at).filter(|_| stack.is_none()),
        is_near.then(|| "the failing line depends on it".to_owned()),
        from_words(evidence, at),
    ];
    let reasons = reasons.into_iter().flatten().take(MAX_REASONS).collect_vec();
    if reasons.is_empty() { vec!["in the backward slice of the failure".to_owned()] } else { reasons }
}

fn from_edit(edit: Edit) -> &'static str {
    match edit {
        Edit::Written => "changed here",
        Edit::DeletionBefore => "this change deleted code just above",
        Edit::DeletionAfter => "this change deleted code just below",
        Edit::Moved => "moved or indented by this change",
        Edit::Cosmetic => "only renamed, formatted or moved whole by this change",
    }
}

fn from_stack(signals: &Signals) -> Option<&'static str> {
    if signals.innermost > 0.0 {
        Some("the innermost line of the stack trace")
    } else if signals.on_stack > 0.0 {
        Some("in the stack trace")
    } else {
        (signals.guards_throw > 0.0).then_some("decides whether the error is thrown")
    }
}

fn from_coverage(evidence: &Evidence, at: usize, group: &Group, program: &Program) -> Option<String> {
    let counts = evidence.runs[at].zip(group.spectrum.as_ref()).map(|(runs, all)| run_by(runs, all.everywhere()));
    Some(match (evidence.candidates[at].tie, counts) {
        (Tie::Used(line), counts) => {
            let which = counts.map(|counts| format!(", which is {counts}")).unwrap_or_default();
            format!("feeds {}:{}{which}", program.path_of(line), program.number_of(line))
        }
        (Tie::Opens(_), Some(counts)) => format!("its body is {counts}"),
        (_, Some(counts)) => counts,
        (Tie::NotRun, _) => "no failing test ran it".to_owned(),
        (Tie::Unseen, _) if program.coverage.lines.is_empty() || evidence.signals[at].on_stack > 0.0 => return None,
        (Tie::Unseen, _) => "coverage cannot see this line".to_owned(),
        (_, None) => "ran during the tests".to_owned(),
    })
}

fn from_message(evidence: &Evidence, at: usize) -> Option<String> {
    let shared = evidence.echoes[at].example.as_ref().filter(|text| !text.is_empty())?;
    Some(format!("shares \"{}\" with the failure's message", clip(shared, MAX_QUOTED_CHARS)))
}

fn from_words(evidence: &Evidence, at: usize) -> Option<String> {
    let shared = evidence.overlap.shared[at];
    let words = evidence.overlap.telling(shared.own | shared.scope, Part::Name);
    let quoted = words.iter().take(2).map(|word| format!("\"{word}\"")).join(" and ");
    (!words.is_empty()).then(|| format!("shares {quoted} with the test's name"))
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
