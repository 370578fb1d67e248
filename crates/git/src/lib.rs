//! The change between two revisions, the files at a revision, and the clone's health.

mod change;
mod diff;
mod edits;
mod fetch;
pub mod renames;
mod replay;
mod repo;
mod snapshot;

pub use change::{Change, Commit, FileChange, Hunk};
pub use fetch::{Fetcher, Remote, parse_id};
pub use git2::Oid;
pub use patchgate_core::{Content, Status};
pub use repo::{Health, Repo, Revision, short};
pub use snapshot::Snapshot;
