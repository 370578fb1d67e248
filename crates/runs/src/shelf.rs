//! The test results that have been read, so that no suite reads a file again.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::find::ResultFile;
use crate::results::Results;

/// By each file's real path: its results, or why it is broken.
#[derive(Default)]
pub struct Shelf(FxHashMap<PathBuf, Result<Results, String>>);

impl Shelf {
    #[tracing::instrument(name = "read test results", skip_all)]
    pub fn read<'a>(&mut self, files: impl IntoIterator<Item = &'a ResultFile>) {
        let new = files.into_iter().filter(|file| !self.0.contains_key(&file.real_path)).collect_vec();
        let read: Vec<_> = new.into_par_iter().map(|file| (file.real_path.clone(), read(file))).collect();
        self.0.extend(read);
    }

    pub fn get(&self, file: &ResultFile) -> Option<&Results> {
        self.0.get(&file.real_path)?.as_ref().ok()
    }

    pub fn get_mut(&mut self, file: &ResultFile) -> Option<&mut Results> {
        self.0.get_mut(&file.real_path)?.as_mut().ok()
    }

    pub fn why_broken(&self, file: &ResultFile) -> Option<&String> {
        self.0.get(&file.real_path)?.as_ref().err()
    }

    pub fn take(&mut self, file: &ResultFile) -> Option<Results> {
        self.0.remove(&file.real_path)?.ok()
    }

    /// The results of those files that are not broken.
    pub fn each<'a>(&'a self, files: &'a [ResultFile]) -> impl Iterator<Item = &'a Results> {
        files.iter().filter_map(|file| self.get(file))
    }
}

fn read(file: &ResultFile) -> Result<Results, String> {
    let mut results = (file.format.read)(&file.path).map_err(|cause| cause.to_string())?;
    results.finish(&file.folder);
    Ok(results)
}
