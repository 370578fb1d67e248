//! Child processes that hear our signals, and ending the way that one did.

use std::io::{self, Read};
use std::process::{self, Command, ExitCode, ExitStatus, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use patchgate_core::{Context, Error, Result, files};

static CHILDREN: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);

fn children() -> MutexGuard<'static, Vec<u32>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The signal that asked us to stop, if one has.
pub fn interruption() -> Option<i32> {
    Some(INTERRUPTION.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

/// From now on a signal to stop goes to the children, and we stay to record how they end.
#[cfg(unix)]
pub fn relay_signals() -> Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    // A handler would undo `nohup` for the tests.
    // SAFETY: with no new action, sigaction only fills in the zeroed struct.
    let heeded = |signal: &i32| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(*signal, std::ptr::null(), &raw mut action) != 0 || action.sa_sigaction != libc::SIG_IGN
    };
    let stops = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(heeded);
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(stops).context("cannot watch for signals")?;
    thread::spawn(move || {
        for info in &mut signals {
            let children = children();
            INTERRUPTION.store(info.si_signo, Ordering::SeqCst);
            // A terminal sends its keys to the whole group, and many runners skip their clean-up on a second one.
            // SAFETY: the kernel fills in the sender for each of these signals, with 0 for itself.
            let typed = matches!(info.si_signo, SIGINT | SIGQUIT) && unsafe { info.si_pid() } == 0;
            if let Some(signal) = Signal::from_named_raw(info.si_signo).filter(|_| !typed) {
                for child in children.iter().filter_map(|id| Pid::from_raw(id.cast_signed())) {
                    let _ = kill_process(child, signal);
                }
            }
        }
    });
    Ok(())
}

/// Windows sends Ctrl-C to every process on the console, and leaves our run recorded as unfinished.
#[cfg(not(unix))]
pub fn relay_signals() -> Result<()> {
    Ok(())
}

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

    /// None if it had to be killed.
    pub fn wait_until(mut self, deadline: Instant) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        while Instant::now() < deadline {
            if let Some(status) = self.0.try_wait()? {
                return Ok(Some(status));
            }
            thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
        }
        self.0.kill()?;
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
