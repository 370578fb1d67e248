//! The full record of a decision, as JSON.

use patchgate_core::secrets::redact;
use patchgate_core::words::clip;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::outcome::{FailedTest, Outcome};

const LONGEST_EXCERPT: usize = 2000;

/// As `patchgate check --format json` prints it.
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        outcome(self).serialize(serializer)
    }
}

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
        "actions": outcome.actions,
        "approved_by": outcome.approved_by,
        "risk": risk,
        "tests": tests,
        "failures": outcome.failures.iter().map(failure).collect::<Vec<_>>(),
        "coverage": outcome.coverage,
        "comparison": outcome.comparison.as_ref().map_or_else(|why| json!({ "unknown": why }), |it| json!(it)),
        "suspects": outcome.ranking.suspects,
        "causes": outcome.ranking.causes,
        "notes": outcome.ranking.notes,
        "reports": outcome.reports,
        "preview": outcome.preview,
        "warnings": outcome.warnings,
    })
}

fn failure(test: &FailedTest) -> Value {
    let attribution = &test.failure.attribution;
    json!({
        "name": test.name,
        "message": redact(&test.failure.message),
        "origin": attribution.origin,
        "excused": attribution.excused,
        "evidence": attribution.evidence,
        "outside_tests": test.outside_tests,
        "command": test.failure.command,
        "text": clip(&redact(&test.failure.text), LONGEST_EXCERPT),
    })
}
