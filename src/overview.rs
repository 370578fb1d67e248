//! What `patchgate tests` shows: how the default branch's tests have fared.

use chrono::NaiveDate;
use patchgate_records::{Health, Run};

pub struct Overview {
    /// What people call the default branch.
    pub branch: String,
    /// The recorded runs, newest first. There is at least one.
    pub runs: Vec<Run>,
    pub health: Health,
    /// The flaky and broken tests that no quarantine covers.
    pub not_in_quarantine: Vec<String>,
    /// The last day of the quarantine that is offered for them.
    pub quarantine_until: NaiveDate,
    /// A sentence for each quarantine entry whose tests have long been green.
    pub idle_quarantines: Vec<String>,
}
