use std::path::PathBuf;
use std::process::ExitCode;

use super::options::{PageFormat, RepoOption};
use super::output;
use super::risk_options::{LabelsOption, ModelSource, RiskOptions};
use crate::{Result, files, render, risk};

/// Fit a risk model on the repository's history, and say how good it is
///
/// `check` fits its own model, so this step is optional. Use it to see the model's quality, or to pin a model
/// with `risk.model` in the policy.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  patchgate train                               See how well risk can be predicted here
  patchgate train --output risk-model.json      Also write the model
  patchgate train --labels incidents.csv        Learn from the team's own list of bad commits")]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// The last commit to learn from. Nothing later is read
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    rev: String,
    /// Write the model to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelsOption,
    #[command(flatten)]
    risk: RiskOptions,
    /// How to print the summary
    #[arg(long, value_enum, default_value = "text")]
    format: PageFormat,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        let revision = repo.resolve(&self.rev)?;
        let settings = self.risk.settings(&repo, revision, &self.labels, ModelSource::Unused)?;
        let (model, training) = risk::train(&repo, revision, &settings)?;
        if let Some(path) = &self.output {
            files::write_atomically(path, &model.to_bytes()?)?;
            output::note(&format!("wrote the model to {}", path.display()));
        }
        match self.format {
            PageFormat::Text => output::print(&render::train::training(&training))?,
            PageFormat::Html => output::print(&render::html::training(&training)?)?,
            PageFormat::Json => output::print_json(&training)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
