//! GitHub Actions, on github.com and Enterprise Server.

mod api;
mod check_run;
mod comments;
mod conversation;
mod event;
mod prepare;
mod publish;
mod pull;
mod refusals;
mod runner;
mod status;

use std::cell::OnceCell;
use std::fmt::Display;
use std::rc::Rc;

use api::Api;
use event::Event;
use http::Method;
use patchgate_core::{Error, Result};
use patchgate_git::Repo;
use pull::Pull;
use serde_json::{Value, json};

use super::leg::Job;
use super::rest::Rest;
use super::transport::Reply;
use super::{Backend, Judged, Options, Plan, Published, required_var, var};

pub struct GitHub {
    options: Options,
    event: Event,
    job: Job,
    repository: Rc<Repository>,
    pulls: OnceCell<Result<Vec<Rc<Pull>>>>,
}

/// The repository that the workflow runs in.
struct Repository {
    owner: String,
    name: String,
    /// Its web address.
    url: Option<String>,
    token: Option<String>,
    api: Api,
    graphql: Api,
    /// `GITHUB_TOKEN` cannot read teams, so they may have a token of their own.
    teams_api: Option<Api>,
}

impl GitHub {
    pub fn from_environment(options: &Options) -> Result<Self> {
        let path = required_var("GITHUB_REPOSITORY")?;
        let (owner, name) = path.split_once('/').ok_or_else(|| Error::new("GITHUB_REPOSITORY is not OWNER/NAME"))?;
        let token = ["PATCHGATE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"].into_iter().find_map(var);
        let api = |token: Option<&str>| Api::new("GITHUB_API_URL", token);
        let repository = Repository {
            owner: owner.to_owned(),
            name: name.to_owned(),
            url: var("GITHUB_SERVER_URL").map(|server| format!("{}/{path}", server.trim_end_matches('/'))),
            api: api(token.as_deref())?,
            graphql: Api::new("GITHUB_GRAPHQL_URL", token.as_deref())?,
            teams_api: var("PATCHGATE_TEAMS_TOKEN").map(|token| api(Some(&token))).transpose()?,
            token,
        };
        Ok(Self {
            options: options.clone(),
            event: Event::from_environment()?,
            job: runner::job(options),
            repository: Rc::new(repository),
            pulls: OnceCell::new(),
        })
    }

    fn pulls(&self) -> Result<Vec<Rc<Pull>>> {
        let read = || self.repository.pulls(&self.event.trigger, self.job.attempt == 1);
        self.pulls.get_or_init(|| Ok(read()?.into_iter().map(Rc::new).collect())).clone()
    }
}

impl Repository {
    fn route(&self, tail: impl Display) -> String {
        format!("/repos/{}/{}/{tail}", self.owner, self.name)
    }

    /// The `data` that a GraphQL query gives.
    fn query(&self, query: &str, variables: &Value) -> Reply<Value> {
        let body = json!({"query": query, "variables": variables});
        let mut reply = self.graphql.transport().retrying(|_| self.graphql.write(Method::POST, "/", &body))?;
        Ok(reply.get_mut("data").map(Value::take).unwrap_or_default())
    }

    fn run_url(&self, job: &Job) -> Option<String> {
        self.url.as_ref().map(|url| format!("{url}/actions/runs/{}/attempts/{}", job.run, job.attempt))
    }
}

impl Backend for GitHub {
    fn prepare(&self, repo: &Repo) -> Result<Plan> {
        self.plan(repo)
    }

    fn publish(&self, judged: &[Judged]) -> Published {
        self.publish_outcomes(judged)
    }

    fn publish_error(&self, error: &Error) -> Published {
        self.publish_failure(error)
    }
}
