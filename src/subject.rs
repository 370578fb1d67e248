//! A change that a CI event asks to have judged. The hosts find it, and `check` judges it.

use std::rc::Rc;

use patchgate_git::Oid;

use crate::conversation::Conversation;

/// One change to judge.
#[derive(Clone)]
pub struct Subject {
    /// As people know it, such as `main..feature`.
    pub name: String,
    /// The target branch's tip, not the merge base.
    pub base: Oid,
    /// The change's last commit.
    pub head: Oid,
    /// Where the tests ran, unless on the head itself.
    pub tested: Option<Tested>,
    /// Its pull request; a plain push has none.
    pub conversation: Option<Rc<dyn Conversation>>,
    /// That pull request's number.
    pub number: Option<u64>,
}

/// A merge or queue commit that the reports' line numbers belong to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tested {
    /// The commit.
    pub commit: Oid,
    /// The target branch's commit that it was built on.
    pub base: Oid,
}

impl Subject {
    /// Applies `--base` and `--head`. A head that is neither the pull request's nor its merge
    /// commit is another change: no approval covers it, and its result is not posted.
    #[must_use]
    pub fn with_revisions(self, base: Option<Oid>, head: Option<Oid>) -> Self {
        let base = base.unwrap_or(self.base);
        let is_own = |head: &Oid| *head == self.head || self.tested.is_some_and(|tested| tested.commit == *head);
        match head.filter(|head| !is_own(head)) {
            None => Self { base, ..self },
            Some(head) => Self::without_pull_request(base, head),
        }
    }

    pub fn without_pull_request(base: Oid, head: Oid) -> Self {
        let name = format!("{base:.7}..{head:.7}");
        Self { name, base, head, tested: None, conversation: None, number: None }
    }
}
