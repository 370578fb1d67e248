//! The code under test: its files, read on demand, and its lines in the coverage matrix.

use std::sync::{Arc, Mutex, PoisonError};

use patchgate_core::{FileKinds, Kind};
use patchgate_git::{Change, FileChange, Snapshot};
use patchgate_runs::{Coverage, LineId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Inputs;
use super::slice::Slicer;
use super::source::SourceFile;

/// Larger files are ranked by their line numbers alone.
const MAX_SOURCE_BYTES: usize = 2 << 20;

static NO_COVERAGE: Coverage =
    Coverage { paths: Vec::new(), lines: Vec::new(), rows: Vec::new(), branches: std::collections::BTreeMap::new() };

pub(crate) struct Program<'a> {
    pub coverage: &'a Coverage,
    pub change: Option<&'a Change>,
    pub sources: Option<&'a Snapshot>,
    pub slicer: Option<Slicer<'a>>,
    kinds: &'a FileKinds,
    read: Mutex<FxHashMap<String, Arc<SourceFile<'a>>>>,
}

impl<'a> Program<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Self {
        let coverage = inputs.coverage.unwrap_or(&NO_COVERAGE);
        let slicer = inputs.sources.map(|sources| Slicer::new(sources, coverage));
        let Inputs { change, sources, kinds, .. } = *inputs;
        Self { coverage, change, sources, slicer, kinds, read: Mutex::default() }
    }

    pub fn kind(&self, path: &str) -> Kind {
        self.kinds.of(path)
    }

    pub fn changed_files(&self) -> &'a [FileChange] {
        self.change.map_or(&[], |change| &change.files)
    }

    /// A file with its text and outline, if they can be had.
    pub fn file(&self, path: &str) -> Arc<SourceFile<'a>> {
        let cache = || self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = cache().get(path) {
            return file.clone();
        }
        let text = self.sources.and_then(|sources| sources.text(path).ok().flatten());
        let file = match text.filter(|text| text.len() <= MAX_SOURCE_BYTES) {
            Some(text) => {
                self.unread(path).with_text(&text, self.slicer.as_ref().and_then(|slicer| slicer.outline(path)))
            }
            None => self.unread(path),
        };
        cache().entry(path.to_owned()).or_insert(Arc::new(file)).clone()
    }

    /// Like [`Self::file`] for each path, in parallel.
    pub fn files(&self, paths: &[&str]) -> Vec<Arc<SourceFile<'a>>> {
        paths.par_iter().map(|path| self.file(path)).collect()
    }

    pub fn unread(&self, path: &str) -> SourceFile<'a> {
        SourceFile::unread(path, self.kind(path), self.change.and_then(|change| change.file(path)))
    }

    /// The path and the number of a column of the coverage matrix.
    pub fn place(&self, id: LineId) -> (&'a str, u32) {
        let line = self.coverage.lines[id as usize];
        (&self.coverage.paths[line.file as usize], line.number)
    }

    /// The columns of a file's lines from `first` to `last`.
    pub fn columns(&self, path: &str, first: u32, last: u32) -> std::ops::Range<LineId> {
        let Ok(file) = self.coverage.paths.binary_search_by(|known| known.as_str().cmp(path)) else { return 0..0 };
        let (file, lines) = (file as u32, &self.coverage.lines);
        let start = lines.partition_point(|line| (line.file, line.number) < (file, first));
        start as LineId..lines.partition_point(|line| (line.file, line.number) <= (file, last)) as LineId
    }

    /// Every column of a file.
    pub fn all_columns(&self, path: &str) -> std::ops::Range<LineId> {
        self.columns(path, 0, u32::MAX)
    }
}
