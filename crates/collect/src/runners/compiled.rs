//! What the runners of compiled tests share. Their hooks are stand-ins for programs, and their rigs start the builds.

use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use patchgate_core::Result;
use patchgate_runs::counts::LineCounts;
use serde::de::DeserializeOwned;

use crate::events::{Begin, Event};
use crate::group::Group;
use crate::invocation::Invocation;
use crate::journal::Journal;
use crate::lines::Counts;
use crate::process::shell_status;
use crate::rig::{Completion, Site, Trial};
use crate::session::{self, INSIDE, Session};
use crate::watch::{Echo, watch_with};

/// More than any listing, and a bound for a program that prints for ever.
const MAX_OUTPUT_BYTES: usize = 256 << 20;

/// Ends this process's unit. A failing status that no event explains becomes an error, with what `program` said.
pub fn end_unit(session: &Session, program: &str, status: ExitStatus, said: &str) -> Result<()> {
    if !status.success() && !has_failed(session, session::unit())? {
        let text = format!("{}\n{program} ended with {status}", said.trim());
        session.record(&Event::Error { name: program.to_owned(), text: text.trim_start().to_owned() })?;
    }
    session.record(&Event::End { status: shell_status(status) })
}

/// Whether a unit's processes have recorded an error or a failed test.
pub fn has_failed(session: &Session, unit: &str) -> Result<bool> {
    Ok(Journal::read(session)?.units.iter().any(|found| found.id == unit && found.has_failures()))
}

/// What a unit's processes kept for its rig.
pub fn kept_by<T: DeserializeOwned>(site: Site) -> Result<Vec<T>> {
    site.session.files_of("units", &site.unit.id).iter().flat_map(|file| session::records_in(file)).collect()
}

/// Records a trial as one unit, whose `lanes` are run in turn.
pub fn trial_of(
    site: Site,
    trial: &Trial,
    lanes: usize,
    mut run_lane: impl FnMut(usize) -> Result<Completion>,
) -> Result<Completion> {
    let folder = site.relocate(&site.unit.invocation.folder).into();
    trial.session.record(&Event::Begin(Begin { runner: site.unit.runner.clone(), folder, ..Begin::default() }))?;
    for lane in 0..lanes {
        if run_lane(lane)? == Completion::TimedOut {
            return Ok(Completion::TimedOut);
        }
        if trial.stop_at_failure && has_failed(trial.session, session::unit())? {
            break;
        }
    }
    // What did not build in the first run has no lane, so this trial cannot show that it builds now.
    if trial.tests.is_none() && !site.unit.errors.is_empty() {
        trial.session.record(&Event::Cut { reason: "the first run had an error outside its tests".into() })?;
    }
    let status = has_failed(trial.session, session::unit())?.into();
    trial.session.record(&Event::End { status }).map(|()| Completion::InTime)
}

/// A start from the first run, moved to the site. The `toolchain`'s variables and the PATH stay, and stand-ins let it be.
pub fn moved(site: Site, first: &Invocation, toolchain: &[&str]) -> Invocation {
    let variables = first.variables.iter().map(|(name, value)| {
        let stays = name.eq_ignore_ascii_case("PATH") || toolchain.iter().any(|kept| name == kept);
        (name.clone(), if stays { value.clone() } else { site.relocate(value) })
    });
    Invocation {
        program: first.program.clone(),
        arguments: first.arguments.iter().map(|argument| site.relocate(argument)).collect(),
        folder: site.relocate(&first.folder).into(),
        variables: variables.chain(site.temporary_variables()).chain([(INSIDE.into(), "trial".into())]).collect(),
    }
}

/// The program that a process of the first run would find by this name.
pub fn on_path(first: &Invocation, name: &str) -> Option<PathBuf> {
    let (_, path) = first.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"))?;
    which::which_in(name, Some(path), &first.folder).ok()
}

/// Runs a command unseen, and hands over each line of both its streams. None if it outlasts the deadline.
pub fn watch_unseen(
    mut command: Command,
    deadline: Instant,
    mut on_line: impl FnMut(&[u8]) + Send,
) -> Result<Option<ExitStatus>> {
    command.stdin(Stdio::null());
    let run = |command| Ok(Group::spawn_as_is(command)?.finish_by(deadline));
    watch_with(command, Echo::Never, |_, line| on_line(line), run)
}

pub struct Output {
    pub status: ExitStatus,
    /// Both streams.
    pub text: String,
}

/// None if the command outlasts the deadline.
pub fn output_unseen(command: Command, deadline: Instant) -> Result<Option<Output>> {
    let mut bytes = Vec::new();
    let status = watch_unseen(command, deadline, |line| {
        if bytes.len() < MAX_OUTPUT_BYTES {
            bytes.extend(line);
        }
    })?;
    Ok(status.map(|status| Output { status, text: String::from_utf8_lossy(&bytes).into_owned() }))
}

/// The counts of the files that `locate` finds a path for.
pub fn counts(files: LineCounts, locate: impl Fn(&str) -> Option<PathBuf>) -> Counts {
    let mut counts = Counts::default();
    add_counts(&mut counts, files, locate);
    counts
}

pub fn add_counts(counts: &mut Counts, files: LineCounts, locate: impl Fn(&str) -> Option<PathBuf>) {
    for (path, lines) in files.into_iter().filter_map(|(file, lines)| Some((locate(&file)?, lines))) {
        let totals = counts.file(&path.to_string_lossy());
        lines.into_iter().for_each(|(line, count)| *totals.entry(line).or_default() += count);
    }
}
