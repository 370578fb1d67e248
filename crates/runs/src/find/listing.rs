//! Candidates for reports, before any is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::manifest::Manifest;

/// How far below a run's folder its reports can lie.
const MAX_DEPTH_IN_RUN: usize = 4;

#[derive(Default, Clone)]
pub struct Listing {
    /// Each loose file, and whether it was named alone.
    pub files: BTreeMap<PathBuf, bool>,
    /// The folders of runs of `collect`.
    pub runs: BTreeSet<PathBuf>,
}

impl Listing {
    /// A file in a run's folder stands for that run, so that its exit status and retries count.
    pub fn add(&mut self, path: PathBuf, alone: bool) {
        let mut folders = path.ancestors().skip(1).take(MAX_DEPTH_IN_RUN).filter(|folder| *folder != Path::new(""));
        match folders.find(|folder| self.runs.contains(*folder) || Manifest::is_in(folder)) {
            Some(run) => drop(self.runs.insert(run.to_owned())),
            None => *self.files.entry(path).or_default() |= alone,
        }
    }
}
