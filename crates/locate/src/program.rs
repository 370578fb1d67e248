//! The code under test: its files, read on demand, and its lines in the coverage matrix.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use patchgate_core::{FileKinds, Kind};
use patchgate_git::{Change, FileChange, Snapshot};
use patchgate_runs::{Coverage, LineId};
use patchgate_syntax::diff::{ChangedLines, Rewrite};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Inputs;
use super::bumps::{Bump, bumps};
use super::edits::{edits, really_changed, rewrites};
use super::slice::Slicer;
use super::source::{Edit, SourceFile};

/// Larger files are ranked by their line numbers alone.
const MAX_SOURCE_BYTES: usize = 2 << 20;
/// Renames and moves are followed across so many changed files. Each further one is compared by itself.
const MAX_FILES_COMPARED_TOGETHER: usize = 100;

static NO_COVERAGE: Coverage =
    Coverage { paths: Vec::new(), lines: Vec::new(), rows: Vec::new(), branches: BTreeMap::new() };

pub(crate) struct Program<'a> {
    pub coverage: &'a Coverage,
    pub change: Option<&'a Change>,
    pub sources: Option<&'a Snapshot>,
    pub slicer: Option<Slicer<'a>>,
    kinds: &'a FileKinds,
    read: Mutex<FxHashMap<String, Arc<SourceFile<'a>>>>,
    really_changed: OnceLock<FxHashMap<&'a str, ChangedLines>>,
    rewrites: OnceLock<FxHashMap<&'a str, BTreeMap<u32, Rewrite>>>,
    bumps: OnceLock<Vec<Bump>>,
}

impl<'a> Program<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Self {
        let coverage = inputs.coverage.unwrap_or(&NO_COVERAGE);
        Self {
            coverage,
            change: inputs.change,
            sources: inputs.sources,
            slicer: inputs.sources.map(|sources| Slicer::new(sources, coverage)),
            kinds: inputs.kinds,
            read: Mutex::default(),
            really_changed: OnceLock::new(),
            rewrites: OnceLock::new(),
            bumps: OnceLock::new(),
        }
    }

    pub fn kind(&self, path: &str) -> Kind {
        self.change_of(path).map_or_else(|| self.kinds.of(path), |change| change.kind)
    }

    pub fn changed_files(&self) -> &'a [FileChange] {
        self.change.map_or(&[], |change| &change.files)
    }

    pub fn change_of(&self, path: &str) -> Option<&'a FileChange> {
        self.change?.file(path)
    }

    /// The packages whose version the change moved.
    pub fn bumps(&self) -> &[Bump] {
        self.bumps.get_or_init(|| self.sources.map(|sources| bumps(self.changed_files(), sources)).unwrap_or_default())
    }

    /// A file with its text, outline and edits, if they can be had.
    pub fn file(&self, path: &str) -> Arc<SourceFile<'a>> {
        let cache = || self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = cache().get(path) {
            return file.clone();
        }
        let file = Arc::new(self.read_file(path));
        cache().entry(path.to_owned()).or_insert(file).clone()
    }

    /// Like [`Self::file`] for each path, in parallel.
    pub fn files(&self, paths: &[String]) -> Vec<Arc<SourceFile<'a>>> {
        paths.par_iter().map(|path| self.file(path)).collect()
    }

    /// A file without its text. Each line that the diff adds counts as written.
    pub fn unread(&self, path: &str) -> SourceFile<'a> {
        let mut file = SourceFile::unread(path, self.kind(path), self.change_of(path));
        let added = file.change.into_iter().flat_map(FileChange::added_lines);
        file.edits = added.map(|(line, _)| (line, Edit::Written)).collect();
        file
    }

    fn text(&self, path: &str) -> Option<String> {
        self.sources?.text(path).ok().flatten().filter(|text| text.len() <= MAX_SOURCE_BYTES)
    }

    fn read_file(&self, path: &str) -> SourceFile<'a> {
        let Some(text) = self.text(path) else { return self.unread(path) };
        let outline = self.slicer.as_ref().and_then(|slicer| slicer.outline(path));
        let mut file = SourceFile::unread(path, self.kind(path), self.change_of(path)).with_text(&text, outline);
        if let Some(change) = file.change {
            file.edits = match self.compared_together().get(path) {
                Some(real) => edits(&file, change, real),
                None => edits(&file, change, &really_changed(&[(change, text)])[0]),
            };
            file.rewrites =
                self.rewrites.get_or_init(|| rewrites(self.changed_files())).get(path).cloned().unwrap_or_default();
        }
        file
    }

    fn compared_together(&self) -> &FxHashMap<&'a str, ChangedLines> {
        self.really_changed.get_or_init(|| {
            let source = self.changed_files().iter().filter(|file| file.kind == Kind::Source && !file.hunks.is_empty());
            let with_text = |file: &'a FileChange| match file.status {
                patchgate_git::Status::Deleted => Some((file, String::new())),
                _ => Some((file, self.text(&file.path)?)),
            };
            let files = source.take(MAX_FILES_COMPARED_TOGETHER).filter_map(with_text).collect_vec();
            files.iter().map(|(file, _)| file.path.as_str()).zip(really_changed(&files)).collect()
        })
    }

    /// The path of a column of the coverage matrix.
    pub fn path_of(&self, column: LineId) -> &'a str {
        &self.coverage.paths[self.coverage.lines[column as usize].file as usize]
    }

    /// The line number of a column of the coverage matrix.
    pub fn number_of(&self, column: LineId) -> u32 {
        self.coverage.lines[column as usize].number
    }

    /// The columns of a file's lines from `first` to `last`.
    pub fn columns(&self, path: &str, first: u32, last: u32) -> Range<LineId> {
        let Ok(file) = self.coverage.paths.binary_search_by(|known| known.as_str().cmp(path)) else { return 0..0 };
        let (file, lines) = (file as u32, &self.coverage.lines);
        let start = lines.partition_point(|line| (line.file, line.number) < (file, first));
        let end = lines.partition_point(|line| (line.file, line.number) <= (file, last));
        start as LineId..end as LineId
    }

    /// Every column of a file.
    pub fn all_columns(&self, path: &str) -> Range<LineId> {
        self.columns(path, 0, u32::MAX)
    }
}
