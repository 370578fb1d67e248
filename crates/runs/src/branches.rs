//! The ways out of a line, and how many of them were taken.

use rustc_hash::FxHashMap;

/// A line with more ways out, such as a vast `switch`, counts only its first so many.
const MAX_PER_LINE: usize = u128::BITS as usize;

/// The branches of one line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Branches {
    /// From 1.
    pub line: u32,
    pub taken: u32,
    pub total: u32,
}

/// A bit for each branch of a line, in the order in which its report lists them.
#[derive(Debug, Clone, Copy, Default)]
struct Ways {
    taken: u128,
    total: u32,
}

/// The branches of one file, as reports of one format list them.
#[derive(Debug, Clone, Default)]
pub struct FileBranches(FxHashMap<u32, Ways>);

impl FileBranches {
    /// Records all the branches of a line. One that an earlier record had as taken stays so.
    pub fn add(&mut self, line: u32, were_taken: impl IntoIterator<Item = bool>) {
        let mut ways = Ways::default();
        for was_taken in were_taken.into_iter().take(MAX_PER_LINE) {
            ways.taken |= u128::from(was_taken) << ways.total;
            ways.total += 1;
        }
        if ways.total > 0 {
            self.join_line(line, ways);
        }
    }

    pub fn join(&mut self, other: &Self) {
        other.0.iter().for_each(|(&line, &ways)| self.join_line(line, ways));
    }

    fn join_line(&mut self, line: u32, other: Ways) {
        let ways = self.0.entry(line).or_default();
        *ways = Ways { taken: ways.taken | other.taken, total: ways.total.max(other.total) };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Formats list branches in different orders, so for each line the one with the most taken stands for all.
    pub fn best_of<'a>(formats: impl IntoIterator<Item = &'a Self>) -> Vec<Branches> {
        let lines = formats.into_iter().flat_map(|format| &format.0);
        let mut all: Vec<_> =
            lines.map(|(&line, ways)| Branches { line, taken: ways.taken.count_ones(), total: ways.total }).collect();
        all.sort_unstable_by_key(|branches| (branches.line, std::cmp::Reverse((branches.taken, branches.total))));
        all.dedup_by_key(|branches| branches.line);
        all
    }
}

/// Branches that a report only counts. Joining two such records can then only understate what was taken.
pub fn counted(taken: u64, total: u64) -> impl Iterator<Item = bool> {
    (0..total).map(move |nth| nth < taken)
}
