//! The shared note's place on GitLab. One list holds it and the threads on the diff.

use std::cell::RefCell;

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, Note, User};
use super::merge_request::{MergeData, MergeRequest};
use crate::host::comment::{Comments, Posted, is_marked};
use crate::host::leg::Job;
use crate::host::network::{Patience, Reply};
use crate::host::remarks::Mark;
use crate::host::var;

#[derive(Debug, Clone, Deserialize)]
pub struct Discussion {
    pub id: String,
    pub notes: Vec<Note>,
}

impl Discussion {
    /// The mark that it starts with, if it is a remark on a line.
    pub fn mark(&self) -> Option<Mark<'_>> {
        Mark::of(&self.notes.first()?.body)
    }
}

pub struct Discussions<'a> {
    pub api: &'a Api,
    pub request: &'a MergeRequest,
    last_read: RefCell<Vec<Discussion>>,
}

impl<'a> Discussions<'a> {
    pub fn new(api: &'a Api, request: &'a MergeRequest) -> Self {
        Self { api, request, last_read: RefCell::default() }
    }

    pub fn route(&self, tail: &str) -> String {
        format!("{}/{tail}", self.request.route)
    }

    pub fn refresh(&self) -> Reply<()> {
        *self.last_read.borrow_mut() = self.api.list(&self.route("discussions"))?;
        Ok(())
    }

    /// Our own threads are left out. They are resolved only once the gate has passed.
    pub fn count_unresolved(&self) -> Reply<usize> {
        self.refresh()?;
        let own = self.begun_by_us(|body| is_marked(body) || Mark::of(body).is_some())?;
        let is_open = |thread: &&Discussion| thread.notes.iter().any(|note| note.resolved == Some(false));
        let is_own = |thread: &Discussion| own.iter().any(|own| own.id == thread.id);
        Ok(self.last_read.borrow().iter().filter(is_open).filter(|thread| !is_own(thread)).count())
    }

    /// As last read: those that this token began with a text that passes `is_ours`, oldest first.
    pub fn begun_by_us(&self, is_ours: impl Fn(&str) -> bool) -> Reply<Vec<Discussion>> {
        let mut own = Vec::new();
        for discussion in self.last_read.borrow().iter() {
            if let Some(note) = discussion.notes.first().filter(|note| is_ours(&note.body))
                && note.author.id == self.api.account()?.id
            {
                own.push(discussion.clone());
            }
        }
        own.sort_by_key(|discussion| discussion.notes[0].id);
        Ok(own)
    }
}

impl Comments for Discussions<'_> {
    /// <https://docs.gitlab.com/api/notes/#create-new-merge-request-note>
    const MAX_BYTES: usize = 1_000_000;

    fn patience(&self) -> &Patience {
        self.api.patience()
    }

    fn own(&self) -> Reply<Vec<Posted>> {
        self.refresh()?;
        let notes =
            self.begun_by_us(is_marked)?.into_iter().filter_map(|discussion| discussion.notes.into_iter().next());
        Ok(notes.map(|note| Posted { id: note.id, body: note.body }).collect())
    }

    fn is_current(&self) -> Reply<bool> {
        Ok(self.api.get::<MergeData>(&self.request.route)?.is_open_at(self.request.head))
    }

    fn create(&self, body: &str) -> Reply<()> {
        let created = self.api.write(Method::POST, &self.route("notes"), &json!({"body": body}))?;
        if let Ok(author) = User::deserialize(&created["author"]) {
            self.api.learn_account(author);
        }
        Ok(())
    }

    fn edit(&self, id: u64, body: &str) -> Reply<()> {
        self.api.write(Method::PUT, &self.route(&format!("notes/{id}")), &json!({"body": body})).map(drop)
    }

    fn delete(&self, id: u64) -> Reply<()> {
        self.api.delete(&self.route(&format!("notes/{id}")))
    }

    fn log_url(&self, job: &Job) -> Option<String> {
        var("CI_PROJECT_URL").map(|project| format!("{project}/-/jobs/{}", job.run))
    }
}
