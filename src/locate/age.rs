//! How lately a line was written, from a few past versions of its file. A blame would cost far more.

use std::iter::successors;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::source::SourceFile;
use crate::git::{Repo, Revision, Snapshot};

/// The ages of the versions that are compared.
const DAYS: [i64; 5] = [30, 90, 270, 730, 2000];
const MAX_COMMITS: usize = 5000;

/// Past states of the repository, newest first. A short history has fewer.
pub(super) struct Past {
    versions: Vec<Snapshot>,
    known: Mutex<FxHashMap<String, Arc<[f64]>>>,
}

impl Past {
    #[tracing::instrument(name = "past", skip_all)]
    pub fn new(repo: Option<&Repo>, sources: Option<&Snapshot>) -> Self {
        let versions = repo.zip(sources).and_then(|(repo, sources)| versions(repo, sources.revision()));
        Self { versions: versions.unwrap_or_default(), known: Mutex::default() }
    }

    /// For each line, 1 if it is at most a month old, falling to 0 if every past version has it.
    pub fn recency(&self, file: &SourceFile) -> Arc<[f64]> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(recency) = known().get(&file.path) {
            return recency.clone();
        }
        let old_path = file.change.and_then(|change| change.old_path.as_deref()).unwrap_or(&file.path);
        let mut recency = vec![0.0; file.last_line() as usize];
        for version in &self.versions {
            // A partial clone may lack the old file.
            let Ok(text) = version.text(old_path) else { break };
            let then: FxHashSet<&str> = text.iter().flat_map(|text| text.lines()).map(str::trim).collect();
            let absent = recency.iter_mut().zip(1..).filter(|(_, line)| !then.contains(file.line(*line)));
            absent.for_each(|(recency, _)| *recency += 1.0 / DAYS.len() as f64);
        }
        known().entry(file.path.clone()).or_insert(recency.into()).clone()
    }
}

fn versions(repo: &Repo, revision: Revision) -> Option<Vec<Snapshot>> {
    let head = repo.raw().find_commit(repo.commit_at(revision).ok()?).ok()?;
    let now = head.time().seconds();
    let mut line = successors(Some(head), |commit| commit.parent(0).ok()).take(MAX_COMMITS).peekable();
    let version = |days: &i64| {
        while line.next_if(|commit| commit.time().seconds() > now - days * 86_400).is_some() {}
        Snapshot::new(repo, Revision::Commit(line.peek()?.id())).ok()
    };
    Some(DAYS.iter().map_while(version).collect())
}
