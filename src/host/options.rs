//! The flags that say what is fetched, posted and written.

use std::num::ParseIntError;
use std::path::{Path, PathBuf};

use patchgate_core::{Result, ci, files};
use serde_json::Value;

use crate::outcome::Outcome;
use crate::render::{code_quality, sarif};

/// How a run behaves in CI.
#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "host")]
#[command(next_help_heading = "In CI")]
pub struct Options {
    /// Keeps this run's result apart from other jobs' on the same pull request [default: the workflow and the job]
    #[arg(long, value_name = "NAME", env = "PATCHGATE_ID")]
    pub id: Option<String>,
    /// Keep the required status pending until this many legs of the job's matrix have reported
    #[arg(long, value_name = "COUNT", env = "PATCHGATE_LEGS", value_parser = parse_count)]
    pub legs: Option<u32>,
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
    /// For a command that has none of these flags.
    pub fn from_environment() -> Self {
        Self { id: ci::variable("PATCHGATE_ID"), ..Self::default() }
    }

    /// Writes the report files that the flags ask for, in CI or outside it.
    pub fn write_reports(&self, outcomes: &[&Outcome]) -> Result<()> {
        self.sarif.iter().try_for_each(|path| write_json(path, &sarif::report(outcomes)))?;
        self.code_quality.iter().try_for_each(|path| write_json(path, &code_quality::report(outcomes)))
    }
}

pub(super) fn write_json(path: &Path, value: &Value) -> Result<()> {
    files::write_atomically(path, format!("{value:#}\n").as_bytes())
}

/// A count that may be empty, as an action's unset input is.
fn parse_count(text: &str) -> Result<u32, ParseIntError> {
    if text.is_empty() { Ok(1) } else { text.trim().parse() }
}
