//! The parts of a policy that shape the facts: suites and the risk model's settings.

use super::expr::{Evaluator, Expr};
use super::{Facts, MAX_RULE_STEPS, Needs};

/// The suite that stands for the reports that are named or found without one.
pub(crate) const DISCOVERED: &str = "(all reports)";

/// A named set of test reports.
#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// Its name.
    pub name: String,
    /// Its JUnit reports, as files, folders or globs. If empty, those named or found without a suite.
    pub junit: Vec<String>,
    /// Its coverage reports, likewise.
    pub coverage: Vec<String>,
    /// How many shards must report.
    pub shards: Option<usize>,
    pub(crate) when: Option<Expr>,
    pub(crate) needs: Needs,
}

impl Suite {
    /// Whether no policy names it, and it stands for whatever reports there are.
    pub fn is_catch_all(&self) -> bool {
        self.name == DISCOVERED
    }

    /// Whether the change must run this suite. It must if that cannot be told.
    pub fn applies(&self, facts: &Facts) -> bool {
        self.when.as_ref().is_none_or(|when| Evaluator::new(facts, None, MAX_RULE_STEPS).test(when) != Ok(false))
    }
}

/// How the risk model learns. Paths are relative to the repository's root.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RiskSettings {
    /// Regular expressions for the messages of commits that fix bugs. If empty, the built-in ones.
    pub fixes: Vec<String>,
    /// Regular expressions for messages that look like fixes and are not.
    pub not_fixes: Vec<String>,
    /// A CSV file of labelled commits.
    pub labels: Option<String>,
    /// A model file to use in place of training.
    pub model: Option<String>,
}
