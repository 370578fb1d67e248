//! The branch whose runs may write records.

use patchgate_git::{Oid, Repo, parse_id};

pub struct DefaultBranch {
    pub name: String,
    pub tip: Oid,
    /// A clone with its history.
    pub repo: Repo,
}

impl DefaultBranch {
    /// Whether the commit with this id has been merged, so that its workflows and its code were reviewed.
    pub fn holds(&self, id: &str) -> bool {
        parse_id(id).is_some_and(|commit| self.repo.contains(self.tip, commit))
    }
}
