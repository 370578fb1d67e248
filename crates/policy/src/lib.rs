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
//!
//! The feature `parallel` judges the rules of a large change on several threads, with the same result.
//!
//! # Finding your way in the source
//!
//! | To | Read |
//! | --- | --- |
//! | Add a fact | `facts/mod.rs`. The checker, the schema and the manual's tables follow from it |
//! | Add a function | `expr/fact_functions.rs` for one of a fact, `expr/functions.rs` for one of strings or lists |
//! | Add a key to the file | `layout.rs` lists the keys, and `load.rs` reads them from the tree that `yaml/` builds |
//! | Follow a condition | `expr/syntax.rs` parses it, `expr/check.rs` checks its types, `expr/eval.rs` runs it on `values/` |
//! | Follow a rule | `rule.rs` judges it, and `explain.rs` says why it failed and what would pass |

mod actions;
pub mod cases;
mod combine;
mod explain;
mod expr;
pub mod facts;
mod layout;
mod load;
mod needs;
mod problem;
mod quarantine;
mod result;
mod rule;
pub mod schema;
mod settings;
mod values;
mod yaml;

use chrono::NaiveDate;
pub use facts::Facts;
pub use needs::Needs;
pub use patchgate_core::{Error, Known, POLICY_FILE_NAMES as FILE_NAMES, Result, Unknown};
pub use problem::ERROR_CODES;
pub use quarantine::Entry as QuarantineEntry;
#[cfg(feature = "parallel")]
use rayon::prelude::*;
pub use result::{Actions, Evaluation, Level, Offender, PolicyLine, RuleResult, RuleStatus, Verdict};
pub use rule::Rule;
pub use settings::{RiskSettings, Suite};

/// The largest policy file, in bytes.
pub const MAX_BYTES: u64 = 1 << 20;

/// Steps, not time, bound an evaluation, so that the same facts always give the same result.
const MAX_RULE_STEPS: usize = 100_000_000;
const MAX_POLICY_STEPS: usize = 2_000_000_000;
#[cfg(feature = "parallel")]
const FILES_WORTH_THREADS: usize = 100;

/// One policy file, or several combined. The default has no rules.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    files: Vec<String>,
    rules: Vec<Rule>,
    actions: Vec<actions::Action>,
    suites: Vec<Suite>,
    quarantine: quarantine::Quarantine,
    risk: RiskSettings,
    /// The sections that it lets a later policy set.
    delegated: Vec<layout::Section>,
    reserved: Vec<combine::Reserved>,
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

    /// The entries of its quarantine, those that have ended included.
    pub fn quarantine(&self) -> &[QuarantineEntry] {
        self.quarantine.entries()
    }

    /// Its settings for the risk model.
    pub fn risk(&self) -> &RiskSettings {
        &self.risk
    }

    /// Settings that were set aside, and quarantines that ended before `today`.
    pub fn warnings(&self, today: NaiveDate) -> Vec<String> {
        let ended = self.quarantine.entries().iter().filter(|entry| entry.until < today);
        let ended = ended.map(|QuarantineEntry { place, test, until }| {
            format!("{place}: the quarantine of {test} ended on {until}")
        });
        self.warnings.iter().cloned().chain(ended).collect()
    }

    /// The facts that its rules, suites and actions may read.
    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        self.rules.iter().for_each(|rule| needs.add(&rule.needs));
        self.suites.iter().for_each(|suite| needs.add(&suite.needs));
        self.actions.iter().for_each(|action| needs.add(&action.needs));
        needs
    }

    /// Whether the test with this full name is in quarantine on the day `today`.
    pub fn quarantines(&self, test: &str, today: NaiveDate) -> bool {
        self.quarantine.covers(test, today)
    }

    /// This policy with the quarantine of `other`, if that is a different one.
    pub fn with_quarantine_of(&self, other: &Self) -> Option<Self> {
        (self.quarantine.entries() != other.quarantine.entries())
            .then(|| Self { quarantine: other.quarantine.clone(), ..self.clone() })
    }

    /// Judges a change.
    pub fn evaluate(&self, facts: &Facts) -> Evaluation {
        let (mut rules, mut steps_left) = (Vec::new(), MAX_POLICY_STEPS);
        // The budget is settled between batches, so that it does not depend on the threads' timing.
        for batch in self.rules.chunks(MAX_POLICY_STEPS / MAX_RULE_STEPS) {
            let budget = MAX_RULE_STEPS.min(steps_left / batch.len());
            #[cfg(feature = "parallel")]
            let batch = {
                let rules_per_thread = if facts.change.files.len() < FILES_WORTH_THREADS { batch.len() } else { 1 };
                batch.par_iter().with_min_len(rules_per_thread)
            };
            #[cfg(not(feature = "parallel"))]
            let batch = batch.iter();
            for rule::Judged { result, steps } in batch.map(|rule| rule.judge(facts, budget)).collect::<Vec<_>>() {
                steps_left = steps_left.saturating_sub(steps);
                rules.push(result);
            }
        }
        Evaluation {
            verdict: rules.iter().map(RuleResult::verdict).max().unwrap_or(Verdict::Pass),
            actions: actions::plan(&self.actions, &self.rules, &rules, facts),
            rules,
        }
    }
}
