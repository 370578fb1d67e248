//! The default branch's records, as artifacts of its own push pipelines.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_records::Store;
use serde::Deserialize;

use super::api::{Api, READ_TOKEN};
use crate::host::default_branch::DefaultBranch;
use crate::host::network::{Failure, PAGE_SIZE, Reply, none_if_missing, segment};

/// Where the component leaves the record.
const FILE: &str = "patchgate.record";

pub struct Artifacts {
    api: Rc<Api>,
    /// The route of the project that changes are merged into.
    project: String,
    branch: DefaultBranch,
    /// The job that records is the one that decides, in another pipeline.
    job_name: String,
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
    pub fn new(api: &Rc<Api>, project: String, branch: DefaultBranch, job_name: String) -> Self {
        Self { api: Rc::clone(api), project, branch, job_name, pipelines: RefCell::default() }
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
        let Some(job) = jobs.iter().find(|job| job.name == self.job_name && !job.tag) else { return Ok(None) };
        none_if_missing(self.api.download(&format!("{}/jobs/{}/artifacts/{FILE}", self.project, job.id)))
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
