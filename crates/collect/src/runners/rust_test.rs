//! One start of a Rust test binary, by `cargo test` or nextest, and the lines that its tests ran.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Instant;

use itertools::Itertools;
use patchgate_core::Result;
use serde::{Deserialize, Serialize};

use super::libtest;
use super::llvm::{Llvm, PROFILE};
use super::old_solo::{self as solo, Solo};
use crate::events::{Event, Verdict};
use crate::invocation::Invocation;
use crate::lines::Counts;
use crate::runner::AfterRun;
use crate::session;
use crate::session::Session;
use crate::watch::{Echo, Stream, Tail, watch};
use patchgate_runs::{TestId, TestStatus};

/// One start of a test binary.
#[derive(Serialize, Deserialize)]
struct Unit {
    /// The binary, and the package's programs that it may start.
    objects: Vec<PathBuf>,
    profiles: PathBuf,
    tests: Vec<TestId>,
    /// None under nextest, where the profiles are one test's already.
    invocation: Option<Invocation>,
}

pub fn test_binary(session: &Session, binary: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let stem = Path::new(binary).file_stem().unwrap_or_default().to_string_lossy();
    // `cargo run` and doctests come this way too, without the hash.
    let target = stem.rsplit_once('-').filter(|(_, hash)| hash.len() == 16).map(|(target, _)| target);
    let Some(target) = target.filter(|_| !arguments.iter().any(|word| word == "--list")) else { return Ok(None) };

    let profiles = session.scratch()?;
    let mut invocation = Invocation::here(binary, arguments)?;
    invocation.variables.push((PROFILE.into(), profiles.join("%m.profraw").into()));
    let programs = env::vars_os().filter(|(name, _)| name.to_string_lossy().contains("_BIN_EXE_"));
    let objects = [binary.into()].into_iter().chain(programs.map(|(_, path)| path.into())).unique().collect();
    let mut unit = Unit { objects, profiles, tests: Vec::new(), invocation: None };

    let status = if let (Ok(binary_id), Ok(name)) = (env::var("NEXTEST_BINARY_ID"), env::var("NEXTEST_TEST_NAME")) {
        unit.tests.push(TestId::new(&binary_id, &name));
        single_test(session, &invocation, &unit.tests[0])?
    } else {
        // As nextest names a binary.
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let classname = if package.replace('-', "_") == target { package } else { format!("{package}::{target}") };
        let status;
        (status, unit.tests) = libtest::run(session, &invocation, &classname)?;
        unit.invocation = Some(invocation);
        status
    };
    session.append("units", &unit)?;
    Ok(Some(status))
}

fn single_test(session: &Session, invocation: &Invocation, id: &TestId) -> Result<ExitStatus> {
    session.record(&Event::Start(id.clone()))?;
    let (started, mut output, mut errors) = (Instant::now(), Tail::default(), Tail::default());
    let status = watch(invocation.command(), Echo::Apart, |stream, line| {
        let tail = if stream == Stream::Err { &mut errors } else { &mut output };
        tail.push(&String::from_utf8_lossy(line));
    })?;
    let mut verdict = Verdict::new(id.clone(), TestStatus::Failed);
    verdict.case.seconds = Some(started.elapsed().as_secs_f64());
    if status.success() {
        verdict.is_retry = env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
        verdict.case.status = TestStatus::Passed;
    } else {
        verdict.failure.text = format!("{}{}{status}", errors.text(), output.text());
        verdict.failure.message = libtest::panic_message(&verdict.failure.text);
    }
    session.record(&Event::from(verdict))?;
    Ok(status)
}

pub fn finish(after: &AfterRun) -> Result<()> {
    let session = after.session;
    let Some(llvm) = Llvm::saved(session) else { return Ok(()) };
    let units: Vec<Unit> = session::records(&session.work.join("units"))?.flatten().collect();
    let objects: BTreeSet<_> = units.iter().flat_map(|unit| &unit.objects).cloned().collect();
    let profiles = units.iter().map(|unit| unit.profiles.as_path());
    llvm.counts(session, profiles, &Vec::from_iter(objects))?.write(session)?;
    let llvm = &llvm;
    let tests = units.iter().flat_map(|unit| unit.tests.iter().map(move |id| Test { id, unit, llvm, session }));
    solo::measure(after, tests.collect())
}

struct Test<'a> {
    id: &'a TestId,
    unit: &'a Unit,
    llvm: &'a Llvm,
    session: &'a Session,
}

impl Solo for Test<'_> {
    fn id(&self) -> &TestId {
        self.id
    }

    fn command(&self, scratch: &Path) -> Option<Command> {
        let mut command = libtest::alone(self.unit.invocation.as_ref()?, &self.id.name);
        command.env(PROFILE, scratch.join("%m.profraw"));
        Some(command)
    }

    fn counts(&self, scratch: &Path) -> Result<Counts> {
        let profiles = if self.unit.invocation.is_some() { scratch } else { &self.unit.profiles };
        self.llvm.counts(self.session, [profiles], &self.unit.objects)
    }
}
