//! The shared comment's place on GitHub.

use std::cell::{Cell, OnceCell};

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::User;
use super::pull::{Pull, PullData};
use super::repository::Repository;
use crate::host::comment::{Comments, Posted, is_marked};
use crate::host::leg::Job;
use crate::host::network::{Patience, Reply, none_if_missing};

pub struct PullComments<'a> {
    repository: &'a Repository,
    pull: &'a Pull,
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
    pub fn new(repository: &'a Repository, pull: &'a Pull) -> Self {
        Self { repository, pull, reread: OnceCell::new(), maybe_empty: Cell::new(pull.data.comments == Some(0)) }
    }

    fn reread(&self) -> Reply<PullData> {
        let route = self.repository.route(format_args!("pulls/{}", self.pull.data.number));
        self.reread.get_or_init(|| self.repository.api.get(&route)).clone()
    }
}

impl Comments for PullComments<'_> {
    /// GitHub refuses a longer body with 422. <https://github.com/telia-oss/github-pr-resource/issues/259>
    const MAX_BYTES: usize = 65_536;

    fn patience(&self) -> &Patience {
        self.repository.api.patience()
    }

    fn own(&self) -> Reply<Vec<Posted>> {
        // One request then answers both this and `is_current`.
        if self.maybe_empty.take() && self.reread()?.comments == Some(0) {
            return Ok(Vec::new());
        }
        let mut own = Vec::new();
        let route = self.repository.route(format_args!("issues/{}/comments", self.pull.data.number));
        for comment in self.repository.api.list::<CommentData>(&route)? {
            if let (Some(user), Some(body)) = (comment.user, comment.body)
                && is_marked(&body)
                && user.login == self.repository.account()?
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
        let Repository { owner, name, api, .. } = self.repository;
        let created =
            api.write(async |crab| crab.issues(owner, name).create_comment(self.pull.data.number, body).await)?;
        if let Some(comment) = created {
            self.repository.learn_account(comment.user.login);
        }
        Ok(())
    }

    fn edit(&self, id: u64, body: &str) -> Reply<()> {
        // octocrab's `update_comment` sends a POST, which GitHub does not document.
        let route = self.repository.route(format_args!("issues/comments/{id}"));
        let body = json!({"body": body});
        self.repository.api.write::<Value>(async |crab| crab.patch(route, Some(&body)).await).map(drop)
    }

    fn delete(&self, id: u64) -> Reply<()> {
        let Repository { owner, name, api, .. } = self.repository;
        // Another run may have deleted it already.
        none_if_missing(api.write(async |crab| crab.issues(owner, name).delete_comment(id.into()).await)).map(drop)
    }

    fn log_url(&self, job: &Job) -> Option<String> {
        self.repository.run_url(job)
    }
}
