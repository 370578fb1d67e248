//! What `collect` records beside the reports of one run.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files};
use patchgate_git::Repo;
use serde::{Deserialize, Serialize};

pub use crate::content::{Content, FileIds, Untracked};

/// The folder, at the repository's top, that holds a folder for each run.
pub const REPORTS_FOLDER: &str = "patchgate-reports";

/// Matrices stop at 256 jobs on GitHub and 200 on GitLab.
const MAX_SHARDS: u32 = 10_000;

/// A manifest lists the files that were not committed.
const MAX_BYTES: u64 = 64 * MIB;

/// One run of a test command. Every report in its folder, at any depth, belongs to that run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub version: u32,
    /// What people call the run: its runners, or else the command's program.
    pub runner: String,
    /// The runners that announced themselves. Without any, only the command's own reports tell how it went.
    pub runners: Vec<String>,
    /// A short hash of each word of the command, which may hold secrets.
    pub command: Vec<String>,
    /// Where the command ran, from the repository's top. Relative paths in reports start there.
    pub directory: String,
    pub suite: Option<String>,
    /// Tells apart jobs that run the same tests, as on two platforms. They are merged, not replaced.
    pub job: Option<String>,
    pub shard: Option<Shard>,
    /// The CI's attempt, from 1.
    pub attempt: u32,
    /// The CI machine or job that ran it. A run outside CI has none.
    pub origin: Option<String>,
    /// Equal for the runs of one execution of a CI job. None of them replaces another.
    pub build: Option<String>,
    /// A hash of the surroundings, which often tells one cell of a matrix from another.
    pub setting: Option<String>,
    pub started: DateTime<Utc>,
    pub ended: Option<DateTime<Utc>>,
    /// The command's exit status; none while it runs, or if `collect` was killed.
    pub exit_status: Option<i32>,
    /// Why some tests may not have run, such as fail-fast, a crash, or planned tests that never ended.
    pub cut_short: Option<String>,
    /// The exit status is the one that the runner gives for failed tests, and so stands for nothing else.
    pub status_is_explained: bool,
    /// How many tests its runners gave a verdict for.
    pub tests: usize,
    /// The repository's files when the run began. A run outside a repository has none.
    pub content: Option<Content>,
    /// The files that the run wrote, as it left them.
    pub written: FileIds,
}

/// What tells which release wrote a manifest.
#[derive(Deserialize)]
struct Release {
    version: u32,
    /// Only 0.1.0 wrote this, in place of the content that was tested.
    commit: Option<String>,
}

impl Manifest {
    pub const FILE: &str = "patchgate-run.json";
    /// Beside it: what the command said of errors, if it failed and no hook told why.
    pub const ERRORS_FILE: &str = "errors.txt";
    const VERSION: u32 = 2;

    /// A first attempt that starts now.
    pub fn new(runner: &str) -> Self {
        Self { version: Self::VERSION, runner: runner.to_owned(), attempt: 1, started: Utc::now(), ..Self::default() }
    }

    pub fn is_from_ci(&self) -> bool {
        self.origin.is_some()
    }

    /// The commit that was checked out.
    pub fn commit(&self) -> Option<&str> {
        self.content.as_ref().map(|content| content.commit.as_str())
    }

    /// Whether its command is that of `wider` with more words, as `pytest -k add` is to `pytest`.
    pub fn narrows(&self, wider: &Self) -> bool {
        let mut own_words = self.command.iter();
        self.command.len() > wider.command.len()
            && self.directory == wider.directory
            && wider.command.iter().all(|word| own_words.any(|own| own == word))
    }

    /// Notes the end of the run, and the files that have changed since it began.
    pub fn end(&mut self, repo: Option<&Repo>, exit_status: i32) {
        self.ended = Some(Utc::now());
        self.exit_status = Some(exit_status);
        let (Some(repo), Some(before)) = (repo, &self.content) else { return };
        let after = Content::on_disk(repo, self.untracked_to_record());
        // If the command broke the repository, whatever it wrote counts as a later change.
        let written = after.and_then(|after| before.differences(&after, repo.raw())).unwrap_or_default();
        self.written.extend(written.into_iter().map(|file| (file.path, file.later)));
    }

    /// Nobody commits a CI job's files later, and their names may be private.
    pub fn untracked_to_record(&self) -> Untracked {
        if self.is_from_ci() { Untracked::Code } else { Untracked::CodeAndData }
    }

    /// Whether `folder` is a run's. `collect` writes no links, and one could lead anywhere.
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(Self::FILE).symlink_metadata().is_ok_and(|found| found.is_file())
    }

    /// Whether `folder` holds a run that an earlier release of `collect` left.
    pub fn is_obsolete(folder: &Path) -> bool {
        let text = files::read_text(&folder.join(Self::FILE), MAX_BYTES).unwrap_or_default();
        serde_json::from_str(&text).is_ok_and(|release: Release| release.commit.is_some())
    }

    /// The manifest in a run's folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let text = files::read_text(&path, MAX_BYTES)?;
        let Release { version, commit } = serde_json::from_str(&text).context(path.display())?;
        if version > Self::VERSION {
            return Err(Error::new(format!("{}: written by a newer patchgate", path.display()))
                .with_help("use the same release in every job"));
        }
        if commit.is_some() {
            let advice = "run the tests again, or delete that folder";
            return Err(Error::new(format!("{}: written by an older patchgate; {advice}", path.display())));
        }
        serde_json::from_str(&text).context(path.display())
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(self).context(Self::FILE)?;
        files::write_atomically(&folder.join(Self::FILE), (json + "\n").as_bytes())
    }
}

/// `I/N`: one of N parts of a suite, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub index: u32,
    pub total: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, total): (&str, &str)| Some((index.trim().parse().ok()?, total.trim().parse().ok()?));
        match text.split_once('/').and_then(parse) {
            Some((index, total)) if (1..=total).contains(&index) && total <= MAX_SHARDS => Ok(Self { index, total }),
            _ => Err(format!("expected I/N, such as 2/8, with I from 1 to N and N at most {MAX_SHARDS}")),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.total)
    }
}
