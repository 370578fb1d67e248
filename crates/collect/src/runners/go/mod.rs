//! `go test`: a stand-in for `go` adds coverage and `-exec`, and through that we start each package's test binary.
//!
//! A unit is one call of `go test`, and a lane is one package.

mod call;
mod coverage;
mod failure;
mod flags;
mod package;
mod rig;
mod trace;
mod transcript;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{env, iter};

use patchgate_core::{Context, Result};
use patchgate_runs::TestCase;

use self::call::Call;
use self::package::Package;
use super::compiled;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::lines::{Counts, TestLines};
use crate::process;
use crate::rig::{Rig, Site};
use crate::runner::{self, AfterRun, Ecosystem, Runner, ShimCall};
use crate::session::{self, Session};

pub struct Go;

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Go
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        let starts_tests = |word: &String| word == "test" || is_gotestsum(word);
        program == "gotestsum" || (program == "go" && arguments.iter().any(starts_tests))
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        folder.join("go.mod").exists().then(|| "go test ./...".into())
    }

    fn remedy(&self) -> &'static str {
        "have the script call `go` from the PATH, in a module"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        launch.intercept(session, "go", "go:go")
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        let Some(session) = call.session else { return Ok(None) };
        match call.role {
            "test-binary" => package::run(session, call.program, call.arguments).map(Some),
            "tool" => run_with_shims(session, call.program, call.arguments).map(Some),
            _ => stand_in_for_go(session, call.program, call.arguments),
        }
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let call = Call::of(unit).ok()?;
        let pattern = flags::pattern_for(&test.id.name);
        let words = ["go", "test"].into_iter().chain(call.build_flags.iter().map(String::as_str));
        shlex::try_join(words.chain([&test.id.classname, "-run", &pattern])).ok()
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(rig::GoRig::new(site)?))
    }

    fn reports_leaks(&self) -> bool {
        true
    }

    /// A binary that crashed has the lines that ran from its tests' traces, and here gets those that did not.
    fn measure_tests(&self, after: &AfterRun) -> Result<()> {
        runner::measure_by_rig(self, after)?;
        let mut statements = Counts::default();
        for unit in after.journal.units_of(self.name()) {
            let packages: Vec<Package> = compiled::kept_by(Site::checkout(after.session, unit))?;
            for package in packages {
                let Some(profile) = &package.bare_profile else { continue };
                // Without a trace, they would all count as not run.
                let traces = session::records::<TestLines>(&after.session.work.join("lines"))?;
                if traces.flatten().any(|lines| lines.id.classname == package.path) {
                    let call = Call::of(unit)?;
                    statements.add(coverage::of_profile(profile, |file| call.locate(file))?);
                }
            }
        }
        statements.write(after.session)
    }
}

/// Other commands than `go test` are left alone, or `go build` would instrument a release.
fn stand_in_for_go(session: &Session, go: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let (folder, arguments) = flags::split_folder(arguments);
    let Some((verb, rest)) = arguments.split_first() else { return Ok(None) };
    let names_gotestsum = rest.first().is_some_and(|word| is_gotestsum(&word.to_string_lossy()));
    let go_there = || {
        let mut command = Command::new(go);
        command.current_dir(&folder);
        command
    };
    match verb.to_str() {
        Some("test") => call::run(session, go, &folder, rest),
        // go puts its own folder first on the PATH of a program that it starts, which would hide the stand-in.
        Some("run") if names_gotestsum => {
            process::run(go_there().arg("run").arg(flags::exec_through("go:tool")?).args(rest)).map(Some)
        }
        Some("tool") if names_gotestsum => {
            let Ok(tool) = process::output(go_there().args(["tool", "-n"]).arg(&rest[0])) else { return Ok(None) };
            process::run(Command::new(tool.trim()).args(&rest[1..]).current_dir(&folder)).map(Some)
        }
        _ => Ok(None),
    }
}

/// Whether a word names gotestsum, as in `gotest.tools/gotestsum@latest`.
fn is_gotestsum(word: &str) -> bool {
    crate::launch::program_name(word) == "gotestsum"
}

fn run_with_shims(session: &Session, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(session.work.join("bin")).chain(env::split_paths(&path))).context("PATH")?;
    process::run(Command::new(program).args(arguments).env("PATH", path))
}
