//! The repository that the workflow runs in, and the clients that reach it.

use std::cell::OnceCell;
use std::fmt::Display;

use patchgate_core::ci::variable as var;
use patchgate_core::{Error, Result};
use serde_json::json;

use super::api::Api;
use crate::host::leg::Job;
use crate::host::network::{Failure, Reply};
use crate::host::required_var;

/// An App's token, as `GITHUB_TOKEN` is, may not ask the REST API who it is.
const ACCOUNT_QUERY: &str = "query { viewer { login } }";

pub struct Repository {
    pub owner: String,
    pub name: String,
    /// Its web address.
    pub url: Option<String>,
    pub token: Option<String>,
    pub api: Api,
    pub graphql: Api,
    /// `GITHUB_TOKEN` cannot read teams, so they may have a token of their own.
    pub teams_api: Option<Api>,
    /// The login behind `token`.
    account: OnceCell<String>,
}

impl Repository {
    pub fn from_environment() -> Result<Self> {
        let path = required_var("GITHUB_REPOSITORY")?;
        let (owner, name) = path.split_once('/').ok_or_else(|| Error::new("GITHUB_REPOSITORY is not OWNER/NAME"))?;
        let token = ["PATCHGATE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"].into_iter().find_map(var);
        let teams_api = var("PATCHGATE_TEAMS_TOKEN").map(|token| Api::new("GITHUB_API_URL", Some(token)));
        Ok(Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
            url: var("GITHUB_SERVER_URL").map(|server| format!("{}/{path}", server.trim_end_matches('/'))),
            api: Api::new("GITHUB_API_URL", token.clone())?,
            graphql: Api::new("GITHUB_GRAPHQL_URL", token.clone())?,
            teams_api: teams_api.transpose()?,
            token,
            account: OnceCell::new(),
        })
    }

    pub fn route(&self, tail: impl Display) -> String {
        format!("/repos/{}/{}/{tail}", self.owner, self.name)
    }

    pub fn run_url(&self, job: &Job) -> Option<String> {
        self.url.as_ref().map(|url| format!("{url}/actions/runs/{}/attempts/{}", job.run, job.attempt))
    }

    /// The login behind the token.
    pub fn account(&self) -> Reply<&str> {
        if let Some(login) = self.account.get() {
            return Ok(login);
        }
        let data = self.graphql.query(ACCOUNT_QUERY, &json!({}))?;
        let login = data["viewer"]["login"].as_str().ok_or_else(|| Failure::new("the token's account is not known"))?;
        Ok(self.account.get_or_init(|| login.to_owned()))
    }

    /// The reply to a write names its writer, which saves asking.
    pub fn learn_account(&self, login: String) {
        self.account.get_or_init(|| login);
    }
}
