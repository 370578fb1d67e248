//! The folder of one run: its name, its manifest, and the earlier runs that it replaces.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::ci::{self, variable};
use patchgate_core::{Context, Result, files};
use patchgate_git::Repo;
use patchgate_runs::manifest::{Manifest, REPORTS_FOLDER};
use xxhash_rust::xxh3::xxh3_64;

use crate::request::Request;

/// How a run ended.
pub struct Ending {
    pub exit_status: i32,
    /// The runners that announced themselves.
    pub runners: Vec<String>,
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
}

impl RunFolder {
    /// Clears away what the run replaces, and records it as unfinished.
    pub fn open(request: &Request) -> Result<Self> {
        let here = env::current_dir().context("cannot find the current folder")?;
        let repo = Repo::open(&here).ok();
        let root: PathBuf = repo.as_ref().and_then(Repo::workdir).unwrap_or(&here).components().collect();

        let mut manifest = Manifest::new("run");
        manifest.directory = relative(&root, &here);
        manifest.commit = repo.and_then(|repo| repo.resolve("HEAD").ok()).map(|id| id.to_string());
        manifest.suite.clone_from(&request.suite);
        manifest.shard = request.shard;
        manifest.attempt = variable("GITHUB_RUN_ATTEMPT").and_then(|number| number.parse().ok()).unwrap_or(1);
        manifest.job = Some(job(request, &manifest.directory));
        manifest.origin = origin(request);
        manifest.build = manifest.origin.is_some().then(build);

        let reports = root.join(REPORTS_FOLDER);
        files::write_atomically(&reports.join(".gitignore"), b"*\n")?;
        let path = reports.join(unique_name(&manifest));
        // The new manifest comes first: a kill in between must not leave only the other suites' green runs.
        manifest.write(&path)?;
        for entry in fs::read_dir(&reports).context(reports.display())?.flatten() {
            let earlier = entry.path();
            if earlier != path && Manifest::read(&earlier).is_ok_and(|earlier| replaces(&manifest, &earlier)) {
                let removed = fs::remove_dir_all(&earlier);
                // Another run may be removing it too.
                if earlier.join(Manifest::FILE).exists() {
                    removed.context(format_args!("cannot remove {}", earlier.display()))?;
                }
            }
        }
        Ok(Self { root, path, manifest })
    }

    pub fn finish(&mut self, ending: Ending) -> Result<()> {
        // The command may have cleaned the working tree.
        files::write_atomically(&self.path.with_file_name(".gitignore"), b"*\n")?;
        self.manifest.exit_status = Some(ending.exit_status);
        self.manifest.runner = ending.runners.join(", ");
        self.manifest.stops_early = ending.cut_short.is_some();
        self.manifest.cut_short = ending.cut_short;
        self.manifest.status_is_explained = ending.status_is_explained;
        if !ending.error_lines.is_empty() {
            files::write_atomically(&self.path.join("errors.txt"), ending.error_lines.as_bytes())?;
        }
        self.manifest.write(&self.path)
    }

    pub fn name(&self) -> PathBuf {
        relative(&self.root, &self.path).into()
    }

    pub fn has_junit(&self) -> bool {
        let mut entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with("junit"))
    }
}

/// `path` from `root`, with forward slashes; unchanged if it is not under `root`.
pub fn relative(root: &Path, path: &Path) -> String {
    match path.strip_prefix(root) {
        Ok(inside) => inside.iter().map(|part| part.to_string_lossy()).join("/"),
        Err(_) => path.to_string_lossy().into_owned(),
    }
}

/// What all shards and attempts of one job share. GitLab's job name is left out: it differs from shard to shard.
fn job(request: &Request, directory: &str) -> String {
    let platform = || format!("{}-{}", consts::OS, consts::ARCH);
    let name = request.job.clone().unwrap_or_else(|| variable("GITHUB_JOB").into_iter().chain([platform()]).join(" "));
    if directory.is_empty() { name } else { format!("{name} in {directory}") }
}

/// In CI, two commands or two cells of a matrix are separate runs, where on a laptop the later is a new try.
fn origin(request: &Request) -> Option<String> {
    let machine = ["GITHUB_JOB", "RUNNER_NAME", "RUNNER_TRACKING_ID", "CI_JOB_NAME"].map(variable);
    (ci::is_job() || machine.iter().any(Option::is_some)).then(|| {
        let facts = format!("{machine:?} {:?} {:?}", request.program, request.arguments);
        format!("{:016x}", xxh3_64(facts.as_bytes()))
    })
}

/// What changes when a CI job runs again.
fn build() -> String {
    let names =
        ["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "CI_JOB_ID", "BUILD_TAG", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM"];
    format!("{:016x}", xxh3_64(format!("{:?}", names.map(variable)).as_bytes()))
}

fn replaces(new: &Manifest, earlier: &Manifest) -> bool {
    let same_tests = (&new.suite, &new.job, &new.origin) == (&earlier.suite, &earlier.job, &earlier.origin);
    let sibling = matches!((new.shard, earlier.shard), (Some(a), Some(b)) if a.total == b.total && a.index != b.index);
    // A loop may run one command with other settings, and its failures must stand.
    let same_build = new.build.is_some() && new.build == earlier.build;
    new.commit != earlier.commit || (same_tests && !sibling && !same_build)
}

/// Artifacts of many jobs are unpacked into one folder, where no run may overwrite another.
fn unique_name(manifest: &Manifest) -> String {
    let suite = manifest.suite.iter().map(|name| name.chars().filter(char::is_ascii_alphanumeric).take(40).collect());
    let shard = manifest.shard.map(|shard| format!("{}of{}", shard.index, shard.total));
    let unique = xxh3_64(format!("{manifest:?} {}", std::process::id()).as_bytes()) as u32;
    [manifest.runner.clone()].into_iter().chain(suite).chain(shard).chain([format!("{unique:08x}")]).join("-")
}
