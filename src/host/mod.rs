//! Detects the CI, reads the pull request from its host, and posts the result.

mod base;
mod checkout;
mod comment;
mod default_branch;
mod github;
mod gitlab;
mod leg;
mod memo;
mod network;
mod options;
mod plan;
mod remarks;
mod upstream;

use std::rc::Rc;

pub use base::Base;
use base::Origin;
use default_branch::DefaultBranch;
pub use options::Options;
use patchgate_core::ci::{self, variable as var};
use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::{Oid, Repo};
use patchgate_records::Store;
pub use plan::{Judged, Plan, Subject, Tested};
use upstream::Upstream;

/// Where a workflow finds the record that it is to keep.
pub const RECORD_FILE: &str = "patchgate.record";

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
    fn records(&self, branch: DefaultBranch) -> Rc<dyn Store>;
    /// Whether this run may write a record, as the host will judge it when a pull request asks for one.
    fn is_push_to_default_branch(&self) -> bool;
    /// Tells the workflow that there is a record to upload.
    fn announce_record(&self) -> Result<()>;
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

    /// The records of the default branch, whose tip is `tip`. It makes no request until one is asked for.
    pub fn records(&self, repo: &Repo, tip: Oid) -> Result<Rc<dyn Store>> {
        // A pipeline in a fork does not know the name.
        let name = match (self.0.upstream().default_branch, self.0.origin()) {
            (Some(name), _) => name,
            (None, Origin::PullRequest { target, .. } | Origin::Queue { target }) => target,
            (None, Origin::Push { branch, .. }) => branch.unwrap_or_default(),
        };
        Ok(self.0.records(DefaultBranch { name, tip, repo: repo.reopen()? }))
    }

    /// The commit that this run may record, with its history fetched. Reopen `repo` to see it.
    pub fn commit_to_record(&self, repo: &Repo) -> Result<Oid> {
        let refusal = || {
            Error::new("only a push to the default branch can write a record")
                .with_help("run `patchgate record` in the workflow that such a push starts")
        };
        if !self.0.is_push_to_default_branch() {
            return Err(refusal());
        }
        self.prepare(repo)?.subjects.pop().map(|push| push.head).ok_or_else(refusal)
    }

    pub fn announce_record(&self) -> Result<()> {
        self.0.announce_record()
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
