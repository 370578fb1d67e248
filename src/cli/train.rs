use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use patchgate_core::{Result, files};
use patchgate_risk as risk;
use patchgate_risk::history::Counting;
use patchgate_risk::paper::{Classifier, Metric};
use patchgate_risk::{Model, paper};
use serde::Serialize;

use super::options::{PageFormat, RepoOption};
use super::output;
use super::risk_options::{LabelsOption, ModelSource, RiskOptions};
use crate::render;

/// Fit a risk model on the repository's history, and say how good it is
///
/// `check` fits its own model, so this step is optional. Use it to see the model's quality, or to pin a model
/// with `risk.model` in the policy.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  patchgate train                               See how well risk can be predicted here
  patchgate train --output risk-model.json      Also write the model
  patchgate train --labels incidents.csv        Learn from the team's own list of bad commits
  patchgate train --preset paper                Run the published method, and judge it in time order")]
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
    /// Use the method of "Reducing Features to Improve Bug Prediction" in place of the default model
    #[arg(long, value_enum, help_heading = PAPER)]
    preset: Option<Preset>,
    /// What tells buggy changes from clean ones
    #[arg(long, value_enum, default_value_t, requires = "preset", help_heading = PAPER)]
    classifier: Classifier,
    /// What feature selection aims for
    #[arg(long, value_enum, value_name = "METRIC", default_value_t, requires = "preset", help_heading = PAPER)]
    optimize: Metric,
    /// The commits to learn from, counted from 1 without merges [default: the last 500 that are 90 days old]
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_revisions, requires = "preset", help_heading = PAPER)]
    revisions: Option<RangeInclusive<usize>>,
}

const PAPER: &str = "The published method";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Paper,
}

fn parse_revisions(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let range = text.split_once('-').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    range.filter(|range| !range.is_empty() && !range.contains(&0)).ok_or("write it as FIRST-LAST, such as 501-1000")
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        let revision = repo.resolve(&self.rev)?;
        let settings = self.risk.settings(&repo, revision, &self.labels, ModelSource::Unused)?;
        if let Some(Preset::Paper) = self.preset {
            let (classifier, metric, revisions) = (self.classifier, self.optimize, self.revisions.clone());
            let options = paper::Options { classifier, metric, revisions };
            let past = paper::Past {
                history: settings.history_counting(&repo, Counting::Tokens)?,
                kinds: &settings.kinds,
                labels: &settings.labels,
            };
            let (model, experiment) = paper::train(&repo, revision, &options, past)?;
            let model = patchgate_risk::Model::Paper(model);
            self.report(&model, &experiment, render::paper::experiment, render::html::experiment)
        } else {
            let (model, training) = risk::train(&repo, revision, &settings)?;
            self.report(&model, &training, render::train::training, render::html::training)
        }
    }

    fn report<T: Serialize>(
        &self,
        model: &Model,
        summary: &T,
        text: fn(&T) -> String,
        page: fn(&T) -> Result<String>,
    ) -> Result<ExitCode> {
        if let Some(path) = &self.output {
            files::write_atomically(path, &model.to_bytes()?)?;
            output::note(&format!("wrote the model to {}", path.display()));
        }
        match self.format {
            PageFormat::Text => output::print(&text(summary))?,
            PageFormat::Html => output::print(&page(summary)?)?,
            PageFormat::Json => output::print_json(summary)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
