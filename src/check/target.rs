//! Which change is judged, and whose rules judge it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;

use patchgate_core::{Error, FileKinds, Result};
use patchgate_git::{Change, FileChange, Oid, Repo, Revision};
use patchgate_records::Store;

use super::Request;
use crate::conversation::Conversation;
use crate::outcome::ChangeSummary;
use crate::subject::{Subject, Tested};

pub struct Target {
    name: String,
    /// The target branch's tip.
    pub base: Oid,
    pub head: Revision,
    pub trusted: Oid,
    pub tested: Option<Tested>,
    pub setting: Setting,
    /// The host's records of the default branch.
    pub records: Option<Rc<dyn Store>>,
}

pub enum Setting {
    /// Before there is a pull request.
    Laptop {
        base_branch: String,
        head_branch: String,
    },
    /// A CI run with no pull request behind it, such as a push.
    Unattached,
    PullRequest(Rc<dyn Conversation>),
}

impl Target {
    /// From the request's revisions; by default the working tree against the default branch.
    pub fn local(repo: &Repo, request: &Request) -> Result<Self> {
        let checked_out = repo.raw().head().ok().and_then(|head| head.shorthand().ok().map(str::to_owned));
        let head_branch = request.head.clone().or(checked_out).unwrap_or_else(|| "HEAD".into());
        let head = repo.head_revision(request.head.as_deref())?;
        repo.commit_at(head)?;
        let default_branch = repo.default_branch();
        let base = request.base.as_ref().or(default_branch.as_ref()).ok_or_else(|| {
            Error::new("cannot tell which branch is the default")
                .with_help("name it with --base, or run `git remote set-head origin --auto`")
        })?;
        let trusted = request.trusted.as_ref().or(default_branch.as_ref()).unwrap_or(base);
        let base_name = base.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/");
        Ok(Self {
            name: format!("{}..{}", brief(base_name), brief(&head_branch)),
            base: repo.resolve(base)?,
            trusted: repo.resolve(trusted)?,
            head,
            tested: None,
            records: None,
            setting: Setting::Laptop { base_branch: base_name.trim_start_matches("origin/").to_owned(), head_branch },
        })
    }

    pub fn in_ci(subject: &Subject, trusted: Oid) -> Self {
        Self {
            name: subject.name.clone(),
            base: subject.base,
            head: Revision::Commit(subject.head),
            trusted,
            tested: subject.tested,
            records: None,
            setting: subject.conversation.clone().map_or(Setting::Unattached, Setting::PullRequest),
        }
    }

    pub fn conversation(&self) -> Option<&dyn Conversation> {
        match &self.setting {
            Setting::PullRequest(conversation) => Some(conversation.as_ref()),
            _ => None,
        }
    }

    /// The files that the reports' line numbers belong to.
    pub fn tested_revision(&self) -> Revision {
        self.tested.map_or(self.head, |tested| Revision::Commit(tested.commit))
    }

    /// The change, numbered as the reports are.
    pub fn tested_change<'a>(&self, repo: &Repo, change: &'a Change, kinds: &FileKinds) -> Result<Cow<'a, Change>> {
        match self.tested {
            Some(tested) => repo.change(tested.base, self.tested_revision(), kinds).map(Cow::Owned),
            None => Ok(Cow::Borrowed(change)),
        }
    }

    pub fn summary(&self, repo: &Repo, change: &Change) -> Result<ChangeSummary> {
        Ok(ChangeSummary {
            name: self.name.clone(),
            base: change.base.to_string(),
            head: repo.commit_at(self.head)?.to_string(),
            working_tree: self.head == Revision::WorkingTree,
            files: change.files.len(),
            added: change.files.iter().map(FileChange::lines_added).sum(),
            deleted: change.files.iter().map(FileChange::lines_deleted).sum(),
        })
    }
}

/// `tested` without the hunks of the pull requests that are queued ahead of `own`.
pub fn own_part<'a>(tested: &'a Change, own: &Change) -> Cow<'a, Change> {
    if tested.head == own.head {
        return Cow::Borrowed(tested);
    }
    let is_telling = |text: &&str| text.contains(char::is_alphanumeric);
    let own_lines: HashSet<&str> =
        own.files.iter().flat_map(FileChange::added_lines).map(|(_, text)| text).filter(is_telling).collect();
    let mut part = tested.clone();
    for file in &mut part.files {
        file.hunks.retain(|hunk| hunk.added.iter().any(|text| own_lines.contains(text.as_str())));
    }
    Cow::Owned(part)
}

fn brief(revision: &str) -> &str {
    let is_full_id = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_full_id { patchgate_git::short(revision) } else { revision }
}
