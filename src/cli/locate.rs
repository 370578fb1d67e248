use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chrono::Utc;
use patchgate_core::{Context as _, Error, FileKinds, Result, files};
use patchgate_git::{Change, Repo, Revision, Snapshot};
use patchgate_locate as locate;
use patchgate_locate::cgan::{Balance, Ranker};
use patchgate_locate::{Context, Inputs, Options, Preset, Weights, cgan};
use patchgate_policy::Policy;
use patchgate_runs as reports;
use patchgate_runs::Request;

use super::options::{PageFormat, RepoOption, ReportOptions};
use super::output;
use crate::check::trusted::own_policy;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  patchgate collect -- pytest; patchgate locate
      Run the tests with per-test coverage, then rank the working tree's lines
  patchgate locate --base main --head HEAD --junit junit.xml --coverage .coverage
      Rank a commit's lines from named reports
  patchgate locate --preset paper --ranker mlp --balance resample
      Run one variant of the published method

Exit status: 0 whether or not tests failed, 2 for bad input.";

/// Rank the lines that may have made tests fail
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// Rank from the reports alone, and keep their paths
    #[arg(long, conflicts_with_all = ["repo", "base", "head"])]
    no_repo: bool,
    /// The branch that the change starts from [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit that the tests ran on [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    #[command(flatten)]
    reports: ReportOptions,
    /// How many suspects to list, 0 for all. Confident ones are always listed
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = PageFormat::Text)]
    format: PageFormat,
    #[command(flatten)]
    method: Method,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
struct Method {
    /// The method as a whole
    #[arg(long, value_enum, default_value_t = Preset::Default)]
    preset: Preset,
    /// The lines that the GAN and the ranker look at
    #[arg(long, value_enum, default_value_t = Context::Slice)]
    context: Context,
    /// How to get as many failing rows as passing ones
    #[arg(long, value_enum, default_value_t)]
    balance: Balance,
    /// What turns the matrix into scores, with --preset paper
    #[arg(long, value_enum, default_value_t)]
    ranker: Ranker,
    /// The GAN's epochs, with --preset paper [default: 1000]
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// A neural ranker's epochs, with --preset paper [default: as published]
    #[arg(long, value_name = "N")]
    ranker_epochs: Option<u32>,
    /// Decides every random draw, with --preset paper
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// The most causes to split the failures into, with the default preset
    #[arg(long, value_name = "N", default_value_t = Options::default().causes as u8, value_parser = clap::value_parser!(u8).range(1..=50))]
    causes: u8,
    /// Print the evidence about every candidate as JSON, before any weighing. For benches/fit_locate.py
    #[arg(long, hide = true, conflicts_with = "preset")]
    signals: bool,
    /// Weigh the evidence by this file. For benches/fit_locate.py
    #[arg(long, hide = true, value_name = "FILE", conflicts_with = "preset")]
    weights: Option<PathBuf>,
}

/// The tree that the tests ran on, and the change that leads to it.
struct Tree {
    repo: Repo,
    sources: Snapshot,
    kinds: FileKinds,
    change: Option<Change>,
    /// The policy that `check` would apply, for its quarantine.
    policy: Option<Policy>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.method.options(self.top)?;
        let tree = (!self.no_repo).then(|| self.tree()).transpose()?;
        let tree = tree.as_ref();
        let workdir = tree.and_then(|tree| tree.repo.workdir()).map(Into::into);
        let request =
            Request { junit: self.reports.junit, coverage: self.reports.coverage, workdir, ..Request::default() };
        let policy = tree.and_then(|tree| tree.policy.as_ref());
        let today = Utc::now().date_naive();
        let in_quarantine = |test: &str| policy.is_some_and(|policy| policy.quarantines(test, today));
        let reports = reports::load_with_quarantine(&request, tree.map(|tree| &tree.sources), &in_quarantine)?;
        reports.warnings.iter().for_each(|warning| output::warn(warning));
        let inputs = Inputs {
            tests: reports.tests.as_ref().map_err(Error::new)?,
            coverage: reports.coverage.as_ref().ok(),
            sources: tree.map(|tree| &tree.sources),
            change: tree.and_then(|tree| tree.change.as_ref()),
            kinds: &tree.map(|tree| tree.kinds.clone()).unwrap_or_default(),
        };
        if self.method.signals {
            output::print_json(&locate::measure(&inputs, &options)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut ranking = locate::locate(&inputs, &options)?;
        if ranking.causes.is_empty() {
            ranking.notes.extend(locate::left_out(inputs.tests));
        }
        match self.format {
            PageFormat::Json => output::print_json(&ranking)?,
            PageFormat::Html => {
                let sources = inputs.sources.map(|files| crate::check::sources_of(&ranking, files)).unwrap_or_default();
                output::print(&render::html::ranking(&ranking, &sources)?)?
            }
            PageFormat::Text => output::print(&render::ranking::text(&ranking))?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn tree(&self) -> Result<Tree> {
        let repo = self.repo.open()?;
        let head = repo.head_revision(self.head.as_deref())?;
        let sources = Snapshot::new(&repo, head)?;
        let kinds = sources.file_kinds()?;
        let against = |base: &str| repo.change(repo.resolve(base)?, head, &kinds);
        let change = match &self.base {
            Some(base) => Some(against(base)?),
            None => repo.default_branch().and_then(|base| {
                against(&base).inspect_err(|error| output::warn(&format!("ranking without a diff: {error}"))).ok()
            }),
        };
        let policy = self.policy(&repo).unwrap_or_else(|error| {
            output::warn(&format!("ranking without the policy's quarantine: {error}"));
            None
        });
        Ok(Tree { change: change.filter(|change| !change.files.is_empty()), repo, sources, kinds, policy })
    }

    fn policy(&self, repo: &Repo) -> Result<Option<Policy>> {
        let Some(trusted) = repo.default_branch().or_else(|| self.base.clone()) else { return Ok(None) };
        let files = Snapshot::new(repo, Revision::Commit(repo.resolve(&trusted)?))?;
        Ok(own_policy(&files)?.map(|(_path, policy)| policy))
    }
}

impl Method {
    fn options(&self, top: usize) -> Result<Options> {
        let Self { preset, context, balance, ranker, epochs, ranker_epochs, seed, causes, .. } = *self;
        let paper_only = [
            ("--ranker", ranker != Ranker::default()),
            ("--balance", matches!(balance, Balance::Resample | Balance::Undersample)),
            ("--epochs", epochs.is_some()),
            ("--ranker-epochs", ranker_epochs.is_some()),
            ("--seed", seed != 0),
        ];
        if let Some((flag, _)) = paper_only.into_iter().find(|&(_, given)| given && preset != Preset::Paper) {
            return Err(Error::new(format!("this value of {flag} has no effect on the default method"))
                .with_help("add --preset paper"));
        }
        let method = cgan::Options { ranker, balance, epochs, ranker_epochs, seed };
        let weights = self.weights.as_deref().map(read_weights).transpose()?.unwrap_or_default();
        Ok(Options { top, preset, context, causes: causes.into(), method, weights })
    }
}

fn read_weights(path: &Path) -> Result<Weights> {
    serde_json::from_str(&files::read_text(path, files::MIB)?).context(path.display())
}
