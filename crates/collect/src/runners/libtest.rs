//! Reads the verdicts from the output of Rust's own test harness, which on stable Rust has no other report.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use patchgate_core::Result;

use super::llvm::PROFILE;
use crate::events::{Event, Verdict};
use crate::invocation::Invocation;
use crate::process;
use crate::session::Session;
use crate::watch::{Echo, Stream, Tail, watch};
use patchgate_runs::{TestId, TestStatus};

#[derive(Default)]
struct Transcript {
    began: bool,
    /// The closing line was printed, so the binary did not crash.
    ended: bool,
    statuses: BTreeMap<String, TestStatus>,
    outputs: BTreeMap<String, Tail>,
    section: Option<String>,
    /// The names under the last `failures:`.
    listed: Option<Vec<String>>,
    errors: Tail,
}

impl Transcript {
    fn of(command: Command) -> Result<(ExitStatus, Self)> {
        let mut transcript = Self::default();
        let status = watch(command, Echo::Apart, |stream, line| {
            let line = anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string();
            if stream == Stream::Out { transcript.read(&line) } else { transcript.errors.push(&line) }
        })?;
        Ok((status, transcript))
    }

    fn read(&mut self, whole: &str) {
        let line = whole.trim_end();
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            (self.section, self.listed) = (Some(name.to_owned()), None);
        } else if line == "failures:" {
            (self.section, self.listed) = (None, Some(Vec::new()));
        } else if let Some(name) = &self.section {
            // A test's captured output may quote another harness's.
            self.outputs.entry(name.clone()).or_default().push(whole);
        } else if line.starts_with("test result: ") {
            self.ended = true;
            self.statuses.extend(self.listed.take().into_iter().flatten().map(|name| (name, TestStatus::Failed)));
        } else if let Some((listed, name)) = self.listed.as_mut().zip(line.strip_prefix("    ")) {
            listed.push(name.to_owned());
        } else if line.starts_with("running ") {
            (self.began, self.ended) = (true, false);
        } else if let Some((name, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            let status = match result.split([',', ' ']).next() {
                Some("ok") => TestStatus::Passed,
                Some("FAILED") => TestStatus::Failed,
                Some("ignored") => TestStatus::Skipped,
                _ => return,
            };
            let modes = [" - should panic", " - compile fail", " - compile"];
            let name = modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name);
            self.statuses.insert(name.trim_end().to_owned(), status);
        }
    }

    fn record(&self, session: &Session, classname: &str, status: ExitStatus) -> Result<Vec<TestId>> {
        for (name, &status) in &self.statuses {
            // With --nocapture, or after a crash, a panic is on standard error only.
            let panic = self.errors.text().find(&format!("thread '{name}'")).map(|start| &self.errors.text()[start..]);
            let panic = panic.map(|text| text.split("\nthread '").next().unwrap_or(text));
            let text = self.outputs.get(name).map(Tail::text).or(panic).filter(|_| status == TestStatus::Failed);
            let text = text.unwrap_or_default().to_owned();
            let mut verdict = Verdict::new(TestId::new(classname, name), status);
            (verdict.failure.message, verdict.failure.text) = (panic_message(&text), text);
            session.record(&Event::from(verdict))?;
        }
        let explained = self.ended && self.statuses.values().any(|status| *status == TestStatus::Failed);
        if !status.success() && !explained {
            session.record(&Event::Error {
                name: classname.to_owned(),
                text: format!("{status}\n{}", self.errors.text()),
            })?;
        }
        Ok(self.statuses.keys().map(|name| TestId::new(classname, name)).collect())
    }
}

/// What a panic says, which follows the line with its thread and place.
pub fn panic_message(output: &str) -> String {
    let mut lines = output.lines().skip_while(|line| !(line.starts_with("thread '") && line.contains(" panicked at ")));
    lines.nth(1).unwrap_or_default().to_owned()
}

/// Runs a test binary, records its verdicts, and returns its tests.
pub fn run(session: &Session, invocation: &Invocation, classname: &str) -> Result<(ExitStatus, Vec<TestId>)> {
    let (status, mut transcript) = Transcript::of(invocation.command())?;
    if transcript.began && crate::signals::interruption().is_none() {
        // With --quiet or --nocapture a passing test has no line of its own, and tests may print lines like the harness's.
        let listed = list(session, invocation, &[]);
        if !listed.is_empty() {
            transcript.statuses.retain(|name, _| listed.binary_search(name).is_ok());
        }
        let mut unseen: Vec<_> = listed.into_iter().filter(|name| !transcript.statuses.contains_key(name)).collect();
        let runs_ignored = invocation.arguments.iter().any(|word| word == "--ignored" || word == "--include-ignored");
        if !unseen.is_empty() && !runs_ignored {
            let ignored = list(session, invocation, &["--ignored"]);
            let skipped = unseen.extract_if(.., |name| ignored.binary_search(name).is_ok());
            transcript.statuses.extend(skipped.map(|name| (name, TestStatus::Skipped)));
        }
        if transcript.ended {
            transcript.statuses.extend(unseen.into_iter().map(|name| (name, TestStatus::Passed)));
        } else if let Some(crasher) = find_crasher(session, invocation, unseen) {
            transcript
                .outputs
                .entry(crasher.clone())
                .or_default()
                .push(&format!("{status}\n{}", transcript.errors.text()));
            transcript.statuses.insert(crasher, TestStatus::Failed);
        }
    }
    Ok((status, transcript.record(session, classname, status)?))
}

/// The sorted names of the tests that the binary's arguments select.
fn list(session: &Session, invocation: &Invocation, flags: &[&str]) -> Vec<String> {
    let mut command = invocation.command();
    command.arg("--list").args(flags).env(PROFILE, session.work.join("unused/%m.profraw"));
    let listing = process::output(&mut command).unwrap_or_default();
    let mut names: Vec<_> = listing.lines().filter_map(|line| Some(line.strip_suffix(": test")?.to_owned())).collect();
    names.sort();
    names
}

/// Tests start in the order of their names, so the one that ended the process is among the first with no verdict.
fn find_crasher(session: &Session, invocation: &Invocation, unfinished: Vec<String>) -> Option<String> {
    let deadline = Instant::now() + Duration::from_secs(30);
    unfinished.into_iter().take_while(|_| Instant::now() < deadline).find(|name| {
        let mut command = alone(invocation, name);
        command.env(PROFILE, session.work.join("unused/%m.profraw"));
        // The harness exits with 101 for an ordinary failure.
        matches!(crate::group::quietly(command, deadline), Ok(Some(status)) if !matches!(status.code(), Some(0 | 101)))
    })
}

pub fn alone(invocation: &Invocation, name: &str) -> Command {
    let mut command = invocation.bare();
    command.args(["--exact", "--include-ignored", name]);
    command
}

/// Runs `rustdoc --test`, and records its verdicts.
pub fn doctests(session: &Session, rustdoc: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    if !arguments.iter().any(|word| word == "--test") {
        return Ok(None);
    }
    let (status, transcript) = Transcript::of(Invocation::here(rustdoc, arguments)?.command())?;
    transcript.record(session, &format!("{}::doctests", env::var("CARGO_PKG_NAME").unwrap_or_default()), status)?;
    Ok(Some(status))
}
