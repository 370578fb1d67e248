//! Tries small edits of the best suspects, and looks for one with which the whole suite passes.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use itertools::Itertools;
use patchgate_core::{Kind, Result};
use patchgate_locate::{Suspect, pieces};
use patchgate_runs::trials::{Effect, Fix};
use patchgate_runs::{TestCase, TestId, TestStatus};
use patchgate_syntax::edits::{Edit, EditKind, EditedLine, Editor};

use super::copy::Overlay;
use super::lab::{Experiment, Observation, Seen};
use super::probe::Probe;
use super::subject::Subject;
use crate::journal::{Journal, Unit};

/// A statement that a revert bore out is edited as if the reports had given it at least this score.
const LEAST_SCORE_OF_REVERTED: f64 = 0.05;
/// Each takes as long as the run did.
const MAX_SUITE_RUNS: usize = 3;
/// So many of the base's tokens are put back first. Then comes a blunt edit, which shows whether the statement matters.
const RESTORED_FIRST: usize = 2;

pub struct EditSearch<'a, 's> {
    pub subject: &'s Subject,
    pub journal: &'a Journal,
    /// Failures that are not the change's, which no fix has to mend.
    pub excused: &'s HashSet<TestId>,
    /// Whether edits that nobody wrote may run.
    pub may_invent: bool,
    /// The most that a run of the whole suite may take.
    pub suite_limit: Duration,
    /// From then on, only statements at which a trial has made the tests pass are edited.
    pub narrows_at: Instant,
}

/// A statement, and the edits of it that are left to try.
struct Target<'s> {
    path: &'s str,
    line: u32,
    score: f64,
    editor: &'s Editor<'s>,
    waiting: VecDeque<Edit>,
    tried: usize,
}

impl<'a> EditSearch<'a, '_> {
    /// Goes on from `progress` for at most so many trials, and returns whether it found a fix.
    pub fn search(
        &self,
        probe: &mut Probe<'a, '_>,
        suspects: &[&Suspect],
        progress: &mut Progress<'a>,
        most_trials: usize,
    ) -> Result<bool> {
        let ranked = suspects.iter().map(|suspect| ((suspect.path.clone(), suspect.line), suspect.score)).collect_vec();
        let score_of = |place| ranked.iter().find(|(known, _)| known == place).map_or(0.0, |(_, score)| *score);
        let reverted = probe.reverted().map(|place| (place.clone(), score_of(place).max(LEAST_SCORE_OF_REVERTED)));
        let statements = reverted.chain(ranked.iter().cloned()).unique_by(|(place, _)| place.clone()).collect_vec();

        let paths = statements.iter().map(|((path, _), _)| path.as_str()).unique();
        let read = |path| Some((path, String::from_utf8(self.subject.sources.read(path).ok()??).ok()?));
        let texts: BTreeMap<&str, String> =
            paths.filter(|path| self.subject.kinds.of(path) == Kind::Source).filter_map(read).collect();
        let editors: BTreeMap<&str, Editor> =
            texts.iter().filter_map(|(path, text)| Some((*path, Editor::new(path, text)?))).collect();
        let mut targets = Vec::new();
        for ((path, line), score) in &statements {
            if let Some(editor) = editors.get(path.as_str()) {
                let tried = progress.taken.get(&(path.clone(), *line)).copied().unwrap_or(0);
                let waiting =
                    self.edits_of(path, *line, editor, &texts[path.as_str()]).into_iter().skip(tried).collect();
                targets.push(Target { path, line: *line, score: *score, editor, waiting, tried });
            }
        }

        let last_trial = probe.trials + most_trials;
        while probe.trials < last_trial {
            let least_effect = (Instant::now() >= self.narrows_at).then_some(Effect::PassedWithout);
            let is_open = |target: &&mut Target| {
                !target.waiting.is_empty() && probe.effect_so_far(target.path, target.line) >= least_effect
            };
            let open = targets.iter_mut().filter(is_open);
            let Some(target) = open.rev().max_by(|a, b| promise(a, probe).total_cmp(&promise(b, probe))) else { break };
            *progress.taken.entry((target.path.to_owned(), target.line)).or_default() += 1;
            if self.try_next_edit(target, probe, &mut progress.suite)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the edit is a fix.
    fn try_next_edit(
        &self,
        target: &mut Target,
        probe: &mut Probe<'a, '_>,
        suite: &mut SuiteCheck<'a>,
    ) -> Result<bool> {
        let Target { path, line, editor, .. } = *target;
        let Some(edit) = target.waiting.pop_front() else { return Ok(false) };
        let Some(text) = editor.apply(&edit) else { return Ok(false) };
        target.tried += 1;
        let overlay = Overlay::from([(path.to_owned(), Some(text.into_bytes()))]);
        let effect = probe.effect_of(&overlay)?;
        tracing::info!(path, line, kind = ?edit.kind, ?effect, text = edit.text, "edit");
        let Some(effect) = effect else { return Ok(false) };
        if effect != Effect::Passed {
            probe.note(path, line, effect);
            return Ok(false);
        }

        let is_blunt = edit.kind >= EditKind::ForceCondition;
        let effect = if is_blunt { Effect::PassedWithout } else { Effect::Passed };
        let offer = editor.as_offer(&edit);
        let words = offer.as_ref().map_or("a small edit here".into(), |line| format!("`{}` here", line.after.trim()));
        let tried = probe.note(path, line, effect);
        if !is_blunt {
            tried.edit.get_or_insert(words);
        }
        if !tried.spares_neighbours {
            probe.note(path, line, effect).spares_neighbours = probe.spares_neighbours(&overlay)?;
        }
        let Some(EditedLine { number, before, after }) = offer else { return Ok(false) };
        let Some(passed) = self.whole_suite(probe, &overlay, suite)? else { return Ok(false) };
        probe.note(path, line, effect).fix =
            Some(Fix { line: number, end_line: number, text: after, replaces: before, passed });
        Ok(true)
    }

    fn edits_of(&self, path: &str, line: u32, editor: &Editor, text: &str) -> Vec<Edit> {
        let changed = self.subject.change.file(path);
        let pieces = changed.map(|file| pieces::of(file, Some(editor.outline()))).unwrap_or_default();
        let earlier = pieces::earlier_statement(text, editor.outline(), &pieces, line);
        let mut edits = editor.edits(line, &earlier);
        if !self.may_invent {
            edits.retain(|edit| editor.as_offer(edit).is_some_and(|line| line.after == earlier));
        }
        let (blunt, mut fine): (Vec<Edit>, Vec<Edit>) =
            edits.into_iter().partition(|edit| edit.kind >= EditKind::ForceCondition);
        let restored = fine.iter().take(RESTORED_FIRST).take_while(|edit| edit.kind == EditKind::Restore).count();
        fine.splice(restored..restored, blunt);
        fine
    }

    /// How many tests pass with the overlay, if all do.
    fn whole_suite(
        &self,
        probe: &mut Probe<'a, '_>,
        overlay: &Overlay,
        check: &mut SuiteCheck<'a>,
    ) -> Result<Option<usize>> {
        // Tests that an earlier edit broke are the likeliest to break again, and are quick to run.
        for (unit, test) in &check.broken {
            let seen =
                probe.lab.run(Experiment::again(unit, std::slice::from_ref(test), self.suite_limit).on(overlay))?;
            if seen.of(&test.id) != Seen::Passed {
                return Ok(None);
            }
        }
        if check.runs == MAX_SUITE_RUNS {
            return Ok(None);
        }
        check.runs += 1;
        let mut passed = 0;
        for unit in self.journal.units.iter().sorted_by_key(|unit| !unit.has_failures()) {
            let all = Experiment {
                tests: None,
                stop_at_failure: self.excused.is_empty(),
                ..Experiment::again(unit, &[], self.suite_limit)
            };
            let seen = probe.lab.run(all.on(overlay))?;
            let must_pass =
                unit.cases().filter(|test| test.status != TestStatus::Skipped && !self.excused.contains(&test.id));
            let unmet = must_pass.filter(|test| seen.of(&test.id) != Seen::Passed).collect_vec();
            let failed = unmet.iter().find(|test| seen.of(&test.id) != Seen::Nothing);
            check.broken.extend(failed.map(|test| (unit, (*test).clone())));
            // After fail-fast, the trial runs tests that the run did not.
            let others_failed =
                seen.journal.units.iter().flat_map(Unit::failures).any(|test| !self.excused.contains(&test.id));
            if !passed_under_other_names(&unmet, unit, &seen) || others_failed || seen.has_errors() || seen.timed_out {
                return Ok(None);
            }
            passed += seen.journal.cases().filter(|test| test.status == TestStatus::Passed).count();
        }
        Ok(Some(passed))
    }
}

/// Whether each of these tests has passed before, and the trial has a new test in its place that passes. The name of a
/// data row may hold a time or a random value.
fn passed_under_other_names(missed: &[&TestCase], unit: &Unit, trial: &Observation) -> bool {
    let known: HashSet<&TestId> = unit.cases().map(|test| &test.id).collect();
    let new = trial.journal.cases().filter(|test| test.status == TestStatus::Passed && !known.contains(&test.id));
    let new_by_class = new.counts_by(|test| test.id.classname.as_str());
    let missed_by_class = missed.iter().counts_by(|test| test.id.classname.as_str());
    missed.iter().all(|test| test.status == TestStatus::Passed && trial.journal.case(&test.id).is_none())
        && missed_by_class.iter().all(|(class, count)| new_by_class.get(class) >= Some(count))
}

/// How far the edits for one cause have got.
#[derive(Default)]
pub struct Progress<'a> {
    /// How many edits of each statement, by path and line.
    taken: BTreeMap<(String, u32), usize>,
    suite: SuiteCheck<'a>,
}

/// What runs of the whole suite have shown so far.
#[derive(Default)]
struct SuiteCheck<'a> {
    runs: usize,
    broken: Vec<(&'a Unit, TestCase)>,
}

/// How much the next edit of a suspect is worth trying.
fn promise(target: &Target, probe: &Probe) -> f64 {
    let sign = match probe.effect_so_far(target.path, target.line) {
        Some(Effect::FailedAlike) => 0.4,
        None | Some(Effect::FailedOtherwise) => 1.0,
        Some(Effect::PassedWithout) => 2.0,
        Some(Effect::Passed) => 4.0,
    };
    sign * target.score.sqrt() / (target.tried + 1) as f64
}
