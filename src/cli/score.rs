use std::path::{Path, PathBuf};
use std::process::ExitCode;

use patchgate_core::Result;
use patchgate_git::{Oid, Repo};
use patchgate_risk as risk;
use patchgate_risk::Settings;

use super::options::{Format, RepoOption};
use super::output;
use super::risk_options::{LabelsOption, ModelSource, RiskOptions, default_tip, listed_commits};
use crate::check::{Request, Target};
use crate::render;

/// Say how likely a change is to need a fix, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  patchgate score                                       The working tree against the default branch
  patchgate score --base main --head feature            A branch, as its pull request would be scored
  git rev-list -20 main | patchgate score --commits -   Each of the last 20 commits")]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// The branch to merge into [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit to score [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Score each commit listed in this file (`-` is standard input) against its first parent
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head"])]
    commits: Option<PathBuf>,
    /// A model that `train` wrote [default: the policy's, or one fitted on the history before the change]
    #[arg(long, value_name = "FILE", conflicts_with = "labels")]
    model: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelsOption,
    #[command(flatten)]
    risk: RiskOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        match &self.commits {
            Some(list) => self.score_commits(&repo, list)?,
            None => self.score_change(&repo)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn score_change(&self, repo: &Repo) -> Result<()> {
        let request = Request { base: self.base.clone(), head: self.head.clone(), ..Request::default() };
        let target = Target::local(repo, &request)?;
        let settings = self.settings(repo, target.trusted)?;
        let risk = risk::risk_of(repo, &repo.change(target.base, target.head, &settings.kinds)?, &settings)?;
        match self.format {
            Format::Text => output::print(&render::risk::change(&risk)),
            Format::Json => output::print_json(&risk),
        }
    }

    fn score_commits(&self, repo: &Repo, list: &Path) -> Result<()> {
        let commits = listed_commits(repo, list)?;
        let Some(&first) = commits.first() else { return Ok(()) };
        let scores = risk::score_commits(repo, &commits, &self.settings(repo, default_tip(repo, first)?)?)?;
        match self.format {
            Format::Text => output::print(&render::risk::commits(&scores)),
            Format::Json => scores.iter().try_for_each(output::print_json),
        }
    }

    fn settings(&self, repo: &Repo, trusted: Oid) -> Result<Settings> {
        let model = self.model.as_deref().map_or(ModelSource::Policy, ModelSource::File);
        self.risk.settings(repo, trusted, &self.labels, model)
    }
}
