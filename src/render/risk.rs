//! What `score` prints.

use anstyle::Style;
use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::count;
use patchgate_git::short;
use patchgate_risk::{CommitScore, FileRisk, Risk, RiskLevel};

const MOST_FILES: usize = 10;
const MOST_HUNKS: usize = 3;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn change(risk: &Risk) -> String {
    let mut lines = vec![format!("{BOLD}risk:{BOLD:#} {}", super::summary::risk(risk)), String::new()];
    lines.extend(risk.files.iter().take(MOST_FILES).flat_map(file));
    match risk.files.len() {
        0 => lines.push("Nothing in this change adds to its risk.".to_owned()),
        files if files > MOST_FILES => lines.push(format!("      and {}", count(files - MOST_FILES, "more file"))),
        _ => {}
    }
    lines.push(format!("\n{DIM}{}{DIM:#}\n", inert(&risk.basis)));
    lines.join("\n")
}

fn file(file: &FileRisk) -> Vec<String> {
    let (share, path) = (100.0 * file.share, inert(&file.path));
    let mut lines = vec![format!("{share:>3.0}%  {BOLD}{path}{BOLD:#}   {}", file.reasons.join("; "))];
    for hunk in file.hunks.iter().take(MOST_HUNKS).filter(|_| file.hunks.len() > 1) {
        let place = match hunk.line == hunk.end_line {
            true => format!("line {}", hunk.line),
            false => format!("lines {}-{}", hunk.line, hunk.end_line),
        };
        lines.push(format!("        {DIM}{place}: {}{DIM:#}", hunk.reasons.join("; ")));
    }
    lines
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
