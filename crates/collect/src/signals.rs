//! Passing signals on to the tests.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use patchgate_core::Result;

static CHILDREN: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);

/// The processes that signals are passed on to.
pub fn children() -> MutexGuard<'static, Vec<u32>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The signal that asked us to stop, if one has.
pub fn interruption() -> Option<i32> {
    Some(INTERRUPTION.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

/// From now on signals go to the children, and we stay to record how they end.
#[cfg(unix)]
pub fn relay() -> Result<()> {
    use patchgate_core::Context;
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    // A handler would undo `nohup` for the tests.
    // SAFETY: with no new action, sigaction only fills in the zeroed struct.
    let heeded = |signal: &i32| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(*signal, std::ptr::null(), &raw mut action) != 0 || action.sa_sigaction != libc::SIG_IGN
    };
    let stops = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    let relayed = stops.into_iter().chain([SIGUSR1, SIGUSR2, SIGALRM]).filter(heeded);
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(relayed).context("cannot watch for signals")?;
    std::thread::spawn(move || {
        for info in &mut signals {
            let children = children();
            if stops.contains(&info.si_signo) {
                INTERRUPTION.store(info.si_signo, Ordering::SeqCst);
            }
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
pub fn relay() -> Result<()> {
    Ok(())
}
