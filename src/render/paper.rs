//! What `train --preset paper` prints. The page shares its words.

use indicatif::HumanCount;
use itertools::Itertools;
use patchgate_core::words::count;
use patchgate_git::short;
use patchgate_risk::paper::{Experiment, Figures, Metric, Step};

use super::table::table;

pub(super) const HEADINGS: [&str; 7] = ["", "features", "precision", "recall", "F", "accuracy", "ROC AUC"];
pub(super) const STEP_HEADINGS: [&str; 12] =
    ["features", "share", "ten folds: P", "R", "F", "acc.", "AUC", "time order: P", "R", "F", "acc.", "AUC"];

pub fn experiment(experiment: &Experiment) -> String {
    let paragraphs = [
        overview(experiment).join("\n"),
        table(&STEP_HEADINGS, &steps(experiment)),
        table(&HEADINGS, &results(experiment)),
        conclusions(experiment).join("\n"),
    ];
    paragraphs.join("\n\n") + "\n"
}

pub(super) fn overview(experiment: &Experiment) -> Vec<String> {
    let Experiment { changes, buggy, features, .. } = *experiment;
    let (first, last) = (experiment.revisions.start(), experiment.revisions.end());
    let metric = match experiment.metric {
        Metric::FMeasure => "F-measure",
        Metric::Accuracy => "accuracy",
    };
    vec![
        format!(
            "Revisions {first}-{last} up to {}: {}, {} of them buggy, with {}.",
            short(&experiment.revision),
            count(changes, "file change"),
            HumanCount(buggy as u64),
            count(features, "feature")
        ),
        format!(
            "Algorithm 1 with {}, for {metric}. * marks the step whose model is kept.",
            experiment.classifier.name()
        ),
    ]
}

/// The cells under [`STEP_HEADINGS`].
pub(super) fn steps(experiment: &Experiment) -> Vec<Vec<String>> {
    let row = |(at, step): (usize, &Step)| {
        let mark = if at == experiment.best { " *" } else { "" };
        let size = [format!("{}{mark}", HumanCount(step.features as u64)), format!("{:.2}%", 100.0 * step.share)];
        let later = step.time_ordered.map_or_else(|| ["-"; 5].map(String::from), cells);
        [&size[..], &cells(step.cross_validated), &later].concat()
    };
    experiment.steps.iter().enumerate().map(row).collect()
}

/// The cells under [`HEADINGS`].
pub(super) fn results(experiment: &Experiment) -> Vec<Vec<String>> {
    let row = |name: &str, step: Option<usize>, figures: [String; 5]| {
        let share = step.map_or("-".to_owned(), |at| format!("{:.1}%", 100.0 * experiment.steps[at].share));
        [name.to_owned(), share].into_iter().chain(figures).collect_vec()
    };
    let best = experiment.best;
    let mut rows = vec![
        row("ten folds, as published", Some(best), cells(experiment.steps[best].cross_validated)),
        row("ten folds, selecting inside them", Some(best), cells(experiment.held_out)),
    ];
    if let Some(trial) = &experiment.time_order {
        let mut by_size = ["-"; 5].map(String::from);
        by_size[4] = format!("{:.2}", trial.lines_added_roc_auc);
        rows.push(row("in time order", Some(trial.best), cells(trial.figures)));
        rows.push(row("  calling every change buggy", None, cells(trial.all_buggy)));
        rows.push(row("  counting added lines", None, by_size));
    }
    rows
}

pub(super) fn conclusions(experiment: &Experiment) -> Vec<String> {
    let mut lines =
        vec!["As published, features are selected on the changes that are then scored, which flatters.".into()];
    let Some(trial) = &experiment.time_order else {
        lines.push("Too few bugs were known early enough, or found since, to judge the method in time order.".into());
        return lines;
    };
    lines.push(format!(
        "Expect the figures in time order: fitted on the first {}, {} then known to be buggy, and judged on the other {}.",
        count(trial.earlier, "change"),
        HumanCount(trial.known_buggy as u64),
        HumanCount(trial.later as u64)
    ));
    if trial.figures.roc_auc <= trial.lines_added_roc_auc {
        lines.push("Here, counting added lines ranks changes at least as well as the method.".into());
    }
    lines
}

fn cells(Figures { buggy, accuracy, roc_auc, .. }: Figures) -> [String; 5] {
    [buggy.precision, buggy.recall, buggy.f_measure, accuracy, roc_auc].map(|figure| format!("{figure:.2}"))
}
