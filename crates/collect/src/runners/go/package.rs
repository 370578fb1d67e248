//! One package's test binary, which go starts through us.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use patchgate_core::Result;
use patchgate_runs::TestId;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::flags;
use super::transcript::{Style, Transcript};
use crate::events::Event;
use crate::invocation::Invocation;
use crate::runners::compiled;
use crate::session::Session;
use crate::watch::{Echo, Stream, watch};

/// Listing runs `TestMain`, which may hang where it crashed before.
const TIME_TO_LIST: Duration = Duration::from_secs(20);

/// How a package's tests were started.
#[derive(Serialize, Deserialize)]
pub struct Package {
    /// Its import path.
    pub path: String,
    pub invocation: Invocation,
    /// The seed of `-shuffle`.
    pub seed: Option<String>,
    /// If it crashed and so wrote no counters: the profile of a run without tests, which lists its statements.
    pub bare_profile: Option<PathBuf>,
}

/// A test binary's command, behind the user's own `-exec` if there is one. It has no arguments yet.
pub fn bare_command(invocation: &Invocation, exec: &[String]) -> Command {
    let Some((program, leading)) = exec.split_first() else { return invocation.bare() };
    let mut command = Invocation { program: program.into(), ..invocation.clone() }.bare();
    command.args(leading).arg(&invocation.program);
    command
}

pub fn run(session: &Session, binary: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    let call = Call::inherited()?;
    let invocation = Invocation::here(binary, arguments)?;
    let path = call.import_path(&invocation.folder);
    let style = match flags::value(arguments, "test.v").as_deref() {
        None | Some("false") => Style::Quiet,
        Some("test2json") => Style::Framed,
        Some(_) => Style::Verbose,
    };
    let mut command = bare_command(&invocation, &call.exec);
    // It comes first, since flags after any other word are ignored.
    command.arg(Transcript::FLAG).args(arguments.iter().filter(|word| !is_verbosity(word)));

    let mut transcript = Transcript::new(session, &path, &invocation.folder);
    (transcript.style, transcript.is_retry) = (style, call.is_retry);
    let status = watch(command, Echo::Never, |_, line| {
        if !(call.adds_coverage && line.starts_with(b"coverage: ") && transcript.has_ended()) {
            Stream::Out.write(&transcript.read(line));
        }
    })?;
    let summary = transcript.finish(status)?;

    if summary.was_cut {
        match list(&invocation, &call.exec).filter(|_| !summary.may_hide_subtests) {
            Some(names) => {
                let unseen = names.into_iter().filter(|name| !summary.started.contains(name));
                session.record(&Event::Plan { tests: unseen.map(|name| TestId::new(&path, name)).collect() })?;
            }
            None => {
                let reason = format!("the tests of {path} crashed or exited, so the later ones did not run");
                session.record(&Event::Cut { reason })?;
            }
        }
    } else if !summary.has_ended && !call.exec.is_empty() && status.success() {
        let reason = format!("`-exec {}` showed no tests of {path}", call.exec.join(" "));
        session.record(&Event::Cut { reason })?;
    } else if !summary.has_ended && !summary.has_main && status.success() {
        // A `TestMain` may skip its package on purpose. Nothing else has a reason to exit.
        session.record(&Event::Cut { reason: format!("{path} exited before its first test") })?;
    }
    let is_measured = flags::value(arguments, "test.coverprofile").is_some();
    let bare_profile = (summary.was_cut && is_measured && call.exec.is_empty())
        .then(|| profile_without_tests(session, &invocation))
        .flatten();
    session.append("units", &Package { path, invocation, seed: summary.seed, bare_profile })?;
    Ok(status)
}

fn profile_without_tests(session: &Session, invocation: &Invocation) -> Option<PathBuf> {
    let folder = session.scratch().ok()?;
    let profile = folder.join("cover.out");
    let mut command = invocation.bare();
    command.arg("-test.run=^$").arg("-test.gocoverdir").arg(&folder).arg("-test.coverprofile").arg(&profile);
    compiled::output_unseen(command, Instant::now() + TIME_TO_LIST).ok()?;
    profile.exists().then_some(profile)
}

fn is_verbosity(word: &OsString) -> bool {
    word.to_string_lossy().split('=').next() == Some("-test.v")
}

/// The top-level tests that the binary's arguments select, if that can be told.
fn list(invocation: &Invocation, exec: &[String]) -> Option<Vec<String>> {
    let selection = flags::value(&invocation.arguments, "test.run").filter(|it| !it.is_empty()).unwrap_or(".".into());
    if selection.contains('/') || flags::value(&invocation.arguments, "test.skip").is_some() {
        return None;
    }
    let mut command = bare_command(invocation, exec);
    command.arg(format!("-test.list={selection}")).args(&invocation.arguments);
    let listing =
        compiled::output_unseen(command, Instant::now() + TIME_TO_LIST).ok()?.filter(|it| it.status.success())?;
    let is_test =
        |line: &&str| ["Test", "Fuzz", "Example"].iter().any(|kind| line.starts_with(kind)) && !line.contains(' ');
    Some(listing.text.lines().filter(is_test).map(str::to_owned).collect())
}
