//! Annotations as SARIF 2.1.0, for GitHub's code scanning.

use itertools::Itertools;
use patchgate_policy::Level;
use serde_json::{Value, json};

use super::findings::{Finding, findings};
use super::markdown::url_path;
use crate::outcome::Outcome;

/// GitHub shows no more results than this.
/// <https://docs.github.com/en/code-security/code-scanning/troubleshooting-sarif-uploads/results-exceed-limit>
const MAX_RESULTS: usize = 5000;

pub fn report(outcomes: &[&Outcome]) -> Value {
    let findings = findings(outcomes, MAX_RESULTS);
    let rules = findings.iter().map(|finding| &finding.annotation).unique_by(|annotation| &annotation.rule).map(|annotation| {
        let id = &annotation.rule;
        let about = match annotation.is_suspect {
            true => "A line that may explain failing tests".to_owned(),
            false => format!("The policy's rule {id} failed"),
        };
        json!({"id": id, "shortDescription": {"text": about}, "fullDescription": {"text": about}, "help": {"text": about}})
    });
    let driver = json!({"name": "patchgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": findings.iter().map(result).collect_vec()}],
    })
}

fn result(finding: &Finding) -> Value {
    let annotation = &finding.annotation;
    // In a message, square brackets make a link and braces a placeholder.
    let text = annotation.message.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({
        "ruleId": annotation.rule,
        "level": match annotation.level {
            Level::Block => "error",
            Level::Warn => "warning",
            Level::Note => "note",
        },
        "message": {"text": text.replace('{', "{{").replace('}', "}}")},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": url_path(&annotation.path)},
            "region": {"startLine": finding.line()},
        }}],
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
    })
}
