//! One call of ctest.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use patchgate_core::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cmake::{CACHE, Cache};
use super::gcov::{self, Gcov};
use super::listing::{self, Listed};
use super::results::Results;
use crate::events::{Begin, Event};
use crate::journal::Unit;
use crate::process;
use crate::runners::compiled;
use crate::runners::support::flag;
use crate::session::{INSIDE, Session};
use crate::watch::{Echo, Stream, Tail, watch};

/// With these, ctest runs no tests, or not those of one build folder.
const OTHER_JOBS: &[&str] =
    &["-N", "--show-only", "-S", "--script", "--build-and-test", "--version", "--help", "--list-presets"];
/// With these, ctest takes a dashboard's steps even when it is asked only to list.
const DASHBOARD: &[&str] = &["-D", "--dashboard", "-M", "--test-model", "-T", "--test-action"];

/// What the rig needs to know of the call.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub build: PathBuf,
    /// Such as `Debug`, where a build folder holds several.
    pub configuration: Option<String>,
}

impl Call {
    pub fn of(unit: &Unit) -> Result<Self> {
        Self::deserialize(&unit.details).context("the call of ctest")
    }
}

pub fn run(session: &Session, ctest: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    if flag(arguments, OTHER_JOBS).is_some() {
        return Ok(None);
    }
    // If the tests cannot be listed, ctest fails when it runs, and says why.
    let tests = list(ctest, arguments).unwrap_or_default();
    let mut begin = Begin::here("ctest", ctest, arguments);
    let named = begin.folder.join(flag(arguments, &["--test-dir"]).unwrap_or_default());
    // A preset names the build folder itself.
    let programs = tests.iter().filter_map(|test| test.command.first()).map(Path::new);
    let places = [named.as_path()].into_iter().chain(tests.iter().filter_map(Listed::folder)).chain(programs);
    let build = places.flat_map(Path::ancestors).find(|folder| folder.join(CACHE).exists()).unwrap_or(&named);
    let call =
        Call { build: build.components().collect(), configuration: tests.iter().find_map(|test| test.config.clone()) };
    begin.details = serde_json::to_value(&call).context("the call of ctest")?;
    session.record(&Event::Begin(begin))?;

    let mut command = Command::new(ctest);
    command.args(arguments).env(INSIDE, "ctest");
    let report = match flag(arguments, &["--output-junit"]) {
        Some(theirs) => if flag(arguments, &["--preset"]).is_some() { build } else { &named }.join(theirs),
        None => {
            let ours = session.scratch()?.join("junit.xml");
            command.arg("--output-junit").arg(&ours);
            ours
        }
    };
    let _ = fs::remove_file(&report);
    // Counters add up from run to run, and they are the project's: what they gain is this run's.
    let notes = gcov::notes_in(build);
    let gcov = (!notes.is_empty()).then(|| Gcov::for_build(&Cache::read(build)));
    let measure = |files: Vec<PathBuf>| session.attempt(gcov.as_ref()?.counts(&files, &session.root, &session.work));
    let before = measure(notes.iter().filter(|notes| gcov::has_counters(notes)).cloned().collect());

    let (mut results, mut errors) = (Results::plan(session, listing::ids(&tests))?, Tail::default());
    let status = watch(command, Echo::Apart, |stream, line| match stream {
        Stream::Out => results.read(line),
        Stream::Err => errors.push(&String::from_utf8_lossy(line)),
    })?;
    if !tests.is_empty() {
        session.attempt(results.finish(&report));
    }
    compiled::end_unit(session, "ctest", status, errors.text())?;
    let after =
        before.as_ref().and_then(|_| measure(notes.into_iter().filter(|notes| gcov::is_current(notes)).collect()));
    if let Some((before, mut counts)) = before.zip(after) {
        counts.subtract(&before);
        session.attempt(counts.write(session));
    }
    Ok(Some(status))
}

fn list(ctest: &OsString, arguments: &[OsString]) -> Result<Vec<Listed>> {
    let is_dashboards =
        |at: usize| arguments[at.saturating_sub(1)..=at].iter().any(|word| DASHBOARD.iter().any(|flag| word == flag));
    let selection = (0..arguments.len()).filter(|at| !is_dashboards(*at)).map(|at| &arguments[at]);
    Listed::all(&process::output(Command::new(ctest).args(selection).arg(listing::FLAG))?)
}
