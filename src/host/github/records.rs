//! The default branch's records, as artifacts of its own push runs.
//!
//! Any run can upload an artifact of any name, so a record counts by the run that it belongs to.

use std::cell::OnceCell;
use std::io::Read;
use std::rc::Rc;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use itertools::Itertools;
use patchgate_core::{Known, Result, Unknown};
use patchgate_git::parse_id;
use patchgate_records::{MAX_BYTES, Store};
use rawzip::{CompressionMethod, ZipArchive};
use serde::Deserialize;
use serde_json::Value;

use super::repository::Repository;
use crate::host::default_branch::DefaultBranch;
use crate::host::leg::{self, Job};
use crate::host::network::{Failure, Reply, none_if_missing};

const READ_ACTIONS: &str = "a token with `actions: read`";
/// Each costs a request.
const MAX_RUNS_OF_A_COMMIT: usize = 5;

pub struct Artifacts {
    repository: Rc<Repository>,
    branch: DefaultBranch,
    job: Job,
    listed: OnceCell<Known<Vec<Artifact>>>,
}

/// <https://docs.github.com/en/rest/actions/artifacts#list-artifacts-for-a-repository>
#[derive(Deserialize)]
struct Artifact {
    id: u64,
    expired: bool,
    #[serde(default)]
    workflow_run: Option<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    repository_id: Option<u64>,
    head_repository_id: Option<u64>,
    head_branch: Option<String>,
    head_sha: String,
}

/// Each job has its own records, so that a leg of a matrix is compared with the same leg.
pub fn artifact_name(job: &Job) -> String {
    format!("patchgate-record-{:08x}", leg::digest(&job.id))
}

impl Artifacts {
    pub fn new(repository: &Rc<Repository>, branch: DefaultBranch, job: &Job) -> Self {
        Self { repository: Rc::clone(repository), branch, job: job.clone(), listed: OnceCell::new() }
    }

    /// The artifact's run, if that may be a push to the default branch. A fork's branch and a tag can have its name.
    fn likely_run<'a>(&self, artifact: &'a Artifact) -> Option<&'a Run> {
        artifact.workflow_run.as_ref().filter(|run| {
            !artifact.expired
                && run.head_repository_id == run.repository_id
                && run.head_branch.as_ref() == Some(&self.branch.name)
                && self.branch.holds(&run.head_sha)
        })
    }

    /// They come newest first, and are read as far back as `base`.
    fn list(&self, base: &str) -> Known<&[Artifact]> {
        let reaches_base = |artifact: &Artifact| {
            let commits = self.likely_run(artifact).and_then(|run| parse_id(&run.head_sha)).zip(parse_id(base));
            commits.is_some_and(|(commit, base)| self.branch.repo.contains(base, commit))
        };
        let read = || {
            let route = self.repository.route(format_args!("actions/artifacts?name={}", artifact_name(&self.job)));
            let listed = self.repository.api.list_until(&route, |artifacts| artifacts.iter().any(reaches_base));
            listed.map_err(|failure| failure.explain("list the default branch's records", READ_ACTIONS))
        };
        self.listed.get_or_init(read).as_deref().map_err(Unknown::clone)
    }

    /// A pull request from the default branch, or a comment, also starts runs that carry its name and its commit.
    fn is_push(&self, run: u64) -> Reply<bool> {
        let run: Value = self.repository.api.get(&self.repository.route(format_args!("actions/runs/{run}")))?;
        Ok(run["event"] == "push")
    }

    fn download(&self, artifact: u64) -> Reply<Bytes> {
        let route = self.repository.route(format_args!("actions/artifacts/{artifact}/zip"));
        // GitHub redirects to its storage, where octocrab sends no token.
        let body = self.repository.api.read(async |crab| {
            let response = crab.follow_location_to_data(crab._get(route.as_str()).await?).await?;
            let body = octocrab::map_github_error(response).await?.into_body();
            Ok(Limited::new(body, MAX_BYTES as usize).collect().await)
        })?;
        body.map(|body| body.to_bytes()).map_err(|error| Failure::new(format!("the download broke off: {error}")))
    }

    fn archive_of(&self, listed: &[Artifact], commit: &str) -> Reply<Option<Bytes>> {
        let with_runs = listed.iter().filter_map(|artifact| Some((artifact, self.likely_run(artifact)?)));
        let of_commit = with_runs.filter(|(_, run)| run.head_sha == commit).unique_by(|(_, run)| run.id);
        // The push comes before any other run of its commit.
        for (artifact, run) in of_commit.sorted_by_key(|(_, run)| run.id).take(MAX_RUNS_OF_A_COMMIT) {
            if self.is_push(run.id)? {
                return none_if_missing(self.download(artifact.id));
            }
        }
        Ok(None)
    }
}

impl Store for Artifacts {
    fn commits(&self, base: &str) -> Known<Vec<String>> {
        let runs = self.list(base)?.iter().filter_map(|artifact| self.likely_run(artifact));
        Ok(runs.map(|run| run.head_sha.clone()).unique().collect())
    }

    fn read(&self, commit: &str) -> Known<Option<Vec<u8>>> {
        let archive = self.archive_of(self.list(commit)?, commit);
        let archive = archive.map_err(|failure| failure.explain("download the record", READ_ACTIONS))?;
        // A damaged archive counts as a broken record. As an error, it would stop every later push from recording.
        Ok(archive.map(|archive| only_file(&archive).unwrap_or_default()))
    }

    fn advice(&self) -> String {
        format!("run the action with the id `{}` on pushes to {}", self.job.id, self.branch.name)
    }
}

fn only_file(archive: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let archive = ZipArchive::from_slice(archive)?;
    let header = archive.entries().next_entry()?.ok_or("it is empty")?;
    let entry = archive.get_entry(header.wayfinder())?;
    let unpacked: Box<dyn Read> = match header.compression_method() {
        CompressionMethod::STORE => Box::new(entry.data()),
        _ => Box::new(flate2::bufread::DeflateDecoder::new(entry.data())),
    };
    // One byte past the limit is enough for the record's reader to refuse it.
    let mut bytes = Vec::new();
    entry.verifying_reader(unpacked).take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
