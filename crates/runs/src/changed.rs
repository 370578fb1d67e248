//! Coverage of the lines that a change wrote.

use std::ops::RangeInclusive;

use patchgate_core::{Kind, Known, Language, Unknown};
use patchgate_git::{Change, Content, FileChange, Status};
use rustc_hash::FxHashSet;

use super::{Coverage, Line};

const ADD_FULL_REPORT: &str = "unless the tests crashed, add a report that also lists the lines that did not run, \
                               such as pytest's --cov-report=xml";

/// Few teams measure these, so a change to them needs no report.
const SELDOM_MEASURED: &[Language] = &[Language::Shell, Language::PowerShell, Language::Sql];

/// How lines start that no tool counts, in a file for which no report says which lines count.
const NOT_CODE: &[&str] = &["//", "/*", "* ", "*/", "#", "-- ", "import ", "package ", "use ", "pub use ", "using "];

/// How many lines ran, of those that can.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub covered: usize,
    pub coverable: usize,
}

impl Tally {
    /// From 0 to 100; 100 if there is nothing to cover.
    pub fn percent(self) -> f64 {
        if self.coverable == 0 { 100.0 } else { 100.0 * self.covered as f64 / self.coverable as f64 }
    }
}

/// Coverage of the source lines that a change added or rewrote.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangedCoverage {
    pub tally: Tally,
    /// Files with lines that did not run, sorted by path.
    pub uncovered: Vec<Uncovered>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uncovered {
    pub path: String,
    pub ranges: Vec<RangeInclusive<u32>>,
    /// No report lists the file, so none of its new code counts as covered.
    pub unlisted: bool,
}

impl Coverage {
    /// Over every line that a report lists. Unknown if the reports list only the lines that ran.
    pub fn total(&self) -> Known<Tally> {
        let coverable = || self.lines.iter().filter(|line| line.coverable);
        match coverable().count() {
            0 => Err(Unknown::because(format_args!("the coverage lists only lines that ran; {ADD_FULL_REPORT}"))),
            all => Ok(Tally { covered: coverable().filter(|line| line.ran).count(), coverable: all }),
        }
    }

    /// Unknown if a changed file's coverage cannot tell code that did not run from lines that are not code.
    pub fn of_change(&self, change: &Change) -> Known<ChangedCoverage> {
        let measured: FxHashSet<Language> = self.paths.iter().filter_map(|path| Language::of(path)).collect();
        let mut result = ChangedCoverage::default();
        for file in change.files.iter().filter(|file| file.kind == Kind::Source && file.status != Status::Deleted) {
            let listed = self.lines_of(&file.path);
            if listed.is_none() && !could_be_measured(file, &measured) {
                continue;
            }
            let lines = changed_lines(file, listed)?;
            result.tally.coverable += lines.len();
            result.tally.covered += lines.iter().filter(|(_, ran)| *ran).count();
            let ranges = missed_ranges(file, &lines);
            if !ranges.is_empty() {
                result.uncovered.push(Uncovered { path: file.path.clone(), ranges, unlisted: listed.is_none() });
            }
        }
        Ok(result)
    }
}

fn could_be_measured(file: &FileChange, measured: &FxHashSet<Language>) -> bool {
    let only_declares = [".d.ts", ".pyi", ".mli"].iter().any(|ending| file.path.ends_with(ending));
    let counts = |own| if measured.is_empty() { !SELDOM_MEASURED.contains(&own) } else { measured.contains(&own) };
    !only_declares && file.language.is_some_and(counts)
}

/// Each added line that can run, and whether it did.
fn changed_lines(file: &FileChange, listed: Option<&[Line]>) -> Known<Vec<(u32, bool)>> {
    let path = &file.path;
    if file.content == Content::Unread {
        return Err(Unknown::because(format_args!("the changed lines of {path} could not be read")));
    }
    let mut code = file.added_lines().filter(|(_, text)| looks_like_code(text)).map(|(number, _)| (number, false));
    let Some(lines) = listed else { return Ok(code.collect()) };
    if !lines.is_empty() && !lines.iter().any(|line| line.coverable) && code.next().is_some() {
        return Err(Unknown::because(format_args!(
            "the coverage of {path} lists only lines that ran, or is of another version of it; {ADD_FULL_REPORT}"
        )));
    }
    let changed = lines.iter().filter(|line| line.coverable && file.changes_line(line.number));
    Ok(changed.map(|line| (line.number, line.ran)).collect())
}

fn looks_like_code(text: &str) -> bool {
    let text = text.trim();
    let declares_module = text.ends_with(';') && text.trim_start_matches("pub ").starts_with("mod ");
    text.contains(char::is_alphanumeric) && !declares_module && !NOT_CODE.iter().any(|start| text.starts_with(start))
}

/// A range runs on over added lines that are not code, and stops at old or covered ones.
fn missed_ranges(file: &FileChange, lines: &[(u32, bool)]) -> Vec<RangeInclusive<u32>> {
    let runs = lines.chunk_by(|a, b| a.1 == b.1 && (a.0..b.0).all(|between| file.changes_line(between)));
    runs.filter(|run| !run[0].1).map(|run| run[0].0..=run[run.len() - 1].0).collect()
}
