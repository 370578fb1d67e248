//! Builds a copy's packages, for tests that import them through their `dist/`. The checkout's are of other code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::{Context, Result};
use regex::Regex;
use serde::Deserialize;

use crate::events::Event;
use crate::group;
use crate::journal::Journal;
use crate::rig::{Completion, Site, Trial};
use crate::session::INSIDE;
use patchgate_core::paths::relative;

const OUTPUT_FOLDERS: &[&str] = &["build", "cjs", "dist", "distribution", "es", "esm", "lib", "out"];

/// How Node, Jest and Vite say that an import leads nowhere.
static UNRESOLVED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("Cannot find (module|package)|Failed to (resolve|load url)").expect("the pattern is valid")
});

pub struct Builds<'a> {
    site: Site<'a>,
    /// The folders of the packages that hold the tests.
    tested: BTreeSet<PathBuf>,
    /// What to build next if an import fails: first what those depend on, then they themselves. The next is last.
    stages: Vec<Vec<PathBuf>>,
    /// Each comes after those that it depends on.
    packages: Vec<Package>,
}

struct Package {
    folder: PathBuf,
    is_current: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    scripts: BTreeMap<String, String>,
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
}

impl Manifest {
    fn of(folder: &Path) -> Self {
        let text = files::read_text(&folder.join("package.json"), MIB).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }
}

impl<'a> Builds<'a> {
    pub fn new(site: Site<'a>) -> Self {
        let mut builds = Self { site, tested: BTreeSet::new(), stages: Vec::new(), packages: Vec::new() };
        if !site.is_copy() {
            return builds;
        }
        let test_files = site.unit.cases().map(|case| &case.id.classname).dedup().map(|file| site.root.join(file));
        builds.tested = test_files.filter_map(|file| package_of(&file, site.root)).collect();
        let (mut seen, mut dependencies) = (BTreeSet::new(), Vec::new());
        for package in &builds.tested {
            add_dependencies(package, site.root, &mut seen, &mut dependencies);
        }
        builds.tested.retain(|package| !dependencies.contains(package));
        for mut stage in [builds.tested.iter().cloned().collect(), dependencies] {
            stage.retain(|package| lacks_build(site, package));
            builds.stages.extend(Some(stage).filter(|stage| !stage.is_empty()));
        }
        builds
    }

    /// Takes on more packages if a trial could not resolve an import, and says whether it did.
    pub fn add_for(&mut self, journal: &Journal) -> bool {
        let of_tests = journal.cases().filter_map(|case| case.failure.as_deref());
        let mut failures = journal.errors().map(|error| &error.failure).chain(of_tests);
        let stage = self.stages.pop_if(|_| failures.any(|failure| UNRESOLVED.is_match(&failure.text)));
        let Some(folders) = stage else { return false };
        self.packages.extend(folders.into_iter().map(|folder| Package { folder, is_current: false }));
        true
    }

    /// A package may bundle any file but those of the packages that depend on it.
    pub fn note_edits(&mut self, edited: &[String]) {
        for path in edited {
            let owner = package_of(&self.site.root.join(path), self.site.root);
            let dependent = owner.filter(|owner| self.tested.contains(owner) && owner != self.site.root);
            for package in &mut self.packages {
                package.is_current &= dependent.as_ref().is_some_and(|dependent| *dependent != package.folder);
            }
        }
    }

    pub fn are_due(&self) -> bool {
        self.packages.iter().any(|package| !package.is_current)
    }

    /// Builds what is not current. If a build fails, that is how the trial ends.
    pub fn run(&mut self, trial: &Trial) -> Result<Option<Completion>> {
        let mut invocation = self.site.invocation();
        invocation.program = which::which("npm").context("cannot find npm, to build a copy of the project")?;
        invocation.arguments = vec!["run".into(), "build".into()];
        // These are the flags of the package manager that started the tests, such as --workspaces.
        invocation.variables.retain(|(name, _)| !name.to_string_lossy().starts_with("npm_"));
        for package in self.packages.iter_mut().filter(|package| !package.is_current) {
            let mut command = invocation.command();
            // The copy's packages are links to the checkout's, which pnpm must not set about repairing.
            command
                .current_dir(&package.folder)
                .env(INSIDE, "build")
                .env("pnpm_config_verify_deps_before_run", "false");
            let Some(status) = group::quietly(command, trial.deadline)? else { return Ok(Some(Completion::TimedOut)) };
            if !status.success() {
                let name = relative(self.site.root, &package.folder.join("package.json"));
                trial.session.record(&Event::Error { name, text: "its script `build` failed".into() })?;
                return Ok(Some(Completion::InTime));
            }
            package.is_current = true;
        }
        Ok(None)
    }
}

/// Whether the package has been built in the checkout, and can be in the copy.
fn lacks_build(site: Site, package: &Path) -> bool {
    let original = site.session.root.join(relative(site.root, package));
    let lacks = |output: &&str| original.join(output).is_dir() && !package.join(output).exists();
    OUTPUT_FOLDERS.iter().any(lacks) && Manifest::of(package).scripts.contains_key("build")
}

fn package_of(file: &Path, root: &Path) -> Option<PathBuf> {
    let mut folders = file.ancestors().take_while(|folder| folder.starts_with(root));
    folders.find(|folder| folder.join("package.json").is_file()).map(Path::to_owned)
}

/// Lists the workspace's packages that `package` depends on, each after its own.
fn add_dependencies(package: &Path, root: &Path, seen: &mut BTreeSet<PathBuf>, ordered: &mut Vec<PathBuf>) {
    let Manifest { dependencies, dev_dependencies, peer_dependencies, .. } = Manifest::of(package);
    for name in dependencies.keys().chain(dev_dependencies.keys()).chain(peer_dependencies.keys()) {
        let link = package.ancestors().find_map(|folder| folder.join("node_modules").join(name).read_link().ok());
        if let Some(dependency) = link.filter(|target| target.starts_with(root) && seen.insert(target.clone())) {
            add_dependencies(&dependency, root, seen, ordered);
            ordered.push(dependency);
        }
    }
}
