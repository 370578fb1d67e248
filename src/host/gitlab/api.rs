//! GitLab's API.

use bytes::Bytes;
use chrono::{DateTime, Utc};
use http::{Request, Response};
use patchgate_core::Result;
use serde::Deserialize;
use tokio::runtime::Runtime;

use crate::host::rest::Rest;
use crate::host::transport::{Reply, Transport};
use crate::host::{rest, var};

pub const READ_TOKEN: &str = "a token with the `read_api` scope in PATCHGATE_TOKEN";
pub const WRITE_TOKEN: &str = "a token with the `api` scope in PATCHGATE_TOKEN";

pub struct Api {
    /// False for `CI_JOB_TOKEN`, which can read a merge request and its notes, and little else.
    pub may_write: bool,
    transport: Transport,
    runtime: Runtime,
}

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub id: u64,
    pub username: String,
    /// Only an account's own page says.
    #[serde(default)]
    pub bot: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Note {
    pub id: u64,
    pub author: User,
    pub body: String,
    /// GitLab wrote it, to record an action.
    #[serde(default)]
    pub system: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub resolved: Option<bool>,
    pub resolved_by: Option<User>,
}

impl Api {
    pub fn new() -> Result<Self> {
        let own = ["PATCHGATE_TOKEN", "GITLAB_TOKEN"].into_iter().find_map(var).map(|token| ("private-token", token));
        let may_write = own.is_some();
        let credential = own.or_else(|| Some(("job-token", var("CI_JOB_TOKEN")?)));
        Ok(Self { may_write, transport: Transport::new("CI_API_V4_URL", credential)?, runtime: rest::runtime()? })
    }

    /// Whose token it is.
    pub fn account(&self) -> Reply<User> {
        self.get("/user")
    }
}

impl Rest for Api {
    fn transport(&self) -> &Transport {
        &self.transport
    }

    fn exchange(&self, request: Request<Bytes>) -> Reply<Response<Bytes>> {
        self.runtime.block_on(self.transport.send(request))
    }
}
