//! Records of the default branch's test runs, and what a change lost against them.
//!
//! A [`Record`] is made from one run and the records before it, so the newest alone tells the whole
//! story. It is kept in a [`Store`], from which [`Baseline::find`] takes the right one for a change.

mod ancestry;
mod baseline;
mod coverage;
mod definitions;
mod edits;
mod format;
mod health;
mod history;
mod likeness;
mod lines;
mod making;
mod moves;
mod origins;
mod record;
mod renames;
mod sources;
mod store;
mod test_changes;

pub use ancestry::Ancestry;
pub use baseline::Baseline;
pub use coverage::LostCoverage;
pub use edits::Edits;
pub use format::MAX_BYTES;
pub use health::{Health, Mark, SlowTest, TroubledTest};
pub use lines::{FileLines, Lines};
pub use making::SuiteRun;
pub use record::{Record, Run};
pub use store::{Folder, Store};
pub use test_changes::{SlowerTest, TestChanges};
