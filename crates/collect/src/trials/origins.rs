//! Whose failure it is, by running the failing tests on the base.
//!
//! A wrong "fails on the base too" lets broken code through. So before that is said, the copy must fail as the
//! checkout did, its own code must be what runs, and the base's tests must fail there in their own order too.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use patchgate_core::{Kind, Result};
use patchgate_runs::{Attribution, Origin, TestCase, TestId};
use regex::Regex;

use super::copy::Overlay;
use super::lab::{Experiment, Lab, Observation, Seen};
use super::reach::Ran;
use super::reruns::{Behaviour, Failing, with_predecessors};
use super::subject::Subject;
use crate::journal::Unit;
use crate::runners::runner_named;

/// No language reads this as code.
const POISON: &[u8] = b")( patchgate: a trial put this here, to see whether the file is used )(\n";

/// The failing tests of one unit, on trial against the base.
pub struct Hearing<'a, 'h> {
    pub lab: &'h mut Lab<'a>,
    pub unit: &'a Unit,
    pub subject: &'h Subject,
    /// How long the first run took.
    pub run_time: Duration,
    /// The most that one trial may take.
    pub limit: Duration,
    pub verdicts: &'h mut HashMap<TestId, Attribution>,
}

impl Hearing<'_, '_> {
    /// Gives each test an origin, and returns those that fail in the copy as they did in the checkout.
    pub fn hear<'f>(&mut self, failing: &'f [Failing]) -> Result<Vec<&'f Failing>> {
        let (flaky, steady): (Vec<&Failing>, Vec<&Failing>) = failing
            .iter()
            .filter(|test| test.behaviour != Behaviour::Unrepeated)
            .partition(|test| test.behaviour == Behaviour::Flaky);
        let in_reach = self.excuse_flakes_out_of_reach(flaky)?;
        let repeated = self.repeat_in_copy(&steady)?;
        let alike = self.try_on_base(&repeated)?;
        let alike = self.keep_trusted(alike)?;
        let alike = self.keep_unaffected_by_gaps(alike)?;
        self.confirm_among_others(&alike)?;
        self.try_flakes_on_base(in_reach)?;
        Ok(repeated)
    }

    pub fn rule(&mut self, test: &Failing, attribution: Attribution) {
        let tried_against = Some(self.subject.change.base.to_string());
        self.verdicts.insert(test.case.id.clone(), Attribution { tried_against, ..attribution });
    }

    fn doubt(&mut self, test: &Failing, evidence: String) {
        if test.behaviour != Behaviour::Flaky {
            self.rule(test, Attribution::counted(Origin::Unknown, evidence));
        }
    }

    pub fn run(&mut self, tests: &[&Failing], overlay: &Overlay) -> Result<Observation> {
        let selection = selection(self.unit, tests);
        self.lab.run(Experiment::again(self.unit, &selection, self.limit).on(overlay))
    }

    /// The tests that fail in the unedited copy as they did in the checkout.
    fn repeat_in_copy<'f>(&mut self, tests: &[&'f Failing]) -> Result<Vec<&'f Failing>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let repeats = |seen: &Observation, test: &Failing| matches!(seen.of(&test.case.id), Seen::Failed(failure) if test.is_like(&failure, |place| Some(place.line)));
        let mut seen = self.run(tests, &Overlay::new())?;
        if !tests.iter().any(|test| repeats(&seen, test)) && !seen.timed_out && self.lab.copy()?.add_outputs()? {
            seen = self.run(tests, &Overlay::new())?;
        }
        let (repeated, others): (Vec<_>, Vec<_>) = tests.iter().partition(|test| repeats(&seen, test));
        let base = &self.subject.base_name;
        for test in others {
            self.doubt(
                test,
                format!("was not tried on {base}: it does not fail the same way in a copy of the project"),
            );
        }
        Ok(repeated)
    }

    /// Returns the tests that fail there in the same way.
    fn try_on_base<'f>(&mut self, tests: &[&'f Failing]) -> Result<Vec<&'f Failing>> {
        let base = &self.subject.base_name;
        let (new, old): (Vec<&Failing>, Vec<_>) =
            tests.iter().partition(|test| self.subject.is_in_new_file(&test.case));
        new.into_iter().for_each(|test| self.rule(test, Attribution::counted(Origin::Change, "is new")));
        if old.is_empty() {
            return Ok(old);
        }
        let seen = self.run(&old, &self.subject.to_base)?;
        Ok(old.into_iter().filter(|test| self.fails_alike_on_base(test, &seen, base)).collect())
    }

    /// If it does not, that settles its origin.
    fn fails_alike_on_base(&mut self, test: &Failing, seen: &Observation, base: &str) -> bool {
        let evidence = match seen.of(&test.case.id) {
            Seen::Passed => format!("passes on {base}"),
            Seen::Nothing if seen.timed_out || seen.has_errors() || seen.journal.units.is_empty() => {
                self.doubt(test, format!("could not be run on {base}"));
                return false;
            }
            Seen::Nothing => format!("does not run on {base}: it is new, or was skipped"),
            Seen::Failed(_) if self.subject.rewrites(&test.case, &test.signatures[0]) => {
                format!("fails on {base} too, but this change rewrites it")
            }
            Seen::Failed(failure) if !test.is_like(&failure, |place| self.subject.line_on_base(place)) => {
                format!("fails on {base} too, but in another way")
            }
            Seen::Failed(failure) if failure.is_blank() => {
                self.doubt(test, format!("fails on {base} too, but says nothing by which to compare"));
                return false;
            }
            Seen::Failed(_) => match seen.leak() {
                None => return true,
                Some(path) => {
                    self.doubt(
                        test,
                        format!("could not be tried on {base}: the trial still loaded this change's {path}"),
                    );
                    return false;
                }
            },
        };
        self.rule(test, Attribution::counted(Origin::Change, evidence));
        false
    }

    /// The tests for which the copy with the base's files really is the base.
    pub fn keep_trusted<'f>(&mut self, tests: Vec<&'f Failing>) -> Result<Vec<&'f Failing>> {
        let (subject, base) = (self.subject, &self.subject.base_name);
        let changes_product = subject.telling_files().any(|file| file.kind != Kind::Test);
        if tests.is_empty() {
            return Ok(tests);
        }
        if !changes_product && subject.changed_setup().is_none() {
            return self.keep_with_own_tests(tests);
        }
        let of_the_head = match subject.changed_setup() {
            Some(path) => Some(format!("what was installed or set by this change's {path}")),
            None => self.lab.copy()?.has_outputs().then(|| "files that were built from this change".to_owned()),
        };
        if let Some(of_the_head) = of_the_head {
            tests
                .iter()
                .for_each(|test| self.doubt(test, format!("fails on {base}'s code too, but with {of_the_head}")));
            return Ok(Vec::new());
        }

        let changed = subject.telling_files().filter(|file| file.kind == Kind::Source).map(|file| file.path.as_str());
        let changed = changed.collect_vec();
        let (mut trusted, unmoved) = self.split_by_poison(tests, &changed)?;
        let reports_leaks = runner_named(&self.unit.runner).is_some_and(|runner| runner.reports_leaks());
        // A file that was only loaded may have been loaded for another failing test, which this trial left out.
        let uses = |ran: &Ran, path| if reports_leaks { ran.enters(path) } else { !ran.of(path).is_empty() };
        let runs_changed = |test: &&Failing| test.ran.iter().any(|ran| changed.iter().any(|path| uses(ran, path)));
        let (mut blind, unmoved): (Vec<_>, Vec<_>) = unmoved.into_iter().partition(runs_changed);
        if reports_leaks {
            trusted.extend(unmoved);
        } else {
            // They use none of the changed files, if they can be seen to use others of the copy.
            let all = subject.sources.paths()?.filter(|path| subject.kinds.of(path) == Kind::Source).collect_vec();
            let (moved, unmoved) = self.split_by_poison(unmoved, &all)?;
            trusted.extend(moved);
            blind.extend(unmoved);
        }
        for test in blind {
            self.doubt(test, format!("could not be tried on {base}: a copy of the project does not run its own code"));
        }
        Ok(trusted)
    }

    /// Among the head's build outputs may be its compiled tests, which would then stand in for the base's.
    fn keep_with_own_tests<'f>(&mut self, tests: Vec<&'f Failing>) -> Result<Vec<&'f Failing>> {
        let (subject, base) = (self.subject, &self.subject.base_name);
        if subject.telling_files().next().is_none() || !self.lab.copy()?.has_outputs() {
            return Ok(tests);
        }
        let all = subject.sources.paths()?.filter(|path| subject.kinds.of(path) == Kind::Test).collect_vec();
        let (moved, unmoved) = self.split_by_poison(tests, &all)?;
        for test in unmoved {
            self.doubt(
                test,
                format!("could not be tried on {base}: it runs from files that were built from this change"),
            );
        }
        Ok(moved)
    }

    /// A test that needs a build output fails in the copy for the lack of it, and perhaps in the same words, as in
    /// "exit status 1".
    pub fn keep_unaffected_by_gaps<'f>(&mut self, tests: Vec<&'f Failing>) -> Result<Vec<&'f Failing>> {
        let (subject, base) = (self.subject, &self.subject.base_name);
        if tests.is_empty() || subject.telling_files().next().is_none() {
            return Ok(tests);
        }
        let Some(mention) = mention_of(self.lab.copy()?.missing_outputs()) else { return Ok(tests) };
        let mut unaffected = Vec::new();
        for test in tests {
            match mention.captures(&code_of(subject, test)).and_then(|found| found.iter().skip(1).flatten().next()) {
                Some(name) => self.doubt(
                    test,
                    format!("could not be tried on {base}: it may need {}, which is not in git", name.as_str()),
                ),
                None => unaffected.push(test),
            }
        }
        Ok(unaffected)
    }

    /// The tests that notice when these files of the copy are ruined, and those that do not.
    fn split_by_poison<'f>(
        &mut self,
        tests: Vec<&'f Failing>,
        paths: &[&str],
    ) -> Result<(Vec<&'f Failing>, Vec<&'f Failing>)> {
        if tests.is_empty() || paths.is_empty() {
            return Ok((Vec::new(), tests));
        }
        let seen = self.run(&tests, &poisoned(paths.iter().copied()))?;
        Ok(tests.into_iter().partition(|test| match seen.of(&test.case.id) {
            Seen::Failed(failure) => !test.is_like(&failure, |place| Some(place.line)),
            Seen::Passed => false,
            Seen::Nothing => !seen.timed_out,
        }))
    }

    /// A test may fail alone on the base only because it needs the tests before it, or because of what the head's
    /// trials left in the copy.
    fn confirm_among_others(&mut self, tests: &[&Failing]) -> Result<()> {
        if tests.is_empty() {
            return Ok(());
        }
        let base = &self.subject.base_name;
        let is_neighbour = |other: &TestCase| tests.iter().any(|test| test.case.id.classname == other.id.classname);
        let mut neighbours = with_predecessors(self.unit, tests.iter().map(|test| &test.case.id));
        // A change of code may have broken what any earlier test sets up for this one.
        if self.subject.telling_files().next().is_none() && tests.iter().all(|it| it.behaviour == Behaviour::FailsAlone)
        {
            neighbours.retain(is_neighbour);
        }
        if neighbours.iter().filter_map(|test| test.seconds).sum::<f64>() > self.lab.time_left().as_secs_f64() {
            let evidence =
                format!("fails alone on {base} too, but --budget is too small to run the tests before it there");
            tests.iter().for_each(|test| self.doubt(test, evidence.clone()));
            return Ok(());
        }
        self.lab.renew_copy()?;
        let mut experiment = Experiment::again(self.unit, &neighbours, self.limit).on(&self.subject.to_base);
        if self.run_time * 3 < self.lab.time_left() {
            experiment.tests = None;
        }
        let seen = self.lab.run(experiment)?;
        for test in tests {
            if seen.of(&test.case.id) == Seen::Nothing {
                self.doubt(test, format!("could not be run among its neighbours on {base}"));
            } else if self.fails_alike_on_base(test, &seen, base) {
                self.rule(test, Attribution::excused(Origin::Base, format!("fails the same way on {base}")));
            }
        }
        Ok(())
    }
}

/// What makes these files unusable.
pub fn poisoned<'p>(paths: impl Iterator<Item = &'p str>) -> Overlay {
    paths.map(|path| (path.to_owned(), Some(POISON.to_vec()))).collect()
}

/// Finds the name of one of these files or folders where it stands as a part of a path.
fn mention_of<'p>(paths: impl Iterator<Item = &'p Path>) -> Option<Regex> {
    let names = paths.filter_map(|path| path.file_name()?.to_str()).unique().map(regex::escape).join("|");
    let pattern = format!(r#"["'`/]({names})["'`/]|[\s=]({names})/"#);
    Regex::new(&pattern).ok().filter(|_| !names.is_empty())
}

/// The test's own file, and the other lines that it ran.
fn code_of(subject: &Subject, test: &Failing) -> String {
    let text_of = |path: &str| subject.sources.text(path).ok().flatten().unwrap_or_default();
    let lines_run = test.ran.iter().flat_map(Ran::files).map(|(path, numbers)| {
        text_of(path).lines().zip(1..).filter(|(_, number)| numbers.contains(number)).map(|(line, _)| line).join("\n")
    });
    test.case.file.iter().map(|path| text_of(path)).chain(lines_run).join("\n")
}

/// What has to run for these tests to fail.
pub fn selection(unit: &Unit, tests: &[&Failing]) -> Vec<TestCase> {
    let needy = tests.iter().filter(|test| test.behaviour == Behaviour::FailsAfterOthers);
    let before = with_predecessors(unit, needy.map(|test| &test.case.id));
    let wanted: std::collections::HashSet<_> =
        before.iter().chain(tests.iter().map(|test| &test.case)).map(|it| &it.id).collect();
    unit.cases().filter(|case| wanted.contains(&case.id)).cloned().collect()
}
