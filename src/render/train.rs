//! What `train` prints.

use indicatif::HumanCount;
use patchgate_core::words::count;
use patchgate_git::short;
use patchgate_risk::metrics::Ranking;
use patchgate_risk::{Quality, Training};

use super::table::table;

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
    let (changes, buggy) = (count(quality.changes, "later commit"), HumanCount(quality.buggy as u64));
    let mut lines = vec![
        format!("Fitted on older history alone, then judged on {changes}, {buggy} of which needed a fix:\n"),
        rankings(&[
            ("the model", quality.model),
            ("  this repository alone", quality.own),
            ("  the prior alone", quality.prior),
            ("counting added lines", quality.lines_added),
        ]) + "\n",
    ];
    lines.extend(conclusions(quality.calibration_error, quality.model, quality.lines_added));
    lines
}

pub(super) fn rankings(rows: &[(&str, Ranking)]) -> String {
    let row = |(name, Ranking { roc_auc, pr_auc, recall_at_20, .. }): &(&str, Ranking)| {
        vec![name.to_string(), format!("{roc_auc:.3}"), format!("{pr_auc:.3}"), format!("{:.0}%", 100.0 * recall_at_20)]
    };
    table(&["", "ROC AUC", "PR AUC", "bugs in the riskiest 20%"], &Vec::from_iter(rows.iter().map(row)))
}

pub(super) fn conclusions(calibration_error: f64, model: Ranking, lines_added: Ranking) -> Vec<String> {
    let mut lines = vec![format!("Its probabilities were off by {:.1} points on average.", 100.0 * calibration_error)];
    if model.roc_auc <= lines_added.roc_auc {
        lines.push("Here, counting added lines ranks changes at least as well as the model.".to_owned());
    }
    lines
}
