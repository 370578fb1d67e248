//! One call of `cargo test` or `cargo nextest run`.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use cargo_config2::Config;
use itertools::Itertools;
use patchgate_core::{Context, Error, Result, pattern};
use serde::{Deserialize, Serialize};

use super::arguments::{Arguments, Build};
use super::failure::CargoLog;
use super::llvm::{Llvm, PROFILE};
use crate::events::{Begin, Event};
use crate::journal::Unit;
use crate::launch::Launch;
use crate::process;
use crate::runners::compiled;
use crate::session::{self, Session, UNIT};
use crate::watch::{Echo, Stream, watch};

/// Hands the [`Call`] to the stand-ins below. It also shows that cargo is calling itself.
const CALL: &str = "PATCHGATE_CARGO";
const WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";
/// For a build that has failed once, and is run again only to read its errors.
const TIME_TO_FAIL_AGAIN: Duration = Duration::from_secs(120);

/// What the stand-ins and the rig need to know of the call.
#[derive(Default, Serialize, Deserialize)]
pub struct Call {
    pub is_nextest: bool,
    pub build: Build,
    /// The user's own program for starting test binaries, with its arguments. Ours calls it in turn.
    pub runner: Vec<OsString>,
    /// The user's own wrapper for the workspace's compiler.
    wrapper: Option<PathBuf>,
    /// The variables that put our stand-ins for the runner and for rustdoc in place.
    shims: Vec<(String, String)>,
    /// None if nothing is measured.
    pub llvm: Option<Llvm>,
    instrumenting_wrapper: String,
}

impl Call {
    pub fn of(unit: &Unit) -> Result<Self> {
        Self::deserialize(&unit.details).context("the call of cargo")
    }

    /// A test may have cleared it for a cargo of its own.
    pub fn inherited() -> Self {
        env::var(CALL).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    fn prepare(session: &Session, config: &Config, arguments: &Arguments, launch: &mut Launch) -> Result<Self> {
        let build = arguments.build();
        let rustc = |question: &[&str]| {
            let mut rustc = Command::new(config.build.rustc.as_deref().unwrap_or(Path::new("rustc")));
            rustc.envs(build.toolchain.iter().map(|name| ("RUSTUP_TOOLCHAIN", &name[1..])));
            process::output(rustc.args(question))
        };
        let version = rustc(&["-vV"])?;
        let fact = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let mut targets = config.build_target_for_cli(arguments.values("--target")).context("cargo's settings")?;
        if targets.is_empty() {
            targets.push(fact("host: ").to_owned());
        }
        let runner = own_runner(config, arguments, &targets)?;

        let ours = launch.shim(session, "patchgate-rust-test", "cargo:test-binary", None)?;
        let variable =
            |target: &String| format!("CARGO_TARGET_{}_RUNNER", target.replace(['-', '.'], "_").to_uppercase());
        let mut shims = targets.iter().map(|target| (variable(target), ours.clone())).collect_vec();
        let rustdoc = config.build.rustdoc.as_deref().filter(|path| is_the_users(path)).unwrap_or(Path::new("rustdoc"));
        shims.push(("RUSTDOC".into(), launch.shim(session, "patchgate-rustdoc", "cargo:rustdoc", Some(rustdoc))?));

        let own_flags = config.rustflags(&targets[0]).ok().flatten().unwrap_or_default().flags;
        let measures_itself =
            env::var_os(PROFILE).is_some() || own_flags.iter().any(|flag| flag.contains("instrument-coverage"));
        let llvm = if !runner.is_empty() {
            // It may start the tests as another user or on another machine.
            session.warn("no coverage: cargo starts the tests through a runner of the project's own");
            None
        } else if measures_itself {
            None
        } else {
            let tools =
                Path::new(rustc(&["--print", "sysroot"])?.trim()).join("lib/rustlib").join(fact("host: ")).join("bin");
            session.attempt(Llvm::find(&tools, fact("LLVM version: ")))
        };
        Ok(Self {
            is_nextest: arguments.is_nextest,
            build,
            runner,
            wrapper: config.build.rustc_workspace_wrapper.clone().filter(|path| is_the_users(path)),
            shims,
            llvm,
            instrumenting_wrapper: launch.shim(session, "patchgate-rustc", "cargo:rustc", None)?,
        })
    }

    /// Has a cargo start its tests through us. The counters of build scripts go to a folder in `work`.
    pub fn extend(&self, cargo: &mut Command, measures: bool, work: &Path) -> Result<()> {
        cargo.envs(self.shims.iter().cloned()).env(CALL, serde_json::to_string(self).context(CALL)?);
        if measures && self.llvm.is_some() {
            // Unlike RUSTFLAGS this keeps the project's flags and its built dependencies. Its name is part of cargo's
            // fingerprint, so instrumented and plain artifacts live side by side.
            cargo.env(WRAPPER, &self.instrumenting_wrapper).env(PROFILE, work.join("unused/%m.profraw"));
        }
        Ok(())
    }
}

/// If this `collect` runs in the tests of another, the settings hold that one's stand-ins, whose names are ours too.
fn is_the_users(program: &Path) -> bool {
    !program.as_os_str().is_empty() && !program.to_string_lossy().starts_with("patchgate-rust")
}

/// The runner that the user set for these targets. It is an error if ours cannot stand before it.
fn own_runner(config: &Config, arguments: &Arguments, targets: &[String]) -> Result<Vec<OsString>> {
    let names_a_runner = |setting: &String| {
        setting.contains("runner")
            || patchgate_core::files::read_text(setting.as_ref(), 1 << 20).is_ok_and(|text| text.contains("runner"))
    };
    if arguments.values("--config").iter().any(names_a_runner) {
        return Err(Error::new("`--config` sets a runner; set it in .cargo/config.toml or in the environment"));
    }
    let runners: Vec<_> =
        targets.iter().map(|target| config.runner(target)).try_collect().context("cargo's settings")?;
    let words = runners.into_iter().map(|runner| {
        runner
            .filter(|it| is_the_users(&it.path))
            .map(|it| [vec![it.path.into()], it.args].concat())
            .unwrap_or_default()
    });
    words.dedup().exactly_one().map_err(|_| Error::new("its targets have different runners; call cargo once for each"))
}

/// The compiler's command for a crate of the workspace.
pub fn instrument(rustc: &OsString, arguments: &[OsString]) -> Command {
    let wrapper = Call::inherited().wrapper;
    let mut command = Command::new(wrapper.as_ref().map_or(rustc.as_os_str(), |wrapper| wrapper.as_os_str()));
    command.args(wrapper.map(|_| rustc)).args(arguments).args(["-C", "instrument-coverage"]);
    command
}

/// Runs cargo if it runs tests. Other commands are left alone, or `cargo build` would instrument a release.
pub fn run(session: &Session, cargo: &OsString, given: &[OsString]) -> Result<Option<ExitStatus>> {
    if env::var_os(CALL).is_some() {
        return Ok(None);
    }
    let config = Config::load().context("cargo's settings");
    let Some(arguments) = Arguments::read(given, config.as_ref().ok()) else { return Ok(None) };
    let mut launch = Launch::new(cargo, &[], session);
    let prepared = config.and_then(|config| Call::prepare(session, &config, &arguments, &mut launch));
    let call = prepared.as_ref().ok();
    let details = serde_json::to_value(call.unwrap_or(&Call::default())).context(CALL)?;
    session.record(&Event::Begin(Begin { details, ..Begin::here("cargo", cargo, given) }))?;

    let command_with = |words: Vec<OsString>| -> Result<Command> {
        let mut command = Command::new(cargo);
        command.args(words).envs(launch.get("PATH").map(|path| ("PATH", path))).env(UNIT, session::unit());
        call.unwrap_or(&Call::default()).extend(&mut command, true, &session.work).map(|()| command)
    };
    // An excuse and a ranking both need every test's verdict.
    let goes_on = !arguments.chooses_fail_fast();
    let command = command_with(if goes_on { arguments.with_flag("--no-fail-fast") } else { arguments.words.clone() })?;
    let (status, mut log) = run_shown(command)?;

    if let Err(cause) = &prepared {
        session.record(&Event::Cut { reason: format!("cargo's tests could not be watched: {}", cause.message()) })?;
    }
    let has_failed = !status.success() && compiled::has_failed(session, session::unit())?;
    let may_stop = arguments.is_nextest && !goes_on && !arguments.has("--no-fail-fast");
    if has_failed && may_stop && !log.as_ref().is_some_and(|log| nextest_ran_all(log.ending())) {
        session.record(&Event::Cut { reason: "nextest stopped at a failure; give it --no-fail-fast".into() })?;
    }
    if !status.success() && !has_failed && log.is_none() {
        let (command, log) = (command_with(arguments.with_flag("--no-run"))?, log.insert(CargoLog::default()));
        compiled::watch_unseen(command, Instant::now() + TIME_TO_FAIL_AGAIN, |line| log.read(line))?;
    }
    compiled::end_unit(session, "cargo", status, log.as_ref().map_or("", CargoLog::errors))?;
    Ok(Some(status))
}

/// A terminal is left to cargo, for its colours and its progress bar. Then there is no log.
fn run_shown(mut command: Command) -> Result<(ExitStatus, Option<CargoLog>)> {
    if io::stderr().is_terminal() {
        return Ok((process::run(&mut command)?, None));
    }
    let mut log = CargoLog::default();
    let status = watch(command, Echo::Apart, |stream, line| {
        if stream == Stream::Err {
            log.read(line);
        }
    })?;
    Ok((status, Some(log)))
}

/// Its summary says `7 tests run` for a whole run, and `3/7 tests run` for a part.
fn nextest_ran_all(log: &str) -> bool {
    pattern!(SUMMARY, r"(?m)^ +Summary \[.*\] ([0-9/]+) tests? run");
    SUMMARY.captures_iter(log).last().is_some_and(|summary| !summary[1].contains('/'))
}
