//! The places that one run uses, which its hooks learn from the environment.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;
use std::{env, process};

use patchgate_core::{Context, Result, files};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::events::Event;

/// Set by a hook for the processes below it, so that a test which runs tests of its own is left alone.
pub const INSIDE: &str = "PATCHGATE_INSIDE";

/// Set by whichever process announces a runner, so that those below it write to the same unit's files.
pub const UNIT: &str = "PATCHGATE_UNIT";

pub const SCRATCH_PREFIX: &str = "patchgate-";

/// The folders of a work folder: events, those of a second run, each test's lines, and what runners keep for themselves.
const PLACES: [&str; 5] = ["journal", "again", "lines", "probes", "units"];

#[derive(Clone)]
pub struct Session {
    pub root: PathBuf,
    /// The run's folder of reports.
    pub folder: PathBuf,
    /// Scratch space, gone when the run ends.
    pub work: PathBuf,
    /// The hooks' files, away from the project's linters. The path is stable, since runners put it into cache keys.
    pub hooks: PathBuf,
}

impl Session {
    pub fn create(root: &Path, folder: &Path) -> Result<(Self, TempDir)> {
        let mut builder = tempfile::Builder::new();
        // It holds the tests' environment.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix(SCRATCH_PREFIX).tempdir().context("cannot make a temporary folder")?;
        make_places(scratch.path())?;
        let session = Self {
            root: root.to_owned(),
            folder: folder.to_owned(),
            work: scratch.path().to_owned(),
            hooks: lasting_hooks_folder().unwrap_or_else(|| scratch.path().join("hooks")),
        };
        Ok((session, scratch))
    }

    /// A session for one trial in `root`, whose files are gone when the folder is dropped.
    pub fn for_trial(&self, root: &Path) -> Result<(Self, TempDir)> {
        let work = tempfile::tempdir_in(&self.work).context(self.work.display())?;
        make_places(work.path())?;
        let place = work.path().to_owned();
        Ok((Self { root: root.to_owned(), folder: place.clone(), work: place, hooks: self.hooks.clone() }, work))
    }

    pub fn variables(&self) -> [(&'static str, OsString); 4] {
        [
            ("PATCHGATE_ROOT", self.root.clone().into()),
            ("PATCHGATE_FOLDER", self.folder.clone().into()),
            ("PATCHGATE_WORK", self.work.clone().into()),
            ("PATCHGATE_HOOKS", self.hooks.clone().into()),
        ]
    }

    /// The session of the `collect` that this process runs under.
    pub fn inherited() -> Option<Self> {
        let path = |name: &str| env::var_os(name).map(PathBuf::from);
        Some(Self {
            root: path("PATCHGATE_ROOT")?,
            folder: path("PATCHGATE_FOLDER")?,
            work: path("PATCHGATE_WORK")?,
            hooks: path("PATCHGATE_HOOKS")?,
        })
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
        let path = self.work.join(place).join(format!("{}.{}", unit(), process::id()));
        let line = serde_json::to_string(record).context(path.display())? + "\n";
        let file = OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).context(path.display())
    }

    /// The files in `place` that one unit's processes wrote.
    pub fn files_of(&self, place: &str, unit: &str) -> Vec<PathBuf> {
        let mut files = files_in(&self.work.join(place)).unwrap_or_default();
        files.retain(|file| unit_of(file) == unit);
        files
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

/// Tests may run well although `TMPDIR` names a folder that is gone. They still see the variable as it is.
pub fn find_temporary_folder() {
    if tempfile::tempfile().is_err() {
        let mut others = cfg!(unix).then(|| PathBuf::from("/tmp")).into_iter().chain(files::user_cache());
        if let Some(folder) = others.find(|folder| is_writable(folder)) {
            let _ = tempfile::env::override_temp_dir(&folder);
        }
    }
}

fn lasting_hooks_folder() -> Option<PathBuf> {
    // Two builds of one version, told apart by their size, would replace each other's hooks in the middle of a run.
    let size = env::current_exe().and_then(fs::metadata).ok()?.len();
    let folder = files::user_cache()?.join(format!("hooks-{}-{size:x}", env!("CARGO_PKG_VERSION")));
    is_writable(&folder).then_some(folder)
}

fn is_writable(folder: &Path) -> bool {
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
}

fn make_places(work: &Path) -> Result<()> {
    PLACES.iter().try_for_each(|place| fs::create_dir(work.join(place)).context(work.display()))
}

/// The unit that this process belongs to: the one that it was started for, or else one of its own.
pub fn unit() -> &'static str {
    static OWN: OnceLock<String> = OnceLock::new();
    OWN.get_or_init(|| {
        // The time comes first, so that units sort in the order of their starts.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        env::var(UNIT).unwrap_or_else(|_| format!("{now}-{}", process::id()))
    })
}

pub fn unit_of(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').next().unwrap_or_default().to_owned()
}

pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder).context(folder.display())?.flatten().map(|file| file.path()).collect();
    paths.sort();
    Ok(paths)
}

/// Every record that any process appended in `folder`, with each process's in order.
pub fn records<T: DeserializeOwned>(folder: &Path) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    Ok(files_in(folder)?.into_iter().flat_map(|path| records_in(&path)))
}

pub fn records_in<T: DeserializeOwned>(path: &Path) -> impl Iterator<Item = Result<T>> + use<T> {
    let lines = fs::File::open(path).map(|file| BufReader::new(file).split(b'\n'));
    let path = path.to_owned();
    lines.into_iter().flatten().filter_map(move |line| {
        match line.map(|line| serde_json::from_str(&files::decode(&line))) {
            // A process that was killed leaves half a line.
            Ok(Err(error)) if error.is_eof() => None,
            read => Some(read.context(path.display()).and_then(|parsed| parsed.context(path.display()))),
        }
    })
}
