//! What Python's runners share: a hook that every Python loads through `PYTHONPATH`, and a rig that knows its caches.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use patchgate_core::{Result, files};
use patchgate_git::Repo;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::python_shims;
use crate::launch::{Launch, PATH_SEPARATOR};
use crate::project::Project;
use crate::replay::Replay;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::session::Session;
use patchgate_core::paths::relative;

pub const REMEDY: &str =
    "let PYTHONPATH and the PATCHGATE_* variables reach it, and start Python 3.8 or later, without -E or -I";

/// Names the list of the project's Python files, by which the hook knows them when they are installed.
const FILES: &str = "PATCHGATE_PYTHON_FILES";
const CACHE_FOLDER: &str = "__pycache__";

macro_rules! modules {
    ($($name:literal),*) => {
        [$((concat!("python/", $name, ".py"), include_str!(concat!("../hooks/python/", $name, ".py")))),*]
    };
}

const HOOK: &[(&str, &str)] = &modules![
    "sitecustomize",
    "patchgate_hook/__init__",
    "patchgate_hook/imports",
    "patchgate_hook/journal",
    "patchgate_hook/meter",
    "patchgate_hook/places",
    "patchgate_hook/pytest_names",
    "patchgate_hook/pytest_plugin",
    "patchgate_hook/pytest_trial",
    "patchgate_hook/recorder",
    "patchgate_hook/redirect",
    "patchgate_hook/report",
    "patchgate_hook/run",
    "patchgate_hook/server",
    "patchgate_hook/settings",
    "patchgate_hook/startup",
    "patchgate_hook/statements",
    "patchgate_hook/trial",
    "patchgate_hook/twins",
    "patchgate_hook/unittest_hook",
    "patchgate_hook/unittest_run"
];

pub fn prepare(session: &Session, launch: &mut Launch) -> Result<()> {
    let list = session.work.join("python-files");
    if list.exists() {
        return Ok(());
    }
    session.install(HOOK)?;
    let sources = Project::at(&session.root).files.into_iter().filter(|path| path.ends_with(".py")).join("\n");
    files::write_atomically(&list, sources.as_bytes())?;
    launch.set(FILES, list);
    // Python loads only the first `sitecustomize`. Ours loads the next.
    let folder = session.hooks.join("python");
    let search = [folder.clone().into()].into_iter().chain(launch.get("PYTHONPATH")).collect_vec();
    launch.set("PYTHONPATH", search.join(OsStr::new(PATH_SEPARATOR)));
    python_shims::add(session, launch, &folder)
}

/// The module that `python -m` or `coverage run -m` is asked to run, and its arguments.
pub fn module_run_by<'a>(program: &str, arguments: &'a [String]) -> Option<(&'a str, &'a [String])> {
    if !["python", "pypy", "coverage"].iter().any(|name| program.starts_with(name)) && program != "py" {
        return None;
    }
    let at = arguments.iter().position(|word| word == "-m")?;
    let (module, rest) = arguments[at + 1..].split_first()?;
    module_run_by(module, rest).or(Some((module, rest)))
}

/// Replays a runner. In a copy it tells the hook which files differ from the checkout's.
pub struct PythonRig<'a> {
    site: Site<'a>,
    replay: Replay<'a>,
    /// None before the first trial.
    differing: Option<BTreeSet<String>>,
}

impl<'a> PythonRig<'a> {
    pub fn new(site: Site<'a>, replay: Replay<'a>) -> Self {
        Self { site, replay, differing: None }
    }

    fn prepare_copy(&mut self, trial: &Trial) -> Result<()> {
        let (checkout, copy) = (&self.site.session.root, self.site.root);
        let mut differing = self.differing.take().unwrap_or_else(|| {
            let all = files_of_either(checkout, copy);
            let differing: BTreeSet<_> = all.into_par_iter().filter(|name| differs(checkout, copy, name)).collect();
            // Another rig may have compiled an earlier version.
            remove_caches(copy);
            differing
        });
        for name in trial.edited {
            forget_bytecode(&copy.join(name));
            if differs(checkout, copy, name) {
                differing.insert(name.clone());
            } else {
                differing.remove(name);
            }
        }
        let names = self.differing.insert(differing).iter().join("\n");
        files::write_atomically(&trial.session.work.join("differing"), names.as_bytes())?;
        files::write_atomically(&trial.session.work.join("checkout"), checkout.to_string_lossy().as_bytes())
    }
}

impl Rig for PythonRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        if self.site.is_copy() {
            self.prepare_copy(trial)?;
        }
        self.replay.run(trial)
    }
}

fn files_of_either(checkout: &Path, copy: &Path) -> BTreeSet<String> {
    let uncommitted = Repo::open(checkout).and_then(|repo| repo.uncommitted()).unwrap_or_default();
    let walk = WalkDir::new(copy).into_iter();
    let entries =
        walk.filter_entry(|entry| ![".git", "node_modules", CACHE_FOLDER].map(OsStr::new).contains(&entry.file_name()));
    let in_copy = entries.flatten().filter(|entry| entry.file_type().is_file()).map(|it| relative(copy, it.path()));
    in_copy.chain(Project::at(checkout).files).chain(uncommitted.into_iter().map(|file| file.path)).collect()
}

fn differs(checkout: &Path, copy: &Path, name: &str) -> bool {
    fs::read(checkout.join(name)).ok() != fs::read(copy.join(name)).ok()
}

fn remove_caches(copy: &Path) {
    for entry in WalkDir::new(copy).into_iter().flatten() {
        if entry.file_type().is_dir() && entry.file_name() == CACHE_FOLDER {
            // A cache that stays could only be in a folder that the tests made read-only.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Python trusts compiled code whose source has the same size and the same time in whole seconds.
fn forget_bytecode(source: &Path) {
    let (Some(folder), Some(stem)) = (source.parent(), source.file_stem()) else { return };
    let prefix = format!("{}.", stem.display());
    for compiled in fs::read_dir(folder.join(CACHE_FOLDER)).into_iter().flatten().flatten() {
        if compiled.file_name().to_string_lossy().starts_with(&prefix) {
            let _ = fs::remove_file(compiled.path());
        }
    }
}
