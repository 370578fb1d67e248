//! What a step reads from GitHub's runner and leaves with it. None of it needs a token.

use std::fs::OpenOptions;
use std::io::Write;

use itertools::Itertools;
use patchgate_core::{Context, Result, paths};
use serde_json::{Value, json};

use crate::host::leg::Job;
use crate::host::{Judged, Options, leg, var};

/// Half of GitHub's 1 MiB a step, past which it drops the whole summary.
/// <https://docs.github.com/en/actions/reference/workflows-and-actions/workflow-commands#step-isolation-and-limits>
pub const MAX_SUMMARY_BYTES: usize = 512 * 1024;

pub fn job(options: &Options) -> Job {
    // A workflow's `name` is free text that two of them can share; its file is not.
    let file = var("GITHUB_WORKFLOW_REF").map(|reference| workflow_name(&reference).to_owned());
    let family = [file.or_else(|| var("GITHUB_WORKFLOW")), var("GITHUB_JOB")].into_iter().flatten().join("/");
    let named = options.id.clone().filter(|id| !id.trim().is_empty());
    let default = || if family.is_empty() { "check".to_owned() } else { format!("{family}{}", matrix()) };
    Job {
        id: leg::id(&named.unwrap_or_else(default)),
        family: leg::digest(&family),
        legs: options.legs.unwrap_or(1),
        run: var("GITHUB_RUN_ID").and_then(|id| id.parse().ok()).unwrap_or_default(),
        attempt: var("GITHUB_RUN_ATTEMPT").and_then(|attempt| attempt.parse().ok()).unwrap_or(1),
        // The runner gives each step an output file with a name of its own.
        step: leg::digest(&["RUNNER_NAME", "GITHUB_OUTPUT"].into_iter().filter_map(var).join("\n")),
    }
}

/// `ci` for `OWNER/NAME/.github/workflows/ci.yml@REF`.
pub fn workflow_name(reference: &str) -> &str {
    let path = reference.split('@').next().unwrap_or_default();
    let file = paths::name(path);
    file.trim_end_matches(".yml").trim_end_matches(".yaml")
}

/// This leg's values, from `toJSON(matrix)`. The runner does not put them in the environment itself.
fn matrix() -> String {
    let show = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match var("PATCHGATE_MATRIX").map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text))) {
        None | Some(Value::Null) => String::new(),
        Some(Value::Object(values)) if values.is_empty() => String::new(),
        Some(Value::Object(values)) => format!(" ({})", values.values().map(show).join(", ")),
        Some(other) => format!(" ({})", show(&other)),
    }
}

pub fn write_summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", &format!("{markdown}\n"))
}

/// Of the gravest result; none means bad input. No value holds outside text, so each fits a line.
pub fn write_outputs(gravest: Option<&Judged>, held: bool) -> Result<()> {
    let outcome = gravest.map(|judged| &judged.outcome);
    let risk = outcome.and_then(|outcome| outcome.risk.as_ref().ok());
    let subject = gravest.map(|judged| &judged.subject);
    let suspects = outcome.map(|outcome| &outcome.ranking.suspects);
    let tested = subject.map(|subject| subject.tested.map_or(subject.head, |tested| tested.commit));
    let outputs = [
        ("verdict", outcome.map_or(json!("undecided"), |outcome| json!(outcome.enforced()))),
        ("waiting", json!(outcome.is_some_and(|outcome| outcome.waits_for_people()))),
        ("held", json!(held)),
        ("risk-level", json!(risk.map(|risk| risk.level))),
        ("risk-percentile", json!(risk.map(|risk| risk.percentile))),
        ("risk-probability", json!(risk.map(|risk| risk.probability))),
        ("suspects", json!(suspects.map(|suspects| suspects.iter().filter(|suspect| suspect.confident).count()))),
        ("pull-request", json!(subject.and_then(|subject| subject.number))),
        ("head", json!(subject.map(|subject| subject.head.to_string()))),
        ("tested", json!(tested.map(|commit| commit.to_string()))),
    ];
    let line = |(name, value): (&str, Value)| match value {
        Value::Null => format!("{name}=\n"),
        Value::String(text) => format!("{name}={text}\n"),
        other => format!("{name}={other}\n"),
    };
    append("GITHUB_OUTPUT", &outputs.map(line).concat())
}

pub fn write_output(name: &str, value: &str) -> Result<()> {
    append("GITHUB_OUTPUT", &format!("{name}={value}\n"))
}

fn append(variable: &str, text: &str) -> Result<()> {
    let Some(path) = var(variable) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).context(format_args!("cannot write {variable} at {path}"))
}
