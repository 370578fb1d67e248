//! The shared comment's place on GitHub.

use std::cell::{Cell, OnceCell};

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::Repository;
use super::api::User;
use super::pull::{Pull, PullData};
use crate::host::comment::{Comments, Posted, is_marked};
use crate::host::leg::Job;
use crate::host::rest::Rest;
use crate::host::transport::{Failure, Reply, Transport};

/// An App's token, as `GITHUB_TOKEN` is, may not ask the REST API who it is.
const ACCOUNT_QUERY: &str = "query { viewer { login } }";

pub struct PullComments<'a> {
    repository: &'a Repository,
    pull: &'a Pull,
    login: OnceCell<String>,
    reread: OnceCell<Reply<PullData>>,
    /// The pull request had no comments, and we have not looked since.
    maybe_empty: Cell<bool>,
}

#[derive(Deserialize)]
struct CommentData {
    id: u64,
    user: Option<User>,
    body: Option<String>,
}

impl<'a> PullComments<'a> {
    pub fn new(repository: &'a Repository, pull: &'a Pull, account: Option<User>) -> Self {
        let login = account.map_or_else(OnceCell::new, |account| account.login.into());
        Self { repository, pull, login, reread: OnceCell::new(), maybe_empty: Cell::new(pull.data.comments == Some(0)) }
    }

    fn login(&self) -> Reply<&str> {
        if let Some(login) = self.login.get() {
            return Ok(login);
        }
        let data = self.repository.query(ACCOUNT_QUERY, &json!({}))?;
        let login = data["viewer"]["login"].as_str().ok_or_else(|| Failure::new("the token's account is not known"))?;
        Ok(self.login.get_or_init(|| login.to_owned()))
    }

    fn reread(&self) -> Reply<PullData> {
        let route = self.repository.route(format_args!("pulls/{}", self.pull.data.number));
        self.reread.get_or_init(|| self.repository.api.get(&route)).clone()
    }

    fn all_route(&self) -> String {
        self.repository.route(format_args!("issues/{}/comments", self.pull.data.number))
    }

    fn one_route(&self, id: u64) -> String {
        self.repository.route(format_args!("issues/comments/{id}"))
    }
}

impl Comments for PullComments<'_> {
    const MAX_BYTES: usize = 65_536;

    fn transport(&self) -> &Transport {
        self.repository.api.transport()
    }

    fn own(&self) -> Reply<Vec<Posted>> {
        // One request then answers both this and `is_current`.
        if self.maybe_empty.take() && self.reread()?.comments == Some(0) {
            return Ok(Vec::new());
        }
        let mut own = Vec::new();
        for comment in self.repository.api.list::<CommentData>(&self.all_route())? {
            if let (Some(user), Some(body)) = (comment.user, comment.body)
                && is_marked(&body)
                && user.login == self.login()?
            {
                own.push(Posted { id: comment.id, body });
            }
        }
        Ok(own)
    }

    fn is_current(&self) -> Reply<bool> {
        Ok(self.reread()?.head.sha == self.pull.head)
    }

    fn create(&self, body: &str) -> Reply<()> {
        let created = self.repository.api.write(Method::POST, &self.all_route(), &json!({"body": body}))?;
        if let Some(login) = created["user"]["login"].as_str() {
            self.login.get_or_init(|| login.to_owned());
        }
        Ok(())
    }

    fn edit(&self, id: u64, body: &str) -> Reply<()> {
        self.repository.api.write(Method::PATCH, &self.one_route(id), &json!({"body": body})).map(drop)
    }

    fn delete(&self, id: u64) -> Reply<()> {
        self.repository.api.delete(&self.one_route(id))
    }

    fn log_url(&self, job: &Job) -> Option<String> {
        self.repository.run_url(job)
    }
}
