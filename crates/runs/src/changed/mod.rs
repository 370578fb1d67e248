//! Coverage of the lines that a change wrote.
//!
//! `settings` and `tooling` say which files count, and `counting` which of their lines.

mod counting;
mod settings;
mod tooling;

use std::iter::Sum;
use std::ops::RangeInclusive;

use counting::Source;
use itertools::Itertools;
use patchgate_core::{Kind, Known, Language, Unknown};
use patchgate_git::{Change, Content, FileChange, Snapshot, Status};
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;
use settings::Settings;

use super::{Coverage, Line};

const ADD_FULL_REPORT: &str = "unless the tests crashed, add a report that also lists the lines that did not run, \
                               such as pytest's --cov-report=xml";

/// Few teams measure these, so a change to them counts only where some report does.
const SELDOM_MEASURED: &[Language] =
    &[Language::Assembly, Language::PowerShell, Language::Shell, Language::Sql, Language::Tcl];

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
}

impl Listing {
    /// Why the file counts as not covered, if no report says that it is.
    pub fn explanation(self) -> Option<String> {
        match self {
            Self::Listed => None,
            Self::Unlisted => Some("no report lists this file".to_owned()),
            Self::Unmeasured(language) => Some(format!("no report measures {}", language.name())),
        }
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

    fn new(file: &FileChange, lines: Known<Vec<ChangedLine>>, listing: Listing) -> Self {
        // A range runs on over added lines that do not count, and stops at old or covered ones.
        let adjoin = |a: &ChangedLine, b: &ChangedLine| {
            a.ran == b.ran && (a.number..b.number).all(|line| file.changes_line(line))
        };
        let runs = lines.as_deref().unwrap_or_default().chunk_by(adjoin);
        let missed = runs.filter(|run| !run[0].ran).map(|run| run[0].number..=run[run.len() - 1].number).collect();
        Self { path: file.path.clone(), lines, listing, missed }
    }
}

impl ChangedCoverage {
    /// `sources` has the files as the change leaves them. What `trusted`'s coverage settings omit does not count.
    ///
    /// A change with no line that can run needs no coverage.
    #[tracing::instrument(name = "changed lines", skip_all)]
    pub fn measure(coverage: &Known<Coverage>, change: &Change, sources: &Snapshot, trusted: &Snapshot) -> Self {
        let reported = coverage.iter().flat_map(|coverage| &coverage.paths);
        let measured: FxHashSet<Language> =
            reported.filter_map(|path| Language::of(path)).map(Language::family).collect();
        let (mut trusted_settings, mut own_settings) = (Settings::new(trusted), Settings::new(sources));
        let mut jobs = Vec::new();
        for file in written_sources(change) {
            let listed = coverage.as_ref().ok().and_then(|coverage| coverage.lines_of(&file.path));
            let listing = match (listed, file.language) {
                (Some(_), _) => Listing::Listed,
                (None, Some(language)) if measured.contains(&language.family()) => Listing::Unlisted,
                (None, Some(language)) if !SELDOM_MEASURED.contains(&language) => Listing::Unmeasured(language),
                (None, _) => continue,
            };
            if tooling::is_no_product(&file.path, listed, sources, trusted)
                || trusted_settings.omit(&file.path, listed.is_some())
            {
                continue;
            }
            let approved = trusted_settings.excluded_lines(&file.path);
            let mut own_exclusions = own_settings.excluded_lines(&file.path);
            own_exclusions.retain(|own| !approved.iter().any(|pattern| pattern.as_str() == own.as_str()));
            jobs.push(Job { file, listed, listing, own_exclusions });
        }
        let measure = |job: &Job| {
            let lines = match (job.lines(sources), coverage) {
                (Ok(lines), _) if lines.is_empty() => return None,
                (_, Err(unknown)) => Err(unknown.clone()),
                (lines, Ok(_)) => lines,
            };
            Some(ChangedFile::new(job.file, lines, job.listing))
        };
        Self { files: jobs.par_iter().filter_map(measure).collect() }
    }

    /// For when there is no coverage and nothing asks for it. It reads no file.
    pub fn unknown(change: &Change, why: &Unknown) -> Self {
        let unknown = |file| ChangedFile::new(file, Err(why.clone()), Listing::Unlisted);
        Self { files: written_sources(change).map(unknown).collect() }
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
            .map(|file| Uncovered { path: file.path.clone(), ranges: file.missed.clone(), listing: file.listing })
            .collect()
    }
}

fn written_sources(change: &Change) -> impl Iterator<Item = &FileChange> {
    let may_add_lines = |file: &FileChange| match file.content {
        Content::Unread => file.status != Status::Deleted,
        _ => file.lines_added() > 0,
    };
    change.files.iter().filter(move |file| file.kind == Kind::Source && may_add_lines(file))
}

/// One changed file that counts.
struct Job<'a> {
    file: &'a FileChange,
    listed: Option<&'a [Line]>,
    listing: Listing,
    /// Patterns for lines to leave out that the change's settings have, and the trusted ones do not.
    own_exclusions: Vec<Regex>,
}

impl Job<'_> {
    fn lines(&self, sources: &Snapshot) -> Known<Vec<ChangedLine>> {
        let path = &self.file.path;
        let text = sources.text(path).ok().flatten().filter(|_| self.file.content != Content::Unread);
        let text =
            text.ok_or_else(|| Unknown::because(format_args!("the changed lines of {path} could not be read")))?;
        let source = Source::new(path, &text);
        let added = self.file.hunks.iter().flat_map(|hunk| hunk.new_lines());
        let mut can_run = added.clone().filter(|&number| source.can_run(number));
        let Some(listed) = self.listed else {
            return Ok(can_run.map(|number| ChangedLine { number, ran: false }).collect());
        };
        let coverable = listed.iter().filter(|line| line.coverable).copied().collect_vec();
        if coverable.is_empty() && !listed.is_empty() && can_run.next().is_some() {
            return Err(Unknown::because(format_args!(
                "the coverage of {path} lists only lines that ran, or is of another version of it; {ADD_FULL_REPORT}"
            )));
        }
        Ok(source.ran(added, &coverable, &self.own_exclusions))
    }
}
