//! Tries small edits of the best suspects, and looks for one with which the whole suite passes.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use itertools::Itertools;
use patchgate_core::{Kind, Result};
use patchgate_locate::{Suspect, pieces};
use patchgate_runs::trials::{Effect, Fix};
use patchgate_runs::{TestCase, TestId, TestStatus};
use patchgate_syntax::edits::{Edit, EditKind, EditedLine, Editor};

use super::copy::Overlay;
use super::lab::{Experiment, Seen};
use super::probe::Probe;
use super::subject::Subject;
use crate::journal::{Journal, Unit};

const MAX_TRIALS: usize = 60;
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
}

/// A suspect, and the edits of it that are left to try.
struct Target<'s> {
    suspect: &'s Suspect,
    editor: &'s Editor<'s>,
    waiting: VecDeque<Edit>,
    tried: usize,
}

impl<'a> EditSearch<'a, '_> {
    pub fn search(&self, probe: &mut Probe<'a, '_>, suspects: &[&Suspect]) -> Result<()> {
        let paths = suspects.iter().map(|suspect| suspect.path.as_str()).unique();
        let read = |path| Some((path, String::from_utf8(self.subject.sources.read(path).ok()??).ok()?));
        let texts: BTreeMap<&str, String> =
            paths.filter(|path| self.subject.kinds.of(path) == Kind::Source).filter_map(read).collect();
        let editors: BTreeMap<&str, Editor> =
            texts.iter().filter_map(|(path, text)| Some((*path, Editor::new(path, text)?))).collect();
        let mut targets = Vec::new();
        for &suspect in suspects {
            if let Some(editor) = editors.get(suspect.path.as_str()) {
                let waiting = self.edits_of(suspect, editor, &texts[suspect.path.as_str()]);
                targets.push(Target { suspect, editor, waiting, tried: 0 });
            }
        }

        let last_trial = probe.trials + MAX_TRIALS;
        let mut suite = SuiteCheck { runs: 0, broken: Vec::new() };
        while probe.trials < last_trial {
            let open = targets.iter_mut().filter(|target| !target.waiting.is_empty());
            let Some(target) = open.rev().max_by(|a, b| promise(a, probe).total_cmp(&promise(b, probe))) else { break };
            let Some(edit) = target.waiting.pop_front() else { break };
            let Some(text) = target.editor.apply(&edit) else { continue };
            target.tried += 1;
            let Suspect { path, line, .. } = target.suspect;
            let overlay = Overlay::from([(path.clone(), Some(text.into_bytes()))]);
            match (probe.effect_of(&overlay)?, target.editor.as_offer(&edit)) {
                (None, _) => {}
                (Some(Effect::Passed), None) if edit.kind >= EditKind::ForceCondition => {
                    _ = probe.note(path, *line, Effect::PassedWithout)
                }
                (Some(Effect::Passed), None) => {
                    _ = probe.note(path, *line, Effect::Passed).edit.get_or_insert_with(|| "a small edit here".into())
                }
                (Some(Effect::Passed), Some(EditedLine { number, before, after })) => {
                    probe
                        .note(path, *line, Effect::Passed)
                        .edit
                        .get_or_insert_with(|| format!("`{}` here", after.trim()));
                    if let Some(passed) = self.whole_suite(probe, &overlay, &mut suite)? {
                        let fix = Fix { line: number, end_line: number, text: after, replaces: before, passed };
                        probe.note(path, *line, Effect::Passed).fix = Some(fix);
                        break;
                    }
                }
                (Some(effect), _) => _ = probe.note(path, *line, effect),
            }
        }
        Ok(())
    }

    fn edits_of(&self, suspect: &Suspect, editor: &Editor, text: &str) -> VecDeque<Edit> {
        let changed = self.subject.change.file(&suspect.path);
        let pieces = changed.map(|file| pieces::of(file, Some(editor.outline()))).unwrap_or_default();
        let earlier = pieces::earlier_statement(text, editor.outline(), &pieces, suspect.line);
        let mut edits = editor.edits(suspect.line, &earlier);
        if !self.may_invent {
            edits.retain(|edit| editor.as_offer(edit).is_some_and(|line| line.after == earlier));
        }
        let (blunt, mut fine): (Vec<Edit>, Vec<Edit>) =
            edits.into_iter().partition(|edit| edit.kind >= EditKind::ForceCondition);
        let restored = fine.iter().take(RESTORED_FIRST).take_while(|edit| edit.kind == EditKind::Restore).count();
        fine.splice(restored..restored, blunt);
        fine.into()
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
            if !unmet.is_empty() || others_failed || seen.has_errors() || seen.timed_out {
                return Ok(None);
            }
            passed += seen.journal.cases().filter(|test| test.status == TestStatus::Passed).count();
        }
        Ok(Some(passed))
    }
}

/// What runs of the whole suite have shown so far.
struct SuiteCheck<'a> {
    runs: usize,
    broken: Vec<(&'a Unit, TestCase)>,
}

/// How much the next edit of a suspect is worth trying.
fn promise(target: &Target, probe: &Probe) -> f64 {
    let sign = match probe.effect_so_far(&target.suspect.path, target.suspect.line) {
        Some(Effect::FailedAlike) => 0.4,
        None | Some(Effect::FailedOtherwise) => 1.0,
        Some(Effect::PassedWithout) => 2.0,
        Some(Effect::Passed) => 4.0,
    };
    sign * target.suspect.score.sqrt() / (target.tried + 1) as f64
}
