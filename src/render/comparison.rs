//! How a change compares with the default branch, in words that every view shares. None is escaped yet.

use patchgate_core::words::count;
use patchgate_git::short;
use serde::Serialize;

use crate::outcome::{Comparison, Outcome};

/// Some tests or files, under what happened to them.
#[derive(Serialize)]
pub struct Group {
    pub title: String,
    pub items: Vec<Item>,
    /// A reader must see it without unfolding anything.
    pub is_grave: bool,
}

#[derive(Serialize)]
pub struct Item {
    pub name: String,
    /// Empty, or a remark with a space before it.
    pub remark: String,
}

/// `91% of the changed lines; 84.2% in all (+0.3)`.
pub fn coverage(outcome: &Outcome) -> Option<String> {
    let coverage = &outcome.coverage;
    let patch = coverage.patch.map(|patch| format!("{}% of the changed lines", patch.floor()));
    let total =
        coverage.total.zip(coverage.delta).map(|(total, delta)| format!("{total:.1}% in all ({})", points(delta)));
    patch.into_iter().chain(total).reduce(|patch, total| format!("{patch}; {total}"))
}

/// Which record the change was compared with.
pub fn basis(comparison: &Comparison) -> String {
    let record = format!("{} at {}", comparison.branch, short(&comparison.commit));
    let record = match comparison.commits_older {
        0 => record,
        older => format!("{record}, the nearest record, {} before the base", count(older, "commit")),
    };
    match &comparison.coverage_commit {
        Some(commit) => format!("{record}, with coverage from {}", short(commit)),
        None => record,
    }
}

/// The groups that have anything in them, the gravest first.
pub fn groups(comparison: &Comparison) -> Vec<Group> {
    let plain = |name: &String| Item { name: name.clone(), remark: String::new() };
    let slower = comparison.slower.iter().map(|test| Item {
        name: test.name.clone(),
        remark: format!(" ({:.1} s, was {:.1} s)", test.seconds, test.base_seconds),
    });
    let lost = comparison.lost_coverage.iter().map(|file| Item {
        name: file.path.clone(),
        remark: match (file.now.floor(), file.base.floor()) {
            (now, base) if now < base => format!(" ({now:.0}%, was {base:.0}%)"),
            _ => format!(" ({})", count(file.lines.len(), "line")),
        },
    });
    let group = |noun: &str, what: &str, is_grave: bool, items: Vec<Item>| {
        (!items.is_empty()).then(|| Group { title: format!("{} {what}", count(items.len(), noun)), items, is_grave })
    };
    let groups = [
        group("test", "removed", true, comparison.removed.iter().map(plain).collect()),
        group("test", "newly skipped", true, comparison.newly_skipped.iter().map(plain).collect()),
        group("untouched file", "lost coverage", false, lost.collect()),
        group("test", "got much slower", false, slower.collect()),
    ];
    groups.into_iter().flatten().collect()
}

/// A small fall must not read as none.
fn points(delta: f64) -> String {
    match delta.abs() {
        0.0 => "±0".to_owned(),
        ..0.005 => format!("{} by less than 0.01", if delta < 0.0 { "down" } else { "up" }),
        ..0.05 => format!("{delta:+.2}"),
        _ => format!("{delta:+.1}"),
    }
}

/// The terminal's lines, each as a label and its text.
pub fn lines(outcome: &Outcome, most: usize) -> Vec<(String, String)> {
    let mut lines = Vec::from_iter(coverage(outcome).map(|coverage| ("coverage:".to_owned(), coverage)));
    if let Ok(comparison) = &outcome.comparison {
        for group in groups(comparison) {
            lines.push((format!("{}:", group.title), group.listed(most, str::to_owned)));
        }
        // Where the tests themselves are unknown, that has been said.
        let incomplete = comparison.incomplete.as_ref().filter(|_| outcome.tests.is_ok());
        lines.extend(incomplete.map(|why| ("removed tests:".to_owned(), format!("unknown: {why}"))));
        lines.push(("compared with:".to_owned(), basis(comparison)));
    }
    lines
}

impl Group {
    /// Its first `most` items, each name as `show` writes it.
    pub fn listed(&self, most: usize, show: impl Fn(&str) -> String) -> String {
        let shown = self.items.iter().take(most).map(|item| show(&item.name) + &item.remark);
        let shown = shown.collect::<Vec<_>>().join(", ");
        match self.items.len().saturating_sub(most) {
            0 => shown,
            rest => format!("{shown} and {rest} more"),
        }
    }
}
