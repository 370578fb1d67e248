//! The merge request that a pipeline runs for, as it is now.

use std::cell::OnceCell;

use patchgate_core::{Context, Known, Result, Unknown};
use patchgate_git::{Oid, parse_id};
use serde::Deserialize;

use super::api::{Api, Note, READ_TOKEN, User};
use super::project_var;
use crate::host::network::segment;
use crate::host::{leg, required_var, var};

pub struct MergeRequest {
    pub number: u64,
    /// The source branch's commit that this pipeline judges.
    pub head: Oid,
    pub target_branch: String,
    pub source_branch: String,
    /// The route of the project, by its number: a write to a moved path is refused.
    pub project: String,
    pub route: String,
    /// What the API said at `read_at`. The pipeline's variables may be older.
    pub live: Known<MergeData>,
    pub read_at: i64,
    notes: OnceCell<Known<Vec<Note>>>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct MergeData {
    pub title: String,
    pub description: Option<String>,
    pub author: User,
    pub state: String,
    pub sha: String,
    #[serde(default)]
    pub labels: Vec<String>,
    #[serde(default)]
    pub draft: bool,
    pub target_branch: String,
    pub source_project_id: Option<u64>,
    pub target_project_id: Option<u64>,
    pub reviewers: Option<Vec<User>>,
    /// The commits of the latest diff version, which a thread's position must name.
    pub diff_refs: Option<DiffRefs>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct DiffRefs {
    pub base_sha: Option<String>,
    pub start_sha: Option<String>,
    pub head_sha: Option<String>,
}

impl MergeRequest {
    /// `None` in a branch or tag pipeline.
    pub fn read(api: &Api, commit: Oid) -> Result<Option<Self>> {
        let Some(number) = var("CI_MERGE_REQUEST_IID") else { return Ok(None) };
        let number: u64 = number.parse().context("CI_MERGE_REQUEST_IID")?;
        let project = project_var("ID").map_or_else(|| required_var("CI_MERGE_REQUEST_PROJECT_ID"), Ok)?;
        let project = format!("/projects/{}", segment(&project));
        let route = format!("{project}/merge_requests/{number}");
        let read_at = leg::now();
        let live =
            api.get::<MergeData>(&route).map_err(|failure| failure.explain("read the merge request", READ_TOKEN));
        Ok(Some(Self {
            number,
            // This is empty in a detached pipeline, which runs on the head itself.
            head: var("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").as_deref().and_then(parse_id).unwrap_or(commit),
            target_branch: match &live {
                Ok(live) => live.target_branch.clone(),
                Err(_) => required_var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")?,
            },
            source_branch: var("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME").unwrap_or_default(),
            project,
            route,
            live,
            read_at,
            notes: OnceCell::new(),
        }))
    }

    /// What people wrote and what GitLab recorded, oldest first.
    pub fn notes(&self, api: &Api) -> Known<&[Note]> {
        let read = || {
            let notes = api.list(&format!("{}/notes?sort=asc&order_by=created_at", self.route));
            notes.map_err(|failure| failure.explain("read the notes", READ_TOKEN))
        };
        self.notes.get_or_init(read).as_deref().map_err(Unknown::clone)
    }

    /// False if it is known to be closed, or to have a newer head.
    pub fn is_current(&self) -> bool {
        self.live.iter().all(|live| live.is_open_at(self.head))
    }
}

impl MergeData {
    pub fn is_open_at(&self, head: Oid) -> bool {
        self.state == "opened" && parse_id(&self.sha) == Some(head)
    }
}
