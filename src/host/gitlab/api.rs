//! GitLab's API.

use std::cell::OnceCell;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use http::{HeaderMap, Method, header};
use http_body_util::{BodyExt, Limited};
use patchgate_core::Result;
use patchgate_core::ci::variable as var;
use patchgate_core::files::MIB;
use reqwest::Client;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::network::{self, Connection, Failure, Page, Patience, Reply, none_if_missing};

pub const READ_TOKEN: &str = "a token with the `read_api` scope in PATCHGATE_TOKEN";
pub const WRITE_TOKEN: &str = "a token with the `api` scope in PATCHGATE_TOKEN";

const MAX_REPLY_BYTES: u64 = 64 * MIB;

/// A client for one token.
pub struct Api {
    /// Made on first use, since setting up TLS takes time.
    client: OnceCell<Reply<Client>>,
    connection: Connection,
    token: Option<Token>,
    account: OnceCell<User>,
}

enum Token {
    Access(String),
    /// It can read a merge request and its notes, download artifacts, and little else.
    /// <https://docs.gitlab.com/ci/jobs/ci_job_token/#job-token-access>
    Job(String),
}

struct Answer {
    headers: HeaderMap,
    body: Bytes,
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
    /// An edit moves it on, and so do a reaction and resolving.
    pub updated_at: DateTime<Utc>,
    /// `None` unless it is part of a thread.
    pub resolved: Option<bool>,
    pub resolved_by: Option<User>,
}

impl User {
    pub fn is(&self, name: &str) -> bool {
        self.username.eq_ignore_ascii_case(name)
    }
}

/// GitLab tells of these actions only in the text of its own notes.
/// <https://gitlab.com/gitlab-org/gitlab/-/tree/master/app/services/system_notes>
impl Note {
    pub fn is_approval(&self) -> bool {
        self.system && self.body == "approved this merge request"
    }

    /// Whether the target branch was changed, by hand or because it was merged.
    pub fn is_retarget(&self) -> bool {
        self.system && (self.body.starts_with("changed target branch from") || self.body.contains("now targets the `"))
    }

    /// Such as "added 2 commits".
    pub fn is_push(&self) -> bool {
        let words: Vec<&str> = self.body.split_whitespace().take(3).collect();
        self.system && matches!(words[..], ["added", _count, noun] if noun.starts_with("commit"))
    }
}

impl Api {
    /// With the user's token, or else the job's.
    pub fn from_environment() -> Result<Self> {
        let own = ["PATCHGATE_TOKEN", "GITLAB_TOKEN"].into_iter().find_map(var).map(Token::Access);
        Self::new(own.or_else(|| var("CI_JOB_TOKEN").map(Token::Job)))
    }

    /// Only its members can read a private group, so groups may have a token of their own.
    pub fn for_groups() -> Result<Option<Self>> {
        var("PATCHGATE_TEAMS_TOKEN").map(|token| Self::new(Some(Token::Access(token)))).transpose()
    }

    fn new(token: Option<Token>) -> Result<Self> {
        Ok(Self {
            client: OnceCell::new(),
            connection: Connection::to("CI_API_V4_URL")?,
            token,
            account: OnceCell::new(),
        })
    }

    pub fn has_access_token(&self) -> bool {
        matches!(self.token, Some(Token::Access(_)))
    }

    pub fn patience(&self) -> &Patience {
        &self.connection.patience
    }

    /// Whose token it is.
    pub fn account(&self) -> Reply<&User> {
        match self.account.get() {
            Some(account) => Ok(account),
            None => self.get("/user").map(|account| self.account.get_or_init(|| account)),
        }
    }

    /// The reply to a write names its writer, which saves asking.
    pub fn learn_account(&self, account: User) {
        self.account.get_or_init(|| account);
    }

    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Reply<T> {
        self.read(route)?.json()
    }

    /// Every page of a list.
    pub fn list<T: DeserializeOwned>(&self, route: &str) -> Reply<Vec<T>> {
        let read_page = |route: &str| {
            let answer = self.read(route)?;
            Ok(Page { items: answer.json()?, next_query: answer.next_query() })
        };
        network::read_pages(route, read_page, |_| false)
    }

    pub fn download(&self, route: &str) -> Reply<Vec<u8>> {
        Ok(self.read(route)?.body.into())
    }

    /// The `data` that a GraphQL query gives.
    pub fn query(&self, query: &str, variables: &Value) -> Reply<Value> {
        let url = format!("{}/graphql", self.connection.address()?.trim_end_matches("/v4"));
        let body = json!({"query": query, "variables": variables});
        let reply: Value = self.patience().retrying(|_| self.send(Method::POST, &url, Some(&body)))?.json()?;
        match reply["errors"][0]["message"].as_str() {
            Some(message) => Err(Failure::new(message)),
            None => Ok(reply["data"].clone()),
        }
    }

    /// One attempt at a write.
    pub fn write(&self, method: Method, route: &str, body: &Value) -> Reply<Value> {
        Ok(self.send(method, &self.url(route)?, Some(body))?.json().unwrap_or_default())
    }

    /// One attempt at a deletion. What another run has deleted already is no error.
    pub fn delete(&self, route: &str) -> Reply<()> {
        none_if_missing(self.send(Method::DELETE, &self.url(route)?, None)).map(drop)
    }

    fn read(&self, route: &str) -> Reply<Answer> {
        self.patience().retrying(|_| self.send(Method::GET, &self.url(route)?, None))
    }

    fn url(&self, route: &str) -> Reply<String> {
        Ok(format!("{}{route}", self.connection.address()?))
    }

    fn send(&self, method: Method, url: &str, body: Option<&Value>) -> Reply<Answer> {
        self.patience().remains()?;
        tracing::info!(%method, url, "request");
        let client = self.client.get_or_init(|| self.connection.client()).clone()?;
        let mut request = client.request(method, url);
        request = match &self.token {
            Some(Token::Access(token)) => request.header("private-token", token),
            Some(Token::Job(token)) => request.header("job-token", token),
            None => request,
        };
        if let Some(body) = body {
            request = request.json(body);
        }
        let request = request.build().map_err(|_| Failure::new("CI_API_V4_URL or the token is malformed"))?;
        self.connection.runtime.block_on(async {
            let response = client.execute(request).await.map_err(|error| Failure::no_reply(&error))?;
            let (head, body) = http::Response::from(response).into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES as usize).collect().await;
            let body = body.map_err(|error| Failure::no_reply(&*error))?.to_bytes();
            let status = head.status;
            let answer = Answer { headers: head.headers, body };
            if status.is_success() {
                return Ok(answer);
            }
            let error: Value = answer.json().unwrap_or_default();
            let said = error["message"].as_str().or(error["error"].as_str()).or(status.canonical_reason());
            Err(Failure::refusal(status, &answer.headers, said.unwrap_or_default()))
        })
    }
}

impl Answer {
    fn json<T: DeserializeOwned>(&self) -> Reply<T> {
        serde_json::from_slice(&self.body).map_err(Failure::unexpected_reply)
    }

    /// From a header such as `<URL?page=2>; rel="next", <URL?page=1>; rel="first"`.
    fn next_query(&self) -> Option<String> {
        let header = self.headers.get(header::LINK)?.to_str().ok()?;
        let mut links = header.split('<').filter_map(|link| link.split_once('>'));
        let (url, _) = links.find(|(_, relation)| relation.contains("\"next\""))?;
        let (_, query) = url.split_once('?')?;
        Some(query.to_owned())
    }
}
