//! For one fix, the commit whose bug it repairs, with the evidence.

use git2::Oid;
use itertools::Itertools;
use patchgate_core::Result;
use serde::Serialize;

use super::diff::{Detail, FileEdit};
use super::links::Ids;
use super::origins::Before;
use super::store::{Node, Store};
use super::{History, szz};

const MOST_LINES: usize = 5;

/// What is known of where a fix's bug came from.
#[derive(Debug, Clone, Serialize)]
pub struct Trace {
    pub sha: String,
    pub subject: String,
    /// Whether its message marks it as a fix. It is traced either way.
    pub is_fix: bool,
    /// The ids of `culprits`.
    pub introduced_by: Vec<String>,
    /// The likeliest first.
    pub culprits: Vec<Blamed>,
    /// Every run of lines that the fix removes, with the commit that wrote it.
    pub removed: Vec<RemovedLines>,
}

/// A commit that a fix points to.
#[derive(Debug, Clone, Serialize)]
pub struct Blamed {
    pub sha: String,
    pub subject: String,
    pub days_earlier: i64,
    pub evidence: Evidence,
    /// From 0 to 1.
    pub confidence: f64,
    /// The lines that point to it most.
    pub lines: Vec<BlamedLine>,
}

/// Why a commit is blamed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Trailer,
    Revert,
    Lines,
}

/// A line as it was numbered before the fix.
#[derive(Debug, Clone, Serialize)]
pub struct BlamedLine {
    pub path: String,
    pub line: u32,
    /// If not, it stands near a line that the fix changes.
    pub is_removed: bool,
}

/// Lines as they were numbered before the fix.
#[derive(Debug, Clone, Serialize)]
pub struct RemovedLines {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    /// Unknown if it is before the window of history.
    pub written_by: Option<String>,
}

impl History {
    /// Traces each commit, looking past those that `.git-blame-ignore-revs` lists at `listed_at`.
    #[tracing::instrument(name = "trace", skip_all)]
    pub fn trace(&self, fixes: &[Node], listed_at: Oid, ignore_trailers: bool) -> Result<Vec<Trace>> {
        let mut traces = self.revisit(fixes, Detail::Probes, Some(listed_at), by_lines)?;
        let ids = Ids::new(self, (0..self.store.commits.len() as u32).map(Node));
        for (&fix, trace) in fixes.iter().zip(&mut traces) {
            let references = self[fix].references.iter().filter(|_| !ignore_trailers);
            let stated = references.filter_map(|reference| {
                let bug = ids.find(&reference.prefix).filter(|&bug| bug != fix && self.store.descends(fix, bug))?;
                let evidence = if reference.is_revert { Evidence::Revert } else { Evidence::Trailer };
                Some(Blamed { evidence, ..blamed(&self.store, fix, bug) })
            });
            let stated = stated.unique_by(|culprit| culprit.sha.clone()).collect_vec();
            if !stated.is_empty() {
                trace.culprits = stated;
            }
            trace.subject = self.subject(&trace.sha)?;
            for culprit in &mut trace.culprits {
                culprit.subject = self.subject(&culprit.sha)?;
                trace.introduced_by.push(culprit.sha.clone());
            }
        }
        Ok(traces)
    }

    fn subject(&self, sha: &str) -> Result<String> {
        let commit = self.repo.raw().find_commit_by_prefix(sha)?;
        Ok(String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned())
    }
}

fn blamed(store: &Store, fix: Node, bug: Node) -> Blamed {
    Blamed {
        sha: store[bug].id.to_string(),
        subject: String::new(),
        days_earlier: store[fix].time.saturating_sub(store[bug].time).max(0) / super::DAY,
        evidence: Evidence::Lines,
        confidence: 1.0,
        lines: Vec::new(),
    }
}

fn by_lines(before: Before, fix: Node, files: &[FileEdit]) -> Trace {
    let describe = |culprit: szz::Culprit| {
        let line = |vote: &szz::Vote| BlamedLine {
            path: files[vote.file].pair.old_path().to_owned(),
            line: vote.line + 1,
            is_removed: vote.is_removed,
        };
        let lines = culprit.votes.iter().unique_by(|vote| (vote.file, vote.line)).take(MOST_LINES).map(line).collect();
        Blamed { confidence: culprit.confidence, lines, ..blamed(before.store, fix, culprit.commit) }
    };
    Trace {
        sha: before.store[fix].id.to_string(),
        subject: String::new(),
        is_fix: before.store[fix].is_fix,
        introduced_by: Vec::new(),
        culprits: szz::blame(before, fix, files).culprits.into_iter().map(describe).collect(),
        removed: files.iter().flat_map(|file| removed_lines(before, file)).collect(),
    }
}

fn removed_lines(before: Before, file: &FileEdit) -> Vec<RemovedLines> {
    let (mut runs, version) = (Vec::new(), before.version_of(file));
    for hunk in &file.lines.hunks {
        let origins =
            version.map_or_else(|| vec![None; hunk.old_lines().len()], |found| before.origins(found, hunk.old_lines()));
        let writers = origins.into_iter().map(|origin| Some(before.store[before.store[origin?].commit].id));
        let mut end_line = hunk.old_start;
        for (length, writer) in writers.dedup_with_count() {
            let (path, line) = (file.pair.old_path().to_owned(), end_line + 1);
            end_line += length as u32;
            runs.push(RemovedLines { path, line, end_line, written_by: writer.map(|id| id.to_string()) });
        }
    }
    runs
}
