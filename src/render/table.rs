//! Tables of figures for a terminal.

use itertools::Itertools;
use patchgate_core::terminal::inert;

use super::style::BOLD;

/// Indented, with names on the left and the other columns flush right. Every row has a cell for each heading.
pub(super) fn table(headings: &[&str], rows: &[Vec<String>]) -> String {
    let headings = headings.iter().map(ToString::to_string).collect_vec();
    let rows = rows.iter().map(|row| row.iter().map(|cell| inert(cell)).collect_vec()).collect_vec();
    let width = |at: usize| rows.iter().chain([&headings]).map(|row| row[at].chars().count()).max().unwrap_or(0);
    let widths = (0..headings.len()).map(width).collect_vec();
    let line = |row: &Vec<String>| {
        let figures = row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}"));
        let (name, name_width) = (&row[0], widths[0]);
        format!("  {name:<name_width$}{}", figures.format(""))
    };
    [format!("{BOLD}{}{BOLD:#}", line(&headings))].into_iter().chain(rows.iter().map(line)).join("\n")
}
