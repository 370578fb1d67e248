//! The folder of one run: its name and its manifest.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::ci::{self, variable};
use patchgate_core::paths::relative;
use patchgate_core::{Context, Result, files};
use patchgate_git::Repo;
use patchgate_runs::Judged;
use patchgate_runs::manifest::{Content, Manifest, REPORTS_FOLDER};
use xxhash_rust::xxh3::xxh3_64;

use crate::replacing::Earlier;
use crate::request::Request;

/// What tells one CI machine or job from another.
const MACHINE_VARIABLES: &[&str] = &["GITHUB_JOB", "RUNNER_NAME", "RUNNER_TRACKING_ID", "CI_JOB_NAME"];
/// What changes when a CI job runs again.
const BUILD_VARIABLES: &[&str] =
    &["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "CI_JOB_ID", "BUILD_TAG", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM"];

/// How a run ended.
pub struct Ending {
    pub exit_status: i32,
    /// The runners that announced themselves.
    pub runners: Vec<String>,
    pub tests: usize,
    pub cut_short: Option<String>,
    pub status_is_explained: bool,
    /// What the command said of errors, if it failed and no hook told why.
    pub error_lines: String,
}

pub struct RunFolder {
    /// The repository's top, or outside a repository the current folder.
    pub root: PathBuf,
    pub path: PathBuf,
    manifest: Manifest,
    has_replaced_any: bool,
    /// Earlier runs that this one may replace, depending on the tests that it turns out to have.
    in_question: Vec<Earlier>,
}

impl RunFolder {
    /// Records the run as unfinished, with the content that it is about to test, and clears away what it replaces.
    pub fn open(request: &Request) -> Result<Self> {
        let here = env::current_dir().context("cannot find the current folder")?;
        let repo = Repo::open(&here).ok();
        let root: PathBuf = repo.as_ref().and_then(Repo::workdir).unwrap_or(&here).components().collect();
        let reports = root.join(REPORTS_FOLDER);
        files::write_atomically(&reports.join(".gitignore"), b"*\n")?;

        let mut manifest = describe(request, relative(&root, &here));
        manifest.content = repo.as_ref().and_then(|repo| Content::on_disk(repo, manifest.untracked_to_record()).ok());
        let folders =
            fs::read_dir(&reports).context(reports.display())?.flatten().map(|entry| entry.path()).collect_vec();
        let earlier = folders.iter().filter_map(|folder| Some((folder, Manifest::read(folder).ok()?))).collect_vec();
        for (_, earlier) in &earlier {
            inherit_outputs(&mut manifest, earlier);
        }
        // The new manifest comes first: a kill in between must not leave only the other suites' green runs.
        let path = reports.join(unique_name(&manifest));
        manifest.write(&path)?;

        let present = repo.zip(manifest.content.clone()).map(|(repo, content)| Judged::working_tree(repo, content));
        let all_runs = earlier.iter().map(|(_, run)| run).collect_vec();
        let is_outdated =
            |run: &Manifest| present.as_ref().is_some_and(|present| has_changed_since(present, run, &all_runs));
        let earlier = earlier.iter().map(|(folder, run)| Earlier {
            folder: (*folder).clone(),
            run: run.clone(),
            is_outdated: is_outdated(run),
        });
        let (replaced, in_question): (Vec<_>, Vec<_>) = earlier.partition(|run| run.is_replaced_at_start_of(&manifest));
        let obsolete = folders.iter().filter(|folder| Manifest::is_obsolete(folder));
        replaced.iter().map(|run| &run.folder).chain(obsolete).try_for_each(|folder| remove_run(folder))?;
        Ok(Self { root, path, manifest, has_replaced_any: !replaced.is_empty(), in_question })
    }

    /// For a command that could not be started. On a laptop that is a slip of the hand, and no run to wait for.
    pub fn abandon(&self) {
        if !self.manifest.is_from_ci() && !self.has_replaced_any {
            let _ = remove_run(&self.path);
        }
    }

    pub fn finish(&mut self, ending: Ending) -> Result<()> {
        // The command may have cleaned the working tree.
        files::write_atomically(&self.path.with_file_name(".gitignore"), b"*\n")?;
        if !ending.error_lines.is_empty() {
            files::write_atomically(&self.path.join(Manifest::ERRORS_FILE), ending.error_lines.as_bytes())?;
        }
        let manifest = &mut self.manifest;
        manifest.end(Repo::open(&self.root).ok().as_ref(), ending.exit_status);
        if !ending.runners.is_empty() {
            manifest.runner = ending.runners.join(", ");
        }
        manifest.runners = ending.runners;
        manifest.cut_short = ending.cut_short;
        manifest.status_is_explained = ending.status_is_explained;
        manifest.tests = ending.tests;
        manifest.write(&self.path)?;
        for earlier in self.in_question.iter().filter(|earlier| earlier.is_replaced_at_end_of(manifest)) {
            // A run that stays can only hold up a pass, and the command's exit status must get through.
            let _ = remove_run(&earlier.folder);
        }
        Ok(())
    }

    pub fn name(&self) -> PathBuf {
        relative(&self.root, &self.path).into()
    }

    pub fn has_junit(&self) -> bool {
        let mut entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with("junit"))
    }
}

fn remove_run(folder: &Path) -> Result<()> {
    let removed = fs::remove_dir_all(folder);
    // Another run may be removing it too.
    if folder.join(Manifest::FILE).exists() {
        removed.context(format_args!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

/// A run of this command, here and now.
fn describe(request: &Request, directory: String) -> Manifest {
    let program = Path::new(&request.program).file_stem().unwrap_or_default().to_string_lossy();
    let words = [&request.program].into_iter().chain(&request.arguments);
    let origin = origin();
    // A job that is tried again gets another host name, where containers outside CI have nothing else to differ by.
    let setting = if origin.is_some() { fingerprint(&["PATH"]) } else { fingerprint(&["PATH", "HOSTNAME"]) };
    Manifest {
        command: words.map(|word| format!("{:08x}", xxh3_64(word.as_encoded_bytes()) as u32)).collect(),
        suite: request.suite.clone(),
        job: Some(job(request, &directory)),
        shard: request.shard,
        attempt: variable("GITHUB_RUN_ATTEMPT").and_then(|number| number.parse().ok()).unwrap_or(1),
        build: origin.is_some().then(|| fingerprint(BUILD_VARIABLES)),
        setting: Some(setting),
        origin,
        directory,
        ..Manifest::new(&program)
    }
}

/// What all shards and attempts of one job share. GitLab's job name is left out: it differs from shard to shard.
fn job(request: &Request, directory: &str) -> String {
    let platform = || format!("{}-{}", consts::OS, consts::ARCH);
    let name = request.job.clone().unwrap_or_else(|| variable("GITHUB_JOB").into_iter().chain([platform()]).join(" "));
    if directory.is_empty() { name } else { format!("{name} in {directory}") }
}

/// In CI, two cells of a matrix are separate runs, where on a laptop the later is a new try.
fn origin() -> Option<String> {
    (ci::is_job() || MACHINE_VARIABLES.iter().any(|name| variable(name).is_some()))
        .then(|| fingerprint(MACHINE_VARIABLES))
}

fn fingerprint(variables: &[&str]) -> String {
    let values = variables.iter().map(|name| variable(name)).collect_vec();
    format!("{:016x}", xxh3_64(format!("{values:?}").as_bytes()))
}

/// An untracked file that an earlier run wrote is still no part of the code.
fn inherit_outputs(new: &mut Manifest, earlier: &Manifest) {
    let Some(content) = &new.content else { return };
    let unchanged = earlier.written.iter().filter(|(path, id)| content.untracked.get(*path) == Some(id));
    new.written.extend(unchanged.map(|(path, id)| (path.clone(), id.clone())));
}

/// Whether the code is neither as `run` found it nor as it left it.
fn has_changed_since(present: &Judged, run: &Manifest, all_runs: &[&Manifest]) -> bool {
    let mut as_left = run.clone();
    if let Some(content) = &mut as_left.content {
        content.edited.extend(run.written.clone());
    }
    [run, &as_left].into_iter().all(|run| matches!(present.change_since(run, all_runs), Ok(Some(_))))
}

/// Artifacts of many jobs are unpacked into one folder, where no run may overwrite another.
fn unique_name(manifest: &Manifest) -> String {
    let plain = |name: &String| name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let names = [&manifest.runner].into_iter().chain(&manifest.suite).map(plain);
    let shard = manifest.shard.map(|shard| format!("{}of{}", shard.index, shard.total));
    let unique = xxh3_64(format!("{manifest:?} {}", std::process::id()).as_bytes()) as u32;
    names.chain(shard).chain([format!("{unique:08x}")]).filter(|part| !part.is_empty()).join("-")
}
