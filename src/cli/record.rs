use std::path::PathBuf;
use std::process::ExitCode;

use patchgate_core::{Error, Result, files};
use patchgate_git::Repo;
use patchgate_records::{Ancestry, Folder};

use super::options::{EvidenceOptions, RepoOption};
use super::output;
use crate::check::Request;
use crate::check::recording::{self, Made};
use crate::host::{self, Host};
use crate::render;

/// A folder keeps this many records of a branch. A change that starts before them has no record.
const KEPT_RECORDS: usize = 200;

/// Store the test run of the default branch, for changes to be compared with
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    evidence: EvidenceOptions,
    /// Write the record to this file, and not into the folder of records
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  patchgate collect -- pytest; patchgate record    On the default branch
  patchgate record --junit junit.xml --coverage lcov.info

Exit status: 0 whether or not tests failed, 2 if nothing was recorded.";

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        if self.evidence.records.records.is_none()
            && let Some(host) = host::detect(&host::Options::from_environment())?
        {
            return self.record_for(&host, &repo);
        }
        let folder = self.request().folder_of_records().ok_or_else(|| {
            Error::new("there is nowhere to keep records")
                .with_help("name a folder that outlives this job with --records")
        })?;
        self.record_in(&folder, &repo)
    }

    /// The workflow keeps the file as an artifact.
    fn record_for(&self, host: &Host, repo: &Repo) -> Result<ExitCode> {
        let commit = host.commit_to_record(repo)?;
        let repo = repo.reopen()?;
        let made = recording::make(&repo, &self.request(), commit, host.records(&repo, commit)?.as_ref())?;
        self.write(&made, self.output.clone().unwrap_or_else(|| host::RECORD_FILE.into()))?;
        host.announce_record()?;
        Ok(ExitCode::SUCCESS)
    }

    fn record_in(&self, folder: &Folder, repo: &Repo) -> Result<ExitCode> {
        let commit = recording::checked_out_default_branch(repo)?;
        let _other_writers_wait = folder.lock()?;
        let made = recording::make(repo, &self.request(), commit, folder)?;
        self.write(&made, self.output.clone().unwrap_or_else(|| folder.path_of(&made.record.commit)))?;
        folder.prune(&Ancestry::of(repo, commit), KEPT_RECORDS);
        Ok(ExitCode::SUCCESS)
    }

    fn write(&self, made: &Made, path: PathBuf) -> Result<()> {
        made.warnings.iter().for_each(|warning| output::warn(warning));
        files::write_atomically(&path, &made.record.to_bytes()?)?;
        output::print(&render::health::recorded(&made.record))
    }

    fn request(&self) -> Request {
        self.evidence.request(&self.repo)
    }
}
