//! Processes that `collect` starts for its own ends. Each has a process group, which never outlives its use.

use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::time::Instant;

use patchgate_core::{Context, Result};
use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::process::{kill_descendants, poll};
use crate::{signals, sweeper};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completion {
    InTime,
    TimedOut,
}

/// A process and all that it starts. Dropping it kills them.
pub struct Group {
    leader: Box<dyn ChildWrapper>,
    status: Option<ExitStatus>,
}

impl Group {
    /// Starts a command whose output nobody reads.
    pub fn spawn(mut command: Command, input: Stdio) -> Result<Self> {
        command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        Self::spawn_as_is(command)
    }

    /// Starts a command whose streams are set already.
    pub fn spawn_as_is(command: Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let mut command = CommandWrap::from(command);
        cfg_select! {
            // A session has no terminal, so a test that asks for a password cannot stop on ours.
            unix => { command.wrap(process_wrap::std::ProcessSession); }
            _ => { command.wrap(process_wrap::std::JobObject); }
        }
        let leader = command.spawn().context(format_args!("cannot run `{program}`"))?;
        sweeper::watch_group(leader.id());
        Ok(Self { leader, status: None })
    }

    pub fn input(&mut self) -> Option<&mut ChildStdin> {
        self.leader.stdin().as_mut()
    }

    /// Waits until the process ends or `is_done`. A signal to stop counts as the deadline.
    pub fn wait_for(&mut self, deadline: Instant, is_done: impl Fn() -> bool) -> Completion {
        let finished = poll(deadline, || {
            self.status = self.status.or_else(|| self.leader.try_wait().ok().flatten());
            self.status.is_some() || is_done() || signals::interruption().is_some()
        });
        if finished && signals::interruption().is_none() { Completion::InTime } else { Completion::TimedOut }
    }

    /// The exit status, or `None` if the process had to be killed.
    pub fn finish_by(mut self, deadline: Instant) -> Option<ExitStatus> {
        self.wait_for(deadline, || false);
        self.status
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.status.is_none() {
            // Some runners give each test a group of its own.
            kill_descendants(self.leader.id());
        }
        // It fails if all have ended.
        let _ = self.leader.kill();
        sweeper::forget_group(self.leader.id());
    }
}

/// Runs a command unseen. None if it outlasts the deadline.
pub fn quietly(command: Command, deadline: Instant) -> Result<Option<ExitStatus>> {
    Ok(Group::spawn(command, Stdio::null())?.finish_by(deadline))
}
