//! `dotnet test`: a stand-in for `dotnet` adds the TRX logger, and reads the reports that it names.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::TestCase;

use super::support::{flag, mentions};
use crate::events::{Begin, Event, Verdict};
use crate::group::Group;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::process::shell_status;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runner::{AfterRun, Ecosystem, Runner, ShimCall};
use crate::session::{INSIDE, Session};
use crate::watch::{Echo, watch};

/// With one of these, the user expects files where `dotnet test` puts them.
const OWN_RESULTS: &[&str] = &["--results-directory", "--logger", "-l", "--collect", "--settings", "-s", "--blame"];

pub struct Dotnet;

impl Runner for Dotnet {
    fn name(&self) -> &'static str {
        "dotnet"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Dotnet
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        program == "dotnet" && arguments.first().is_some_and(|verb| verb == "test")
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let is_project = |name: &str| [".sln", ".slnx", ".csproj", ".fsproj"].iter().any(|it| name.ends_with(it));
        let mut entries = fs::read_dir(folder).ok()?.flatten();
        entries.any(|entry| is_project(&entry.file_name().to_string_lossy())).then(|| "dotnet test".into())
    }

    fn remedy(&self) -> &'static str {
        "call `dotnet` from the PATH; with Microsoft.Testing.Platform, pass --report-trx and give `check` that report"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        launch.intercept(session, "dotnet", "dotnet:dotnet")
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        let is_test = call.arguments.first().is_some_and(|verb| verb == "test");
        let Some(session) = call.session.filter(|_| is_test) else { return Ok(None) };
        let begin = Begin::here(self.name(), call.program, call.arguments);
        // That mode refuses VSTest's options.
        if begin.folder.ancestors().any(|folder| mentions(folder, "global.json", "Microsoft.Testing.Platform")) {
            return Ok(None);
        }
        session.record(&Event::Begin(begin))?;
        let (options, settings) = split(call.arguments);
        let words = options.iter().map(|word| word.to_string_lossy()).collect_vec();
        let has_trx = words.iter().any(|word| word.split([':', '=', ';']).any(|part| part == "trx"));
        let mut command = Command::new(call.program);
        command.args(options).env(INSIDE, "dotnet");
        if !has_trx {
            command.args(["--logger", "trx"]);
        }
        if !words.iter().any(|word| OWN_RESULTS.iter().any(|own| word.starts_with(own))) {
            command.arg("--results-directory").arg(session.scratch()?);
        }
        // The terminal logger does not name the reports.
        command.args(settings).env("MSBUILDTERMINALLOGGER", "off");
        let mut log = Log::default();
        let status = watch(command, Echo::Apart, |_, line| log.read(&String::from_utf8_lossy(line)))?;
        session.attempt(log.record(session, status));
        for (number, report) in log.coverage.iter().unique().enumerate() {
            let ending = report.extension().unwrap_or_default().to_string_lossy();
            let copy = session.report(&format!("coverage-{number}"), &ending);
            session.attempt(fs::copy(report, copy).context(report.display()));
        }
        if !has_trx {
            log.reports.iter().for_each(|report| drop(fs::remove_file(report)));
        }
        Ok(Some(status))
    }

    fn command_for(&self, _unit: &Unit, test: &TestCase) -> Option<String> {
        shlex::try_join(["dotnet", "test", "--filter", &filter_for(test)]).ok()
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(DotnetRig(site)))
    }

    /// Nothing measures a test's own lines.
    fn measure_tests(&self, _after: &AfterRun) -> Result<()> {
        Ok(())
    }
}

/// The options, and the run settings from `--` on.
fn split(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()))
}

/// Selects a test's method, with all of its rows.
fn filter_for(test: &TestCase) -> String {
    let method = test.id.name.split(['(', ' ']).next().unwrap_or_default();
    let class = test.id.classname.split('(').next().unwrap_or_default();
    format!("FullyQualifiedName~{class}.{method}")
}

/// What matters of the output of `dotnet test`, in any language that it speaks.
#[derive(Default)]
struct Log {
    /// How many test assemblies were started.
    started: usize,
    reports: Vec<PathBuf>,
    /// What the project's own Coverlet wrote.
    coverage: Vec<PathBuf>,
    errors: Vec<String>,
}

impl Log {
    fn read(&mut self, line: &str) {
        let line = anstream::adapter::strip_str(line.trim_end()).to_string();
        if let Some((_, report)) = line.rsplit_once(": ").filter(|(_, path)| path.ends_with(".trx")) {
            self.reports.push(report.into());
        } else if line.contains(".dll (.NET") {
            self.started += 1;
        } else if let Some(path) = coverage_named_in(&line) {
            self.coverage.push(path);
        } else if line.contains(": error ") && !line.starts_with(' ') && !self.errors.contains(&line) {
            self.errors.push(line);
        }
    }

    fn record(&self, session: &Session, status: ExitStatus) -> Result<()> {
        if !self.reports.iter().all_unique() {
            let reason = "several test projects wrote one TRX file; use LogFilePrefix in place of LogFileName".into();
            session.record(&Event::Cut { reason })?;
        } else if self.reports.len() < self.started {
            session.record(&Event::Cut { reason: "a test assembly started, and left no TRX file".into() })?;
        }
        let read = |report: &PathBuf| patchgate_runs::read_trx(report).context(report.display());
        let runs = self.reports.iter().unique().map(read).collect::<Result<Vec<_>>>()?;
        let failed = runs.iter().flat_map(|run| &run.cases).filter(|case| case.failure.is_some());
        let times_failed = failed.map(|case| case.id.clone()).counts();
        for (lane, run) in runs.into_iter().enumerate() {
            for mut case in run.cases {
                let mut failure = case.failure.take().map(|failure| *failure).unwrap_or_default();
                // Only one result stands, and a failure on one framework must not excuse those on the others.
                if let Some(times) = times_failed.get(&case.id).filter(|times| **times > 1) {
                    failure.message += &format!("\n(failed in {times} assemblies or target frameworks)");
                }
                session.record(&Verdict { case, failure, lane: lane.to_string(), is_retry: false }.into())?;
            }
            for error in run.suite_errors {
                let text = format!("{}\n{}", error.failure.message, error.failure.text);
                session.record(&Event::Error { name: error.name, text })?;
            }
            run.cut_short.map_or(Ok(()), |reason| session.record(&Event::Cut { reason }))?;
        }
        if !status.success() && !self.errors.is_empty() {
            session.record(&Event::Error { name: "the build".into(), text: self.errors.join("\n") })?;
        }
        session.record(&Event::End { status: shell_status(status) })
    }
}

/// Coverlet's collector lists its report on a line of its own, and its MSBuild task quotes it.
fn coverage_named_in(line: &str) -> Option<PathBuf> {
    let path = Path::new(line.split('\'').nth(1).unwrap_or(line).trim());
    let name = path.file_name()?.to_str()?;
    let is_report = name.starts_with("coverage.") && (name.ends_with(".xml") || name.ends_with(".info"));
    (is_report && path.is_absolute()).then(|| path.to_owned())
}

/// Runs `dotnet test` again with a filter: on what is built in the checkout, and with a build in a copy.
struct DotnetRig<'a>(Site<'a>);

impl Rig for DotnetRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        let invocation = self.0.invocation();
        let (options, settings) = split(&invocation.arguments);
        if options.iter().any(|word| word.to_string_lossy().ends_with(".dll")) && self.0.is_copy() {
            return Err(Error::new("the command names a built assembly, so a copy cannot be built"));
        }
        let mut command = invocation.bare();
        command.args(without_outputs(options)).args(["--logger", "trx", "--results-directory"]);
        command.arg(trial.session.scratch()?).arg("-p:CollectCoverage=false");
        // Build servers would outlive the trials.
        command.arg(if self.0.is_copy() { "--disable-build-servers" } else { "--no-build" });
        let chosen = trial.tests.map(|tests| tests.iter().map(filter_for).unique().join("|"));
        if let Some(filter) = chosen.or_else(|| flag(options, &["--filter"])) {
            command.arg("--filter").arg(filter);
        }
        let path = trial.session.work.join("dotnet.log");
        let output = fs::File::create(&path).context(path.display())?;
        command.args(settings).env(INSIDE, "dotnet").env("MSBUILDTERMINALLOGGER", "off").stdin(Stdio::null());
        command.stdout(output.try_clone().context(path.display())?).stderr(output);
        trial.session.record(&Event::Begin(Begin { runner: Dotnet.name().into(), ..Begin::default() }))?;
        let Some(status) = Group::spawn_as_is(command)?.finish_by(trial.deadline) else {
            return Ok(Completion::TimedOut);
        };
        let mut log = Log::default();
        files::decode(&fs::read(&path).context(path.display())?).lines().for_each(|line| log.read(line));
        log.record(trial.session, status).map(|()| Completion::InTime)
    }
}

/// The options without those that select tests, write reports or skip the build.
fn without_outputs(options: &[OsString]) -> Vec<&OsString> {
    const WITH_VALUE: &[&str] = &["--results-directory", "--logger", "-l", "--collect", "--filter"];
    let mut is_value = false;
    let is_kept = |word: &&OsString| {
        let word = word.to_string_lossy();
        let name = word.split([':', '=']).next().unwrap_or_default();
        let is_dropped = is_value || WITH_VALUE.contains(&name) || ["--no-build", "--no-restore"].contains(&name);
        is_value = !is_value && WITH_VALUE.contains(&&*word);
        !is_dropped
    };
    options.iter().filter(is_kept).collect()
}
