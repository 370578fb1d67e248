//! What a CI event asks to have judged.

use patchgate_git::{Change, Oid};

use crate::outcome::Outcome;
pub use crate::subject::{Subject, Tested};

/// The changes to judge, all of whose commits are in the clone.
pub struct Plan {
    /// The default branch's tip.
    pub trusted: Oid,
    /// One, or in a merge queue one for each pull request, the front of the queue first.
    pub subjects: Vec<Subject>,
    /// What could not be fetched, and what stands in for it.
    pub warnings: Vec<String>,
}

/// A subject with its result.
pub struct Judged {
    pub subject: Subject,
    pub outcome: Outcome,
    /// The subject's diff.
    pub change: Change,
}
