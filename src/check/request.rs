//! What the caller asks of a check.

use std::path::PathBuf;

use chrono::{NaiveDate, NaiveTime, Utc};
use patchgate_policy::facts::{Approvals, PullRequest};
use patchgate_records::Folder;

/// What to judge, and by which rules. The default is the working tree of the current folder.
#[derive(Debug, Clone)]
pub struct Request {
    /// The repository, or a folder inside it.
    pub repo: PathBuf,
    /// The branch to merge into, if not the default branch.
    pub base: Option<String>,
    /// The commit to judge, if not the working tree.
    pub head: Option<String>,
    /// Where the policy, CODEOWNERS and file kinds come from, if not the default branch.
    pub trusted: Option<String>,
    /// Policy files that apply beside the repository's own, and outrank it.
    pub policies: Vec<PathBuf>,
    /// Read a policy file that git tracks from the trusted revision, not from the disk, and take no
    /// records from the user's data folder. Set it in CI.
    pub distrust_checkout: bool,
    /// JUnit reports, as files, folders or globs. If empty, they are discovered.
    pub junit: Vec<String>,
    /// Coverage reports, likewise.
    pub coverage: Vec<String>,
    /// The JSON file behind each `facts.NAME`.
    pub facts: Vec<(String, PathBuf)>,
    /// The approvals, from a caller that has its own review tool. It vouches that each is for this diff,
    /// and not the author's. Without them, there are none.
    pub approvals: Option<Approvals>,
    /// The pull request, likewise. Without it, there is none yet.
    pub pull_request: Option<PullRequest>,
    /// Say what would block, and pass.
    pub advisory: bool,
    /// Who may give an emergency override, as `@user` or `@org/team`.
    pub override_by: Vec<String>,
    /// Where history is cached, if not in the user's cache folder.
    pub cache_dir: Option<PathBuf>,
    /// The folder of the default branch's records, if not the one in the user's data folder.
    pub records: Option<PathBuf>,
    /// The day in UTC, for quarantines and `now.date`.
    pub today: NaiveDate,
    /// The time of day in UTC, for `now.time`.
    pub time: NaiveTime,
}

impl Request {
    /// A CI job has none unless it names one: its home folder may be restored from any branch's cache.
    pub(crate) fn folder_of_records(&self) -> Option<Folder> {
        self.records.as_ref().map(Folder::at).or_else(|| Folder::of_user().filter(|_| !self.distrust_checkout))
    }
}

impl Default for Request {
    fn default() -> Self {
        let now = Utc::now();
        Self {
            repo: ".".into(),
            base: None,
            head: None,
            trusted: None,
            policies: Vec::new(),
            distrust_checkout: false,
            junit: Vec::new(),
            coverage: Vec::new(),
            facts: Vec::new(),
            approvals: None,
            pull_request: None,
            advisory: false,
            override_by: Vec::new(),
            cache_dir: None,
            records: None,
            today: now.date_naive(),
            time: now.time(),
        }
    }
}
