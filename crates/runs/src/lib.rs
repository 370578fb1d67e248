//! Reads test and coverage reports, and matches their paths and test ids.
//!
//! `find` chooses the files; `junit` and `formats` read them; `verdicts` and `matrix` join what they say.

mod attribution;
mod changed;
mod coverage;
mod find;
mod fit;
mod formats;
mod input;
mod junit;
mod load;
pub mod manifest;
mod matrix;
mod measured;
mod merge;
mod packed;
mod paths;
pub mod signature;
mod test_ids;
mod test_run;
pub mod trials;
mod verdicts;
mod xml;

pub use attribution::{Attribution, Origin};
pub use changed::{ChangedCoverage, ChangedFile, ChangedLine, Listing, Tally, Uncovered};
pub use coverage::{Coverage, Line, LineId, Row};
pub use formats::counts;
pub use load::{ReportFile, Reports, Request, load, load_with_quarantine};
pub use matrix::{Distrust, Matching};
pub use paths::PathResolver;
pub use test_run::{Failure, SuiteError, TestCase, TestId, TestRun, TestStatus};
