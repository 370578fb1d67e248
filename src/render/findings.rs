//! An outcome's annotations, ready for a format that shows plain text.

use patchgate_core::secrets::redact;
use patchgate_core::terminal::{inert, inert_lines};
use patchgate_core::words::clip;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::outcome::{Annotation, Outcome};

/// GitHub's limit on a check run annotation's title. <https://docs.github.com/en/rest/checks/runs#create-a-check-run>
const MAX_TITLE_CHARS: usize = 255;
/// GitHub's runner cuts a message at 4,096 characters.
/// <https://github.com/actions/runner/blob/main/src/Runner.Worker/ExecutionContext.cs>
const MAX_MESSAGE_CHARS: usize = 2000;

/// An annotation whose title and message are safe and short.
pub struct Finding {
    pub annotation: Annotation,
    /// The same from one push to the next while the finding stands, and different for each finding.
    pub fingerprint: String,
}

impl Finding {
    /// Formats that need a line put a remark on a whole file at its top.
    pub fn line(&self) -> u32 {
        self.annotation.line.unwrap_or(1).max(1)
    }
}

/// The first `most` annotations, in rank order.
pub fn findings(outcomes: &[&Outcome], most: usize) -> Vec<Finding> {
    let annotations = outcomes
        .iter()
        .flat_map(|outcome| outcome.annotations().into_iter().map(move |annotation| (outcome, annotation)));
    let mut times_seen = FxHashMap::<u64, u32>::default();
    let mut findings = Vec::new();
    for (outcome, annotation) in annotations.take(most) {
        let identity = identity(&annotation, outcome);
        let occurrence = times_seen.entry(identity).or_default();
        *occurrence += 1;
        findings.push(Finding {
            fingerprint: format!("{identity:016x}:{occurrence}"),
            annotation: safe_and_short(annotation),
        });
    }
    findings
}

/// A line's number changes with every edit above it, so a text stands for it: a suspect's source, or else the message.
fn identity(annotation: &Annotation, outcome: &Outcome) -> u64 {
    let Annotation { rule, path, line, message, .. } = annotation;
    let mut text = message;
    if annotation.is_suspect
        && let Some(suspect) =
            outcome.ranking.suspects.iter().find(|suspect| Some(suspect.line) == *line && suspect.path == *path)
        && let Some(source) = &suspect.source
    {
        text = source;
    }
    xxh3_64([rule, path, text.trim()].join("\0").as_bytes())
}

fn safe_and_short(mut annotation: Annotation) -> Annotation {
    annotation.title = clip(&inert(&redact(&annotation.title)), MAX_TITLE_CHARS).into_owned();
    annotation.message = inert_lines(&clip(&redact(&annotation.message), MAX_MESSAGE_CHARS));
    if annotation.message.trim().is_empty() {
        annotation.message.clone_from(&annotation.title);
    }
    annotation
}
