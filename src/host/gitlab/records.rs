//! The default branch's records, as artifacts of its own push pipelines.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use patchgate_core::ci::variable as var;
use patchgate_core::{Known, Unknown};
use patchgate_records::{Record, Store};
use serde::Deserialize;

use super::api::{Api, READ_TOKEN};
use crate::host::RECORD_FILE;
use crate::host::default_branch::DefaultBranch;
use crate::host::network::{Failure, PAGE_SIZE, Reply, none_if_missing, segment};

pub struct Artifacts {
    api: Rc<Api>,
    /// The route of the project that changes are merged into.
    project: String,
    branch: DefaultBranch,
    /// The job that records is the one that decides, in another pipeline.
    job_name: String,
    /// By its `--id`, another job can read that one's records.
    job_id: String,
    pipelines: RefCell<Vec<Pipeline>>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    sha: String,
    source: String,
}

#[derive(Deserialize)]
struct JobData {
    id: u64,
    name: String,
    /// A tag can have the default branch's name.
    tag: bool,
}

impl Artifacts {
    pub fn new(api: &Rc<Api>, project: String, branch: DefaultBranch, job_id: String) -> Self {
        let job_name = var("CI_JOB_NAME").unwrap_or_default();
        Self { api: Rc::clone(api), project, branch, job_name, job_id, pipelines: RefCell::default() }
    }

    /// One page, newest first. <https://docs.gitlab.com/api/pipelines/#list-project-pipelines>
    fn push_pipelines(&self, filter: &str) -> Reply<Vec<Pipeline>> {
        let query = format!("ref={}&source=push&per_page={PAGE_SIZE}{filter}", segment(&self.branch.name));
        let mut pipelines: Vec<Pipeline> = self.api.get(&format!("{}/pipelines?{query}", self.project))?;
        pipelines.retain(|pipeline| pipeline.source == "push" && self.branch.holds(&pipeline.sha));
        Ok(pipelines)
    }

    fn record_of(&self, pipeline: u64) -> Reply<Option<Vec<u8>>> {
        let jobs: Vec<JobData> = self.api.list(&format!("{}/pipelines/{pipeline}/jobs", self.project))?;
        let named = |name: &String| jobs.iter().find(|job| job.name == *name && !job.tag);
        let Some(job) = named(&self.job_name).or_else(|| named(&self.job_id)) else { return Ok(None) };
        none_if_missing(self.api.download(&format!("{}/jobs/{}/artifacts/{RECORD_FILE}", self.project, job.id)))
    }
}

/// What a pipeline in a fork can have: the record of the branch's latest pipeline that succeeded.
///
/// GitLab would also take a tag of that name for the branch. That is no risk here, since a fork's pipeline is
/// under its author's control anyway. <https://docs.gitlab.com/api/job_artifacts/>
pub struct LatestArtifact {
    artifacts: Artifacts,
    bytes: RefCell<Option<Vec<u8>>>,
}

impl LatestArtifact {
    pub fn of(artifacts: Artifacts) -> Self {
        Self { artifacts, bytes: RefCell::default() }
    }
}

impl Store for LatestArtifact {
    fn commits(&self, _base: &str) -> Known<Vec<String>> {
        let Artifacts { api, project, branch, job_name, .. } = &self.artifacts;
        let route =
            format!("{project}/jobs/artifacts/{}/raw/{RECORD_FILE}?job={}", segment(&branch.name), segment(job_name));
        let bytes = none_if_missing(api.download(&route));
        let bytes = bytes.map_err(|failure| failure.explain("download the record", READ_TOKEN))?;
        let record = bytes.as_deref().map(Record::from_bytes).transpose()?;
        self.bytes.replace(bytes);
        Ok(record.into_iter().map(|record| record.commit).collect())
    }

    fn read(&self, _commit: &str) -> Known<Option<Vec<u8>>> {
        Ok(self.bytes.borrow().clone())
    }

    fn advice(&self) -> String {
        format!("rebase onto {}, since a fork's pipeline sees only its latest record", self.artifacts.branch.name)
    }
}

impl Store for Artifacts {
    fn commits(&self, base: &str) -> Known<Vec<String>> {
        if !self.api.has_access_token() {
            return Err(Unknown::because(format!(
                "CI_JOB_TOKEN cannot tell the default branch's records from others; that needs {READ_TOKEN}"
            )));
        }
        let unread = |failure: Failure| failure.explain("list the default branch's pipelines", READ_TOKEN);
        let mut pipelines = self.push_pipelines("").map_err(unread)?;
        if pipelines.len() > PAGE_SIZE / 2 && pipelines.iter().all(|pipeline| pipeline.sha != base) {
            pipelines.extend(self.push_pipelines(&format!("&sha={}", segment(base))).map_err(unread)?);
        }
        let commits = pipelines.iter().map(|pipeline| pipeline.sha.clone()).unique().collect();
        self.pipelines.replace(pipelines);
        Ok(commits)
    }

    fn read(&self, commit: &str) -> Known<Option<Vec<u8>>> {
        for pipeline in self.pipelines.borrow().iter().filter(|pipeline| pipeline.sha == commit) {
            let record =
                self.record_of(pipeline.id).map_err(|failure| failure.explain("download the record", READ_TOKEN))?;
            if record.is_some() {
                return Ok(record);
            }
        }
        Ok(None)
    }

    fn advice(&self) -> String {
        format!("run the job `{}` on pushes to {}", self.job_name, self.branch.name)
    }
}
