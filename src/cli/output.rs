//! Results go to standard output, everything else to standard error.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use patchgate_core::secrets::redact;
use patchgate_core::terminal::{inert, inert_json, inert_lines};
use patchgate_core::{Context, Error, Result};
use serde::Serialize;

/// Prints `text`, with its colours only on a terminal. A reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(redact(text).as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints `value` as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value).context("cannot write JSON")?;
    print(&(inert_json(&json) + "\n"))
}

/// Prints workflow commands, which GitHub's runner reads from either stream.
pub fn commands(commands: &str, beside_results: bool) {
    // The verdict is already out, and a lost annotation must not change it.
    let _ =
        if beside_results { write!(std::io::stdout(), "{commands}") } else { write!(std::io::stderr(), "{commands}") };
}

pub fn warn(message: &str) {
    log("warning", AnsiColor::Yellow, message);
}

pub fn note(message: &str) {
    log("note", AnsiColor::Cyan, message);
}

pub fn error(error: &Error) {
    log("error", AnsiColor::Red, error.message());
    if let Some(details) = error.details() {
        let _ = writeln!(anstream::stderr(), "{}", inert_lines(&redact(details)));
    }
    if let Some(help) = error.help() {
        log("help", AnsiColor::Cyan, help);
    }
}

fn log(label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", inert(&redact(message)));
}
