//! Parses, checks and evaluates a policy: a pure function from facts to rule results.
//!
//! Nothing here reads git, the network, a model or the clock, so any program can supply the facts.
//!
//! ```
//! use patchgate_policy::facts::Tests;
//! use patchgate_policy::{Facts, Policy, Verdict};
//!
//! let text = "
//! version: 1
//! rules:
//!   - id: tests-pass
//!     require: tests.failed == 0
//! ";
//! let policy = Policy::parse(".patchgate.yml", text)?;
//! assert!(policy.needs().tests());
//!
//! let mut facts = Facts::default();
//! assert_eq!(policy.evaluate(&facts).verdict, Verdict::Undecided);
//!
//! facts.tests = Ok(Tests { passed: 9, failed: 2, ..Tests::default() });
//! let evaluation = policy.evaluate(&facts);
//! assert_eq!(evaluation.verdict, Verdict::Blocked);
//! assert_eq!(evaluation.rules[0].values, [("tests.failed".into(), "2".into())]);
//! # Ok::<(), patchgate_policy::Error>(())
//! ```

pub mod cases;
mod combine;
mod explain;
mod expr;
pub mod facts;
mod layout;
mod load;
mod needs;
mod problem;
mod result;
mod rule;
pub mod schema;
mod settings;
mod yaml;

use chrono::NaiveDate;
pub use facts::Facts;
pub use needs::Needs;
pub use patchgate_core::{Error, Known, POLICY_FILE_NAMES as FILE_NAMES, Result, Unknown};
use rayon::prelude::*;
pub use result::{Evaluation, Level, Offender, PolicyLine, RuleResult, RuleStatus, Verdict};
pub use rule::Rule;
pub use settings::{RiskSettings, Suite};

/// The largest policy file, in bytes.
pub const MAX_BYTES: u64 = patchgate_core::files::MIB;

/// Steps, not time, bound an evaluation, so that the same facts always give the same result.
const MAX_RULE_STEPS: usize = 100_000_000;
const MAX_POLICY_STEPS: usize = 2_000_000_000;
const FILES_WORTH_THREADS: usize = 100;

/// One policy file, or several combined. The default has no rules.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    files: Vec<String>,
    rules: Vec<Rule>,
    suites: Vec<Suite>,
    quarantine: Vec<settings::Quarantine>,
    risk: RiskSettings,
    delegated: Vec<layout::Section>,
    /// The sections that a later policy may not set, each with the file that says so.
    kept: Vec<(layout::Section, String)>,
    warnings: Vec<String>,
}

impl Policy {
    /// Parses and checks the policy file called `name`. The error's details show every problem.
    ///
    /// ```
    /// let text = "{version: 1, rules: [{id: calm, require: risk.percentil < 90}]}";
    /// let error = patchgate_policy::Policy::parse("policy.yml", text).unwrap_err();
    /// assert!(error.details().unwrap().contains("did you mean `percentile`?"));
    /// ```
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let _span = tracing::info_span!("parse policy", name).entered();
        load::parse(name, text)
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
    pub fn warnings(&self, today: NaiveDate) -> Vec<String> {
        let ended = self.quarantine.iter().filter(|entry| entry.until < today);
        let ended = ended.map(|it| format!("{}: the quarantine of {} ended on {}", it.place, it.test, it.until));
        self.warnings.iter().cloned().chain(ended).collect()
    }

    /// The facts that its rules and suites may read.
    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        self.rules.iter().for_each(|rule| needs.add(&rule.needs));
        self.suites.iter().for_each(|suite| needs.add(&suite.needs));
        needs
    }

    /// Whether the test with this full name is in quarantine on the day `today`.
    pub fn quarantines(&self, test: &str, today: NaiveDate) -> bool {
        self.quarantine.iter().any(|entry| entry.covers(test, today))
    }

    /// This policy with the quarantine of `other`, if that is a different one.
    pub fn with_quarantine_of(&self, other: &Self) -> Option<Self> {
        (self.quarantine != other.quarantine).then(|| Self { quarantine: other.quarantine.clone(), ..self.clone() })
    }

    /// Judges a change.
    pub fn evaluate(&self, facts: &Facts) -> Evaluation {
        let _span = tracing::info_span!("evaluate policy", rules = self.rules.len()).entered();
        let (mut rules, mut left) = (Vec::new(), MAX_POLICY_STEPS);
        // The budget is settled between batches, so that it does not depend on the threads' timing.
        for batch in self.rules.chunks(MAX_POLICY_STEPS / MAX_RULE_STEPS) {
            let budget = MAX_RULE_STEPS.min(left / batch.len());
            let share = if facts.change.files.len() < FILES_WORTH_THREADS { batch.len() } else { 1 };
            let judged: Vec<_> = batch.par_iter().with_min_len(share).map(|rule| rule.judge(facts, budget)).collect();
            for (result, steps) in judged {
                left = left.saturating_sub(steps);
                rules.push(result);
            }
        }
        Evaluation { verdict: rules.iter().map(RuleResult::verdict).max().unwrap_or(Verdict::Pass), rules }
    }
}
