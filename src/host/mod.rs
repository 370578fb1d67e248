//! Detects the CI, reads the pull request from its host, and posts the result.

mod base;
mod checkout;
mod comment;
mod github;
mod gitlab;
mod leg;
mod memo;
mod network;
mod options;
mod plan;
mod upstream;

pub use base::Base;
use base::Origin;
pub use options::Options;
use patchgate_core::ci::{self, variable as var};
use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::Repo;
pub use plan::{Judged, Plan, Subject, Tested};
use upstream::Upstream;

/// The CI job that this process runs in.
pub struct Host(Box<dyn Backend>);

/// What is left to print after publishing.
#[derive(Debug, Default)]
pub struct Published {
    /// What could not be posted, and why.
    pub warnings: Vec<String>,
    /// Workflow commands, to print as they are. The runner reads them from either stream.
    pub commands: String,
}

/// What differs between GitHub and GitLab.
trait Backend {
    fn upstream(&self) -> Upstream;
    /// From the environment alone.
    fn origin(&self) -> Origin;
    fn prepare(&self, repo: &Repo) -> Result<Plan>;
    fn publish(&self, judged: &[Judged]) -> Published;
    fn publish_error(&self, error: &Error) -> Published;
}

/// The CI job that the environment describes, if any. It makes no request.
pub fn detect(options: &Options) -> Result<Option<Host>> {
    Ok(if ci::is_on("GITHUB_ACTIONS") {
        Some(Host(Box::new(github::GitHub::from_environment(options)?)))
    } else if ci::is_on("GITLAB_CI") {
        Some(Host(Box::new(gitlab::GitLab::from_environment(options)?)))
    } else {
        None
    })
}

/// The commit to compare the checked-out code with, in CI or outside it. Reopen `repo` to see what was fetched.
#[allow(dead_code)]
pub fn base(repo: &Repo) -> Known<Base> {
    let Some(Host(backend)) = detect(&Options::default())? else { return Ok(base::on_a_laptop(repo)?) };
    let upstream = backend.upstream();
    base::in_ci(repo, &upstream, backend.origin())
        .map_err(|error| Unknown::because(format!("the base was not found: {error}; {}", upstream.whole_clone)))
}

fn required_var(name: &str) -> Result<String> {
    var(name).ok_or_else(|| {
        Error::new(format!("{name} is not set, although this is a CI job"))
            .with_help("pass the job's environment on to patchgate, or name the change with --base and --head")
    })
}

impl Host {
    /// Finds the changes to judge and fetches their history. Reopen `repo` to see it.
    #[tracing::instrument(name = "prepare", skip_all)]
    pub fn prepare(&self, repo: &Repo) -> Result<Plan> {
        self.0.prepare(repo)
    }

    /// Posts the results. Failing to do so changes no verdict.
    #[tracing::instrument(name = "publish", skip_all)]
    pub fn publish(&self, judged: &[Judged]) -> Published {
        self.0.publish(judged)
    }

    /// Posts that bad input stopped the run, so that no earlier result stands in for this one.
    pub fn publish_error(&self, error: &Error) -> Published {
        self.0.publish_error(error)
    }
}
