//! Parses, checks and evaluates a policy: a pure function from facts to rule results.

mod result;

pub use result::{Level, Offender, PolicyLine, RuleResult, RuleStatus, Verdict};
