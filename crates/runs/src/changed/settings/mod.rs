//! What the settings of a project's coverage tools leave out. They are read, never run.

mod documents;
mod patterns;
mod tools;

use std::rc::Rc;

use patchgate_core::{FileKinds, Kind, Language, paths};
use patchgate_git::Snapshot;
use patterns::Pattern;
use regex::Regex;
use rustc_hash::FxHashMap;
use tools::{Effect, TOOLS, Tool};

use super::tooling::MANIFESTS;

/// Comments by which a file takes itself out of a report.
const IGNORE_FILE_COMMENTS: &[&str] = &["istanbul ignore file", "v8 ignore file"];

/// The coverage settings of one revision.
pub(super) struct Settings<'a> {
    files: &'a Snapshot,
    /// By a folder and a tool's place in [`TOOLS`].
    rules: FxHashMap<(String, usize), Rc<Rules>>,
    /// The same, and a project within that folder: whether the tool measures any source of the project.
    measures_project: FxHashMap<(String, usize, String), bool>,
}

/// What one tool's settings in one folder say.
#[derive(Default)]
struct Rules {
    omitted: Vec<Pattern>,
    /// Exceptions to what is omitted.
    kept: Vec<Pattern>,
    /// If there are any, all else is left out.
    included: Vec<Pattern>,
    excluded_lines: Vec<Regex>,
}

/// The settings of one tool that are nearest to a file.
struct Nearest<'p> {
    folder: &'p str,
    tool: usize,
    rules: Rc<Rules>,
}

impl<'a> Settings<'a> {
    pub fn new(files: &'a Snapshot) -> Self {
        Self { files, rules: FxHashMap::default(), measures_project: FxHashMap::default() }
    }

    /// Whether they leave out the file. A list of what to measure does not leave out what a report lists all the same.
    pub fn omit(&mut self, path: &str, is_listed: bool) -> bool {
        for nearest in self.nearest(path) {
            let matches = |patterns: &[Pattern]| matches_any(patterns, nearest.folder, path);
            let Rules { omitted, kept, included, .. } = &*nearest.rules;
            let is_outside = !is_listed && !included.is_empty() && !matches(included);
            if (matches(omitted) && !matches(kept)) || (is_outside && self.measures_project_of(path, &nearest)) {
                return true;
            }
        }
        let says_so = |text: String| IGNORE_FILE_COMMENTS.iter().any(|comment| text.contains(comment));
        !is_listed && self.files.text(path).ok().flatten().is_some_and(says_so)
    }

    /// Patterns for the lines of the file that they leave out.
    pub fn excluded_lines(&mut self, path: &str) -> Vec<Regex> {
        if Language::of(path) != Some(Language::Python) {
            return Vec::new();
        }
        self.nearest(path).iter().flat_map(|nearest| nearest.rules.excluded_lines.clone()).collect()
    }

    fn nearest<'p>(&mut self, path: &'p str) -> Vec<Nearest<'p>> {
        let family = Language::of(path).map(Language::family);
        let mut found = Vec::new();
        for (at, tool) in TOOLS.iter().enumerate().filter(|(_, tool)| tool.family.is_none() || tool.family == family) {
            found.extend(paths::folders_around(path).find_map(|folder| {
                let read = || Rc::new(Rules::read(self.files, folder, tool));
                let rules = self.rules.entry((folder.to_owned(), at)).or_insert_with(read);
                (!rules.is_empty()).then(|| Nearest { folder, tool: at, rules: Rc::clone(rules) })
            }));
        }
        found
    }

    /// A list may name only build output, or only another project of the repository. It then says nothing of the file.
    fn measures_project_of(&mut self, path: &str, nearest: &Nearest) -> bool {
        let files = self.files;
        let is_project = |folder: &&str| {
            *folder == nearest.folder
                || MANIFESTS.iter().any(|name| files.has_entry(&paths::join(folder, name)).unwrap_or(false))
        };
        let project = paths::folders_around(path).find(is_project).unwrap_or_default();
        let is_measured_source = |other: &str| {
            paths::folders_around(other).any(|folder| folder == project)
                && matches_any(&nearest.rules.included, nearest.folder, other)
                && FileKinds::default().of(other) == Kind::Source
        };
        let key = (nearest.folder.to_owned(), nearest.tool, project.to_owned());
        *self
            .measures_project
            .entry(key)
            .or_insert_with(|| files.paths().is_ok_and(|mut all| all.any(is_measured_source)))
    }
}

impl Rules {
    /// Settings that cannot be read leave nothing out.
    fn read(files: &Snapshot, folder: &str, tool: &Tool) -> Self {
        let mut rules = Self::default();
        let mut includes_are_known = true;
        for entry in tool.entries(|name| files.text(&paths::join(folder, name)).ok().flatten()) {
            let Some(key) = tool.keys.iter().find(|key| entry.is_under(key.path)) else { continue };
            let Some(value) = entry.value else {
                includes_are_known &= key.effect != Effect::Include;
                continue;
            };
            if key.effect == Effect::ExcludeLines {
                rules.excluded_lines.extend(Regex::new(&value));
                continue;
            }
            for written in key.dialect.split(&value) {
                let negated = written.strip_prefix('!');
                let pattern = key.dialect.compile(negated.unwrap_or(written));
                match (key.effect, negated) {
                    (Effect::Include, None) => {
                        includes_are_known &= pattern.is_some();
                        rules.included.extend(pattern);
                    }
                    (Effect::Omit, Some(_)) => rules.kept.extend(pattern),
                    _ => rules.omitted.extend(pattern),
                }
            }
        }
        if !includes_are_known {
            rules.included.clear();
        }
        rules
    }

    fn is_empty(&self) -> bool {
        self.omitted.is_empty() && self.included.is_empty() && self.excluded_lines.is_empty()
    }
}

/// `path` lies within `folder`, where the patterns start.
fn matches_any(patterns: &[Pattern], folder: &str, path: &str) -> bool {
    let relative = path[folder.len()..].trim_start_matches('/');
    patterns.iter().any(|pattern| pattern.matches(relative))
}
