//! Annotations as a GitLab Code Quality report.

use patchgate_policy::Level;
use serde_json::{Value, json};

use super::findings::{Finding, findings};
use crate::outcome::Outcome;

/// The merge request's widget is a flat list, which nobody reads further than this.
const MAX_FINDINGS: usize = 1000;

pub fn report(outcomes: &[&Outcome]) -> Value {
    findings(outcomes, MAX_FINDINGS).iter().map(entry).collect()
}

fn entry(finding: &Finding) -> Value {
    let annotation = &finding.annotation;
    json!({
        "description": format!("{}: {}", annotation.title, annotation.message.replace('\n', " ")),
        "check_name": format!("patchgate/{}", annotation.rule),
        "fingerprint": finding.fingerprint,
        "severity": match annotation.level {
            Level::Block => "blocker",
            Level::Warn => "major",
            Level::Note => "info",
        },
        "location": {"path": annotation.path, "lines": {"begin": finding.line()}},
    })
}
