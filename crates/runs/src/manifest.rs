//! What `collect` records beside the reports of one run.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result, files};
use serde::{Deserialize, Serialize};

/// The folder, at the repository's top, that holds a folder for each run.
pub const REPORTS_FOLDER: &str = "patchgate-reports";

/// Matrices stop at 256 jobs on GitHub and 200 on GitLab.
const MAX_SHARDS: u32 = 10_000;

/// One run of a test command. Every report in its folder, at any depth, belongs to that run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub runner: String,
    #[serde(default)]
    pub suite: Option<String>,
    /// Tells apart jobs that run the same tests, as on two platforms. They are merged, not replaced.
    #[serde(default)]
    pub job: Option<String>,
    #[serde(default)]
    pub shard: Option<Shard>,
    /// The CI's attempt. For one runner, suite, job and shard the highest counts, then the latest start.
    pub attempt: u32,
    /// Tells apart runs of one attempt that nothing else does, such as a matrix's jobs. They are merged.
    #[serde(default)]
    pub origin: Option<String>,
    /// Equal for the runs of one execution of a CI job. None of them replaces another.
    #[serde(default)]
    pub build: Option<String>,
    /// The command leaves tests out once one fails.
    #[serde(default)]
    pub stops_early: bool,
    pub started: DateTime<Utc>,
    /// The command's exit status; none while it runs, or if `collect` was killed.
    #[serde(default)]
    pub exit_status: Option<i32>,
    /// Why some tests may not have run, such as fail-fast, a crash, or planned tests that never ended.
    #[serde(default)]
    pub cut_short: Option<String>,
    /// The exit status is the one that the runner gives for failed tests, and so stands for nothing else.
    #[serde(default)]
    pub status_is_explained: bool,
    /// The commit that was checked out.
    #[serde(default)]
    pub commit: Option<String>,
    /// Where the command ran, from the repository's top. Relative paths in reports start there.
    #[serde(default)]
    pub directory: String,
}

impl Manifest {
    pub const FILE: &str = "patchgate-run.json";
    const VERSION: u32 = 1;

    /// A first attempt that starts now.
    pub fn new(runner: &str) -> Self {
        Self {
            version: Self::VERSION,
            runner: runner.to_owned(),
            suite: None,
            job: None,
            shard: None,
            attempt: 1,
            origin: None,
            build: None,
            stops_early: false,
            started: Utc::now(),
            exit_status: None,
            cut_short: None,
            status_is_explained: false,
            commit: None,
            directory: String::new(),
        }
    }

    /// Whether `folder` is a run's. `collect` writes no links, and one could lead anywhere.
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(Self::FILE).symlink_metadata().is_ok_and(|found| found.is_file())
    }

    /// The manifest in a run's folder.
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = folder.join(Self::FILE);
        let text = files::read_text(&path, MIB)?;
        let Versioned { version } = serde_json::from_str(&text).context(path.display())?;
        if version > Self::VERSION {
            return Err(Error::new(format!("{}: written by a newer patchgate", path.display()))
                .with_help("use the same release in every job"));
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
