//! Detects the CI, reads the pull request from its host, and posts the result.

mod options;
mod plan;

pub use options::Options;
pub use plan::{Judged, Plan, Subject, Tested};

use crate::git::Repo;
use crate::{Error, Result};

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
    fn prepare(&self, repo: &Repo) -> Result<Plan>;
    fn publish(&self, judged: &[Judged]) -> Published;
    fn publish_error(&self, error: &Error) -> Published;
}

/// The CI job that the environment describes, if any. It makes no request.
pub fn detect(_options: &Options) -> Result<Option<Host>> {
    Ok(None)
}

impl Host {
    /// Finds the changes to judge and fetches their history. Reopen `repo` to see it.
    pub fn prepare(&self, repo: &Repo) -> Result<Plan> {
        self.0.prepare(repo)
    }

    /// Posts the results. Failing to do so changes no verdict.
    pub fn publish(&self, judged: &[Judged]) -> Published {
        self.0.publish(judged)
    }

    /// Posts that bad input stopped the run, so that no earlier result stands in for this one.
    pub fn publish_error(&self, error: &Error) -> Published {
        self.0.publish_error(error)
    }
}
