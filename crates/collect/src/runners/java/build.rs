//! Runs the user's build, and records why it failed and what it left out.

use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::TestStatus;

use super::{Java, gradle, maven};
use crate::events::{Begin, Event};
use crate::journal::{Journal, Unit};
use crate::process::shell_status;
use crate::runner::Runner;
use crate::session::{self, INSIDE, Session, UNIT};
use crate::watch::{Echo, Stream, Tail, watch};

/// The value of [`INSIDE`] under which our agent still acts.
pub const INSIDE_A_BUILD: &str = "jvm";

pub fn run(tool: Java, session: &Session, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    session.record(&Event::Begin(Begin::here(tool.name(), program, arguments)))?;
    let mut command = Command::new(program);
    command.args(if tool == Java::Gradle { gradle::extended(session, arguments) } else { arguments.to_vec() });
    command.env(UNIT, session::unit()).env(INSIDE, INSIDE_A_BUILD);
    let (mut out, mut err) = (Tail::default(), Tail::default());
    let status = watch(command, Echo::Apart, |stream, line| {
        let log = if stream == Stream::Out { &mut out } else { &mut err };
        log.push(&anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string());
    })?;
    if !status.success() {
        let log = format!("{}{}", out.text(), err.text()).replace("\r\n", "\n");
        // The build's status stands, whatever becomes of its record.
        session.attempt(explain(tool, session, arguments, &log));
    }
    session.attempt(session.record(&Event::End { status: shell_status(status) }));
    Ok(status)
}

fn explain(tool: Java, session: &Session, arguments: &[OsString], log: &str) -> Result<()> {
    let journal = Journal::read(session)?;
    let Some(unit) = journal.units.iter().find(|unit| unit.id == session::unit()) else { return Ok(()) };
    let (failures, left_out) = match tool {
        Java::Maven => (maven::failures(log), maven::left_out(session, arguments, log)),
        Java::Gradle => (gradle::failures(log), gradle::left_out(session, arguments)),
    };
    // With no case at all, the tool's own reports will stand in.
    let has_unheard = !unit.tests.is_empty() && failures.by_tests > failed_jvms(unit);
    if failures.has_others || has_unheard {
        session.record(&Event::Error { name: format!("the {} build", tool.name()), text: failures.text })?;
    }
    match left_out.filter(|_| failures.by_tests > 0) {
        Some(reason) => session.record(&Event::Cut { reason }),
        None => Ok(()),
    }
}

fn failed_jvms(unit: &Unit) -> usize {
    let failed = unit.tests.iter().filter(|test| matches!(test.case.status, TestStatus::Failed));
    failed.map(|test| &test.lane).unique().count() + unit.errors.len()
}
