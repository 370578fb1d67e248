//! What later history says of past fixes and lines. The built-in weights are fitted on it.

use itertools::Itertools;
use patchgate_core::{Kind, Result};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::clues::Clues;
use super::diff::{Detail, FileEdit};
use super::links::Ids;
use super::origins::{Before, Origin};
use super::{History, Node, WrittenFile, szz, written};

/// A fix whose message names the commits that it repairs.
#[derive(Debug, Serialize)]
pub struct StatedFix {
    pub is_revert: bool,
    /// How many commits it names.
    pub stated: usize,
    pub candidates: Vec<StatedCandidate>,
}

/// A commit that such a fix's lines point to.
#[derive(Debug, Serialize)]
pub struct StatedCandidate {
    pub is_stated: bool,
    pub clues: Clues,
}

/// The code that a past change wrote in one file.
pub struct PastFile {
    pub written: WrittenFile,
    /// For each line, whether a later fix rewrote or removed it.
    pub was_fixed: Vec<bool>,
}

impl History {
    /// The fixes behind `tip` that name their bug, each with what SZZ sees without that.
    pub fn stated_fixes(&self, tip: Node) -> Result<Vec<StatedFix>> {
        let past = self.past(tip);
        let ids = Ids::new(self, past.iter().copied());
        let stated = |fix: Node| {
            let named = self[fix].references.iter().filter_map(|reference| ids.find(&reference.prefix));
            named.filter(|&bug| bug != fix && !self[bug].is_merge).unique().collect_vec()
        };
        let fixes = past.iter().copied().filter(|&fix| !stated(fix).is_empty()).collect_vec();
        let seen = self.revisit(&fixes, Detail::Probes, Some(self[tip].id), |before, fix, files| {
            szz::candidates(before.store, fix, szz::votes(before, files))
        })?;
        let describe = |(&fix, candidates): (&Node, Vec<szz::Candidate>)| {
            let bugs = stated(fix);
            let judge =
                |found: szz::Candidate| StatedCandidate { is_stated: bugs.contains(&found.commit), clues: found.clues };
            StatedFix {
                is_revert: self[fix].references.iter().all(|reference| reference.is_revert),
                stated: bugs.len(),
                candidates: candidates.into_iter().map(judge).collect(),
            }
        };
        Ok(fixes.iter().zip(seen).map(describe).collect())
    }

    /// What each of these changes wrote against its first parent, and which lines the fixes behind `tip` rewrote.
    pub fn past_lines(&self, tip: Node, changes: &[Node]) -> Result<Vec<Vec<PastFile>>> {
        let is_traced = |node: &Node| self[*node].is_fix && self[*node].files as usize <= szz::MOST_FILES;
        let fixes = self.past(tip).into_iter().filter(is_traced).collect_vec();
        let rewritten = self.revisit(&fixes, Detail::Lines, None, |before, _, files| rewritten(before, files))?;
        let rewritten: FxHashSet<Origin> = rewritten.into_iter().flatten().collect();
        let readers = &self.readers;
        self.revisit(changes, Detail::Lines, None, |before, change, files| {
            let judge = |written: WrittenFile| {
                let blob = files.iter().find(|file| file.pair.path == written.path).and_then(|file| file.pair.new);
                let version = blob.and_then(|blob| before.store.version_at(change, &written.path, blob));
                let end = written.lines.last().map_or(0, |line| line.number + 1);
                let origins = version.map(|version| before.places(version, 0..end)).unwrap_or_default();
                let origin = |number: u32| *origins.get(number as usize)?;
                let was_fixed = |number| origin(number).is_some_and(|origin| rewritten.contains(&origin));
                PastFile { was_fixed: written.lines.iter().map(|line| was_fixed(line.number)).collect(), written }
            };
            written::read(before, &readers.get(), files).into_iter().map(judge).collect()
        })
    }
}

/// Where the product's lines that a fix removes were written.
fn rewritten(before: Before, files: &[FileEdit]) -> Vec<Origin> {
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file.pair.kind == Kind::Source && file.pair.new.is_some()) {
        let Some(version) = before.version_of(file) else { continue };
        for hunk in &file.lines.hunks {
            let origins = before.places(version, hunk.old_lines());
            let removed = file.lines.removed[hunk.deleted.clone()].iter().zip(origins);
            found.extend(removed.filter(|(line, _)| line.is_product_code()).filter_map(|(_, origin)| origin));
        }
    }
    found
}
