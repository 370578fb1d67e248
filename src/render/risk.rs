//! What `score` prints.

use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::count;
use patchgate_git::short;
use patchgate_risk::{CommitScore, FileRisk, Risk, RiskLevel};

use super::style::{BOLD, DIM};
use super::summary;

const MOST_FILES: usize = 10;

pub fn change(risk: &Risk) -> String {
    let mut lines = vec![format!("{BOLD}risk:{BOLD:#} {}", summary::risk(risk))];
    lines.extend(risk.read_first.iter().map(|passage| {
        let (place, reason) = (summary::passage_place(passage), summary::passage_reason(passage));
        format!("    read first: {BOLD}{}{BOLD:#}   {}", inert(&place), inert(&reason))
    }));
    lines.push(String::new());
    lines.extend(risk.files.iter().take(MOST_FILES).map(file));
    match risk.files.len() {
        0 => lines.push("Nothing in this change adds to its risk.".to_owned()),
        files if files > MOST_FILES => lines.push(format!("      and {}", count(files - MOST_FILES, "more file"))),
        _ => {}
    }
    lines.push(format!("\n{DIM}{}{DIM:#}\n", inert(&risk.basis)));
    lines.join("\n")
}

fn file(file: &FileRisk) -> String {
    format!("{:>3.0}%  {BOLD}{}{BOLD:#}   {}", 100.0 * file.share, inert(&file.path), file.reasons.join("; "))
}

pub fn commits(scores: &[CommitScore]) -> String {
    let row = |CommitScore { sha, score }: &CommitScore| {
        let level = match score.level {
            RiskLevel::Low => "low",
            RiskLevel::Medium => "medium",
            RiskLevel::High => "high",
        };
        format!("{}  {:>10.0}%  {:>10.0}  {level}\n", short(sha), 100.0 * score.probability, score.percentile.floor())
    };
    format!("{BOLD}commit   probability  percentile  level{BOLD:#}\n{}", scores.iter().map(row).join(""))
}
