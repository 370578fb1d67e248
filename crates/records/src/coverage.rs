//! The coverage of the base, and where a change lost some.

use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use serde::Serialize;

use crate::{Baseline, Edits, FileLines, Lines, SuiteRun};

/// A file that a change did not touch, and in which fewer lines run than on the base.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LostCoverage {
    /// The file's path.
    pub path: String,
    /// The lines that ran on the base and no longer do.
    pub lines: Vec<u32>,
    /// The share of its lines that ran on the base, from 0 to 100.
    pub base: f64,
    /// The share that runs now.
    pub now: f64,
}

impl Baseline {
    /// The recorded coverage of the suites of `runs` together. Totals of different suites cannot be compared, so
    /// each must have some on both sides or on neither.
    pub fn coverage(&self, runs: &[SuiteRun]) -> Known<Lines> {
        let mut measured = Vec::new();
        for SuiteRun { name, expects_coverage, .. } in runs.iter().filter(|run| !self.can_do_without(run, runs)) {
            let suite = self.record.suite(name).ok_or_else(|| self.lacks("run", name))?;
            match (&suite.coverage, expects_coverage) {
                (Some(coverage), true) => measured.push(&coverage.files[..]),
                (None, true) => return Err(self.lacks("coverage", name)),
                (Some(_), false) => {
                    return Err(Unknown(format!("the suite `{name}` has coverage on the base, and none in this run")));
                }
                (None, false) => {}
            }
        }
        Ok(Lines::union(measured))
    }

    /// The untouched files in which `now` runs fewer lines than `base`, the greatest loss first. `base`
    /// is the coverage of `suites`.
    pub fn lost_coverage(&self, suites: &[&str], base: &Lines, now: &Lines, edits: &Edits) -> Known<Vec<LostCoverage>> {
        let lost_in = |before: &FileLines| {
            // Some tools list a file only if a test loads it.
            let after = now.file(&before.path);
            let covered_now = after.map_or(&[][..], |after| &after.covered);
            (covered_now.len() < before.covered.len()).then(|| LostCoverage {
                path: before.path.clone(),
                lines: before.covered.iter().copied().filter(|line| covered_now.binary_search(line).is_err()).collect(),
                base: before.tally().percent(),
                now: after.map_or(0.0, |after| after.tally().percent()),
            })
        };
        let mut lost = base.files.iter().filter_map(lost_in).collect_vec();
        let measured = suites.iter().filter_map(|name| self.record.suite(name)?.coverage.as_ref());
        for commit in measured.map(|coverage| &coverage.commit).unique() {
            if !lost.is_empty() {
                let touched = edits.paths_touched_since(commit)?;
                lost.retain(|file| !touched.contains(&file.path));
            }
        }
        lost.sort_by_key(|file| std::cmp::Reverse(file.lines.len()));
        Ok(lost)
    }
}
