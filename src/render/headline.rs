//! An outcome in a few plain words, for a heading or a status.

use super::words::count;
use crate::outcome::Outcome;
use crate::policy::{RuleStatus, Verdict};

/// Such as `blocked: 2 of 5 rules failed`. It holds no outside text.
pub fn headline(outcome: &Outcome) -> String {
    let of_all = |number: usize| format!("{number} of {}", count(outcome.rules.len(), "rule"));
    let blockers = |status| outcome.blockers().filter(|rule| rule.status == status).count();
    let (failed, unknown) = (blockers(RuleStatus::Failed), blockers(RuleStatus::Unknown));
    match outcome.verdict {
        _ if outcome.overridden.is_some() => "passed by an emergency override".into(),
        Verdict::Pass if outcome.policies.is_empty() => "passed: there is no policy, so nothing can block".into(),
        Verdict::Pass => match outcome.rules.iter().filter(|rule| rule.status == RuleStatus::Failed).count() {
            0 => "passed".into(),
            remarks => format!("passed, with {}", count(remarks, "warning")),
        },
        Verdict::Blocked if outcome.advisory => format!("would block: {} failed", of_all(failed)),
        Verdict::Undecided if outcome.advisory => format!("would be undecided on {}", of_all(unknown)),
        Verdict::Blocked if outcome.waits_for_people() => "waiting for approval".into(),
        Verdict::Blocked => format!("blocked: {} failed", of_all(failed)),
        Verdict::Undecided => format!("undecided: {} could not be checked", of_all(unknown)),
    }
}
