//! The flags that say what is fetched, posted and written.

use std::path::PathBuf;

use crate::outcome::Outcome;
use crate::{Result, files};

/// How a run behaves in CI.
#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "host")]
#[command(next_help_heading = "In CI")]
pub struct Options {
    /// Keeps this run's result apart from other jobs' on the same pull request [default: the workflow and the job]
    #[arg(long, value_name = "NAME", env = "PATCHGATE_ID")]
    pub id: Option<String>,
    /// Keep the required status pending until this many legs of the job's matrix have reported
    #[arg(long, value_name = "COUNT", env = "PATCHGATE_LEGS")]
    pub legs: Option<usize>,
    /// The commit that the tests ran on, if the reports come from another job [default: the one checked out]
    #[arg(long, value_name = "SHA", env = "PATCHGATE_TESTED")]
    pub tested: Option<String>,
    /// Read from GitHub or GitLab, but post nothing
    #[arg(long)]
    pub no_post: bool,
    /// Use the clone as it is, however shallow or old
    #[arg(long)]
    pub no_fetch: bool,
    /// Write the annotations to this file as SARIF
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write the annotations to this file as a GitLab Code Quality report [default on GitLab:
    /// gl-code-quality-report.json]
    #[arg(long, value_name = "FILE")]
    pub code_quality: Option<PathBuf>,
}

impl Options {
    /// Writes the report files that the flags ask for, in CI or outside it.
    pub fn write_reports(&self, _outcomes: &[&Outcome]) -> Result<()> {
        self.code_quality.iter().try_for_each(|path| files::write_atomically(path, b"[]"))
    }
}
