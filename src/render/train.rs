//! What `train` prints.

use anstyle::Style;
use indicatif::HumanCount;

use super::words::count;
use crate::git::short;
use crate::risk::metrics::Ranking;
use crate::risk::{Quality, Training};

const BOLD: Style = Style::new().bold();

pub fn training(training: &Training) -> String {
    let (commits, fixes) = (count(training.commits, "commit"), HumanCount(training.fixes as u64));
    let mut lines =
        vec![format!("Read {commits} up to {}; by their messages, {fixes} fix a bug.", short(&training.revision))];
    if training.skipped_files > 0 {
        lines.push(format!("Skipped {} that the clone lacks.", count(training.skipped_files as usize, "file version")));
    }
    if training.unmatched_labels > 0 {
        lines.push(format!(
            "Skipped {} for commits that this history lacks.",
            count(training.unmatched_labels, "label")
        ));
    }
    lines.push(training.basis.clone());
    lines.push(String::new());
    match &training.quality {
        Some(found) => lines.extend(quality(found)),
        None => lines.push("There are too few known bugs to measure the model's quality here.".to_owned()),
    }
    lines.join("\n") + "\n"
}

fn quality(quality: &Quality) -> Vec<String> {
    let row = |name: &str, Ranking { roc_auc, pr_auc, recall_at_20, .. }: Ranking| {
        format!("  {name:<24}{roc_auc:>8.3}{pr_auc:>8.3}{:>26.0}%", 100.0 * recall_at_20)
    };
    let (changes, buggy) = (count(quality.changes, "later commit"), HumanCount(quality.buggy as u64));
    let mut lines = vec![
        format!("Fitted on older history alone, then judged on {changes}, {buggy} of which needed a fix:\n"),
        format!("  {BOLD}{:<24}{:>8}{:>8}{:>27}{BOLD:#}", "", "ROC AUC", "PR AUC", "bugs in the riskiest 20%"),
        row("the model", quality.model),
        row("  this repository alone", quality.own),
        row("  the prior alone", quality.prior),
        row("counting added lines", quality.lines_added),
        format!("\nIts probabilities were off by {:.1} points on average.", 100.0 * quality.calibration_error),
    ];
    if quality.model.roc_auc <= quality.lines_added.roc_auc {
        lines.push("Here, counting added lines ranks commits at least as well as the model.".to_owned());
    }
    lines
}
