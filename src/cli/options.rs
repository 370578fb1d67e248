//! Flags that several commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use patchgate_collect::{RUNNERS, Runner, runner_named};
use patchgate_core::{Result, ci};
use patchgate_git::Repo;

use crate::check::Request;

#[derive(clap::Args)]
pub struct RepoOption {
    /// The repository, which may be bare
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
}

impl RepoOption {
    pub fn open(&self) -> Result<Repo> {
        Repo::open(&self.repo)
    }
}

#[derive(clap::Args)]
pub struct ReportOptions {
    /// JUnit XML: a file, a folder or a glob. Repeatable [default: found among untracked files]
    #[arg(long, value_name = "PATH")]
    pub junit: Vec<String>,
    /// Coverage reports: a file, a folder or a glob. Repeatable [default: found among untracked files]
    #[arg(long, value_name = "PATH")]
    pub coverage: Vec<String>,
}

#[derive(clap::Args)]
pub struct RecordsOption {
    /// The folder of the default branch's records [default: the user's data folder, or in CI that branch's artifacts]
    #[arg(long, value_name = "DIR")]
    pub records: Option<PathBuf>,
}

// What `check` and `record` both read.
#[derive(clap::Args)]
pub struct EvidenceOptions {
    /// A policy that applies beside the repository's own, and outranks it. Repeatable
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    pub records: RecordsOption,
}

impl EvidenceOptions {
    pub fn request(&self, repo: &RepoOption) -> Request {
        Request {
            repo: repo.repo.clone(),
            policies: self.policy.clone(),
            distrust_checkout: ci::is_job(),
            junit: self.reports.junit.clone(),
            coverage: self.reports.coverage.clone(),
            records: self.records.records.clone(),
            ..Request::default()
        }
    }
}

/// The formats of a command that has no page to draw.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The formats of a command that can also draw a page.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum PageFormat {
    Text,
    Json,
    Html,
}

/// Reads the name of a test runner.
pub fn runner() -> impl TypedValueParser<Value = &'static dyn Runner> {
    let names = RUNNERS.iter().map(|runner| PossibleValue::new(runner.name()));
    PossibleValuesParser::new(names.chain([PossibleValue::new("nextest").hide(true)]))
        .try_map(|name| runner_named(&name).ok_or("no such runner"))
}
