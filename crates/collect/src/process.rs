//! Child processes that hear our signals, and ending the way that one did.

use std::io::{self, Read};
use std::process::{self, Command, ExitCode, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use patchgate_core::{Context, Error, Result, files};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::signals::{children, interruption};

/// The status as a shell reports it.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + fatal_signal(status).unwrap_or(0))
}

fn fatal_signal(status: ExitStatus) -> Option<i32> {
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::signal(&status),
        _ => { let _ = status; None }
    }
}

/// Ends this process as a child ended: by its signal, or with its status.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = fatal_signal(status) {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // Our core file would replace the test's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    let code = shell_status(status);
    // Windows has 32 bits of status.
    u8::try_from(code).map_or_else(|_| process::exit(code), ExitCode::from)
}

/// A running process that gets the signals sent to this one.
pub struct Child(process::Child);

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut children = children();
        if interruption().is_some() {
            return Err(io::Error::other("interrupted"));
        }
        let child = command.spawn()?;
        children.push(child.id());
        Ok(Self(child))
    }

    pub fn wait(mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }

    /// None if it had to be killed, with all that it started.
    pub fn wait_until(mut self, deadline: Instant) -> io::Result<Option<ExitStatus>> {
        if poll(deadline, || !matches!(self.0.try_wait(), Ok(None))) {
            return self.0.wait().map(Some);
        }
        kill_descendants(self.0.id());
        self.0.wait().map(|_| None)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        children().retain(|id| *id != self.0.id());
    }
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Result<ExitStatus> {
    let status = Child::spawn(command).and_then(Child::wait);
    status.context(format_args!("cannot run `{}`", command.get_program().display()))
}

/// What a helper program prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let (mut out, mut log) = (tempfile::tempfile().context(&program)?, tempfile::tempfile().context(&program)?);
    command.stdin(Stdio::null()).stdout(out.try_clone().context(&program)?).stderr(log.try_clone().context(&program)?);
    let status = run(command)?;
    let mut bytes = Vec::new();
    let file = if status.success() { &mut out } else { &mut log };
    io::Seek::rewind(file).and_then(|()| file.read_to_end(&mut bytes)).context(&program)?;
    let text = files::decode(&bytes).into_owned();
    if status.success() {
        return Ok(text);
    }
    let cause = text.lines().find(|line| line.to_lowercase().contains("error")).or(text.lines().last());
    Err(Error::new(format!("`{program}` failed: {}", cause.map_or(status.to_string(), str::to_owned))))
}

/// Asks until the answer is yes or the deadline has passed, often at first and then less so.
pub fn poll(deadline: Instant, mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep((started.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)));
    }
    true
}

/// Kills a process of ours and all below it, in whichever process group.
pub fn kill_descendants(top: u32) {
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    // Parents go first, so that none starts another child or reports the death of one.
    let mut doomed = std::collections::VecDeque::from([Pid::from_u32(top)]);
    while let Some(id) = doomed.pop_front() {
        system.process(id).map(sysinfo::Process::kill);
        let below = system.processes().values().filter(|process| process.parent() == Some(id));
        doomed.extend(below.map(sysinfo::Process::pid));
    }
}

/// Kills the group of a leader that is no child of this process.
pub fn kill_group(leader: u32) {
    kill_descendants(leader);
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(leader.cast_signed()) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// The status of a command that `--timeout` stopped, as coreutils' `timeout` gives it.
pub fn timed_out() -> ExitStatus {
    const CODE: u8 = 124;
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::from_raw(i32::from(CODE) << 8),
        _ => std::os::windows::process::ExitStatusExt::from_raw(CODE.into()),
    }
}
