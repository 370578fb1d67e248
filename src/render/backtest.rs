//! What `backtest` prints. The page shares its words.

use indicatif::HumanCount;
use itertools::Itertools;
use patchgate_core::terminal::inert;
use patchgate_core::words::count;
use patchgate_git::short;
use patchgate_policy::Level;

use super::style::DIM;
use super::table::table;
use super::train::rankings;
use crate::backtest::{Backtest, Firing, Quality, Replayed};

/// With fewer, a ROC AUC is uncertain by a tenth or more.
const FEW_BUGS: usize = 30;

pub(super) const HEADINGS: [&str; 6] =
    ["rule", "level", "would have fired", "needed a fix", "a size limit as strict", "needed a fix"];

pub fn backtest(backtest: &Backtest) -> String {
    let mut paragraphs = vec![overview(backtest).iter().map(|line| inert(line)).join("\n")];
    let rows = rules(backtest);
    if !rows.is_empty() {
        paragraphs.push(table(&HEADINGS, &rows));
    }
    paragraphs.push(caveats(backtest).iter().map(|line| format!("{DIM}{}{DIM:#}", inert(line))).join("\n"));
    if let Some(quality) = &backtest.quality {
        paragraphs.push(judged_on(quality));
        paragraphs.push(rankings(&[("the model", quality.model), ("counting added lines", quality.lines_added)]));
    }
    paragraphs.push(conclusions(backtest.quality.as_ref()).join("\n"));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

pub(super) fn overview(backtest: &Backtest) -> Vec<String> {
    let Backtest { from, to, settled, fixed, .. } = *backtest;
    let (all, days) = (backtest.changes.len(), count(backtest.settle_days as usize, "day"));
    let changes = format!("{} up to {}, from {from} to {to}", count(all, "change"), short(&backtest.revision));
    let mut lines = vec![match &backtest.policies[..] {
        [] => format!("There is no policy, so only the risk score was replayed: {changes}."),
        files => format!("Replayed {} over {changes}.", files.join(" and ")),
    }];
    lines.push(match all - settled {
        0 => format!("Of these, {} later needed a fix.", share(fixed, settled)),
        young if young == all => format!("All are under {days} old, too young to tell which need a fix."),
        young => format!(
            "Of the {} at least {days} old, {} later needed a fix. It is too soon to tell for the other {}.",
            HumanCount(settled as u64),
            share(fixed, settled),
            HumanCount(young as u64)
        ),
    });
    if backtest.unmatched_labels > 0 {
        lines.push(format!(
            "Skipped {} for commits that this history lacks.",
            count(backtest.unmatched_labels, "label")
        ));
    }
    lines
}

/// The cells under [`HEADINGS`].
pub(super) fn rules(backtest: &Backtest) -> Vec<Vec<String>> {
    let row = |name: String, level: Level, firing: &Firing| {
        let of_settled = |fixed: f64| {
            let (part, whole) = (HumanCount(fixed.round() as u64), HumanCount(firing.settled as u64));
            format!("{part} of {whole} ({:.0}%)", 100.0 * fixed / firing.settled as f64)
        };
        let mut cells = vec![name, format!("{level:?}").to_lowercase()];
        cells.push(share(firing.fired, backtest.changes.len()));
        cells.extend(firing.size_limit.map_or_else(
            || ["-"; 3].map(String::from),
            |limit| {
                let lines = format!("from {}", count(limit.lines_added as usize, "line"));
                [of_settled(firing.fixed as f64), lines, of_settled(limit.fixed)]
            },
        ));
        cells
    };
    let each = backtest.rules.iter().filter_map(|rule| {
        let mark = if rule.replayed == Replayed::Partly { " *" } else { "" };
        Some(row(format!("{}{mark}", rule.id), rule.level, rule.firing.as_ref()?))
    });
    each.chain(backtest.blocked.iter().map(|firing| row("any that blocks".to_owned(), Level::Block, firing))).collect()
}

pub(super) fn caveats(backtest: &Backtest) -> Vec<String> {
    let listed = |replayed: Replayed, lead: &str| {
        let rules = backtest.rules.iter().filter(|rule| rule.replayed == replayed);
        let rules = rules.map(|rule| format!("{} ({})", rule.id, rule.unrecorded.join(", "))).join(", ");
        (!rules.is_empty()).then(|| format!("{lead}: {rules}."))
    };
    let partly = listed(Replayed::Partly, "* Counted wherever it would have asked for what git does not record");
    partly.into_iter().chain(listed(Replayed::Not, "Not replayed, as git does not record what it needs")).collect()
}

pub(super) fn judged_on(quality: &Quality) -> String {
    let (changes, buggy) = (count(quality.changes, "change"), HumanCount(quality.buggy as u64));
    format!("The risk score, on {changes} by people, {buggy} of which needed a fix:")
}

pub(super) fn conclusions(quality: Option<&Quality>) -> Vec<String> {
    let Some(quality) = quality else {
        return vec!["Too few fixes are known to measure the risk score. See --fix-pattern and --labels.".to_owned()];
    };
    let mut lines = super::train::conclusions(quality.calibration_error, quality.model, quality.lines_added);
    if quality.buggy < FEW_BUGS {
        lines.push(format!("With under {FEW_BUGS} known bugs, these figures may be chance."));
    }
    lines
}

fn share(part: usize, whole: usize) -> String {
    format!("{} ({:.0}%)", HumanCount(part as u64), 100.0 * part as f64 / whole.max(1) as f64)
}
