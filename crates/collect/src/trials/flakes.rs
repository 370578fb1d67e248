//! Whether a test that passed when run again is excused: it is out of the change's reach, or flaky on the base too.

use std::time::Duration;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::{Attribution, Origin};

use super::lab::{Experiment, Seen};
use super::origins::{Hearing, poisoned, selection};
use super::reach::{Ran, may_reach};
use super::reruns::{Failing, may_repeat};

impl Hearing<'_, '_> {
    /// Returns the others.
    pub fn excuse_flakes_out_of_reach<'f>(&mut self, flakes: Vec<&'f Failing>) -> Result<Vec<&'f Failing>> {
        let (subject, base) = (self.subject, &self.subject.base_name);
        let evidence =
            format!("passed when run again, but this change may reach it, and it was not seen to be flaky on {base}");
        flakes.iter().for_each(|test| self.rule(test, Attribution::counted(Origin::Flaky, evidence.clone())));
        let seems_clear = |test: &&Failing| !may_reach(subject, &test.case, &test.signatures[0], test.ran.as_ref());
        let mut clear = flakes.iter().copied().filter(seems_clear).collect_vec();
        if !clear.is_empty() && subject.telling_files().next().is_some() {
            clear = self.keep_clear_in_copy(clear)?;
        }
        for test in &clear {
            self.rule(test, Attribution::excused(Origin::Flaky, "passed when run again, and runs no changed code"));
        }
        Ok(flakes.into_iter().filter(|test| clear.iter().all(|other| other.case.id != test.case.id)).collect())
    }

    /// A second run in the checkout can miss changed code: the first may have cached its result on disk, or it runs
    /// where nothing measures it. So a test must also pass in a fresh copy, with the files that it seems not to use ruined.
    fn keep_clear_in_copy<'f>(&mut self, mut waiting: Vec<&'f Failing>) -> Result<Vec<&'f Failing>> {
        let subject = self.subject;
        let measured = || waiting.iter().filter_map(|test| test.ran.as_ref());
        let unused = subject.telling_files().filter(|file| measured().all(|ran| ran.leaves_alone(file)));
        let overlay = poisoned(unused.map(|file| file.path.as_str()));
        self.lab.renew_copy()?;
        let mut clear = Vec::new();
        let (mut rounds, mut spent) = (0, Duration::ZERO);
        while !waiting.is_empty() && may_repeat(rounds, spent) {
            let tests = selection(self.unit, &waiting);
            let experiment = Experiment::again(self.unit, &tests, self.limit).on(&overlay);
            let seen = self.lab.run(Experiment { with_lines: true, ..experiment })?;
            waiting.retain(|test| {
                let ran = Ran::in_trial(&seen, &test.case.id);
                seen.leak().is_none() && !may_reach(subject, &test.case, &test.signatures[0], ran.as_ref())
            });
            clear.extend(waiting.extract_if(.., |test| seen.of(&test.case.id) == Seen::Passed));
            (rounds, spent) = (rounds + 1, spent + seen.took);
        }
        Ok(clear)
    }

    /// A flake that the change may reach is excused if it is seen to fail in the same way on the base.
    pub fn try_flakes_on_base(&mut self, mut waiting: Vec<&Failing>) -> Result<()> {
        let subject = self.subject;
        waiting
            .retain(|test| !subject.is_in_new_file(&test.case) && !subject.rewrites(&test.case, &test.signatures[0]));
        if !waiting.is_empty() {
            self.lab.renew_copy()?;
        }
        let mut caught = Vec::new();
        // Twice the rounds of a re-run, since here the rarer outcome is the one that is needed.
        let (mut rounds, mut spent) = (0, Duration::ZERO);
        while !waiting.is_empty() && may_repeat(rounds / 2, spent / 2) {
            let seen = self.run(&waiting, &subject.to_base)?;
            let fails_alike = |test: &mut &Failing| match seen.of(&test.case.id) {
                Seen::Failed(failure) => {
                    seen.leak().is_none() && test.is_like(&failure, |place| subject.line_on_base(place))
                }
                _ => false,
            };
            caught.extend(waiting.extract_if(.., fails_alike));
            (rounds, spent) = (rounds + 1, spent + seen.took);
        }
        let caught = self.keep_trusted(caught)?;
        for test in self.keep_unaffected_by_gaps(caught)? {
            let evidence = format!("passed when run again, and fails the same way on {}", subject.base_name);
            self.rule(test, Attribution::excused(Origin::Flaky, evidence));
        }
        Ok(())
    }
}
