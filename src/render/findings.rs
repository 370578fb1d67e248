//! An outcome's annotations, ready for a format that shows plain text.

use patchgate_core::secrets::redact;
use patchgate_core::terminal::{inert, inert_lines};
use patchgate_core::words::clip;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::outcome::{Annotation, Outcome};

/// GitHub's limit on a check run annotation's title.
const MAX_TITLE_CHARS: usize = 255;
/// GitHub's runner cuts a message at 4,096 characters.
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
    let annotations = outcomes.iter().flat_map(|outcome| outcome.annotations().into_iter().map(move |a| (outcome, a)));
    let mut seen = FxHashMap::<u64, u32>::default();
    let finding = |(outcome, mut annotation): (&&Outcome, Annotation)| {
        // A line's number changes with every edit above it, so its text stands for it.
        let mut suspects = outcome.ranking.suspects.iter().filter(|_| annotation.rule == "suspect");
        let suspect = suspects.find(|suspect| Some(suspect.line) == annotation.line && suspect.path == annotation.path);
        let text = suspect.and_then(|suspect| suspect.source.as_deref()).unwrap_or(&annotation.message);
        let hash = xxh3_64([&annotation.rule, &annotation.path, text.trim()].join("\0").as_bytes());
        let repeat = seen.entry(hash).and_modify(|repeat| *repeat += 1).or_insert(1);
        annotation.title = clip(&inert(&redact(&annotation.title)), MAX_TITLE_CHARS).into_owned();
        annotation.message = inert_lines(&clip(&redact(&annotation.message), MAX_MESSAGE_CHARS));
        if annotation.message.trim().is_empty() {
            annotation.message.clone_from(&annotation.title);
        }
        Finding { fingerprint: format!("{hash:016x}:{repeat}"), annotation }
    };
    annotations.take(most).map(finding).collect()
}
