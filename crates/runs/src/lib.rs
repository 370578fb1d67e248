//! Reads test and coverage reports, and matches their paths and test ids.
//!
//! `find` chooses the files; `results` and `formats` read them; `verdicts` and `matrix` join what they say;
//! `wholeness`, `unloaded` and `unread` tell what the verdicts leave out; `load` runs those steps.

mod attribution;
mod branches;
mod changed;
mod content;
mod coverage;
mod find;
mod fit;
mod formats;
mod input;
mod json;
mod judged;
mod load;
pub mod manifest;
mod matrix;
mod measured;
mod packed;
mod paths;
mod request;
mod results;
mod shelf;
pub mod signature;
mod test_ids;
mod test_run;
pub mod trials;
mod tried;
mod unloaded;
mod unread;
mod verdicts;
mod wholeness;
mod xml;

pub use attribution::{Attribution, Origin};
pub use branches::Branches;
pub use changed::{ChangedCoverage, ChangedFile, ChangedLine, Listing, Tally, Uncovered};
pub use content::can_affect_tests;
pub use coverage::{Coverage, Line, LineId, Row};
pub use formats::counts;
pub use judged::{Judged, Merging};
pub use load::{Loader, Part, ReportFile, Reports, Suite, load, load_with_quarantine};
pub use matrix::{Distrust, Matching};
pub use paths::PathResolver;
pub use request::Request;
pub use results::read_trx;
pub use test_run::{Failure, SuiteError, TestCase, TestId, TestRun, TestStatus};
