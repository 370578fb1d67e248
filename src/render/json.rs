//! The full record of a decision, as JSON.

use serde_json::{Value, json};

use crate::outcome::Outcome;

pub fn outcome(outcome: &Outcome) -> Value {
    let risk = match &outcome.risk {
        Ok(risk) => json!(risk),
        Err(unknown) => json!({ "probability": null, "percentile": null, "unknown": unknown }),
    };
    let tests = match &outcome.tests {
        Ok(tests) => {
            let mut record = json!(tests);
            record["failed"] = json!(tests.failing.len() + tests.suite_errors.len());
            record
        }
        Err(unknown) => json!({ "unknown": unknown }),
    };
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "verdict": outcome.verdict,
        "enforced": outcome.enforced(),
        "advisory": outcome.advisory,
        "override": outcome.overridden,
        "waits_for_people": outcome.waits_for_people(),
        "change": outcome.change,
        "trusted": outcome.trusted,
        "policies": outcome.policies,
        "rules": outcome.rules,
        "approved_by": outcome.approved_by,
        "risk": risk,
        "tests": tests,
        "coverage": outcome.coverage,
        "suspects": outcome.ranking.suspects,
        "causes": outcome.ranking.causes,
        "notes": outcome.ranking.notes,
        "reports": outcome.reports,
        "preview": outcome.preview,
        "warnings": outcome.warnings,
    })
}
