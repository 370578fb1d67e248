//! Adds to a failed rule what the policy engine cannot know: whom to ask, and which lines to test.

use std::ops::RangeInclusive;

use patchgate_core::Known;
use patchgate_core::words::some_of;
use patchgate_policy::{Policy, RuleResult, RuleStatus};
use patchgate_runs::Uncovered;

use super::approvals::Approvals;
use super::suites::TestResults;

const MOST_LISTED: usize = 3;

pub fn add(results: &mut [RuleResult], policy: &Policy, approvals: &Known<Approvals>, tests: &TestResults) {
    let owners = approvals.as_ref().map_or(&[][..], |approvals| &approvals.missing_owners);
    let untested: Vec<String> = tests.changed_lines.uncovered().iter().map(describe).collect();
    for (result, rule) in
        results.iter_mut().zip(policy.rules()).filter(|(result, _)| result.status == RuleStatus::Failed)
    {
        let mut advice = Vec::from_iter(result.unblock.take());
        if rule.needs.codeowners() && !owners.is_empty() {
            advice.push(format!("ask {}", some_of(owners, MOST_LISTED)));
        }
        if rule.needs.names.contains("coverage.patch") && !untested.is_empty() {
            advice.push(format!("no test ran {}", some_of(&untested, MOST_LISTED)));
        }
        result.unblock = (!advice.is_empty()).then(|| advice.join("; "));
    }
}

fn describe(file: &Uncovered) -> String {
    let span = |lines: &RangeInclusive<u32>| match (lines.start(), lines.end()) {
        (start, end) if start == end => start.to_string(),
        (start, end) => format!("{start}-{end}"),
    };
    let ranges: Vec<String> = file.ranges.iter().map(span).collect();
    let why = file.explanation().map(|why| format!(" ({why})")).unwrap_or_default();
    format!("{}:{}{why}", file.path, some_of(&ranges, MOST_LISTED))
}
