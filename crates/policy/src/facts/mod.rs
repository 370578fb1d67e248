//! What a policy can ask about, as plain data.
//!
//! This is the one declaration of the facts. The checker, the reader of test cases, the JSON Schema
//! and the manual's table all follow from it. By default a [`Known`] field is unknown.
//! `declare.rs` explains the notation.

mod declare;
mod people;
mod sketch;

use std::any::Any;
use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use declare::records;
pub(super) use declare::{Fact, Record};
pub use patchgate_core::{Content, Kind, Language, RiskLevel, Role, Status};
use patchgate_core::{Known, Unknown};
pub use people::Person;
pub(super) use people::Who;

pub use super::values::Document;
use super::values::{Eval, Field, Labelled, Origin, Shape, Type, Value};
use super::yaml::{Node, Reader};

records! {
    /// Everything that is known about one change.
    Facts "" then sketch::facts => {
        /// The difference between the merge base and the head.
        change: Change,
        /// The pull request, or merge request.
        pr: PullRequest,
        /// The reviews that count.
        approvals: Known<Approvals>,
        /// How likely the change is to need a fix.
        risk: Known<Risk>,
        /// The tests of every suite that applies. Unknown if a report or a shard is missing, or no test ran.
        tests: Known<Tests>,
        /// Each suite's tests, as `suites.NAME`. `suites.NAME.coverage` is its coverage.
        suites: BTreeMap<String, Known<Tests>>,
        /// The coverage of every suite that applies.
        coverage: Coverage,
        /// The lines most likely to be at fault, best first. Empty unless tests failed.
        suspects: Known<Vec<Suspect>>,
        /// The time of the check.
        now: Known<Now>,
        /// The JSON given by `--fact NAME=FILE`, as `facts.NAME`.
        facts: BTreeMap<String, Known<serde_json::Value>>,
    } hidden {
        /// The waivers that were given for this diff.
        waivers: Vec<Waiver>,
        /// Each suite's coverage, which conditions read as `suites.NAME.coverage`.
        suite_coverage: BTreeMap<String, Coverage>,
        /// More of `facts`, in a form that takes far less memory.
        documents: BTreeMap<String, Known<Document>>,
    }

    /// The difference between the merge base and the head.
    Change "change" {
        /// The id of the head commit.
        head: String,
        /// The changed files, binary files, links, submodules and mode changes included.
        files: Vec<File> = |change| change.known_files()?.iter().map(File::value).collect(),
        /// The commits that only the head has, oldest first.
        commits: Known<Vec<Commit>>,
        /// The number of commits that the target branch has and the head lacks.
        behind: Known<usize>,
    } derived {
        /// The paths of the changed files. A renamed file is there under both names.
        paths: Vec<String> = |change| Ok(change.known_files()?.iter().flat_map(File::paths).map(Value::Str).collect()),
        /// The number of lines added.
        added: Known<usize> = |change| change.total(|file| &file.added),
        /// The number of lines deleted.
        deleted: Known<usize> = |change| change.total(|file| &file.deleted),
        /// The lines added to every file.
        added_lines: Known<Vec<Line>> = |change| change.lines(|file| &file.added_lines),
        /// The lines deleted from every file.
        deleted_lines: Known<Vec<Line>> = |change| change.lines(|file| &file.deleted_lines),
    } hidden {
        /// No file changed. Without this, an empty `files` was left out, and is unknown.
        is_empty: bool,
    }

    /// A changed file.
    File "file" short path then sketch::file => {
        /// Its path at the head; for a deleted file, at the base.
        path: String,
        /// Its path at the base if it was renamed, or else empty.
        old_path: Option<String>,
        /// What happened to it.
        status: Status,
        /// Its role, from its path and the trusted `.gitattributes`.
        kind: Kind,
        /// Its programming language, or empty.
        language: Option<Language>,
        /// What it holds. The lines of an `unread` file are unknown.
        content: Content,
        /// Whether its mode changed, as by `chmod +x`.
        mode_changed: bool,
        /// The number of lines added.
        added: Known<usize>,
        /// The number of lines deleted.
        deleted: Known<usize>,
        /// The lines added, numbered as at the head.
        added_lines: Known<Vec<Line>>,
        /// The lines deleted, numbered as at the base.
        deleted_lines: Known<Vec<Line>>,
        /// Its share of the change's risk, from 0 to 1.
        risk: Known<f64>,
        /// Its whole text at the head. It is empty for a deleted file, a link or a submodule.
        text: Known<String>,
        /// The share of its executable lines that ran, from 0 to 100. It is 100 if there are none.
        coverage: Known<f64>,
    }

    /// An added or deleted line.
    Line "line" short text {
        /// Its number, from 1.
        number: u32,
        /// Its text, without the line ending.
        text: String,
        /// False only for an added line that can run and that no test ran. It is unknown where the file's coverage is.
        covered: Option<bool> = |line| line.covered.map(Value::Bool).ok_or_else(|| Unknown::because(UNMEASURED_LINE)),
    }

    /// A commit of the change.
    Commit "commit" short message {
        /// Its id.
        id: String,
        /// Its whole message.
        message: String,
        /// The author's name, which anyone can forge.
        author_name: String,
        /// The author's address, which anyone can forge.
        author_email: String,
        /// Whether it has several parents.
        is_merge: bool,
    } derived {
        /// The first line of its message.
        subject: String = |commit| Ok(Value::Str(commit.subject())),
    }

    /// A pull request, or a merge request.
    PullRequest "pr" then sketch::pull_request => {
        /// Its title.
        title: Known<String>,
        /// Its description.
        body: Known<String>,
        /// The login of whoever opened it.
        author: Known<Person>,
        /// Whether a bot opened it and every commit is still that bot's.
        bot_only: Known<bool>,
        /// Its labels.
        labels: Known<Vec<String>>,
        /// Whether it is marked as not ready.
        draft: Known<bool>,
        /// The branch to merge into.
        base_branch: Known<String>,
        /// The branch to merge.
        head_branch: Known<String>,
        /// Whether that branch lives in another repository.
        from_fork: Known<bool>,
        /// The number of review threads that are not resolved, apart from patchgate's own.
        unresolved_threads: Known<usize>,
    }

    /// The reviews that count: by someone entitled who is not the author.
    Approvals "approvals" {
        /// The logins of those who approved this diff.
        users: Vec<Person>,
        /// The logins of those whose request for changes stands.
        changes_requested_by: Vec<String>,
        /// The touched paths that still lack the approval of their CODEOWNERS.
        awaiting_owners: Known<Vec<String>>,
    } derived {
        /// The number of people who approved this diff.
        count: usize = |approvals| Ok(approvals.users.len().into()),
        /// The number of people whose request for changes stands.
        changes_requested: usize = |approvals| Ok(approvals.changes_requested_by.len().into()),
        /// Whether the CODEOWNERS of every touched file approved.
        codeowners: Known<bool> = |approvals| Ok(Value::Bool(approvals.awaiting_owners.clone()?.is_empty())),
    }

    /// How likely a change is to need a fix.
    Risk "risk" {
        /// The chance that it needs a fix, from 0 to 1.
        probability: f64,
        /// The share of this repository's changes that scored lower, from 0 to 100.
        percentile: f64,
        /// The score in a word.
        level: RiskLevel,
    }

    /// The verdicts of a run of tests.
    Tests "tests" then sketch::tests => {
        /// Whether the suite, or every suite, does not apply to this change. Every count is then 0.
        not_needed: bool,
        /// The number of tests that passed at once.
        passed: usize,
        /// The number of tests that failed, plus errors outside any test, such as a file that did not load.
        failed: usize,
        /// What `failed` counts, less the failures that evidence excuses.
        new_failures: Option<Known<usize>> = |tests| Ok(tests.new_failures.clone().unwrap_or(Ok(tests.failed))?.into()),
        /// The number of tests that did not run.
        skipped: usize,
        /// The number of tests that passed on a retry.
        flaky: usize,
        /// The number of tests that failed while in quarantine.
        quarantined: usize,
        /// The names of what `failed` counts.
        failing: Vec<String>,
        /// The tests that ran on the base and are gone. A moved or renamed test is not among them.
        removed: Known<Vec<String>>,
        /// The tests that ran on the base and are now skipped.
        newly_skipped: Known<Vec<String>>,
        /// The tests that take at least three times as long as on the base, and a second more.
        slower: Known<Vec<String>>,
    }

    /// Coverage, of every suite that applies or of one.
    Coverage "coverage" then sketch::coverage => {
        /// The share of all executable lines that ran, from 0 to 100.
        total: Known<f64>,
        /// The share of the added executable lines that ran, from 0 to 100. It is 100 if there are none.
        patch: Known<f64>,
        /// `total` on the base.
        base: Known<f64>,
        /// `total` less `base`, in points.
        delta: Known<f64>,
        /// The files that the change did not touch, and in which fewer lines run than on the base.
        lost: Known<Vec<String>>,
        /// The share of all branches that were taken, from 0 to 100, where a report counts them.
        branch_total: Known<f64>,
        /// The share of the added lines' branches that were taken. It is 100 if there are none.
        branch_patch: Known<f64>,
        /// `branch_total` less that of the base, in points.
        branch_delta: Known<f64>,
    } hidden {
        /// What `total_of` adds up.
        total_by_file: Known<Vec<FileTally>>,
        /// What `patch_of` adds up.
        patch_by_file: Known<Vec<FileTally>>,
        /// What `base_of` adds up.
        base_by_file: Known<Vec<FileTally>>,
    }

    /// How many lines of a file ran.
    FileTally "tally" {
        /// The file's path.
        path: String,
        /// The number of lines that ran.
        covered: usize,
        /// The number of lines that can run.
        coverable: Known<usize>,
    }

    /// The time of the check, in UTC.
    Now "now" {
        /// The day in UTC, as `"2027-12-24"`. Days compare in order.
        date: String,
        /// The time of day in UTC, as `"16:30"`. Times compare in order.
        time: String,
    } derived {
        /// The day of the week in UTC, from 1 for Monday to 7 for Sunday.
        weekday: Known<u32> = |now| Ok(Value::Int(now.day()?.weekday().number_from_monday().into())),
    }

    /// A line that may be at fault.
    Suspect "suspect" {
        /// The file's path.
        path: String,
        /// The first line of the statement.
        line: u32,
        /// Higher is more suspicious.
        score: f64,
        /// Whether the evidence is strong enough to annotate it.
        confident: bool,
    }

    /// A request to let one rule go, for the current diff. The policy decides whether it counts.
    Waiver "waiver" {
        /// The rule's id.
        rule: String,
        /// Who gave it.
        by: Person,
        /// Their reason.
        reason: String,
    }
}

const UNMEASURED_LINE: &str = "the coverage of a line is unknown; `patchgate reports` says why";

impl Change {
    /// The files, unless the program that made these facts left them out.
    pub(super) fn known_files(&self) -> Known<&[File]> {
        if self.files.is_empty() && !self.is_empty {
            return Err(Unknown::because("`change.files` was not supplied"));
        }
        Ok(&self.files)
    }

    fn total(&self, count: fn(&File) -> &Known<usize>) -> Eval<'_> {
        let mut total: usize = 0;
        for file in self.known_files()? {
            total = total.saturating_add(count(file).clone()?);
        }
        Ok(total.into())
    }

    fn lines(&self, lines: fn(&File) -> &Known<Vec<Line>>) -> Eval<'_> {
        let files: Result<Vec<_>, _> = self.known_files()?.iter().map(|file| lines(file).as_ref()).collect();
        files.map_err(Clone::clone)?.into_iter().flatten().map(Line::value).collect()
    }
}

impl Tests {
    /// The tests of a suite that does not apply to the change.
    pub fn not_needed() -> Self {
        Self { not_needed: true, ..Self::blank() }
    }
}

impl Coverage {
    /// The coverage of a suite that does not apply to the change: nothing to cover, nothing lost, and no total.
    pub fn not_needed() -> Self {
        let no_total = || Unknown::because("the suite does not apply to this change; ask for its `not_needed` first");
        Self {
            patch: Ok(100.0),
            branch_patch: Ok(100.0),
            total: Err(no_total()),
            base: Err(no_total()),
            branch_total: Err(no_total()),
            total_by_file: Err(no_total()),
            base_by_file: Err(no_total()),
            ..Self::blank()
        }
    }
}

impl Now {
    fn day(&self) -> Known<NaiveDate> {
        self.date.parse().map_err(|_| Unknown::because(format_args!("`now.date` is not a day: {:?}", self.date)))
    }
}

impl File {
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        [self.path.as_str()].into_iter().chain(self.old_path.as_deref())
    }
}

impl Commit {
    pub(super) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// A line goes by its number, since its text may be the secret that a rule has caught.
fn label(record: &dyn Any) -> Option<String> {
    let file = record.downcast_ref().map(|file: &File| file.path.clone());
    file.or_else(|| record.downcast_ref().map(|line: &Line| format!("line {}", line.number)))
        .or_else(|| record.downcast_ref().map(|suspect: &Suspect| format!("{}:{}", suspect.path, suspect.line)))
        .or_else(|| record.downcast_ref().map(|commit: &Commit| Value::Str(commit.subject()).quoted()))
}
