//! What the settings of a project's coverage tools leave out. They are read, never run.

mod documents;
mod patterns;
mod tools;

use std::cell::RefCell;
use std::rc::Rc;

use patchgate_core::{FileKinds, Kind, Language, paths};
use patchgate_git::Snapshot;
use patterns::Pattern;
use regex::Regex;
use rustc_hash::FxHashMap;
use tools::{Effect, Key, TOOLS, Tool};

use super::tooling::MANIFESTS;

/// Comments by which a file takes itself out of a report.
const IGNORE_FILE_COMMENTS: &[&str] = &["istanbul ignore file", "v8 ignore file"];

/// The coverage settings of one revision.
pub(super) struct Settings<'a> {
    files: &'a Snapshot,
    /// By a folder and a tool's place in [`TOOLS`].
    rules: FxHashMap<(String, usize), Rc<Rules>>,
}

/// How settings leave a file out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Omission {
    /// It is new, in a place that their list of what to measure has never had to decide on.
    Overlooked,
    Meant,
}

/// What one tool's settings in one folder say.
#[derive(Default)]
struct Rules {
    folder: String,
    /// Where the patterns start.
    root: String,
    shapes_report: bool,
    omitted: Vec<Pattern>,
    /// Exceptions to what is omitted.
    kept: Vec<Pattern>,
    /// What to measure, and with `false` what not to. The last that matches decides.
    chosen: Vec<(Pattern, bool)>,
    /// What `chosen` does not name is left out.
    is_choice_whole: bool,
    excluded_lines: Vec<Regex>,
    /// What could not be understood.
    trouble: Option<String>,
    /// By folder: whether `chosen` names any source in it.
    measures_folder: RefCell<FxHashMap<String, bool>>,
}

impl<'a> Settings<'a> {
    pub fn new(files: &'a Snapshot) -> Self {
        Self { files, rules: FxHashMap::default() }
    }

    /// `is_measured` says that a report lists the file's lines.
    pub fn omission(&mut self, path: &str, language: Option<Language>, is_measured: bool) -> Option<Omission> {
        let nearest = self.nearest(path, language);
        let by_tools = nearest.iter().filter_map(|rules| rules.omission(self.files, path, is_measured)).max();
        let says_so = |text: String| IGNORE_FILE_COMMENTS.iter().any(|comment| text.contains(comment));
        let omits_itself = || !is_measured && self.files.text(path).ok().flatten().is_some_and(says_so);
        by_tools.or_else(|| omits_itself().then_some(Omission::Meant))
    }

    /// Patterns for the lines of the file that they leave out.
    pub fn excluded_lines(&mut self, path: &str, language: Option<Language>) -> Vec<Regex> {
        if language != Some(Language::Python) {
            return Vec::new();
        }
        self.nearest(path, language).iter().flat_map(|rules| rules.excluded_lines.clone()).collect()
    }

    /// What could not be understood of the settings that apply to the file.
    pub fn trouble(&mut self, path: &str, language: Option<Language>) -> Option<String> {
        self.nearest(path, language).iter().find_map(|rules| rules.trouble.clone())
    }

    /// For each tool, the settings that are nearest to the file.
    fn nearest(&mut self, path: &str, language: Option<Language>) -> Vec<Rc<Rules>> {
        let family = language.map(Language::family);
        let mut found = Vec::new();
        for (at, tool) in TOOLS.iter().enumerate().filter(|(_, tool)| tool.family.is_none() || tool.family == family) {
            found.extend(paths::folders_around(path).find_map(|folder| {
                let read = || Rc::new(Rules::read(self.files, folder, tool));
                let rules = self.rules.entry((folder.to_owned(), at)).or_insert_with(read);
                (!rules.is_empty()).then(|| Rc::clone(rules))
            }));
        }
        found
    }
}

impl Rules {
    /// Settings that cannot be read leave nothing out.
    fn read(files: &Snapshot, folder: &str, tool: &Tool) -> Self {
        let (folder, shapes_report) = (folder.to_owned(), tool.shapes_report);
        let mut rules = Self { root: folder.clone(), folder, shapes_report, ..Self::default() };
        let entries = match tool.entries(files, &rules.folder) {
            Ok(entries) => entries,
            Err(path) => return Self { trouble: Some(format!("{path} cannot be read, so it omits nothing")), ..rules },
        };
        let mut is_choice_known = true;
        for entry in entries {
            let Some(key) = tool.keys.iter().find(|key| entry.is_under(key.path)) else { continue };
            match (key.effect, entry.value) {
                (effect, None) => is_choice_known &= effect != Effect::Include,
                (Effect::Root, Some(root)) => rules.root = paths::join(&rules.folder, &root),
                (Effect::ExcludeLines, Some(regex)) => rules.excluded_lines.extend(Regex::new(&regex)),
                (Effect::Omit | Effect::Include, Some(value)) => {
                    for written in key.dialect.split(&value) {
                        if rules.add(key, written).is_none() {
                            is_choice_known &= key.effect != Effect::Include;
                            rules.trouble = Some(format!("the coverage pattern {written} is not understood"));
                        }
                    }
                }
            }
        }
        rules.is_choice_whole = is_choice_known && rules.chosen.iter().any(|&(_, is_wanted)| is_wanted);
        rules
    }

    fn add(&mut self, key: &Key, written: &str) -> Option<()> {
        let negated = written.strip_prefix('!');
        let pattern = key.dialect.compile(negated.unwrap_or(written))?;
        match (key.effect, negated) {
            (Effect::Include, _) => self.chosen.push((pattern, negated.is_none())),
            (_, Some(_)) => self.kept.push(pattern),
            (_, None) => self.omitted.push(pattern),
        }
        Some(())
    }

    fn is_empty(&self) -> bool {
        self.omitted.is_empty() && self.chosen.is_empty() && self.excluded_lines.is_empty() && self.trouble.is_none()
    }

    fn omission(&self, files: &Snapshot, path: &str, is_measured: bool) -> Option<Omission> {
        if is_measured && self.shapes_report {
            return None;
        }
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| self.matches(pattern, path));
        let choice = self.choice(path);
        if (matches(&self.omitted) && !matches(&self.kept)) || choice == Some(false) {
            return Some(Omission::Meant);
        }
        if is_measured || !self.is_choice_whole || choice.is_some() {
            return None;
        }
        // A list may name only build output, or only another project of the repository. It then says nothing of the file.
        let has = |path: &str| files.has_entry(path).unwrap_or(false);
        let is_project =
            |folder: &&str| *folder == self.folder || MANIFESTS.iter().any(|name| has(&paths::join(folder, name)));
        if !self.measures_any_in(files, paths::folders_around(path).find(is_project).unwrap_or_default()) {
            return None;
        }
        let folder = paths::folder(path);
        let is_established = has(path) || (has(folder) && !self.measures_any_in(files, folder));
        Some(if is_established { Omission::Meant } else { Omission::Overlooked })
    }

    fn choice(&self, path: &str) -> Option<bool> {
        self.chosen.iter().rfind(|(pattern, _)| self.matches(pattern, path)).map(|&(_, is_wanted)| is_wanted)
    }

    fn measures_any_in(&self, files: &Snapshot, folder: &str) -> bool {
        let is_measured_source = |path: &str| {
            paths::folders_around(path).any(|around| around == folder)
                && self.choice(path) == Some(true)
                && FileKinds::default().of(path) == Kind::Source
        };
        let search = || files.paths().is_ok_and(|mut all| all.any(is_measured_source));
        *self.measures_folder.borrow_mut().entry(folder.to_owned()).or_insert_with(search)
    }

    fn matches(&self, pattern: &Pattern, path: &str) -> bool {
        paths::below(&self.root, path).is_some_and(|relative| pattern.matches(relative))
    }
}
