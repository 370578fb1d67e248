//! What `trace` prints.

use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::{clip, count};
use patchgate_git::short;
use patchgate_risk::history::{Blamed, Evidence, Trace};

use super::style::BOLD;

const LONGEST_SUBJECT: usize = 100;

pub fn traces(traces: &[Trace]) -> String {
    traces.iter().map(trace).join("\n")
}

fn trace(trace: &Trace) -> String {
    let mut lines = vec![title(&trace.sha, &trace.subject)];
    if !trace.is_fix {
        lines.push("  its message does not mark it as a fix".to_owned());
    }
    if trace.culprits.is_empty() {
        lines.push("  the evidence is too weak to name an earlier commit".to_owned());
    }
    lines.extend(trace.culprits.iter().flat_map(culprit));
    lines.join("\n") + "\n"
}

fn culprit(blamed: &Blamed) -> Vec<String> {
    let when = match blamed.days_earlier {
        0 => "less than a day earlier".to_owned(),
        days => format!("{} earlier", count(days as usize, "day")),
    };
    let why = match blamed.evidence {
        Evidence::Trailer => "named in a `Fixes:` trailer".to_owned(),
        Evidence::Revert => "reverted".to_owned(),
        Evidence::Lines => format!("about {:.0}% likely", (100.0 * blamed.confidence).min(99.0)),
    };
    let mut lines = vec![format!("  repairs {}", title(&blamed.sha, &blamed.subject)), format!("    {when}; {why}")];
    for (is_removed, what) in [(true, "which the fix changes"), (false, "near the fix")] {
        let places =
            blamed.lines.iter().filter(|line| line.is_removed == is_removed).map(|line| (&line.path, line.line));
        for (path, places) in &places.sorted().chunk_by(|(path, _)| *path) {
            lines.push(format!("    wrote {}:{}, {what}", inert(path), places.map(|(_, line)| line).join(",")));
        }
    }
    lines
}

fn title(sha: &str, subject: &str) -> String {
    format!("{BOLD}{}{BOLD:#} {}", short(sha), inert(&clip(subject, LONGEST_SUBJECT)))
}
