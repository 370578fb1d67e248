//! Looks for failures that lie in the repository and that no suite has read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::Result;
use rustc_hash::FxHashMap;

use crate::find::checkout::Discovery;
use crate::find::runs::{self, Run};
use crate::find::sift::{Opened, should_hold};
use crate::find::{Found, ResultFile, Site};
use crate::formats::Content;
use crate::request::Role;
use crate::results::Results;
use crate::shelf::Shelf;
use crate::verdicts::Quarantine;
use crate::{TestCase, TestStatus};

/// How many of a report's tests are looked up to tell whether it is a copy.
const SAMPLED_TESTS: usize = 50;

/// Titles of tests, which two reporters of one run spell alike but for punctuation and the suites before them.
#[derive(Default)]
pub struct Titles {
    /// By last word, each title's words.
    by_last_word: FxHashMap<String, Vec<Vec<String>>>,
}

impl Titles {
    pub fn of<'a>(cases: impl Iterator<Item = &'a TestCase>) -> Self {
        let mut titles = Self::default();
        for title in cases.map(words) {
            titles.by_last_word.entry(title.last().cloned().unwrap_or_default()).or_default().push(title);
        }
        titles
    }

    /// Removes the title that matches, so that it stands for one test only.
    fn take(&mut self, case: &TestCase) -> bool {
        let title = words(case);
        let Some(alike) = self.by_last_word.get_mut(title.last().map_or("", String::as_str)) else { return false };
        let matching = alike.iter().position(|known| *known == title);
        let matching =
            matching.or_else(|| alike.iter().position(|known| known.ends_with(&title) || title.ends_with(known)));
        matching.map(|at| alike.swap_remove(at)).is_some()
    }

    /// Whether `report` is another reporter's account of the same tests.
    pub fn has_tests_of(&self, report: &Results) -> bool {
        report.cases.iter().step_by(report.cases.len() / SAMPLED_TESTS + 1).map(words).any(|title| {
            let alike = self.by_last_word.get(title.last().map_or("", String::as_str));
            alike.is_some_and(|alike| alike.iter().any(|known| known.ends_with(&title) || title.ends_with(known)))
        })
    }
}

fn has_own_class(case: &TestCase) -> bool {
    !case.id.name.contains(&case.id.classname)
}

fn words(case: &TestCase) -> Vec<String> {
    let words = case.id.name.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Removes the failure with the words and frames of `case`. Gradle's reports give display names, which no title matches.
fn take_by_stack(known: &mut Vec<&TestCase>, case: &TestCase) -> bool {
    let Some(failure) = &case.failure else { return false };
    let is_within =
        |text: &str| text.lines().count() > 1 && text.lines().all(|line| failure.text.contains(line.trim()));
    let twin = known.iter().position(|known| known.failure.as_ref().is_some_and(|known| is_within(&known.text)));
    twin.map(|at| known.swap_remove(at)).is_some()
}

/// A search of what the suites left unread.
pub struct Sweep<'a> {
    pub site: &'a Site,
    pub shelf: &'a mut Shelf,
    pub suites: Vec<&'a Found>,
    pub quarantine: Quarantine<'a>,
    /// Some suite takes whatever is discovered, so a broken report could have been its own.
    pub minds_broken: bool,
}

impl Sweep<'_> {
    /// The first red or unfinished run or report of the judged code that no suite has read, and what settles it.
    #[tracing::instrument(name = "look for unread failures", skip_all)]
    pub fn first_problem(&mut self) -> Result<Option<String>> {
        let Discovery { listing, others, .. } = self.site.discovery()?;
        let read: BTreeSet<&Path> = self.read_files().map(|file| file.real_path.as_path()).collect();
        let mut oddly_named = self.site.sieve.open(others.iter());
        oddly_named.retain(|file| matches!(file.content, Content::Results(_) | Content::OtherResults(_)));
        let unread = self.site.sieve.open(listing.files.keys()).into_iter().chain(oddly_named);
        let unread = unread.filter(|file| !read.contains(file.real_path.as_path())).collect_vec();

        let real = |run: &Run| run.folder.canonicalize().unwrap_or_default();
        let counted: BTreeSet<PathBuf> = self.suites.iter().flat_map(|found| &found.runs).map(real).collect();
        let all_runs = runs::latest(self.site.runs(&listing.runs).into_iter().flatten().collect());
        for run in all_runs.iter().filter(|run| run.change_since.is_none() && !counted.contains(&real(run))) {
            if let Some(problem) = self.problem_of_run(run)? {
                return Ok(Some(problem));
            }
        }
        for file in unread {
            if let Some(problem) = self.problem_of_file(file)? {
                return Ok(Some(problem));
            }
        }
        Ok(None)
    }

    fn read_files(&self) -> impl Iterator<Item = &ResultFile> {
        self.suites.iter().flat_map(|found| &found.results)
    }

    /// The tests that were read and that failed, at least at first.
    fn known_failures(&self) -> impl Iterator<Item = &TestCase> {
        let read = self.read_files().unique_by(|file| &file.real_path).filter_map(|file| self.shelf.get(file));
        read.flat_map(|results| &results.cases)
            .filter(|case| matches!(case.status, TestStatus::Failed | TestStatus::Flaky))
    }

    fn problem_of_run(&mut self, run: &Run) -> Result<Option<String>> {
        let Some(status) = run.manifest.exit_status else { return Ok(Some(run.unfinished())) };
        let files = self.site.results_of(run)?;
        self.shelf.read(&files);
        let is_counted =
            self.suites.iter().flat_map(|found| &found.unnamed_runs).any(|(unnamed, _)| unnamed.folder == run.folder);
        let is_explained = run.manifest.status_is_explained && run.manifest.cut_short.is_none();
        let failure = self.shelf.each(&files).find_map(|results| self.unknown_failure(results));
        let failure =
            failure.or((status != 0 && !is_explained && !is_counted).then(|| format!("exit status {status}")));
        Ok(failure.map(|failure| {
            format!(
                "the run of {} failed ({failure}), and no suite reads it; mend that, run it with the right --suite, or delete {}",
                run.name(),
                run.shown
            )
        }))
    }

    fn problem_of_file(&mut self, file: Opened) -> Result<Option<String>> {
        let is_broken = self.minds_broken && should_hold(Role::Results, &file.path, &file.content, false);
        let holds_results = matches!(file.content, Content::Results(_) | Content::OtherResults(_));
        if !(is_broken || holds_results) || self.site.why_stale(&file, false)?.is_some() {
            return Ok(None);
        }
        let shown = self.site.shown(&file.path);
        let broken = || format!("{shown} is broken; run those tests again, or delete it");
        Ok(match file.content {
            Content::Results(_) => {
                let files = self.site.result_files(vec![file], None)?;
                self.shelf.read(&files);
                match self.shelf.each(&files).next() {
                    None => Some(broken()),
                    Some(results) => self.unknown_failure(results).map(|failure| {
                        format!("{shown} has a failure that no report in use has ({failure}); mend that, name the file with --junit, or delete it")
                    }),
                }
            }
            Content::OtherResults(format) => match format.text_if_red(&file.path) {
                Err(_) => Some(broken()),
                Ok(None) => None,
                Ok(Some(text)) if self.is_about_known_failure(&text, format.lists_tests()) => None,
                Ok(Some(_)) => Some(format!(
                    "{shown} has failures, in the format of {}, which is not read; have that runner write JUnit XML, or delete the file",
                    format.name
                )),
            },
            _ => Some(broken()),
        })
    }

    /// Whether a report in a foreign format is another account of a failure that was read.
    fn is_about_known_failure(&self, text: &str, lists_tests: bool) -> bool {
        let title = |case: &TestCase| case.id.name.split(['[', '(']).next().unwrap_or_default().trim().to_owned();
        let ends_a_title = |rest: &str| rest.trim_start_matches(' ').starts_with(['"', '<', '[', '(', '#', '\r', '\n']);
        let is_listed = |title: &str| text.match_indices(title).any(|(at, _)| ends_a_title(&text[at + title.len()..]));
        self.known_failures().map(title).unique().take(SAMPLED_TESTS).any(|title| !lists_tests || is_listed(&title))
    }

    /// A failure in `results` that is neither in quarantine nor among those that were read.
    fn unknown_failure(&self, results: &Results) -> Option<String> {
        let has_known_error =
            || self.read_files().filter_map(|file| self.shelf.get(file)).any(|read| !read.suite_errors.is_empty());
        if let Some(error) = results.suite_errors.first().filter(|_| !has_known_error()) {
            return Some(format!("an error in {}", if error.name.is_empty() { "a suite" } else { &error.name }));
        }
        results.failed().next()?;
        let mut known = Titles::of(self.known_failures());
        let mut by_class = self.known_failures().into_group_map_by(|case| case.id.classname.clone());
        // Hooks and some reporters name classes in their own way. Otherwise, another class means another test.
        let is_collected = self.suites.iter().any(|found| !found.runs.is_empty());
        let classes_tell = !is_collected && self.known_failures().all(has_own_class);
        let mut is_known = |case: &TestCase| {
            let of_class = by_class.get_mut(&case.id.classname);
            if of_class.is_none() && classes_tell && has_own_class(case) {
                return false;
            }
            let has_twin = of_class.is_some_and(|of_class| take_by_stack(of_class, case));
            known.take(case) || has_twin
        };
        let mut failed = results.failed().filter(|case| !is_known(case)).map(|case| case.id.to_string());
        failed.find(|name| !(self.quarantine)(name))
    }
}
