use std::path::PathBuf;
use std::process::ExitCode;

use patchgate_core::Result;

use super::options::{Format, RepoOption};
use super::output;
use super::risk_options::{LabelsOption, ModelSource, RiskOptions, default_tip, listed_commits};
use crate::render;

/// Find the commit whose bug a fix repairs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  patchgate trace                                                   The last commit
  patchgate trace 3f9c2ab                                           One fix
  git rev-list --grep '^fix' -20 main | patchgate trace --commits -   Several")]
pub struct Args {
    /// The fix
    #[arg(value_name = "REV", default_value = "HEAD")]
    fix: String,
    #[command(flatten)]
    repo: RepoOption,
    /// Trace each commit listed in this file (`-` is standard input)
    #[arg(long, value_name = "FILE", conflicts_with = "fix")]
    commits: Option<PathBuf>,
    /// Go by the changed lines even where the message names a commit, in a `Fixes:` trailer or a revert
    #[arg(long)]
    ignore_trailers: bool,
    #[command(flatten)]
    risk: RiskOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        let fixes = match &self.commits {
            Some(list) => listed_commits(&repo, list)?,
            None => vec![repo.resolve(&self.fix)?],
        };
        let Some(&first) = fixes.first() else { return Ok(ExitCode::SUCCESS) };
        let trusted = default_tip(&repo, first)?;
        let settings = self.risk.settings(&repo, trusted, &LabelsOption::default(), ModelSource::Unused)?;
        let traces = settings.history(&repo)?.in_each_window(&fixes, |history, fixes| {
            history.save();
            history.trace(fixes, trusted, self.ignore_trailers)
        })?;
        match self.format {
            Format::Text => output::print(&render::trace::traces(&traces))?,
            Format::Json => traces.iter().try_for_each(output::print_json)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
