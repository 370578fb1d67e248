//! The part of a comment that compares the change with the default branch.

use itertools::Itertools;

use super::{code, prose};
use crate::outcome::Outcome;
use crate::render::comparison::{Group, basis, coverage, groups};

/// Each list has at most `items` items. Removed and skipped tests are mentioned however little room there is.
pub fn section(outcome: &Outcome, items: usize) -> String {
    let Ok(comparison) = &outcome.comparison else { return String::new() };
    let has_room = items > 1;
    let line = |group: &Group| format!("**{}:** {}", group.title, group.listed(items.max(1), code));
    let mut lines = groups(comparison).iter().filter(|group| group.is_grave || has_room).map(line).collect_vec();
    lines.extend(coverage(outcome).filter(|_| has_room).map(|coverage| format!("**Coverage:** {coverage}")));
    if lines.is_empty() {
        return String::new();
    }
    format!("{}<br>Compared with {}.", lines.join("<br>"), prose(&basis(comparison)))
}
