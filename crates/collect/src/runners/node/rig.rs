//! Runs trials through the hooks, with the workspace built in a copy where the tests need that.

use std::fs;

use patchgate_core::{Context, Result};

use super::builds::Builds;
use super::coverage;
use crate::journal::Journal;
use crate::replay::Replay;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// One process serves many trials, since the runner loads the tests' modules anew each time.
    Warm,
    Cold,
}

pub struct NodeRig<'a> {
    site: Site<'a>,
    start: Start,
    /// None until a trial needs it.
    replay: Option<Replay<'a>>,
    builds: Builds<'a>,
}

impl<'a> NodeRig<'a> {
    pub fn new(site: Site<'a>, start: Start) -> Self {
        Self { site, start, replay: None, builds: Builds::new(site) }
    }

    fn run_tests(&mut self, trial: &Trial) -> Result<Completion> {
        if let Some(replay) = &mut self.replay {
            let completion = replay.run(trial)?;
            // A warm process exits instead if it holds a file that has been edited.
            let was_refused = self.start == Start::Warm && !trial.session.work.join("accepted").exists();
            if !was_refused || completion == Completion::TimedOut {
                return Ok(completion);
            }
        }
        let fresh = if self.start == Start::Warm { Replay::warm(self.site) } else { Replay::cold(self.site) };
        self.replay.insert(fresh).run(trial)
    }

    fn build_and_run(&mut self, trial: &Trial) -> Result<Completion> {
        if self.builds.are_due() {
            // It would not know of the new files.
            self.replay = None;
            if let Some(failure) = self.builds.run(trial)? {
                return Ok(failure);
            }
        }
        self.run_tests(trial)
    }
}

impl Rig for NodeRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        self.builds.note_edits(trial.edited);
        let mut completion = self.build_and_run(trial)?;
        while completion == Completion::InTime && self.builds.add_for(&Journal::read(trial.session)?) {
            forget_attempt(trial)?;
            completion = self.build_and_run(trial)?;
        }
        if trial.with_lines {
            coverage::write_lines(trial.session)?;
        }
        Ok(completion)
    }
}

fn forget_attempt(trial: &Trial) -> Result<()> {
    let work = &trial.session.work;
    let records = [session::files_in(&work.join("journal"))?, session::files_in(&work.join("probes"))?].concat();
    let marks = ["accepted", "done"].map(|name| work.join(name)).into_iter().filter(|mark| mark.exists());
    records.into_iter().chain(marks).try_for_each(|file| fs::remove_file(&file).context(file.display()))
}
