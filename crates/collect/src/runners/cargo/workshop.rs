//! Builds the tests of a copy of the project, in a build folder of its own that lasts from trial to trial.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use patchgate_core::{Context, Result};
use serde::Deserialize;
use tempfile::TempDir;

use super::call::Call;
use super::failure::CargoLog;
use super::seed;
use super::suite::{GRAB, Suite};
use crate::events::Event;
use crate::invocation::Invocation;
use crate::launch::program_name;
use crate::rig::{Site, Trial};
use crate::runners::compiled::{self, watch_unseen};
use crate::runners::support::flag;
use crate::session;

/// Variables for the toolchain and its caches, which may lie inside the checkout and have no twin in a copy.
pub const TOOLCHAIN: &[&str] = &["CARGO", "CARGO_HOME", "RUSTC", "RUSTC_WRAPPER", "RUSTUP_HOME", "SCCACHE_DIR"];

pub enum Built {
    /// The copy's suites, by the class names of the first run's. One that the copy lacks is left out.
    Suites(HashMap<String, Suite>),
    /// The error is in the trial's journal.
    Broken,
    TimedOut,
}

/// What `cargo metadata` says: <https://doc.rust-lang.org/cargo/commands/cargo-metadata.html#json-format>
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

impl Target {
    fn flag(&self) -> String {
        let named =
            ["bin", "test", "bench", "example"].into_iter().find(|kind| self.kind.iter().any(|own| own == kind));
        named.map_or("--lib".into(), |kind| format!("--{kind}={}", self.name))
    }
}

/// A line of `--message-format=json` about a crate that was built.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
}

pub struct Workshop<'a> {
    site: Site<'a>,
    folder: TempDir,
    is_seeded: bool,
}

impl<'a> Workshop<'a> {
    pub fn new(site: Site<'a>) -> Result<Self> {
        let folder = tempfile::tempdir_in(&site.session.work).context(site.session.work.display())?;
        Ok(Self { site, folder, is_seeded: false })
    }

    fn cargo(&self, call: &Call) -> Command {
        let first = &self.site.unit.invocation;
        let mut cargo = compiled::moved(self.site, first, TOOLCHAIN);
        if program_name(&cargo.program.to_string_lossy()) != "cargo" {
            cargo.program = compiled::on_path(first, "cargo").unwrap_or("cargo".into());
        }
        let mut command = cargo.bare();
        command
            .args(&call.build.toolchain)
            .env("CARGO_INCREMENTAL", "1")
            .env("CARGO_BUILD_BUILD_DIR", self.folder.path());
        command
    }

    /// Builds the copy's twins of these suites. cargo starts each through our stand-in, which only notes how.
    pub fn build(&mut self, call: &Call, wanted: &[&Suite], trial: &Trial) -> Result<Built> {
        let mut metadata = self.cargo(call);
        metadata.args(["metadata", "--format-version=1", "--no-deps"]);
        let manifest = flag(&self.site.unit.invocation.arguments, &["--manifest-path"]);
        metadata.args(manifest.map(|path| self.site.relocate(format!("--manifest-path={path}"))));
        let mut workspace = None;
        if let Some(failure) = run(metadata, trial, |line| workspace = serde_json::from_slice(line).ok())? {
            return Ok(failure);
        }
        let workspace: Workspace = workspace.ok_or("it printed no workspace").context("cargo metadata")?;
        self.prepare(&workspace, wanted)?;

        let targets = workspace.packages.iter().flat_map(|package| &package.targets).collect_vec();
        let root_of = |suite: &Suite| suite.sources.first().map(|root| PathBuf::from(self.site.relocate(root)));
        let flags = wanted.iter().filter(|suite| !suite.is_doctests).filter_map(|suite| match root_of(suite) {
            Some(root) => targets.iter().find(|target| target.src_path == root).map(|target| target.flag()),
            None => Some("--tests".to_owned()),
        });
        // cargo takes `--doc` only by itself.
        let doctests = Vec::from_iter(wanted.iter().any(|suite| suite.is_doctests).then(|| "--doc".to_owned()));
        let grabbed = tempfile::tempdir_in(&trial.session.work).context(trial.session.work.display())?;
        let programs = targets.iter().filter(|target| target.kind == ["bin"]);
        let mut leaks =
            programs.filter_map(|target| compiled::on_path(&self.site.unit.invocation, &target.name)).collect_vec();
        for flags in [flags.unique().collect_vec(), doctests].iter().filter(|flags| !flags.is_empty()) {
            let command = self.cargo_test(call, flags, grabbed.path(), trial)?;
            if let Some(failure) = run(command, trial, |line| leaks.extend(self.leak_in(line)))? {
                return Ok(failure);
            }
        }
        leaks.iter().try_for_each(|path| trial.session.record(&Event::Leak { path: path.display().to_string() }))?;

        let found: Vec<Suite> = session::records(grabbed.path())?.try_collect()?;
        let twins = wanted.iter().filter_map(|first| {
            let is_twin = |suite: &&Suite| match root_of(first) {
                Some(root) => suite.sources.first() == Some(&root),
                None => suite.classname == first.classname,
            };
            Some((first.classname.clone(), self.started_like(first, found.iter().find(is_twin)?)))
        });
        Ok(Built::Suites(twins.collect()))
    }

    /// Gives the copy the checkout's versions of its dependencies, and those compiled.
    fn prepare(&mut self, workspace: &Workspace, wanted: &[&Suite]) -> Result<()> {
        let inside = workspace.workspace_root.strip_prefix(self.site.root).unwrap_or(Path::new(""));
        let (lock_file, twin) =
            (self.site.session.root.join(inside).join("Cargo.lock"), workspace.workspace_root.join("Cargo.lock"));
        // A library often has git ignore its lock file.
        if lock_file.exists() && !twin.exists() {
            fs::copy(&lock_file, &twin).context(twin.display())?;
        }
        if !std::mem::replace(&mut self.is_seeded, true) {
            let first_run: Vec<Suite> = compiled::kept_by(self.site)?;
            let binary = wanted.iter().copied().chain(&first_run).find(|suite| !suite.is_doctests);
            let seeded = binary.map(|suite| {
                seed::seed(&suite.invocation.program, &seed::dependencies(&lock_file), self.folder.path())
            });
            // cargo compiles whatever is missing.
            seeded.and_then(Result::err).inspect(|error| tracing::debug!("dependencies were not reused: {error}"));
        }
        Ok(())
    }

    fn cargo_test(&self, call: &Call, targets: &[String], grabbed: &Path, trial: &Trial) -> Result<Command> {
        let mut command = self.cargo(call);
        // The same packages are selected, since together they decide each one's features.
        let flags = call.build.features.iter().chain(&call.build.others);
        command.arg("test").args(flags.map(|word| self.site.relocate(word))).args(targets);
        command
            .args(["--message-format=json-render-diagnostics", "--target-dir"])
            .arg(self.folder.path())
            .env(GRAB, grabbed);
        call.extend(&mut command, trial.with_lines, self.folder.path()).map(|()| command)
    }

    /// A package that a manifest names by its absolute path in the checkout.
    fn leak_in(&self, message: &[u8]) -> Option<PathBuf> {
        let Artifact { package_id, manifest_path } = serde_json::from_slice(message).ok()?;
        let is_in_checkout =
            manifest_path.starts_with(&self.site.session.root) && !manifest_path.starts_with(self.site.root);
        (package_id.contains("path+file:") && is_in_checkout).then_some(manifest_path)
    }

    /// The copy's suite with the first run's name and arguments, and with what nextest added to its environment.
    fn started_like(&self, first: &Suite, twin: &Suite) -> Suite {
        let programs = twin.invocation.program.ancestors().nth(2).unwrap_or(self.folder.path());
        let nextests =
            first.invocation.variables.iter().filter(|(name, _)| name.to_string_lossy().starts_with("NEXTEST"));
        let nextests = nextests.map(|(name, value)| match Path::new(value).file_name() {
            Some(program) if name.to_string_lossy().contains("_BIN_EXE_") => {
                (name.clone(), programs.join(program).into())
            }
            _ => (name.clone(), self.site.relocate(value)),
        });
        let own = twin.invocation.variables.iter().filter(|(name, _)| name != GRAB).cloned();
        let mut arguments = first.harness_arguments();
        if twin.is_doctests {
            let passed_on = arguments.into_iter().flat_map(|word| ["--test-args".into(), word]);
            arguments = twin.invocation.arguments.iter().cloned().chain(passed_on).collect();
        }
        let invocation = Invocation { arguments, variables: own.chain(nextests).collect(), ..twin.invocation.clone() };
        let runner = twin.runner.iter().map(|word| self.site.relocate(word)).collect();
        Suite { classname: first.classname.clone(), invocation, runner, ..twin.clone() }
    }
}

/// Runs cargo, and hands over each line of JSON. Returns what went wrong, if anything did.
fn run(command: Command, trial: &Trial, mut on_json: impl FnMut(&[u8]) + Send) -> Result<Option<Built>> {
    let (mut log, mut json) = (CargoLog::default(), Vec::new());
    let status = watch_unseen(command, trial.deadline, |piece| {
        if json.is_empty() && !piece.starts_with(b"{") {
            return log.read(piece);
        }
        // A long line comes in pieces.
        json.extend(piece);
        if piece.ends_with(b"\n") {
            on_json(&std::mem::take(&mut json));
        }
    })?;
    match status {
        None => Ok(Some(Built::TimedOut)),
        Some(status) if status.success() => Ok(None),
        Some(_) => {
            trial.session.record(&Event::Error { name: "cargo".into(), text: log.errors().to_owned() })?;
            Ok(Some(Built::Broken))
        }
    }
}
