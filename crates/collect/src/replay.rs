//! The usual rig: starts the runner as it was started the first time, and leaves the rest to its hook.

use std::io::Write;
use std::process::{Command, Stdio};

use patchgate_core::{Context, Result, files};

use crate::group::Group;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::session::{INSIDE, UNIT};

/// Tells a hook that it is in a trial. With `once`, it runs the trial in its work folder.
///
/// With `serve`, it loads the runner but none of the project's code, and reads a trial's work folder from each line of
/// standard input. It runs that trial as if freshly started, and then creates the file `done` in that folder.
const MODE: &str = "PATCHGATE_TRIAL";

pub struct Replay<'a> {
    site: Site<'a>,
    stays_warm: bool,
    server: Option<Group>,
}

impl<'a> Replay<'a> {
    /// Starts a process for each trial.
    pub fn cold(site: Site<'a>) -> Self {
        Self { site, stays_warm: false, server: None }
    }

    /// Keeps one process for all trials, and starts another only if it dies or hangs.
    pub fn warm(site: Site<'a>) -> Self {
        Self { site, stays_warm: true, server: None }
    }

    fn command(&self, trial: &Trial, mode: &str) -> Command {
        let mut command = self.site.invocation().command();
        command.env_remove(INSIDE).env_remove(UNIT).envs(trial.session.variables()).env(MODE, mode);
        command
    }

    fn ask_server(&mut self, trial: &Trial) -> Result<Completion> {
        let mut server = match self.server.take() {
            Some(server) => server,
            None => Group::spawn(self.command(trial, "serve"), Stdio::piped())?,
        };
        if let Some(input) = server.input() {
            // A server that has died is noticed below.
            let _ = writeln!(input, "{}", trial.session.work.display());
        }
        let done = trial.session.work.join("done");
        let completion = server.wait_for(trial.deadline, || done.exists());
        if done.exists() {
            self.server = Some(server);
        }
        Ok(completion)
    }
}

impl Rig for Replay<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        let path = trial.session.work.join("trial.json");
        files::write_atomically(&path, &serde_json::to_vec(trial).context(path.display())?)?;
        if self.stays_warm {
            return self.ask_server(trial);
        }
        Ok(Group::spawn(self.command(trial, "once"), Stdio::null())?.wait_for(trial.deadline, || false))
    }
}
