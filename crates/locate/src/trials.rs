//! Weighs what reverts and edits showed into a ranking that the reports gave.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_core::words::{clip, count};
use patchgate_runs::TestStatus;
use patchgate_runs::trials::{Effect, Fix, Tried};
use patchgate_syntax::edits::Editor;
use serde::Deserialize;

use crate::confidence::MAX_CONFIDENT;
use crate::{Inputs, Ranking, Suspect, TrialKind, pieces};

const LONGEST_WORDS: usize = 100;

/// What each observation adds to the logarithm of a suspect's score. `benches/fit_trials.py` fits them.
#[derive(Deserialize)]
struct Weights {
    /// Multiplies the logarithm of the score that the reports gave.
    reports: f64,
    /// The score of a statement that only a revert found.
    unranked: f64,
    failed_alike: f64,
    failed_otherwise: f64,
    passed_without: f64,
    edit_passed: f64,
    revert_passed: f64,
    revert_passed_with_others: f64,
    spares_neighbours: f64,
    fix: f64,
    /// The least score at which a suspect that a trial bore out is annotated.
    confident_from: f64,
}

static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("trial_weights.json")).expect("the weights are valid"));

/// Scores every suspect again, and keeps the best `most`.
pub fn fuse(mut ranking: Ranking, inputs: &Inputs, most: usize) -> Ranking {
    let mut gains = vec![0.0; ranking.suspects.len()];
    let mut tried_causes = Vec::new();
    let mut failures = inputs.tests.cases.iter().filter(|case| case.status == TestStatus::Failed);
    let has_excused = failures.any(|case| case.failure.as_ref().is_some_and(|it| !it.attribution.may_accuse()));
    for tried in inputs.tests.tried.iter().unique_by(|tried| (&tried.path, tried.line)) {
        // The failure may have been excused or put in quarantine since.
        let Some(cause) = ranking.causes.iter().position(|cause| cause.tests.contains(&tried.test)) else { continue };
        let known =
            ranking.suspects.iter().position(|suspect| suspect.path == tried.path && suspect.line == tried.line);
        let Some(at) = known.or_else(|| add_suspect(&mut ranking, tried, cause, inputs)) else { continue };
        gains.resize(ranking.suspects.len(), 0.0);
        let fix = tried.fix.clone().filter(|fix| is_one_small_edit(fix, tried, inputs));
        gains[at] = gain(tried, fix.is_some());
        describe(&mut ranking.suspects[at], tried, fix, has_excused);
        tried_causes.push(ranking.suspects[at].cause);
    }
    for cause in tried_causes.into_iter().unique() {
        let own = ranking.suspects.iter_mut().zip(&gains).filter(|(suspect, _)| suspect.cause == cause);
        rescore(own.map(|(suspect, gain)| (suspect, *gain)).collect());
    }
    ranking.suspects.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranking
        .suspects
        .iter_mut()
        .filter(|suspect| suspect.confident)
        .skip(MAX_CONFIDENT)
        .for_each(|it| it.confident = false);
    let ranked = ranking.suspects.into_iter().enumerate();
    ranking.suspects = ranked.filter(|(at, suspect)| *at < most || suspect.confident).map(|(_, it)| it).collect();
    ranking
}

fn add_suspect(ranking: &mut Ranking, tried: &Tried, cause: usize, inputs: &Inputs) -> Option<usize> {
    tried.revert.as_ref()?;
    let text = inputs.sources?.text(&tried.path).ok()??;
    let source = text.lines().nth(tried.line.checked_sub(1)? as usize)?;
    ranking.suspects.push(Suspect {
        path: tried.path.clone(),
        line: tried.line,
        score: WEIGHTS.unranked,
        source: Some(source.trim().to_owned()),
        cause,
        tests: vec![tried.test.clone()],
        ..Suspect::default()
    });
    Some(ranking.suspects.len() - 1)
}

fn gain(tried: &Tried, has_fix: bool) -> f64 {
    let weights = &*WEIGHTS;
    let of_revert = match &tried.revert {
        Some(revert) if revert.others == 0 => weights.revert_passed,
        Some(_) => weights.revert_passed_with_others,
        None => 0.0,
    };
    let of_edits = match tried.effect {
        Effect::FailedAlike => weights.failed_alike,
        Effect::FailedOtherwise => weights.failed_otherwise,
        Effect::PassedWithout => weights.passed_without,
        Effect::Passed if tried.edit.is_some() => weights.edit_passed,
        Effect::Passed => 0.0,
    };
    let of_neighbours = if tried.spares_neighbours { weights.spares_neighbours } else { 0.0 };
    of_revert + of_edits + of_neighbours + if has_fix { weights.fix } else { 0.0 }
}

/// The suspects of one cause keep their total score, so that causes stay in proportion.
fn rescore(mut suspects: Vec<(&mut Suspect, f64)>) {
    let weigh = |(suspect, gain): &(&mut Suspect, f64)| suspect.score.max(0.0).powf(WEIGHTS.reports) * gain.exp();
    let before: f64 = suspects.iter().map(|(suspect, _)| suspect.score).sum();
    let after: f64 = suspects.iter().map(weigh).sum();
    let any_borne_out = suspects.iter().any(|(suspect, _)| suspect.trial.is_some());
    for entry in &mut suspects {
        let share = weigh(entry) / after.max(f64::MIN_POSITIVE);
        let suspect = &mut *entry.0;
        let lost_ground = share * before < suspect.score / 2.0;
        suspect.confident = match suspect.trial {
            Some(_) => suspect.fix.is_some() || share >= WEIGHTS.confident_from,
            None => suspect.confident && !(any_borne_out && lost_ground),
        };
        suspect.score = share * before;
    }
}

/// Says what was seen, and no more.
fn describe(suspect: &mut Suspect, tried: &Tried, fix: Option<Fix>, has_excused: bool) {
    let tests_pass = match tried.tests {
        1 => "the failing test passes".to_owned(),
        2 => "both failing tests pass".to_owned(),
        many => format!("the {many} failing tests that were tried pass"),
    };
    let reverted = tried.revert.as_ref().map(|revert| {
        let others = match revert.others {
            0 => String::new(),
            others => format!(" and {}", count(others, "other statement")),
        };
        format!("with line {}{others} as on {}, {tests_pass}", tried.line, clip(&revert.base, LONGEST_WORDS))
    });
    let edited = match &fix {
        Some(fix) => {
            let suite_passes = match fix.passed {
                _ if has_excused => "all tests pass but the excused or flaky".to_owned(),
                1 => "the test passes".to_owned(),
                many => format!("all {} pass", count(many, "test")),
            };
            Some(format!("with `{}` here, {suite_passes}", fix.text.trim()))
        }
        None => tried.edit.as_ref().map(|edit| format!("with {}, {tests_pass}", clip(edit, LONGEST_WORDS))),
    };
    suspect.trial = reverted.as_ref().map(|_| TrialKind::Revert).or(edited.as_ref().map(|_| TrialKind::Edit));
    let seen = if fix.is_some() { edited } else { reverted.or(edited) };
    suspect.reasons.splice(..0, seen);
    suspect.fix = fix;
}

/// A fix comes from the job that ran the change's code. It counts only if it is an edit that we would have made here.
fn is_one_small_edit(fix: &Fix, tried: &Tried, inputs: &Inputs) -> bool {
    let changed = inputs.change.and_then(|change| change.file(&tried.path));
    let kind = changed.map_or_else(|| inputs.kinds.of(&tried.path), |file| file.kind);
    let text = inputs.sources.filter(|_| kind == Kind::Source).and_then(|sources| sources.text(&tried.path).ok()?);
    let Some((text, editor)) = text.as_deref().and_then(|text| Some((text, Editor::new(&tried.path, text)?))) else {
        return false;
    };
    let pieces = changed.map(|file| pieces::of(file, Some(editor.outline()))).unwrap_or_default();
    let earlier = pieces::earlier_statement(text, editor.outline(), &pieces, tried.line);
    let mut offers = editor.edits(tried.line, &earlier).into_iter().filter_map(|edit| editor.as_offer(&edit));
    offers.any(|line| {
        (line.number, line.number, &line.before, &line.after) == (fix.line, fix.end_line, &fix.replaces, &fix.text)
    })
}
