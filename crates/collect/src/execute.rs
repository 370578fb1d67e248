//! Runs the user's command, and keeps what it says of errors.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use patchgate_core::{Context, Error, Result, secrets};
use regex::bytes::Regex;

use crate::process::{self, Child};
use crate::signals;
use crate::verdicts::Exit;
use crate::watch::{Echo, watch_with};

/// How the command ended, and the lines of its output that tell of errors.
pub fn execute(command: Command, timeout: Option<Duration>) -> Result<(Exit, String)> {
    let run = |command| start_and_wait(command, timeout);
    let mut errors = ErrorLines::default();
    // A terminal is left to the tests, which would notice a pipe. Whoever sits at it has seen the errors.
    let exit = if io::stdout().is_terminal() || io::stderr().is_terminal() {
        run(command)?
    } else {
        let echo = if streams_are_one() { Echo::Together } else { Echo::Apart };
        watch_with(command, echo, |_, line| errors.read(line), run)?
    };
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&errors.kept)).to_string();
    Ok((exit, secrets::redact(&text).into_owned()))
}

fn start_and_wait(mut command: Command, timeout: Option<Duration>) -> Result<Exit> {
    let program = command.get_program().to_string_lossy().into_owned();
    let child = Child::spawn(&mut command).map_err(|cause| {
        Error::new(format!("cannot run `{program}`: {cause}")).with_help("install it, or check the command after `--`")
    })?;
    drop(command);
    let status = match timeout {
        Some(limit) => child.wait_until(Instant::now() + limit).context(program)?,
        None => Some(child.wait().context(program)?),
    };
    let timeout = timeout.filter(|_| status.is_none());
    Ok(Exit { status: status.unwrap_or_else(process::timed_out), timeout, signal: signals::interruption() })
}

/// Whether output and errors go to one place, where their order matters.
fn streams_are_one() -> bool {
    cfg_select! {
        unix => {
            let identity = |found: rustix::fs::Stat| (found.st_dev, found.st_ino);
            rustix::fs::fstat(io::stdout()).map(identity) == rustix::fs::fstat(io::stderr()).map(identity)
        }
        _ => false,
    }
}

/// Lines that look like a compiler's error, with a few around each. The rest of a log is never kept: it may hold secrets.
#[derive(Default)]
struct ErrorLines {
    kept: Vec<u8>,
    before: VecDeque<Vec<u8>>,
    still_to_keep: usize,
}

impl ErrorLines {
    /// Python names the file four lines above a syntax error, and rustc below it.
    const AROUND: usize = 5;
    const MAX_BYTES: usize = 32 << 10;

    fn read(&mut self, line: &[u8]) {
        static ERROR: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?-u)[Ee]rror(?:\x1b\[[0-9;]*m)*(?::|\[| TS\d| CS\d)|ERROR\b|^e: |^\S+\.go:\d+:\d+: ";
            Regex::new(pattern).expect("the pattern is valid")
        });
        if self.kept.len() >= Self::MAX_BYTES {
            return;
        }
        if ERROR.is_match(line) {
            self.kept.extend(self.before.drain(..).flatten());
            self.still_to_keep = 1 + Self::AROUND;
        }
        if self.still_to_keep > 0 {
            self.still_to_keep -= 1;
            self.kept.extend(line);
        } else {
            self.before.push_back(line.to_owned());
            self.before.drain(..self.before.len().saturating_sub(Self::AROUND));
        }
    }
}
