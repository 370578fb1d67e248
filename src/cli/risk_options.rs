//! The flags that `train`, `score` and `trace` share.

use std::path::{Path, PathBuf};

use patchgate_core::{Error, Result, files};
use patchgate_git::{Oid, Repo};
use patchgate_policy::RiskSettings;
use patchgate_risk::{Labels, Model, Settings};

use crate::check::trusted::{Trusted, own_policy};

/// About a million commits.
const MAX_LIST_BYTES: u64 = 64 * files::MIB;

#[derive(clap::Args)]
pub struct RiskOptions {
    /// A regular expression for the messages of fixes. Repeatable [default: the policy's, or built-in words]
    #[arg(long, value_name = "REGEX")]
    fix_pattern: Vec<String>,
    /// A regular expression for messages that only look like fixes. Repeatable
    #[arg(long, value_name = "REGEX")]
    not_fix_pattern: Vec<String>,
    /// Where history is cached [default: $PATCHGATE_CACHE_DIR, or patchgate in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(clap::Args, Default)]
pub struct LabelsOption {
    /// A CSV file of known fixes (column `fix`), bad commits (column `bug`) or both, to use in place of messages
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
}

/// Where a command's model comes from.
pub enum ModelSource<'a> {
    Unused,
    Policy,
    File(&'a Path),
}

impl RiskOptions {
    /// The `risk` section of the policy at `trusted`, under these flags.
    pub fn settings(&self, repo: &Repo, trusted: Oid, labels: &LabelsOption, model: ModelSource) -> Result<Settings> {
        let trusted = Trusted::at(repo, trusted)?;
        let section = own_policy(&trusted.files)?.map(|(_, policy)| policy.risk().clone()).unwrap_or_default();
        self.amend(&trusted, section, labels, model)
    }

    /// Any policy's `risk` section, under these flags.
    pub fn amend(
        &self,
        trusted: &Trusted,
        mut section: RiskSettings,
        labels: &LabelsOption,
        model: ModelSource,
    ) -> Result<Settings> {
        for (flag, key) in [(&self.fix_pattern, &mut section.fixes), (&self.not_fix_pattern, &mut section.not_fixes)] {
            if !flag.is_empty() {
                key.clone_from(flag);
            }
        }
        section.labels.take_if(|_| labels.labels.is_some());
        section.model.take_if(|_| !matches!(model, ModelSource::Policy));
        let mut settings = trusted.risk_settings(&section, self.cache_dir.clone())?;
        if let Some(path) = &labels.labels {
            settings.labels = Labels::parse(&path.display().to_string(), &files::read_text(path, Labels::MAX_BYTES)?)?;
        }
        if let ModelSource::File(path) = model {
            settings.model = Some(Model::parse(&path.display().to_string(), &files::read(path, Model::MAX_BYTES)?)?);
        }
        Ok(settings)
    }
}

/// The commits in a file, one at the start of each line, as `git rev-list` and `git log --oneline` print them.
pub fn listed_commits(repo: &Repo, path: &Path) -> Result<Vec<Oid>> {
    let text = files::read_text(path, MAX_LIST_BYTES)?.replace("\r\n", "\n").replace('\r', "\n");
    let names = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_whitespace().next()?)));
    let resolve = |(number, name): (usize, &str)| {
        repo.resolve(name).map_err(|error| Error::new(format!("{}:{number}: {error:.300}", path.display())))
    };
    names.filter(|(_, name)| !name.starts_with('#')).map(resolve).collect()
}

/// The tip of the default branch, whose settings hold for past commits too. Without one, `otherwise`.
pub fn default_tip(repo: &Repo, otherwise: Oid) -> Result<Oid> {
    repo.default_branch().map_or(Ok(otherwise), |branch| repo.resolve(&branch))
}
