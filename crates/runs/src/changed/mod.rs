//! Coverage of the lines that a change wrote.
//!
//! `selection` says which files count, by `settings` and `tooling`, and `counting` which of their lines.

mod counting;
mod selection;
mod settings;
mod tooling;
mod unparsed;

use std::iter::Sum;
use std::ops::RangeInclusive;

use counting::{OwnExclusions, Source};
use itertools::Itertools;
use patchgate_core::{Kind, Known, Language, Unknown};
use patchgate_git::{Change, Content, FileChange, Snapshot, Status};
use rayon::prelude::*;
use selection::Selected;

use super::Coverage;

const ADD_FULL_REPORT: &str = "unless the tests crashed, add a report that also lists the lines that did not run, \
                               such as pytest's --cov-report=xml";

const OWN_EXCLUSION: &str = "the change itself takes lines out of the report, and those count as not covered";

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

    fn of_line(ran: bool) -> Self {
        Self { covered: ran.into(), coverable: 1 }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            covered: sum.covered + next.covered,
            coverable: sum.coverable + next.coverable,
        })
    }
}

impl Coverage {
    /// Over every line that a report lists. Unknown if the reports list only the lines that ran.
    pub fn total(&self) -> Known<Tally> {
        self.total_of(|_| true)
    }

    /// The same for some of the files. Unknown if no report lists a line of them.
    pub fn total_of(&self, is_wanted: impl Fn(&str) -> bool) -> Known<Tally> {
        let lines = || self.files().filter(|(path, _)| is_wanted(path)).flat_map(|(_, lines)| lines);
        let tally: Tally = lines().filter(|line| line.coverable).map(|line| Tally::of_line(line.ran)).sum();
        match (tally.coverable, lines().next()) {
            (1.., _) => Ok(tally),
            (0, None) if !self.lines.is_empty() => Err(Unknown::because("no coverage report lists any of these files")),
            (0, _) => Err(Unknown::because(format_args!("the coverage lists only lines that ran; {ADD_FULL_REPORT}"))),
        }
    }
}

/// Coverage of the source lines that a change added or rewrote.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangedCoverage {
    /// The files with a changed line that counts, or may. Sorted by path.
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    /// The changed lines that count, in order.
    pub lines: Known<Vec<ChangedLine>>,
    pub listing: Listing,
    missed: Vec<RangeInclusive<u32>>,
    /// Why the project's own tool may not count these lines.
    note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChangedLine {
    pub number: u32,
    /// Its statement ran.
    pub ran: bool,
}

/// What the reports say of a file. Unless one lists it, none of its new code counts as covered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Listed,
    Unlisted,
    /// Nor does any report list another file in this language.
    Unmeasured(Language),
}

/// The changed lines of one file that did not run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uncovered {
    pub path: String,
    pub ranges: Vec<RangeInclusive<u32>>,
    pub listing: Listing,
    note: Option<String>,
}

impl Uncovered {
    /// Why the lines count as not covered, if no report says that they are.
    pub fn explanation(&self) -> Option<String> {
        let listing = match self.listing {
            Listing::Listed => None,
            Listing::Unlisted => Some("no report lists this file".to_owned()),
            Listing::Unmeasured(language) => Some(format!("no report measures {}", language.name())),
        };
        listing.into_iter().chain(self.note.clone()).reduce(|first, second| format!("{first}; {second}"))
    }
}

impl ChangedFile {
    pub fn tally(&self) -> Known<Tally> {
        Ok(self.lines.as_ref().map_err(Unknown::clone)?.iter().map(|line| Tally::of_line(line.ran)).sum())
    }

    /// Whether a changed line ran; `None` if it does not count.
    pub fn ran(&self, number: u32) -> Known<Option<bool>> {
        let lines = self.lines.as_ref().map_err(Unknown::clone)?;
        Ok(lines.binary_search_by_key(&number, |line| line.number).ok().map(|at| lines[at].ran))
    }

    fn new(file: &FileChange, lines: Known<Vec<ChangedLine>>, listing: Listing, note: Option<String>) -> Self {
        // A range runs on over added lines that do not count, and stops at old or covered ones.
        let adjoin = |a: &ChangedLine, b: &ChangedLine| {
            a.ran == b.ran && (a.number..b.number).all(|line| file.changes_line(line))
        };
        let runs = lines.as_deref().unwrap_or_default().chunk_by(adjoin);
        let missed = runs.filter(|run| !run[0].ran).map(|run| run[0].number..=run[run.len() - 1].number).collect();
        Self { path: file.path.clone(), lines, listing, missed, note }
    }
}

impl ChangedCoverage {
    /// `sources` has the files as the change leaves them. What `trusted`'s coverage settings omit does not count.
    ///
    /// A change with no line that can run needs no coverage.
    #[tracing::instrument(name = "changed lines", skip_all)]
    pub fn measure(coverage: &Known<Coverage>, change: &Change, sources: &Snapshot, trusted: &Snapshot) -> Self {
        let measure = |selected: &Selected| {
            let (lines, note) = match (count(selected, sources), coverage) {
                (Ok((lines, _)), _) if lines.is_empty() => return None,
                (_, Err(unknown)) => (Err(unknown.clone()), None),
                (Err(unknown), _) => (Err(unknown), None),
                (Ok((lines, note)), _) => (Ok(lines), note),
            };
            Some(ChangedFile::new(selected.file, lines, selected.listing, note))
        };
        let selected = selection::select(coverage.as_ref().ok(), written(change), sources, trusted);
        Self { files: selected.par_iter().filter_map(measure).collect() }
    }

    /// For when there is no coverage and nothing asks for it. It reads no file.
    pub fn unknown(change: &Change, why: &Unknown) -> Self {
        let unknown = |file| ChangedFile::new(file, Err(why.clone()), Listing::Unlisted, None);
        Self { files: written(change).filter(|file| file.kind == Kind::Source).map(unknown).collect() }
    }

    /// Unknown if any file's is.
    pub fn tally(&self) -> Known<Tally> {
        self.tally_of(|_| true)
    }

    /// The same for some of the files.
    pub fn tally_of(&self, is_wanted: impl Fn(&str) -> bool) -> Known<Tally> {
        self.files.iter().filter(|file| is_wanted(&file.path)).map(ChangedFile::tally).sum()
    }

    /// `None` if no changed line of it counts.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }

    /// The files with lines that did not run.
    pub fn uncovered(&self) -> Vec<Uncovered> {
        let files = self.files.iter().filter(|file| !file.missed.is_empty());
        files
            .map(|file| Uncovered {
                path: file.path.clone(),
                ranges: file.missed.clone(),
                listing: file.listing,
                note: file.note.clone(),
            })
            .collect()
    }
}

/// The files to which the change may add lines.
fn written(change: &Change) -> impl Iterator<Item = &FileChange> {
    change.files.iter().filter(|file| match file.content {
        Content::Unread => file.status != Status::Deleted,
        _ => file.lines_added() > 0,
    })
}

/// The changed lines of a file that count, and a note if the project's own tool may count others.
fn count(selected: &Selected, sources: &Snapshot) -> Known<(Vec<ChangedLine>, Option<String>)> {
    let Selected { file, typed_path, listed, own_patterns, note, .. } = selected;
    let path = &file.path;
    let text = sources.text(path).ok().flatten().filter(|_| file.content != Content::Unread);
    let text = text.ok_or_else(|| Unknown::because(format_args!("the changed lines of {path} could not be read")))?;
    let source = Source::new(typed_path, &text);
    let added = file.hunks.iter().flat_map(|hunk| hunk.new_lines());
    let mut can_run = added.clone().filter(|&number| source.can_run(number));
    let Some(listed) = listed else {
        return Ok((can_run.map(|number| ChangedLine { number, ran: false }).collect(), note.clone()));
    };
    let coverable = listed.iter().filter(|line| line.coverable).copied().collect_vec();
    if coverable.is_empty() && !listed.is_empty() && can_run.next().is_some() {
        return Err(Unknown::because(format_args!(
            "the coverage of {path} lists only lines that ran, or is of another version of it; {ADD_FULL_REPORT}"
        )));
    }
    let own = OwnExclusions { patterns: own_patterns, comments: own_comments(file) };
    let lines = source.ran(added, &coverable, &own);
    let excludes_itself = lines.iter().any(|line| !line.ran && source.is_excluded_by(&own, line.number, &coverable));
    Ok((lines, excludes_itself.then(|| OWN_EXCLUSION.to_owned()).or(note.clone())))
}

/// The lines on which the change tells a tool to leave code out. A hunk that rewrites such a line adds none.
fn own_comments(file: &FileChange) -> Vec<u32> {
    let hunks = file.hunks.iter().filter(|hunk| !hunk.deleted.texts().any(counting::excludes_code));
    let lines = hunks.flat_map(|hunk| hunk.new_lines().zip(hunk.added.texts()));
    lines.filter(|(_, text)| counting::excludes_code(text)).map(|(number, _)| number).collect()
}
