//! Clears up after a `collect` that was killed: its trials' processes and its scratch space.
//!
//! A second process hears on a pipe what there is to clear. The pipe closes however the first one ends.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs};

use crate::process::kill_group;

/// The value of `--hook` that starts it.
pub const ROLE: &str = "sweep";

static PIPE: OnceLock<ChildStdin> = OnceLock::new();

/// Starts the sweeper. Without one, a kill leaves the scratch space to the system's own clean-up.
pub fn start(scratch: &Path) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["collect", "--hook", ROLE, "--"]).arg(scratch);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // A CI system stops a job by killing its whole group.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    if let Some(pipe) = command.spawn()?.stdin {
        PIPE.get_or_init(|| pipe);
    }
    Ok(())
}

pub fn watch_group(leader: u32) {
    send('+', leader);
}

pub fn forget_group(leader: u32) {
    send('-', leader);
}

fn send(sign: char, leader: u32) {
    if let Some(mut pipe) = PIPE.get() {
        let _ = pipe.write_all(format!("{sign}{leader}\n").as_bytes());
    }
}

/// The sweeper's whole life.
pub fn sweep(scratch: &Path) {
    let mut groups = BTreeSet::new();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        match line.parse::<i64>().ok().and_then(|signed| Some((signed > 0, u32::try_from(signed.abs()).ok()?))) {
            Some((true, leader)) => groups.insert(leader),
            Some((false, leader)) => groups.remove(&leader),
            None => false,
        };
    }
    groups.into_iter().for_each(kill_group);
    if scratch.file_name().is_some_and(|name| name.to_string_lossy().starts_with(crate::session::SCRATCH_PREFIX)) {
        let _ = fs::remove_dir_all(scratch);
    }
}
