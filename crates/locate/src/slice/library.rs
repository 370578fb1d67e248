//! The repository's source files: parsed on demand, and found by the names that code gives them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use patchgate_core::Language;
use patchgate_syntax::dependence;
use patchgate_syntax::dependence::{Name, Outline};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Sources;

/// How many equally near files one name may stand for, as a Go package's does.
const MAX_FILES_PER_MODULE: usize = 32;

type Parsed = Arc<OnceLock<Option<Arc<Outline>>>>;

pub(super) struct Library<'a> {
    sources: &'a dyn Sources,
    outlines: Mutex<FxHashMap<String, Parsed>>,
    /// Sorted paths, by the name of their module.
    modules: OnceLock<FxHashMap<(Language, Name), Vec<String>>>,
}

impl<'a> Library<'a> {
    pub fn new(sources: &'a dyn Sources) -> Self {
        Self { sources, outlines: Mutex::default(), modules: OnceLock::new() }
    }

    pub fn outline(&self, path: &str) -> Option<Arc<Outline>> {
        if !dependence::is_supported(path) {
            return None;
        }
        let mut outlines = self.outlines.lock().unwrap_or_else(PoisonError::into_inner);
        let parsed = Arc::clone(outlines.entry(path.to_owned()).or_default());
        drop(outlines);
        parsed.get_or_init(|| dependence::analyse(path, &self.sources.text(path)?).map(Arc::new)).clone()
    }

    pub fn outlines(&self, paths: &[&str]) -> Vec<Option<Arc<Outline>>> {
        paths.par_iter().with_max_len(1).map(|path| self.outline(path)).collect()
    }

    /// Every file, in `language` or one that mixes with it, whose module is called `name`.
    pub fn modules_named(&self, language: Language, name: Name) -> &[String] {
        let modules = self.modules.get_or_init(|| {
            let mut modules = FxHashMap::<_, Vec<_>>::default();
            for path in self.sources.paths().into_iter().filter(|path| dependence::is_supported(path)) {
                if let Some(language) = Language::of(path) {
                    modules.entry((language.family(), Name::of(module_name(path)))).or_default().push(path.to_owned());
                }
            }
            modules.values_mut().for_each(|paths| paths.sort_unstable());
            modules
        });
        modules.get(&(language.family(), name)).map_or(&[], Vec::as_slice)
    }

    /// The files that `name` may stand for in the file at `from`: those that share the most folders with it.
    pub fn nearest_modules(&self, from: &str, name: Name) -> Vec<&str> {
        let Some(language) = Language::of(from) else { return Vec::new() };
        let paths = self.modules_named(language, name);
        let folders = from.rmatch_indices('/').map(|(at, _)| &from[..=at]).chain([""]);
        let mut nearest = folders.map(|folder| {
            let inside = &paths[paths.partition_point(|path| path.as_str() < folder)..];
            let inside = inside.iter().map(String::as_str).take_while(|path| path.starts_with(folder));
            inside.filter(|path| !path.ends_with("_test.go")).take(MAX_FILES_PER_MODULE).collect::<Vec<_>>()
        });
        nearest.find(|paths| !paths.is_empty()).unwrap_or_default()
    }
}

/// The last part of the name by which other files import the one at `path`.
pub(super) fn module_name(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let (file, folder) = (parts.next().unwrap_or(path), parts.next().unwrap_or(""));
    match file.split('.').next().unwrap_or(file) {
        "__init__" | "index" | "mod" => folder,
        _ if file.ends_with(".go") => folder,
        stem => stem,
    }
}
