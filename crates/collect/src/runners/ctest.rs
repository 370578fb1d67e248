//! CTest: a stand-in asks for its JUnit report. After a failure each test runs alone, if need be in a second build
//! that has coverage.

use std::ffi::OsString;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use junit_parser::TestStatus as Parsed;
use patchgate_core::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cmake::{CACHE, gcov_for, second_build};
use super::gcov;
use super::old_solo::{self as solo, Solo};
use super::support::flag;
use crate::events::{Event, Verdict};
use crate::invocation::Invocation;
use crate::launch::Launch;
use crate::lines::Counts;
use crate::runner::AfterRun;
use crate::runner::{Ecosystem, Runner, ShimCall};
use crate::session::{INSIDE, Session};
use crate::{process, session};
use patchgate_runs::{TestId, TestStatus};

pub struct Ctest;

impl Runner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::CMake
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        program == "ctest"
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        folder.join("CMakeLists.txt").exists().then(|| "ctest --test-dir build".into())
    }

    fn remedy(&self) -> &'static str {
        "call `ctest` from the PATH, not through the build's `test` target"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        launch.intercept(session, "ctest", "ctest:ctest")
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        call.session.map_or(Ok(None), |session| command(session, call.program, call.arguments))
    }

    fn measure_tests(&self, after: &AfterRun) -> Result<()> {
        finish(after)
    }
}

/// One call of ctest.
#[derive(Serialize, Deserialize)]
struct Unit {
    ctest: Invocation,
    build: PathBuf,
    /// The top of the sources that the tests were built from.
    root: PathBuf,
    tests: Vec<Listed>,
}

/// A test, as `--show-only=json-v1` describes it.
#[derive(Serialize, Deserialize)]
struct Listed {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Serialize, Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

impl Listed {
    fn all(mut ctest: Command) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Listing {
            tests: Vec<Listed>,
        }
        let json = process::output(ctest.arg("--show-only=json-v1"))?;
        let json = &json[json.find('{').unwrap_or(0)..];
        serde_json::from_str(json).map(|Listing { tests }| tests).context("ctest --show-only")
    }

    fn property(&self, name: &str) -> Option<&serde_json::Value> {
        self.properties.iter().find(|property| property.name == name).map(|property| &property.value)
    }

    fn folder(&self) -> Option<&Path> {
        self.property("WORKING_DIRECTORY")?.as_str().map(Path::new)
    }
}

pub fn command(session: &Session, ctest: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let other_jobs =
        ["-N", "--show-only", "-S", "--script", "--build-and-test", "--version", "--help", "--list-presets"];
    if flag(arguments, &other_jobs).is_some() {
        return Ok(None);
    }
    let ctest = Invocation::here(ctest, arguments)?;
    let Some(tests) = session.attempt(Listed::all(ctest.command())) else { return Ok(None) };
    let named = ctest.folder.join(flag(arguments, &["--test-dir"]).unwrap_or_default());
    // A preset names the build folder itself.
    let programs = tests.iter().filter_map(|test| test.command.first()).map(Path::new);
    let places = [named.as_path()].into_iter().chain(tests.iter().filter_map(Listed::folder)).chain(programs);
    let build =
        places.flat_map(Path::ancestors).find(|folder| folder.join(CACHE).exists()).unwrap_or(&named).to_owned();

    let mut command = Command::new(&ctest.program);
    command.args(arguments).env(INSIDE, "ctest");
    let report = match flag(arguments, &["--output-junit"]) {
        Some(theirs) => if flag(arguments, &["--preset"]).is_some() { &build } else { &named }.join(theirs),
        None => {
            let ours = session.scratch()?.join("junit.xml");
            command.arg("--output-junit").arg(&ours);
            ours
        }
    };
    let _ = fs::remove_file(&report);
    // Counters add up from run to run, and they are the project's: what they gain is this run's.
    let gcov = gcov_for(&build);
    let measure = |extension| {
        let files: Vec<_> = gcov::files_ending(&build, extension)
            .filter(|file| !is_cmakes_own(file) && gcov::is_current(file))
            .collect();
        session.attempt(gcov::counts(&gcov, &files, &session.root))
    };
    let before = measure("gcda");
    let status = process::run(&mut command)?;
    if let Some((before, mut counts)) = before.and_then(|before| Some((before, measure("gcno")?))) {
        counts.subtract(&before);
        session.attempt(counts.write(session));
    }
    session.attempt(record_verdicts(session, &report));
    session.append("units", &Unit { ctest, build, root: session.root.clone(), tests })?;
    Ok(Some(status))
}

/// CMake compiles small programs to identify the compiler.
fn is_cmakes_own(file: &Path) -> bool {
    file.to_string_lossy().contains("CompilerId")
}

fn record_verdicts(session: &Session, report: &Path) -> Result<()> {
    let file = fs::File::open(report).context("no reports: ctest 3.21 or later must write its JUnit file")?;
    let suites = junit_parser::from_reader(BufReader::new(file)).context(report.display())?;
    for case in suites.suites.into_iter().flat_map(|suite| suite.cases) {
        let status = match &case.status {
            Parsed::Success if case.system_out.as_deref() == Some("Disabled") => TestStatus::Skipped,
            Parsed::Success => TestStatus::Passed,
            // CTest also writes <skipped> for a program that is missing and for a fixture that failed.
            Parsed::Skipped(why) if why.message.starts_with("SKIP_") || why.message == "Disabled" => {
                TestStatus::Skipped
            }
            _ => TestStatus::Failed,
        };
        let text = case.system_out.filter(|_| status == TestStatus::Failed).unwrap_or_default();
        let mut verdict = Verdict::new(TestId::new("ctest", &case.original_name), status);
        (verdict.failure.text, verdict.case.seconds) = (text, Some(case.time));
        session.record(&Event::from(verdict))?;
    }
    Ok(())
}

pub fn finish(after: &AfterRun) -> Result<()> {
    let session = after.session;
    if !after.journal.has_failures() || std::time::Instant::now() >= after.deadline {
        return Ok(());
    }
    let mut units: Vec<Unit> = session::records(&session.work.join("units"))?.flatten().collect();
    for unit in &mut units {
        if gcov::files_ending(&unit.build, "gcno").all(|file| is_cmakes_own(&file)) {
            (after.tell)("building the project again in a temporary folder, with --coverage");
            let (copy, ctest) = second_build(session, &unit.build, &unit.ctest, after.deadline)?;
            (unit.root, unit.tests) = (copy, Listed::all(ctest)?);
        }
    }
    let tests = units.iter().flat_map(|unit| {
        let gcov = gcov_for(&unit.build);
        let listed = unit.tests.iter().filter(|listed| !listed.command.is_empty());
        listed.map(move |listed| Test { id: TestId::new("ctest", &listed.name), listed, unit, gcov: gcov.clone() })
    });
    solo::measure(after, tests.collect())
}

struct Test<'a> {
    id: TestId,
    listed: &'a Listed,
    unit: &'a Unit,
    gcov: PathBuf,
}

impl Solo for Test<'_> {
    fn id(&self) -> &TestId {
        &self.id
    }

    fn command(&self, scratch: &Path) -> Option<Command> {
        let (program, arguments) = self.listed.command.split_first()?;
        let mut command = Invocation { program: program.into(), ..self.unit.ctest.clone() }.bare();
        let variables = self.listed.property("ENVIRONMENT").and_then(|list| list.as_array()).into_iter().flatten();
        command.args(arguments).current_dir(self.listed.folder().unwrap_or(&self.unit.build));
        command.envs(variables.filter_map(|entry| entry.as_str()?.split_once('=')));
        command.env("GCOV_PREFIX", scratch).env_remove("GCOV_PREFIX_STRIP");
        Some(command)
    }

    fn judged_by_status(&self) -> bool {
        let rules = ["WILL_FAIL", "PASS_REGULAR_EXPRESSION", "FAIL_REGULAR_EXPRESSION"];
        rules.iter().all(|rule| self.listed.property(rule).is_none())
    }

    fn counts(&self, scratch: &Path) -> Result<Counts> {
        gcov::counts_under(&self.gcov, scratch, &self.unit.root)
    }
}
