//! `cargo test` and nextest: a stand-in for `cargo` adds a compiler wrapper that instruments the workspace, and a
//! target runner through which we start each test binary.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Error, Result};

use super::llvm::{Llvm, PROFILE};
use crate::launch::Launch;
use crate::process;
use crate::runner::AfterRun;
use crate::runner::{Ecosystem, Runner, ShimCall};
use crate::session::Session;

/// Set once a command is extended, since cargo may call itself.
const EXTENDED: &str = "PATCHGATE_CARGO";
const WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";
/// The user's own wrapper, which ours calls in turn.
const OWN_WRAPPER: &str = "PATCHGATE_RUSTC_WRAPPER";

pub struct Cargo;

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Rust
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        program == "cargo-nextest"
            || (program == "cargo" && arguments.iter().any(|word| ["test", "t", "nextest"].contains(&word.as_str())))
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let nextest = [(".config/nextest.toml", "cargo nextest run --workspace")];
        folder
            .join("Cargo.toml")
            .exists()
            .then(|| super::support::command_by_file(folder, &nextest, "cargo test --workspace"))
    }

    fn remedy(&self) -> &'static str {
        "have the script call `cargo test` or `cargo nextest` from the PATH"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        ["cargo", "cargo-nextest"].into_iter().try_for_each(|name| launch.intercept(session, name, "cargo:cargo"))
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        match (call.role, call.session) {
            // Also for a build that a test starts, since cargo shares the artifacts.
            ("rustc", _) => process::run(&mut instrument(call.program, call.arguments)).map(Some),
            (_, None) => Ok(None),
            ("cargo", Some(session)) => command(session, call.program, call.arguments),
            ("rustdoc", Some(session)) => super::libtest::doctests(session, call.program, call.arguments),
            (_, Some(session)) => super::rust_test::test_binary(session, call.program, call.arguments),
        }
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        super::rust_test::finish(after)
    }
}

/// Runs `cargo test` or `cargo nextest`. Other commands are left alone, or `cargo build` would instrument a release.
pub fn command(session: &Session, cargo: &OsString, arguments: &[OsString]) -> Result<Option<ExitStatus>> {
    let takes_value = |at: usize| ["--color", "--config", "-C", "-Z"].iter().any(|flag| arguments[at] == *flag);
    let is_option =
        |at: usize| arguments[at].to_string_lossy().starts_with(['-', '+']) || (at > 0 && takes_value(at - 1));
    let verb = (0..arguments.len()).find(|at| !is_option(*at));
    if env::var_os(EXTENDED).is_some()
        || !verb.is_some_and(|at| ["test", "t", "nextest"].iter().any(|verb| arguments[at] == *verb))
    {
        return Ok(None);
    }
    let mut launch = Launch::new(cargo, arguments, session);
    launch.set(EXTENDED, "1");
    session.attempt(extend(session, &mut launch));
    process::run(&mut launch.command()).map(Some)
}

fn extend(session: &Session, launch: &mut Launch) -> Result<()> {
    let version = process::output(rustc(launch).arg("-vV"))?;
    let fact = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let target = super::support::flag(&launch.arguments, &["--target"]).or(env::var("CARGO_BUILD_TARGET").ok());
    let target = target.as_deref().unwrap_or(fact("host: "));
    let settings = settings(&["config.toml", "config"], ".cargo");
    let sets = |key: &str| settings.iter().any(|file| file.get("build").and_then(|build| build.get(key)).is_some());

    let runner = format!("CARGO_TARGET_{}_RUNNER", target.replace(['-', '.'], "_").to_uppercase());
    let tables = settings.iter().filter_map(|file| file.get("target")?.as_table()).flatten();
    let mut runners = tables.filter(|(_, table)| table.get("runner").is_some()).map(|(name, _)| name);
    // Such a runner usually starts the tests somewhere else, as another user or on another machine.
    if env::var_os(&runner).is_some()
        || runners.any(|name| name == target || (name.starts_with("cfg(") && !is_for_others(name)))
    {
        return Err(Error::new(format!("no reports: cargo is set to start tests for {target} through a runner")));
    }
    let shim = launch.shim(session, "patchgate-rust-test", "cargo:test-binary", None)?;
    launch.set(&runner, shim);
    if !sets("rustdoc") {
        let rustdoc = env::var_os("RUSTDOC").map_or_else(|| "rustdoc".into(), PathBuf::from);
        let shim = launch.shim(session, "patchgate-rustdoc", "cargo:rustdoc", Some(&rustdoc))?;
        launch.set("RUSTDOC", shim);
    }
    run_every_test(launch);

    if sets("rustc-workspace-wrapper") {
        return Err(super::support::no_coverage("cargo's settings name a rustc-workspace-wrapper"));
    }
    let sysroot = process::output(rustc(launch).args(["--print", "sysroot"]))?;
    let tools = Path::new(sysroot.trim()).join("lib/rustlib").join(fact("host: ")).join("bin");
    Llvm::find(&tools, fact("LLVM version: "))?.save(session)?;
    // Unlike RUSTFLAGS this keeps the project's flags and its built dependencies. Its name is part of cargo's
    // fingerprint, so instrumented and plain artifacts live side by side.
    let shim = launch.shim(session, "patchgate-rustc", "cargo:rustc", None)?;
    launch.set(OWN_WRAPPER, env::var_os(WRAPPER).unwrap_or_default());
    launch.set(WRAPPER, shim);
    // Build scripts and test listings write here.
    launch.set(PROFILE, session.work.join("unused/%m.profraw"));
    Ok(())
}

fn rustc(launch: &Launch) -> Command {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(launch.arguments.first().filter(|word| word.to_string_lossy().starts_with('+')));
    rustc
}

/// Whether a `cfg(...)` is one of the usual ones for WebAssembly or bare metal.
fn is_for_others(condition: &str) -> bool {
    !condition.contains("not(") && ["\"wasm", "\"none\""].iter().any(|word| condition.contains(word))
}

/// The settings files that apply here.
fn settings(names: &[&str], folder: &str) -> Vec<toml::Table> {
    let here = env::current_dir().unwrap_or_default();
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = here.ancestors().map(|above| above.join(folder)).chain(home);
    let texts =
        folders.cartesian_product(names).filter_map(|(folder, name)| fs::read_to_string(folder.join(name)).ok());
    texts.filter_map(|text| text.parse().ok()).collect()
}

/// Localization needs the passing tests too, and by default both runners stop at the first failure.
fn run_every_test(launch: &mut Launch) {
    let chosen =
        |text: &str| ["fail-fast", "max-fail", "--ff", "--nff", "--no-run"].iter().any(|word| text.contains(word));
    let nextest = launch.has("nextest");
    let files = settings(&["nextest.toml"], ".config");
    let mut profiles = files.iter().filter_map(|file| file.get("profile")?.as_table()).flatten();
    let profile = super::support::flag(&launch.arguments, &["--profile", "-P"]).or(env::var("NEXTEST_PROFILE").ok());
    let applies = |name: &String| name == "default" || Some(name) == profile.as_ref();
    let configured = nextest && profiles.any(|(name, table)| applies(name) && table.get("fail-fast").is_some());
    let verbs = if nextest { ["run", "r"] } else { ["test", "t"] };
    if let Some(verb) = launch.arguments.iter().position(|word| verbs.iter().any(|verb| word == verb))
        && !configured
        && !launch.arguments.iter().any(|word| chosen(&word.to_string_lossy()))
    {
        launch.arguments.insert(verb + 1, "--no-fail-fast".into());
    }
}

pub fn instrument(rustc: &OsString, arguments: &[OsString]) -> Command {
    let own = env::var_os(OWN_WRAPPER).filter(|own| !own.is_empty());
    let mut command = Command::new(own.as_ref().unwrap_or(rustc));
    command.args(own.map(|_| rustc)).args(arguments).args(["-C", "instrument-coverage"]);
    command
}
