//! Finds where some tests are defined, in the edited files on one side of a diff.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::FileChange;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::definitions::{Name, block, endings, function, identifiers, indent, leaf, titles_in};
use crate::edits::{Scopes, Versions};
use crate::likeness::{Body, Phrases, Stems, stems};

/// Each title is tried against each of them.
const MOST_TEMPLATES: usize = 1_000;

/// Where a title takes a row's data: `%s`, `$name`, `${name}`, `#{name}` or `{0}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%[sidfjoOp#]|[$#]\{[^}]*\}|\$[A-Za-z#][\w.]*|\{\d+\}").expect("the pattern is valid")
});
/// What Minitest and Rails put before a title.
static TITLE_PREFIX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^test_(\d{4}_)?").expect("the pattern is valid"));

#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

/// The edited files on one side, and the definitions of some tests in them.
pub struct Sources<'a> {
    files: Vec<File<'a>>,
    pub definitions: Vec<Definition<'a>>,
    /// For each test, the position of its definition, if that is in an edited file.
    pub of_test: Vec<Option<usize>>,
}

struct File<'a> {
    change: &'a FileChange,
    path: &'a str,
    lines: Vec<&'a str>,
    /// For each line that the diff deletes or adds, the position of its hunk.
    hunks: FxHashMap<usize, usize>,
    phrases: OnceCell<Phrases>,
}

/// A line that names a test, with what is indented below it.
pub struct Definition<'a> {
    /// The position of its file, which is the same on both sides.
    pub file: usize,
    pub path: &'a str,
    /// The hunk that deletes or adds its first line.
    pub hunk: Option<usize>,
    /// The function's name, or the title as it is written.
    pub label: &'a str,
    /// The first lines of the classes and groups around it.
    pub groups: Vec<&'a str>,
    lines: Range<usize>,
    body: OnceCell<Body<'a>>,
    words: OnceCell<Stems>,
}

/// The positions of definitions, by what they call their tests.
#[derive(Default)]
struct Index<'a> {
    functions: FxHashMap<&'a str, Vec<usize>>,
    titles: FxHashMap<String, Vec<usize>>,
    /// The texts between the placeholders of each title that has some.
    templates: Vec<(Vec<&'a str>, usize)>,
}

impl<'a> Sources<'a> {
    /// `only_renamed` has the files that were not edited, and so are not among `versions`.
    pub fn find(names: &[Name<'a>], versions: &'a [Versions], side: Side, only_renamed: &Scopes) -> Self {
        let files = versions.iter().map(|versions| File::of(versions, side)).collect_vec();
        let mut sources = Self { files, definitions: Vec::new(), of_test: vec![None; names.len()] };
        let functions: FxHashSet<&str> = names.iter().filter_map(|name| function(name.own)).collect();
        let mut index = Index::default();
        for (position, file) in sources.files.iter().enumerate() {
            file.scan(position, &functions, &mut index, &mut sources.definitions);
        }
        if sources.definitions.is_empty() {
            return sources;
        }
        let locate = |name: &Name| {
            let best = sources.best_fit(name, &index.candidates(name.own))?;
            let found_in = Scopes::of([sources.files[sources.definitions[best].file].change]);
            let is_elsewhere = only_renamed.hold(name) && !found_in.hold(name);
            (!is_elsewhere).then_some(best)
        };
        sources.of_test = names.iter().map(locate).collect();
        sources
    }

    /// Of definitions with one name, that whose path and groups have the most of the test's words, and the fewest others.
    fn best_fit(&self, name: &Name, candidates: &[usize]) -> Option<usize> {
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        let own: FxHashSet<&str> = [name.class, name.own].into_iter().chain(name.file).flat_map(identifiers).collect();
        let fit = |&at: &usize| {
            let definition = &self.definitions[at];
            let around = definition.groups.iter().copied().chain([definition.path]);
            let (shared, other): (Vec<_>, Vec<_>) = around.flat_map(identifiers).partition(|word| own.contains(word));
            // A line with nothing below it may only call the test.
            (definition.lines.len() > 1, shared.len(), Reverse(other.len()), Reverse(at))
        };
        candidates.iter().copied().max_by_key(fit)
    }

    pub fn body<'s>(&self, definition: &'s Definition<'a>) -> &'s Body<'a> {
        let lines = &self.files[definition.file].lines[definition.lines.clone()];
        definition.body.get_or_init(|| Body::of(lines, definition.label))
    }

    /// The phrases of the whole file that a definition is in.
    pub fn phrases_around(&self, definition: &Definition) -> &Phrases {
        let file = &self.files[definition.file];
        file.phrases.get_or_init(|| Phrases::of(&file.lines))
    }

    /// The changed lines of the code under test. Some languages keep the tests in the same files.
    pub fn changed_code(&self) -> impl Iterator<Item = &'a str> {
        let of_tests = self.of_test.iter().flatten().unique().map(|&at| &self.definitions[at]);
        let of_tests: FxHashSet<_> = of_tests.flat_map(|it| it.lines.clone().map(|line| (it.file, line))).collect();
        let files = self.files.iter().enumerate().filter(|(_, file)| file.change.kind == Kind::Source);
        let changed = files.flat_map(|(position, file)| file.hunks.keys().map(move |&line| (position, line)));
        let of_code = changed.filter(move |place| !of_tests.contains(place));
        of_code.filter_map(|(file, line)| self.files[file].lines.get(line).copied())
    }
}

impl Definition<'_> {
    /// The stems of its label's words.
    pub fn words(&self) -> &Stems {
        self.words.get_or_init(|| stems(self.label))
    }

    /// The stems of its path and of the groups around it.
    pub fn words_around(&self) -> Stems {
        self.groups.iter().chain([&self.path]).flat_map(|text| stems(text)).collect()
    }
}

impl<'a> File<'a> {
    fn of(versions: &'a Versions, side: Side) -> Self {
        let change = versions.file;
        let (path, text) = match side {
            Side::Before => (change.old_path.as_ref().unwrap_or(&change.path), &versions.before),
            Side::After => (&change.path, &versions.after),
        };
        let hunks = change.hunks.iter().enumerate().flat_map(|(position, hunk)| {
            let numbers = match side {
                Side::Before => hunk.old_lines(),
                Side::After => hunk.new_lines(),
            };
            numbers.map(move |number| (number as usize - 1, position))
        });
        Self { change, path, lines: text.lines().collect(), hunks: hunks.collect(), phrases: OnceCell::new() }
    }

    /// Adds each line that names one of `functions` or has a title. `position` is this file's.
    fn scan(&self, position: usize, functions: &FxHashSet<&str>, index: &mut Index<'a>, all: &mut Vec<Definition<'a>>) {
        let mut groups = Vec::<&str>::new();
        for (at, &line) in self.lines.iter().enumerate() {
            let code = line.trim();
            if code.is_empty() || code == "{" || code.starts_with(['#', '*']) || code.starts_with("//") {
                continue;
            }
            groups.truncate(groups.partition_point(|group| indent(group) < indent(line)));
            let mut define = |label, start: usize| {
                let lines = start..start + block(&self.lines, start).len();
                let (hunk, groups) = (self.hunks.get(&at).copied(), groups.clone());
                let (body, words) = Default::default();
                all.push(Definition { file: position, path: self.path, hunk, label, groups, lines, body, words });
                all.len() - 1
            };
            if let Some(function) = identifiers(code).find(|word| functions.contains(word)) {
                index.functions.entry(function).or_default().push(define(function, at));
            }
            for title in titles_in(code) {
                // A formatter may give a long title a line of its own.
                let is_wrapped = code.find(title) == Some(1) && at > 0 && self.lines[at - 1].trim_end().ends_with('(');
                let start = at - usize::from(is_wrapped);
                if code.contains("=>") || code.contains(" {") || block(&self.lines, start).len() > 1 {
                    index.add_title(title, define(title, start));
                }
            }
            groups.push(line);
        }
    }
}

impl<'a> Index<'a> {
    fn add_title(&mut self, title: &'a str, definition: usize) {
        self.titles.entry(title_key(title)).or_default().push(definition);
        if PLACEHOLDER.is_match(title) && self.templates.len() < MOST_TEMPLATES {
            self.templates.push((PLACEHOLDER.split(title).collect(), definition));
        }
    }

    /// The definitions that could be that of the test called `name`.
    fn candidates(&self, name: &str) -> Vec<usize> {
        if self.titles.is_empty() {
            return function(name).and_then(|function| self.functions.get(function)).cloned().unwrap_or_default();
        }
        let titled = |title: &str| self.titles.get(&title_key(title));
        let whole_title = || titled(&TITLE_PREFIX.replace(leaf(name).trim_end_matches("()"), ""));
        if let Some(function) = function(name) {
            let subtest = name.rsplit_once('/').and_then(|(_, subtest)| titled(subtest));
            return subtest.or(self.functions.get(function)).or_else(whole_title).cloned().unwrap_or_default();
        }
        // Whichever spells out the most of the name.
        let literal = endings(name).find_map(|ending| Some((ending.len(), titled(ending)?)));
        let literal = whole_title().map(|found| (leaf(name).len(), found)).into_iter().chain(literal);
        let literal = literal.flat_map(|(length, found)| found.iter().map(move |&at| (length, at)));
        let fitting = self.templates.iter().filter(|(texts, _)| fills(name, texts));
        let filled = fitting.map(|(texts, at)| (texts.iter().map(|text| text.len()).sum(), *at));
        literal.chain(filled).max_set_by_key(|&(length, _)| length).into_iter().map(|(_, at)| at).unique().collect()
    }
}

/// Go and Rails write the spaces of a title as underscores, and its source may have escapes.
fn title_key(title: &str) -> String {
    title.trim().replace('\\', "").replace(' ', "_")
}

/// Whether `name` has these texts in order, and ends with the last.
fn fills(name: &str, texts: &[&str]) -> bool {
    let Some((last, others)) = texts.split_last() else { return false };
    let rest = name.strip_suffix(last);
    rest.and_then(|rest| others.iter().try_fold(rest, |rest, text| Some(rest.split_once(text)?.1))).is_some()
}
