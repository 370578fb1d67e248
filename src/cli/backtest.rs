use std::path::PathBuf;
use std::process::ExitCode;

use chrono::NaiveDate;
use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::{Repo, Revision, Snapshot};
use patchgate_policy::Policy;
use patchgate_risk as risk;

use super::options::{PageFormat, RepoOption};
use super::output;
use super::risk_options::{LabelsOption, ModelSource, RiskOptions, default_tip, listed_commits};
use crate::backtest::Span;
use crate::check::trusted::{Trusted, own_policy};
use crate::{backtest, render};

/// Replay the policy and the risk model over past merges
///
/// For each rule: how often it would have fired, how many of those changes later needed a fix, and the same for a
/// size limit that fires as often. Each change is scored by a model that knew only its past.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  patchgate backtest                              The committed policy, over recent merges
  patchgate backtest --policy .patchgate.yml      The policy as it is on disk
  patchgate backtest --labels incidents.csv       Judge by the team's own list of bad commits
  patchgate backtest --format html > past.html    With charts")]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// The branch to replay. Nothing later is read [default: the default branch]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// A policy to replay in place of the committed one. Repeatable
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// The first day to replay
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = parse_day)]
    since: Option<NaiveDate>,
    /// The last day to replay
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = parse_day)]
    until: Option<NaiveDate>,
    /// Replay the commits listed in this file (`-` is standard input) in place of the branch's merges
    #[arg(long, value_name = "FILE")]
    commits: Option<PathBuf>,
    /// The most settled changes to replay, and the most younger ones [default: 500; all with --since or --commits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// The age from which a change without a fix counts as sound
    #[arg(long, value_name = "DAYS", default_value_t = Span::default().settle_days)]
    settle_days: u32,
    /// Score every change with this model, which must be older than they are
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelsOption,
    #[command(flatten)]
    risk: RiskOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: PageFormat,
}

fn parse_day(text: &str) -> Result<NaiveDate, &'static str> {
    text.parse().map_err(|_| "write a day as YYYY-MM-DD")
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = self.repo.open()?;
        let revision = match &self.rev {
            Some(name) => repo.resolve(name)?,
            None => default_tip(&repo, repo.resolve("HEAD")?)?,
        };
        let trusted = Trusted::at(&repo, revision)?;
        let policy = self.policy(&repo, &trusted)?;
        let model = self.model.as_deref().map_or(ModelSource::Unused, ModelSource::File);
        let settings = self.risk.amend(&trusted, policy.risk().clone(), &self.labels, model)?;
        match (&self.model, &policy.risk().model) {
            (Some(_), _) => output::note("--model flatters the figures if it learned from any of these changes"),
            (None, Some(pinned)) => output::note(&format!("{pinned} is not used: it may know how these changes fared")),
            (None, None) => {}
        }
        let backtest = backtest::run(&repo, revision, &policy, &self.span(&repo)?, &settings)?;
        match self.format {
            PageFormat::Text => output::print(&render::backtest::backtest(&backtest))?,
            PageFormat::Json => output::print_json(&backtest)?,
            PageFormat::Html => {
                let training = self.model.is_none().then(|| risk::train(&repo, revision, &settings)).transpose()?;
                let trial = training.and_then(|(_, training)| training.quality);
                output::print(&render::html::backtest(&backtest, trial.as_ref())?)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn policy(&self, repo: &Repo, trusted: &Trusted) -> Result<Policy> {
        if !self.policy.is_empty() {
            return Policy::combine(self.policy.iter().map(|path| super::policy_files::read(path)).try_collect()?);
        }
        let on_disk = repo.workdir().map(|_| Snapshot::new(repo, Revision::WorkingTree)).transpose()?;
        let Some((name, committed)) = own_policy(&trusted.files)? else {
            // As after `init`.
            let uncommitted = on_disk.as_ref().map(own_policy).transpose()?.flatten();
            return Ok(uncommitted.map(|(_, policy)| policy).unwrap_or_default());
        };
        let (text, edited) = (trusted.files.text(&name)?, on_disk.and_then(|files| files.text(&name).ok()?));
        if text.zip(edited).is_some_and(|(text, edited)| text.lines().ne(edited.lines())) {
            output::note(&format!("replaying the committed {name}; for the one on disk, add --policy {name}"));
        }
        Ok(committed)
    }

    fn span(&self, repo: &Repo) -> Result<Span> {
        let usual = if self.since.is_some() || self.commits.is_some() { usize::MAX } else { Span::default().limit };
        Ok(Span {
            commits: self.commits.as_deref().map(|list| listed_commits(repo, list)).transpose()?,
            since: self.since,
            until: self.until,
            limit: self.limit.map_or(usual, |limit| limit as usize),
            settle_days: self.settle_days,
        })
    }
}
