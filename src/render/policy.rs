//! What `policy check` and `policy test` print.

use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::count;
use patchgate_policy::cases::Report;
use patchgate_policy::{Actions, Policy};

use super::style::{BAD, GOOD};

fn marked(good: bool, text: &str) -> String {
    let (style, mark) = if good { (GOOD, '✓') } else { (BAD, '✗') };
    format!("{style}{mark}{style:#} {}\n", inert(text))
}

/// A policy that has loaded, in a line.
pub fn valid(policy: &Policy) -> String {
    let needs = policy.needs();
    let roots = needs.names.iter().filter(|name| !name.contains('.') && *name != "facts").cloned();
    let read = roots.chain(needs.facts.iter().map(|name| format!("facts.{name}"))).join(", ");
    let mut parts = vec![count(policy.rules().len(), "rule")];
    parts.extend((!policy.suites().is_empty()).then(|| count(policy.suites().len(), "suite")));
    let reads = if read.is_empty() { read } else { format!("; reads {read}") };
    marked(true, &format!("{}: {}{reads}", policy.files().join(" + "), parts.join(", ")))
}

/// `add the label a; ask @b for a review`. It is not escaped yet.
pub fn actions(actions: &Actions) -> String {
    let labels = match &actions.labels[..] {
        [] => None,
        [label] => Some(format!("add the label {label}")),
        labels => Some(format!("add the labels {}", labels.join(", "))),
    };
    let reviews = (!actions.reviewers.is_empty()).then(|| format!("ask {} for a review", actions.reviewers.join(", ")));
    labels.into_iter().chain(reviews).join("; ")
}

/// A line for each file, then the cases that failed, those that would act, and the rules that none fired.
pub fn tested(reports: &[Report]) -> String {
    let mut text = String::new();
    for report in reports {
        let cases = count(report.cases.len(), "case");
        text += &match report.failures() {
            0 => marked(true, &format!("{}: {cases} passed", report.file)),
            failures => marked(false, &format!("{}: {failures} of {cases} failed", report.file)),
        };
        for case in report.cases.iter().filter(|case| !case.mismatches.is_empty()) {
            text += &format!("  {}", marked(false, &format!("{} (line {})", case.name, case.line)));
            text.extend(case.mismatches.iter().map(|mismatch| format!("      {}\n", inert(mismatch))));
        }
        for case in report.cases.iter().filter(|case| !case.actions.adds_nothing()) {
            text += &format!("  {}\n", inert(&format!("{}: would {}", case.name, actions(&case.actions))));
        }
        if !report.unfired.is_empty() {
            text += &format!("  no case fires: {}\n", inert(&report.unfired.join(", ")));
        }
    }
    text
}
