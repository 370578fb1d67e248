use std::path::PathBuf;
use std::process::ExitCode;

use patchgate_core::Result;
use patchgate_policy::Verdict;

use super::options::{EvidenceOptions, RepoOption};
use super::{exit_status, output};
use crate::check::Request;
use crate::host::{Host, Published};
use crate::outcome::Outcome;
use crate::{check, gate, host, render};

/// Decide whether a change may merge
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// The branch to merge into [default: from the CI, or the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit to judge [default: from the CI, or the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Where the policy, CODEOWNERS and file kinds come from [default: the default branch]
    #[arg(long, value_name = "REV")]
    trusted: Option<String>,
    #[command(flatten)]
    evidence: EvidenceOptions,
    /// Another tool's JSON, for rules to read as facts.NAME. Repeatable
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_fact)]
    fact: Vec<(String, PathBuf)>,
    /// Say what would block, and exit 0
    #[arg(long)]
    advisory: bool,
    /// Who may pass any verdict by commenting `patchgate override SHA: reason`, as @user or @org/team
    #[arg(long, value_name = "WHO", env = "PATCHGATE_OVERRIDE_BY", value_delimiter = ',')]
    override_by: Vec<String>,
    /// Where to cache history [default: $PATCHGATE_CACHE_DIR, or the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    host: host::Options,
}

const EXAMPLES: &str = "\
Examples:
  patchgate check                                  The working tree, or in CI the pull request
  patchgate check --base main --head feature       One branch against another
  patchgate check --policy .patchgate.yml          Try the policy as it is on disk
  patchgate check --junit 'reports/*.xml' --coverage lcov.info --format json";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

fn parse_fact(text: &str) -> Result<(String, PathBuf), &'static str> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (name, path) = text.split_once('=').ok_or("write it as NAME=FILE")?;
    is_name(name).then(|| (name.to_owned(), path.into())).ok_or("a name is letters, digits and `_`, as in facts.NAME")
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let host = match host::detect(&self.host) {
            Err(error) if self.names_the_change() => {
                output::warn(&format!("nothing will be posted: {error}"));
                None
            }
            detected => detected?,
        };
        let verdict = match &host {
            Some(host) => self.run_in_ci(host).inspect_err(|error| self.relay(host.publish_error(error)))?,
            None => self.run_locally()?,
        };
        Ok(exit_status(verdict))
    }

    fn run_locally(&self) -> Result<Verdict> {
        let request = self.request();
        if !self.host.no_fetch && !patchgate_core::ci::is_job() {
            let repo = self.repo.open()?;
            let target = check::Target::local(&repo, &request)?;
            if let Err(error) = repo.download_missing_files(target.base, repo.commit_at(target.head)?, target.trusted) {
                output::warn(&format!("this partial clone may lack some files: {error}"));
            }
        }
        let outcome = check::run(&request)?;
        self.report(&[&outcome])
    }

    fn run_in_ci(&self, host: &Host) -> Result<Verdict> {
        let repo = self.repo.open()?;
        let plan = match host.prepare(&repo) {
            Err(error) if self.names_the_change() => {
                output::warn(&format!("nothing will be posted: {error}"));
                return self.run_locally();
            }
            prepared => prepared?,
        };
        let (verdict, published) = gate::run(host, &repo, plan, &self.request(), |outcomes| self.report(outcomes))?;
        self.relay(published);
        Ok(verdict)
    }

    /// Prints each outcome, and returns the gravest verdict.
    fn report(&self, outcomes: &[&Outcome]) -> Result<Verdict> {
        for outcome in outcomes {
            match self.format {
                Format::Text => output::print(&render::text::outcome(outcome))?,
                Format::Json => output::print_json(&render::json::outcome(outcome))?,
                Format::Html => output::print(&render::html::outcome(outcome)?)?,
                Format::Markdown => output::print(&render::markdown::outcome(outcome))?,
            }
        }
        self.host.write_reports(outcomes)?;
        Ok(outcomes.iter().map(|outcome| outcome.enforced()).max().unwrap_or(Verdict::Undecided))
    }

    /// Prints what the host has to say after posting.
    fn relay(&self, published: Published) {
        published.warnings.iter().for_each(|warning| output::warn(warning));
        output::commands(&published.commands, self.format == Format::Text);
    }

    fn names_the_change(&self) -> bool {
        self.base.is_some() && self.head.is_some()
    }

    fn request(&self) -> Request {
        let overriders = self.override_by.iter().flat_map(|names| names.split_whitespace());
        Request {
            base: self.base.clone(),
            head: self.head.clone(),
            trusted: self.trusted.clone(),
            facts: self.fact.clone(),
            advisory: self.advisory,
            override_by: overriders.map(str::to_owned).collect(),
            cache_dir: self.cache_dir.clone(),
            ..self.evidence.request(&self.repo)
        }
    }
}
