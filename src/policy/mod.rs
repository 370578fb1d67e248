//! Parses, checks and evaluates a policy: a pure function from facts to rule results.

pub mod facts;
mod needs;
mod result;

use chrono::NaiveDate;
pub use facts::Facts;
pub use needs::Needs;
pub use result::{Evaluation, Level, Offender, PolicyLine, RuleResult, RuleStatus, Verdict};

use crate::{Error, Result};

/// The largest policy file, in bytes.
pub const MAX_BYTES: u64 = crate::files::MIB;

/// The names that a repository's policy may have.
pub const FILE_NAMES: [&str; 2] = [".patchgate.yml", ".patchgate.yaml"];

/// One policy file, or several combined. The default has no rules.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    files: Vec<String>,
    rules: Vec<Rule>,
    suites: Vec<Suite>,
    risk: RiskSettings,
    warnings: Vec<String>,
}

/// A checked rule.
#[derive(Debug, Clone)]
pub struct Rule {
    /// Its id.
    pub id: String,
    /// What its failure does.
    pub level: Level,
    /// The facts that it may read.
    pub needs: Needs,
}

/// A named set of test reports.
#[derive(Debug, Clone)]
pub struct Suite {
    /// Its name.
    pub name: String,
    /// Its JUnit reports, as files, folders or globs. If empty, those named or found without a suite.
    pub junit: Vec<String>,
    /// Its coverage reports, likewise.
    pub coverage: Vec<String>,
    /// How many shards must report.
    pub shards: Option<usize>,
}

impl Suite {
    /// Whether the change must run this suite. It must if that cannot be told.
    pub fn applies(&self, _facts: &Facts) -> bool {
        true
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

impl Policy {
    /// Parses and checks the policy file called `name`.
    pub fn parse(name: &str, _text: &str) -> Result<Self> {
        Err(Error::new(format!("{name}: reading policies is not built yet")))
    }

    /// Joins policies so that none weakens one before it. Put the repository's last.
    pub fn combine(policies: Vec<Self>) -> Result<Self> {
        Ok(policies.into_iter().next().unwrap_or_default())
    }

    /// The names of the files that it came from.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Its rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Its suites. With none, reports are discovered.
    pub fn suites(&self) -> &[Suite] {
        &self.suites
    }

    /// Its settings for the risk model.
    pub fn risk(&self) -> &RiskSettings {
        &self.risk
    }

    /// Settings that were set aside, and quarantines that ended before `today`.
    pub fn warnings(&self, _today: NaiveDate) -> Vec<String> {
        self.warnings.clone()
    }

    /// The facts that its rules and suites may read.
    pub fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Whether the test with this full name is in quarantine on the day `today`.
    pub fn quarantines(&self, _test: &str, _today: NaiveDate) -> bool {
        false
    }

    /// Judges a change.
    pub fn evaluate(&self, _facts: &Facts) -> Evaluation {
        Evaluation { verdict: Verdict::Pass, rules: Vec::new() }
    }
}
