//! The change between two revisions, the files at a revision, and the clone's health.

mod change;
mod diff;
mod edits;
mod fetch;
pub mod hunks;
mod index;
mod kinds;
mod partial;
mod program;
pub mod renames;
mod replay;
mod repo;
mod snapshot;
mod working_tree;

pub use change::{Change, Commit, FileChange};
pub use fetch::{Fetcher, Remote, parse_id};
pub use git2::Oid;
pub use hunks::{Hunk, Lines};
pub use kinds::imported_by_product;
pub use patchgate_core::{Content, Status};
pub use replay::Sides;
pub use repo::{Health, Repo, Revision, configure_process, short};
pub use snapshot::Snapshot;
pub use working_tree::Uncommitted;
