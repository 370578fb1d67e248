use std::process::ExitCode;

use patchgate_core::{Error, Result, ci};

use super::options::{PageFormat, RecordsOption, RepoOption};
use super::output;
use crate::check::{Request, recording};
use crate::{host, render};

/// List the flaky, broken and slow tests of the default branch
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    records: RecordsOption,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = PageFormat::Text)]
    format: PageFormat,
}

const EXAMPLES: &str = "\
Examples:
  patchgate tests                                From the runs that `patchgate record` stored
  patchgate tests --format html > tests.html     With plots

Exit status: 0 whatever it lists, 2 if there is no record.";

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        let request = Request { records: self.records.records, distrust_checkout: ci::is_job(), ..Request::default() };
        let host = if request.records.is_none() { host::detect(&host::Options::from_environment())? } else { None };
        let overview = match host {
            Some(host) => {
                let tip = host.prepare(&repo)?.trusted;
                let repo = repo.reopen()?;
                recording::overview(&repo, tip, host.records(&repo, tip)?.as_ref(), request.today)?
            }
            None => {
                let folder = request.folder_of_records().ok_or_else(|| {
                    Error::new("there are no records here").with_help("name their folder with --records")
                })?;
                recording::overview(&repo, recording::default_tip(&repo)?, &folder, request.today)?
            }
        };
        match self.format {
            PageFormat::Text => output::print(&render::health::text(&overview))?,
            PageFormat::Json => output::print_json(&render::health::json(&overview))?,
            PageFormat::Html => output::print(&render::html::health(&overview)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
