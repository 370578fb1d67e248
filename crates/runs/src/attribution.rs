//! Whose failure it is, and what shows that.

use serde::{Deserialize, Serialize};

/// Where a failure comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The test passes on the base, fails there in another way, or is new or rewritten.
    Change,
    /// Nothing that can be trusted tells.
    #[default]
    Unknown,
    /// It passed when run again on the same code, after the same tests.
    Flaky,
    /// The base's own test fails on the base's own tree in the same way.
    Base,
}

/// A failure's origin, with its evidence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attribution {
    pub origin: Origin,
    /// Whether the evidence keeps it out of `tests.new_failures`.
    pub excused: bool,
    /// What was seen, such as "passes on main". Empty if nothing was tried.
    pub evidence: String,
    /// The commit that a trial took for the base. Against any other, the evidence says nothing.
    pub tried_against: Option<String>,
}

impl Attribution {
    /// An origin that does not excuse the failure.
    pub fn counted(origin: Origin, evidence: impl Into<String>) -> Self {
        Self { origin, excused: false, evidence: evidence.into(), tried_against: None }
    }

    /// An origin that does.
    pub fn excused(origin: Origin, evidence: impl Into<String>) -> Self {
        Self { origin, excused: true, evidence: evidence.into(), tried_against: None }
    }

    /// Whether a line of the change may be blamed for the failure.
    pub fn may_accuse(&self) -> bool {
        matches!(self.origin, Origin::Change | Origin::Unknown)
    }
}
