//! Each line of code that a change writes, with what the line model reads of it and of its surroundings.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use patchgate_core::{Kind, Language};
use patchgate_syntax::lexer::{Lexer, TokenKind};
use rustc_hash::FxHashMap;

use super::diff::{Comparison, FileEdit, Hunk, Line, Mark, Objects, Outline, Unit};
use super::origins::Before;
use super::store::VersionId;
use crate::signals::signals;

/// Those with most code are read. Each is read a second time for this.
const MOST_FILES: usize = 100;
const MOST_LINES_IN_A_FILE: usize = 5_000;
const ERROR_WORDS: &[&str] = &[
    "try", "catch", "except", "finally", "raise", "throw", "rescue", "ensure", "err", "Err", "errno", "panic", "reject",
];

signals! {
    /// What is known of one line. Counts are given as ln(1 + count).
    struct LineSignals {
        /// Its tokens, without punctuation.
        length,
        /// Its characters.
        width,
        /// How far it is indented within its function, in fours of columns.
        depth,
        /// The names on it that the change has not written or removed before.
        new_names,
        /// The other lines of the change that are the same.
        copies,
        /// Its branches.
        branches,
        /// Its loops.
        loops,
        /// Its calls.
        calls,
        /// Its uses of locks, threads and `async`.
        concurrency,
        /// It raises or handles an error.
        errors,
        /// It starts the definition of a function.
        is_signature,
        /// It does so for a function that existed.
        changes_signature,
        /// The lines of code that its hunk writes.
        hunk_size,
        /// The lines of code that its hunk removes.
        hunk_removed,
        /// How many fixes wrote those.
        hunk_fixes,
        /// The function's lines.
        function_size,
        /// The fixes that wrote some of the function's old lines.
        function_fixes,
        /// The lines of code that the change writes in the file.
        file_written,
        /// The file is new.
        file_is_new,
        /// The file's fixes, each counting half after a year.
        file_fixes,
        /// The file's changes in the last year.
        file_changes,
    }
}

/// The code that a change writes in one file.
#[derive(Debug, Clone)]
pub struct WrittenFile {
    pub path: String,
    /// The fixes that changed its code in the year before the change.
    pub fixes_in_a_year: usize,
    pub lines: Vec<WrittenLine>,
}

/// One line of the product's code.
#[derive(Debug, Clone)]
pub struct WrittenLine {
    /// From 0.
    pub number: u32,
    /// Its hunk's place in the file.
    pub hunk: usize,
    /// The name of the function that it is in.
    pub function: Option<String>,
    /// The fixes that wrote lines which that function had.
    pub function_fixes: usize,
    pub signals: LineSignals,
    /// Its distinct names, keywords and operators, and the words of its file's path, each after a slash.
    pub tokens: Vec<String>,
}

/// A function, or a statement outside any.
struct Scope {
    unit: Unit,
    name: Option<String>,
    /// The fixes that wrote some of its old lines.
    fixes: usize,
}

pub(super) fn read(before: Before, objects: &Objects, files: &[FileEdit]) -> Vec<WrittenFile> {
    let sources =
        files.iter().filter(|file| file.pair.kind == Kind::Source && written(&file.lines.added).next().is_some());
    let sources = sources.sorted_by_cached_key(|file| Reverse(written(&file.lines.added).count())).take(MOST_FILES);
    let sources = sources.collect_vec();
    let copies = sources.iter().flat_map(|file| written(&file.lines.added)).map(|line| line.fingerprint).counts();
    let copies: FxHashMap<u64, usize> = copies.into_iter().collect();
    let read_file = |file: &FileEdit| {
        let versions = Comparison::of(objects, &file.pair).ok()?;
        let language = Language::of(&file.pair.path);
        let (old, new) = (Outline { text: &versions.old, language }, Outline { text: &versions.new, language });
        Some(Reader { before, file, version: before.version_of(file), old, new, copies: &copies }.read())
    };
    sources.into_iter().filter_map(read_file).collect()
}

fn written(lines: &[Line]) -> impl Iterator<Item = &Line> {
    lines.iter().filter(|line| line.is_product_code())
}

fn log(count: usize) -> f64 {
    (count as f64).ln_1p()
}

/// Reads one file's lines.
struct Reader<'a> {
    before: Before<'a>,
    file: &'a FileEdit,
    /// The file before the change.
    version: Option<VersionId>,
    old: Outline<'a>,
    new: Outline<'a>,
    /// How often the change writes each line, by its fingerprint.
    copies: &'a FxHashMap<u64, usize>,
}

impl Reader<'_> {
    fn read(&self) -> WrittenFile {
        let (edit, path) = (&self.file.lines, &self.file.pair.path);
        let year = self.version.map(|version| self.before.year_of(version)).unwrap_or_default();
        let of_file = LineSignals {
            file_written: log(written(&edit.added).count()),
            file_is_new: self.file.pair.old.is_none().into(),
            file_fixes: f64::from(self.version.map_or(0.0, |version| self.before.heat(version))).ln_1p(),
            file_changes: log(year.changes),
            ..LineSignals::default()
        };
        let path_words = path.split(['/', '.']).map(|word| format!("/{}", word.to_lowercase())).collect_vec();
        let (mut lines, mut last_scope) = (Vec::new(), None::<Scope>);
        for (at, hunk) in edit.hunks.iter().enumerate() {
            let of_hunk = self.with_hunk(of_file, hunk);
            let removed = written(&edit.removed[hunk.deleted.clone()]);
            let replaced_functions = removed.filter_map(|line| self.old.function_name(line.number)).collect_vec();
            let room = MOST_LINES_IN_A_FILE - lines.len();
            for line in written(&edit.added[hunk.added.clone()]).take(room) {
                let known = last_scope.take().filter(|scope| scope.unit.lines.contains(&line.number));
                let scope = last_scope.insert(known.unwrap_or_else(|| self.scope_at(line.number)));
                let mut tokens = self.tokens(line.number);
                let defined = scope.name.as_deref().filter(|_| scope.unit.head == line.number);
                let signals = LineSignals {
                    errors: tokens.iter().any(|token| ERROR_WORDS.contains(&token.as_str())).into(),
                    is_signature: defined.is_some().into(),
                    changes_signature: defined.is_some_and(|name| replaced_functions.contains(&name)).into(),
                    ..self.with_line(of_hunk, line, scope)
                };
                tokens.extend(path_words.iter().cloned());
                let (function, function_fixes) = (scope.name.clone(), scope.fixes);
                let tokens = tokens.into_iter().unique().collect();
                lines.push(WrittenLine { number: line.number, hunk: at, function, function_fixes, signals, tokens });
            }
        }
        WrittenFile { path: path.clone(), fixes_in_a_year: year.fixes, lines }
    }

    fn with_hunk(&self, signals: LineSignals, hunk: &Hunk) -> LineSignals {
        let edit = &self.file.lines;
        LineSignals {
            hunk_size: log(written(&edit.added[hunk.added.clone()]).count()),
            hunk_removed: log(written(&edit.removed[hunk.deleted.clone()]).count()),
            hunk_fixes: log(self.fixes_behind(hunk.old_lines())),
            ..signals
        }
    }

    fn with_line(&self, signals: LineSignals, line: &Line, scope: &Scope) -> LineSignals {
        let marks = |mark: Mark| log(line.marks[mark as usize].into());
        let columns = self.new.indentation(line.number).saturating_sub(self.new.indentation(scope.unit.head));
        LineSignals {
            length: marks(Mark::Token),
            width: log(self.new.text.line(line.number).trim_ascii_start().len()),
            depth: (f64::from(columns) / 4.0).ln_1p(),
            new_names: marks(Mark::NewName),
            copies: log(self.copies[&line.fingerprint] - 1),
            branches: marks(Mark::Branch),
            loops: marks(Mark::Loop),
            calls: marks(Mark::Call),
            concurrency: marks(Mark::Concurrency),
            function_size: log(scope.unit.lines.len()),
            function_fixes: log(scope.fixes),
            ..signals
        }
    }

    fn scope_at(&self, line: u32) -> Scope {
        let unit = self.new.unit_at(line);
        Scope {
            name: self.new.function_name(unit.head).map(str::to_owned),
            fixes: self.fixes_behind(self.old_place(unit.lines.start).start..self.old_place(unit.lines.end - 1).end),
            unit,
        }
    }

    /// The old line that a new one is, or else the lines that its hunk replaces.
    fn old_place(&self, line: u32) -> Range<u32> {
        let hunks = &self.file.lines.hunks;
        match patchgate_git::hunks::old_line(hunks, line) {
            Some(old) => old..old + 1,
            None => hunks[hunks.partition_point(|hunk| hunk.new_start <= line) - 1].old_lines(),
        }
    }

    /// How many fixes wrote some of these lines.
    fn fixes_behind(&self, old_lines: Range<u32>) -> usize {
        let Some(version) = self.version.filter(|_| !old_lines.is_empty()) else { return 0 };
        let origins = self.before.origins(version, old_lines).into_iter().flatten();
        origins.filter(|&origin| self.before.store[origin].is_fix).unique().count()
    }

    fn tokens(&self, line: u32) -> Vec<String> {
        let mut tokens = Vec::new();
        self.new.text.tokens(Lexer::new(self.new.language), line, |token| {
            tokens.push(match token.kind {
                TokenKind::Text => "a string".to_owned(),
                TokenKind::Number => "a number".to_owned(),
                _ => String::from_utf8_lossy(token.text).into_owned(),
            });
        });
        tokens
    }
}
