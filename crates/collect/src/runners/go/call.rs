//! One call of `go test`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{coverage, flags};
use crate::events::{Begin, Event};
use crate::journal::Unit;
use crate::process;
use crate::runners::compiled;
use crate::session::{self, Session, UNIT};
use crate::watch::{Echo, Stream, Tail, watch};

/// Hands the [`Call`] to each package's stand-in.
const CALL: &str = "PATCHGATE_GO";
/// The first release with `-test.v=test2json`: <https://go.dev/doc/go1.20#go-command>
const OLDEST_MINOR: u32 = 20;

/// What the packages and the rig need to know of the call.
#[derive(Serialize, Deserialize)]
pub struct Call {
    /// The modules under test.
    pub modules: Vec<Module>,
    pub settings: Settings,
    pub build_flags: Vec<String>,
    /// The user's own program for starting test binaries, with its arguments.
    pub exec: Vec<String>,
    /// Coverage is ours, so its line is hidden.
    pub adds_coverage: bool,
    /// gotestsum is running failed tests again.
    pub is_retry: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Module {
    pub path: String,
    pub folder: PathBuf,
}

/// What `go env` says.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Settings {
    pub goflags: String,
    pub goroot: PathBuf,
    goversion: String,
    goos: String,
    goarch: String,
    gohostos: String,
    gohostarch: String,
}

impl Call {
    pub fn of(unit: &Unit) -> Result<Self> {
        Self::deserialize(&unit.details).context("the call of `go test`")
    }

    pub fn inherited() -> Result<Self> {
        serde_json::from_str(&env::var(CALL).unwrap_or_default()).context(CALL)
    }

    fn ask(go: &OsString, folder: &Path, arguments: &[OsString]) -> Result<Self> {
        let ask = |question: &[&str]| process::output(Command::new(go).current_dir(folder).args(question));
        let names = ["GOFLAGS", "GOROOT", "GOVERSION", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH"];
        let settings: Settings =
            serde_json::from_str(&ask(&[&["env", "-json"], &names[..]].concat())?).context("go env")?;
        if settings.minor_version().is_some_and(|minor| minor < OLDEST_MINOR) {
            return Err(Error::new(format!("no reports: it takes Go 1.{OLDEST_MINOR} or later")));
        }
        // If go.mod is broken, `go test` says so itself.
        let listed = ask(&["list", "-m", "-f", "{{.Path}} {{.Dir}}"]).unwrap_or_default();
        let modules = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, folder)| !folder.is_empty());
        let modules = modules.map(|(path, folder)| Module { path: path.into(), folder: folder.into() }).collect_vec();

        let given = settings.with_defaults(arguments);
        let own_exec = flags::value(&given, "exec").map(|exec| flags::split_quoted(&exec));
        let exec = own_exec.unwrap_or_else(|| settings.exec_for_other_systems());
        let has_coverage =
            ["cover", "coverpkg", "covermode", "coverprofile"].iter().any(|it| flags::value(&given, it).is_some());
        let adds_coverage = !has_coverage && !modules.is_empty() && can_measure(&given, &exec);
        let build_flags = flags::of_the_build(flags::for_go(arguments));
        Ok(Self { modules, settings, build_flags, exec, adds_coverage, is_retry: is_gotestsums_retry(arguments) })
    }

    /// The flag that measures every package of the modules.
    pub fn cover_all(&self) -> String {
        format!("-coverpkg={}", self.modules.iter().map(|module| format!("{}/...", module.path)).join(","))
    }

    /// The import path of the package in `folder`.
    pub fn import_path(&self, folder: &Path) -> String {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let package = real(folder);
        let owners =
            self.modules.iter().filter_map(|module| Some((module, package.strip_prefix(real(&module.folder)).ok()?)));
        match owners.min_by_key(|(_, rest)| rest.iter().count()) {
            Some((module, rest)) => [module.path.as_str().into()]
                .into_iter()
                .chain(rest.iter().map(|part| part.to_string_lossy()))
                .join("/"),
            None => folder.display().to_string(),
        }
    }

    /// Where a file lies that Go's coverage names by its package's import path.
    pub fn locate(&self, file: &str) -> PathBuf {
        let owners = self
            .modules
            .iter()
            .filter_map(|module| Some((module, file.strip_prefix(&module.path)?.strip_prefix('/')?)));
        owners.min_by_key(|(_, rest)| rest.len()).map_or_else(|| file.into(), |(module, rest)| module.folder.join(rest))
    }
}

impl Settings {
    fn minor_version(&self) -> Option<u32> {
        self.goversion.strip_prefix("go1.")?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }

    /// The flags that go heeds: those of GOFLAGS, and then these.
    pub fn with_defaults(&self, arguments: &[OsString]) -> Vec<OsString> {
        let defaults = flags::split_quoted(&self.goflags).into_iter().map(OsString::from);
        defaults.chain(flags::for_go(arguments).iter().cloned()).collect()
    }

    /// The `-exec` that go assumes: <https://pkg.go.dev/cmd/go#hdr-Compile_and_run_Go_program>
    fn exec_for_other_systems(&self) -> Vec<String> {
        let is_foreign = self.goos != self.gohostos || self.goarch != self.gohostarch;
        let program = format!("go_{}_{}_exec", self.goos, self.goarch);
        Vec::from_iter(Some(program).filter(|program| is_foreign && which::which(program).is_ok()))
    }
}

/// go refuses to fuzz with coverage, and counters would slow a benchmark. Behind the user's `-exec` a binary may be
/// unable to write them, and would fail.
fn can_measure(given: &[OsString], exec: &[String]) -> bool {
    exec.is_empty() && ["fuzz", "bench"].iter().all(|name| flags::value(given, name).is_none())
}

/// gotestsum selects a test again with `-test.run=^NAME$`: `goTestRunFlagForTestCase` in
/// <https://github.com/gotestyourself/gotestsum/blob/main/cmd/rerunfails.go>
fn is_gotestsums_retry(arguments: &[OsString]) -> bool {
    let parent_retries = || {
        let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        let with_command = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, with_command);
        let parent = system.process(own)?.parent()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[parent]), false, with_command);
        let is_the_flag = |word: &OsString| word.to_string_lossy().split('=').next() == Some("--rerun-fails");
        Some(system.process(parent)?.cmd().iter().any(is_the_flag))
    };
    arguments.iter().any(|word| word.to_string_lossy().starts_with("-test.run=^")) && parent_retries() == Some(true)
}

/// Runs `go test` with these arguments in `folder`, unless they run no tests.
pub fn run(session: &Session, go: &OsString, folder: &Path, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let for_go = flags::for_go(arguments);
    if ["c", "n", "list", "h", "help"].iter().any(|name| flags::is_on(for_go, name)) {
        return Ok(None);
    }
    let Some(call) = session.attempt(Call::ask(go, folder, arguments)) else { return Ok(None) };
    let details = serde_json::to_value(&call).context(CALL)?;
    let mut command = Command::new(go);
    command.current_dir(folder).env(UNIT, session::unit()).env(CALL, details.to_string());
    // With `-exec`, go never answers from its cache of results.
    command.arg("test").arg(flags::exec_through("go:test-binary")?);
    command.args(call.adds_coverage.then(|| call.cover_all()));

    let given = call.settings.with_defaults(arguments);
    let profile = match flags::value(&given, "coverprofile") {
        Some(theirs) => Some(folder.join(flags::value(&given, "outputdir").unwrap_or_default()).join(theirs)),
        None if can_measure(&given, &call.exec) => {
            let ours = session.scratch()?.join("cover.out");
            command.arg("-coverprofile").arg(&ours);
            Some(ours)
        }
        None => {
            session.warn("no coverage: add -coverprofile to a `go test` with -exec or -bench, if it can write one");
            None
        }
    };
    command.args(flags::without(for_go, "exec")).args(&arguments[for_go.len()..]);

    let mut begin = Begin::here("go", go, &[&["test".into()], arguments].concat());
    (begin.folder, begin.details) = (begin.folder.join(folder).components().collect(), details);
    session.record(&Event::Begin(begin))?;
    // File times are coarser than the clock.
    let started = SystemTime::now() - Duration::from_secs(1);
    let mut log = BuildLog::default();
    let status = watch(command, Echo::Apart, |stream, line| log.read(stream, &String::from_utf8_lossy(line)))?;

    let is_new = |path: &PathBuf| fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|time| time >= started);
    if let Some(profile) = profile.filter(is_new) {
        session
            .attempt(coverage::of_profile(&profile, |file| call.locate(file)).and_then(|counts| counts.write(session)));
    }
    if !status.success() {
        log.errors().iter().try_for_each(|error| session.record(error))?;
        if flags::is_on(&given, "failfast") {
            session.record(&Event::Cut { reason: "`go test -failfast` starts no tests after a failure".into() })?;
        }
    }
    compiled::end_unit(session, "go test", status, log.text.text())?;
    Ok(Some(status))
}

/// What go itself printed, as opposed to the tests.
#[derive(Default)]
struct BuildLog {
    text: Tail,
    /// The packages that could not be tested.
    unbuilt: Vec<String>,
}

impl BuildLog {
    fn read(&mut self, stream: Stream, line: &str) {
        /// A line of `-json`, which has the compiler's output from Go 1.24.
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Framed {
            action: String,
            output: String,
            test: Option<String>,
        }
        if stream == Stream::Err {
            return self.text.push(line);
        }
        let is_of_interest = line.starts_with('{') && (line.contains("\"build-output\"") || line.contains(" failed]"));
        match is_of_interest.then(|| serde_json::from_str::<Framed>(line).ok()).flatten() {
            Some(framed) if framed.action == "build-output" => self.text.push(&framed.output),
            Some(framed) if framed.test.is_none() => self.unbuilt.extend(unbuilt_package(&framed.output)),
            _ => self.unbuilt.extend(unbuilt_package(line)),
        }
    }

    /// go heads each package's errors with `# PACKAGE`. One broken package keeps all that import it from building.
    fn errors(&self) -> Vec<Event> {
        let Some(first) = self.unbuilt.first() else { return Vec::new() };
        // A second heading, in brackets, names the tool.
        let lines = self.text.text().lines().filter(|line| !line.starts_with("# ["));
        let text = format!("\n{}", lines.format("\n"));
        let errors = text.split("\n# ").skip(1).filter_map(|block| {
            let (heading, said) = block.trim_end().split_once('\n')?;
            // With coverage, a syntax error is met first by `go tool cover`, which logs the time and the file before it.
            let logged = said.split_once(" cover: ").and_then(|(_, logged)| logged.split_once(".go: "));
            let said = logged.map_or(said, |(_, error)| error);
            Some(Event::Error { name: heading.split(' ').next()?.to_owned(), text: said.to_owned() })
        });
        let errors = errors.collect_vec();
        if errors.is_empty() {
            vec![Event::Error { name: first.clone(), text: text.trim().to_owned() }]
        } else {
            errors
        }
    }
}

fn unbuilt_package(line: &str) -> Option<String> {
    let (package, cause) = line.trim_end().strip_prefix("FAIL\t")?.split_once(' ')?;
    ["[build failed]", "[setup failed]"].contains(&cause).then(|| package.to_owned())
}
