//! `go test`: a stand-in for `go` adds coverage and `-exec`, and through that we start each package's test binary.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, files};
use serde::{Deserialize, Serialize};

use super::go_output::Transcript;
use super::support::flag;
use crate::invocation::Invocation;
use crate::launch::Launch;
use crate::lines::Counts;
use crate::runner::AfterRun;
use crate::runner::{Ecosystem, Runner, ShimCall};
use crate::session::Session;
use crate::solo::Solo;
use crate::watch::{Echo, Stream, watch};
use crate::{process, session, solo};
use patchgate_runs::TestId;

const EXEC: &str = "PATCHGATE_GO_EXEC";
/// The modules under test, a line of path and folder for each.
const MODULES: &str = "PATCHGATE_GO_MODULES";
/// GOFLAGS as the user had it, for tests that run `go` themselves.
const OWN_FLAGS: &str = "PATCHGATE_GOFLAGS";
const ADDED_COVERAGE: &str = "PATCHGATE_GO_COVER";
/// Bytes of passing packages' binaries to keep for a second run.
const MAX_KEPT: u64 = 2 << 30;

pub struct Go;

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Go
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        program == "gotestsum" || (program == "go" && arguments.iter().any(|word| word == "test"))
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        folder.join("go.mod").exists().then(|| "go test ./...".into())
    }

    fn remedy(&self) -> &'static str {
        "have the script call `go` from the PATH, in a module"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        let exec = launch.shim(session, "patchgate-go-test", "go:test-binary", None)?;
        launch.set(EXEC, exec);
        launch.intercept(session, "go", "go:go")
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        match (call.role, call.session) {
            (_, None) => Ok(None),
            ("go", Some(session)) => command(session, call.program, call.arguments),
            (_, Some(session)) => test_binary(session, call.program, call.arguments),
        }
    }

    fn measure_tests(&self, after: &AfterRun) -> Result<()> {
        finish(after)
    }
}

/// Runs `go test`. Other commands are left alone, or `go build` would instrument a release.
pub fn command(session: &Session, go: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let (change_folder, rest) = arguments.split_at(if arguments.len() > 2 && arguments[0] == "-C" { 2 } else { 0 });
    if rest.first().is_none_or(|verb| verb != "test") || rest.iter().any(|word| word == "-c") {
        return Ok(None);
    }
    let ask = |question: &[&str]| process::output(Command::new(go).args(change_folder).args(question));
    let (Ok(own_flags), Ok(modules)) = (ask(&["env", "GOFLAGS"]), ask(&["list", "-m", "-f", "{{.Path}} {{.Dir}}"]))
    else {
        return Ok(None);
    };
    let given: Vec<OsString> = own_flags.split_whitespace().map(Into::into).chain(rest.iter().cloned()).collect();
    let given = |name: &str| flag(&given, &[&format!("-{name}"), &format!("--{name}")]);
    if given("exec").is_some() {
        session.warn("no reports: the command has an -exec of its own");
        return Ok(None);
    }

    // The run's name in the flag keeps go from answering with cached results.
    let run = session.work.file_name().unwrap_or_default().to_string_lossy();
    let mut flags = vec![format!("'-exec={} {run}'", env::var(EXEC).unwrap_or_default())];
    let adds_coverage =
        ["cover", "coverpkg", "covermode", "coverprofile"].into_iter().all(|name| given(name).is_none());
    if adds_coverage {
        let mut patterns =
            modules.lines().filter_map(|line| line.split_once(' ')).map(|(path, _)| format!("{path}/..."));
        flags.push(format!("-coverpkg={}", patterns.join(",")));
    }
    let ours = session.scratch()?.join("cover.out");
    let folder = PathBuf::from(change_folder.last().cloned().unwrap_or_default());
    let profile = match given("coverprofile") {
        Some(theirs) => folder.join(given("outputdir").unwrap_or_default()).join(theirs),
        None => {
            flags.push(format!("'-coverprofile={}'", ours.display()));
            ours
        }
    };
    flags.push(own_flags.trim().to_owned());

    let mut command = Command::new(go);
    command.args(arguments).env("GOFLAGS", flags.join(" ")).env(OWN_FLAGS, own_flags.trim()).env(MODULES, modules);
    command.envs(adds_coverage.then_some((ADDED_COVERAGE, "1")));
    let started = std::time::SystemTime::now() - std::time::Duration::from_secs(1);
    let status = process::run(&mut command)?;
    if fs::metadata(&profile).and_then(|file| file.modified()).is_ok_and(|written| written >= started) {
        session.attempt(fs::copy(&profile, session.report("coverage", "out")).context(profile.display()));
    }
    Ok(Some(status))
}

/// A package's test binary, kept for a second run.
#[derive(Serialize, Deserialize)]
struct Package {
    path: String,
    invocation: Invocation,
    tests: Vec<String>,
}

/// Runs one package's tests. The first word is the run's name.
pub fn test_binary(session: &Session, _run: &OsString, words: &[OsString]) -> Result<Option<ExitStatus>> {
    let Some((program, arguments)) = words.split_first() else { return Ok(None) };
    let mut invocation = Invocation::here(program, arguments)?;
    invocation.variables.push(("GOFLAGS".into(), env::var_os(OWN_FLAGS).unwrap_or_default()));
    let path = import_path(&invocation.folder);

    let verbose = flag(arguments, &["-test.v"]).is_some_and(|value| value != "false");
    let mut command = invocation.bare();
    // Flags after the first other word would be ignored.
    command.args((!verbose).then_some("-test.v=true")).args(arguments.iter().filter(|word| *word != "-test.v=false"));
    let mut transcript = Transcript::new(session, &path, verbose, env::var_os(ADDED_COVERAGE).is_some());
    let status = watch(command, Echo::Never, |_, line| Stream::Out.write(&transcript.read(line)))?;
    let tests = transcript.finish(status.success())?;

    let kept = session.work.join("go");
    let sizes = fs::read_dir(&kept).into_iter().flatten().filter_map(|file| Some(file.ok()?.metadata().ok()?.len()));
    if !status.success() || sizes.sum::<u64>() < MAX_KEPT {
        // go deletes its own copy as soon as we return.
        let copy = kept.join(format!("{}.test{}", std::process::id(), env::consts::EXE_SUFFIX));
        let keep = || fs::hard_link(program, &copy).or_else(|_| fs::copy(program, &copy).map(drop));
        if session.attempt(fs::create_dir_all(&kept).and_then(|()| keep()).context(copy.display())).is_some() {
            invocation.program = copy;
            session.append("units", &Package { path, invocation, tests })?;
        }
    }
    Ok(Some(status))
}

fn import_path(folder: &Path) -> String {
    let modules = env::var(MODULES).unwrap_or_default();
    let inside = modules.lines().filter_map(|line| {
        let (module, top) = line.split_once(' ')?;
        Some((module, folder.strip_prefix(fs::canonicalize(top).ok()?).or(folder.strip_prefix(top)).ok()?))
    });
    match inside.min_by_key(|(_, rest)| rest.iter().count()) {
        Some((module, rest)) => {
            [module.into()].into_iter().chain(rest.iter().map(|part| part.to_string_lossy())).join("/")
        }
        None => folder.display().to_string(),
    }
}

pub fn finish(after: &AfterRun) -> Result<()> {
    let session = after.session;
    if !after.journal.has_failures() {
        return Ok(());
    }
    let packages: Vec<Package> = session::records(&session.work.join("units"))?.flatten().collect();
    let tests = packages.iter().flat_map(|package| {
        package.tests.iter().map(move |name| Test { id: TestId::new(&package.path, name), package })
    });
    solo::measure(after, tests.collect())
}

struct Test<'a> {
    id: TestId,
    package: &'a Package,
}

impl Solo for Test<'_> {
    fn id(&self) -> &TestId {
        &self.id
    }

    fn command(&self, scratch: &Path) -> Option<Command> {
        let Invocation { arguments, .. } = &self.package.invocation;
        // Whatever selects, repeats or writes is left out; the project's own flags stay.
        let kept = |word: &&OsString| {
            let word = word.to_string_lossy();
            !word.starts_with("-test.") || ["-test.short", "-test.timeout"].iter().any(|name| word.starts_with(name))
        };
        let pattern = self.id.name.split('/').map(|part| format!("^{}$", regex::escape(part))).join("/");
        let mut command = self.package.invocation.bare();
        command.arg(format!("-test.run={pattern}")).env_remove("GOCOVERDIR");
        command.arg(format!("-test.coverprofile={}", scratch.join("cover.out").display()));
        command.args(arguments.iter().filter(kept));
        Some(command)
    }

    fn counts(&self, scratch: &Path) -> Result<Counts> {
        let mut counts = Counts::default();
        // A test that panics writes no profile.
        let profile = fs::read(scratch.join("cover.out")).unwrap_or_default();
        for (path, first, last) in files::decode(&profile).lines().filter_map(block_that_ran) {
            counts.file(path).extend((first..=last).map(|line| (line, 1)));
        }
        Ok(counts)
    }
}

/// The file and lines of `path:12.5,14.2 STATEMENTS COUNT`.
fn block_that_ran(line: &str) -> Option<(&str, u32, u32)> {
    let (path, block) = line.rsplit_once(':').filter(|_| !line.ends_with(" 0"))?;
    let (first, _, last, ..) = block.split(['.', ',', ' ']).map(str::parse).next_tuple::<(_, _, _, _)>()?;
    Some((path, first.ok()?, last.ok()?))
}
