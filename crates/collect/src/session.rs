//! The places that one run uses, which its hooks learn from the environment.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, process};

use patchgate_core::{Context, Error, Result, files};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::Request;
use super::folder::RunFolder;
use super::journal::Event;

/// Set by a hook for the processes below it, so that a test which runs tests of its own is left alone.
pub const INSIDE: &str = "PATCHGATE_INSIDE";

pub struct Session {
    pub root: PathBuf,
    /// The run's folder of reports.
    pub folder: PathBuf,
    /// Scratch space, gone when the run ends.
    pub work: PathBuf,
    /// The hooks' files, away from the project's linters. The path is stable, since runners put it into cache keys.
    pub hooks: PathBuf,
    pub budget: Duration,
}

impl Session {
    pub fn create(folder: &RunFolder, request: &Request) -> Result<(Self, TempDir)> {
        let mut builder = tempfile::Builder::new();
        // It holds the tests' environment.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix("patchgate-").tempdir().context("cannot make a temporary folder")?;
        for place in ["journal", "again", "lines", "probes", "units"] {
            fs::create_dir(scratch.path().join(place)).context(scratch.path().display())?;
        }
        let session = Self {
            root: folder.root.clone(),
            folder: folder.path.clone(),
            work: scratch.path().to_owned(),
            hooks: lasting_hooks_folder().unwrap_or_else(|| scratch.path().join("hooks")),
            budget: request.budget,
        };
        Ok((session, scratch))
    }

    pub fn variables(&self) -> [(&'static str, OsString); 5] {
        [
            ("PATCHGATE_ROOT", self.root.clone().into()),
            ("PATCHGATE_FOLDER", self.folder.clone().into()),
            ("PATCHGATE_WORK", self.work.clone().into()),
            ("PATCHGATE_HOOKS", self.hooks.clone().into()),
            ("PATCHGATE_BUDGET", self.budget.as_secs().to_string().into()),
        ]
    }

    /// The session of the `collect` that this process runs under.
    pub fn inherited() -> Result<Self> {
        let path = |name: &str| {
            env::var_os(name).map(PathBuf::from).ok_or_else(|| Error::new("--hook is for `collect`'s own use"))
        };
        Ok(Self {
            root: path("PATCHGATE_ROOT")?,
            folder: path("PATCHGATE_FOLDER")?,
            work: path("PATCHGATE_WORK")?,
            hooks: path("PATCHGATE_HOOKS")?,
            budget: Duration::from_secs(path("PATCHGATE_BUDGET")?.to_string_lossy().parse().unwrap_or(0)),
        })
    }

    pub fn journal(&self) -> PathBuf {
        self.work.join("journal")
    }

    /// Writes hook files, by name and content, unless they are there already.
    pub fn install(&self, hooks: &[(&str, &str)]) -> Result<()> {
        hooks.iter().try_for_each(|(name, content)| {
            let path = self.hooks.join(name);
            let current = fs::read(&path).is_ok_and(|found| found == content.as_bytes());
            if current { Ok(()) } else { files::write_atomically(&path, content.as_bytes()) }
        })
    }

    /// A new folder in the scratch space.
    pub fn scratch(&self) -> Result<PathBuf> {
        tempfile::tempdir_in(&self.work).map(TempDir::keep).context(self.work.display())
    }

    /// A path in the run's folder that no other process of the run uses.
    pub fn report(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{name}-{}.{extension}", process::id()))
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        self.append("journal", event)
    }

    /// Adds a line of JSON to this process's file in `place`.
    pub fn append(&self, place: &str, record: &impl Serialize) -> Result<()> {
        let path = self.work.join(place).join(process::id().to_string());
        let line = serde_json::to_string(record).context(path.display())? + "\n";
        let file = OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).context(path.display())
    }

    /// Tells the user, once the tests are over.
    pub fn warn(&self, text: impl ToString) {
        // With the scratch space gone, reading the journal reports it.
        let _ = self.record(&Event::Note { text: text.to_string() });
    }

    /// Coverage is never a reason to stop: a failure to get it becomes a warning.
    pub fn attempt<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.warn(error)).ok()
    }
}

fn lasting_hooks_folder() -> Option<PathBuf> {
    let folder = files::user_cache()?.join(concat!("hooks-", env!("CARGO_PKG_VERSION")));
    let is_writable = fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).is_ok();
    is_writable.then_some(folder)
}

/// Every record that any process appended in `folder`, with each process's in order.
pub fn records<T: DeserializeOwned>(folder: &Path) -> Result<impl Iterator<Item = Result<T>>> {
    use std::io::{BufRead, BufReader};

    let mut paths: Vec<_> = fs::read_dir(folder).context(folder.display())?.flatten().map(|file| file.path()).collect();
    paths.sort();
    Ok(paths.into_iter().flat_map(|path| {
        let lines = fs::File::open(&path).map(|file| BufReader::new(file).split(b'\n'));
        lines.into_iter().flatten().filter_map(move |line| {
            match line.map(|line| serde_json::from_str(&files::decode(&line))) {
                // A process that was killed leaves half a line.
                Ok(Err(error)) if error.is_eof() => None,
                read => Some(read.context(path.display()).and_then(|parsed| parsed.context(path.display()))),
            }
        })
    }))
}
