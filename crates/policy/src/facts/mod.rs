//! What a policy can ask about, as plain data.
//!
//! This is the one declaration of the facts. The checker, the reader of test cases, the JSON Schema
//! and the manual's table all follow from it. By default a [`Known`] field is unknown.

mod declare;
mod people;
mod sketch;

use std::collections::BTreeMap;

use declare::records;
pub(super) use declare::{Fact, Record};
use patchgate_core::Known;
pub use patchgate_core::{Content, Kind, Language, RiskLevel, Role, Status};
pub use people::Person;
pub(super) use people::{ROLES, Who};

use super::expr::{Eval, Field, Origin, Shape, Type, Value};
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
        /// Each suite's tests, as `suites.NAME`.
        suites: BTreeMap<String, Known<Tests>>,
        /// Line coverage.
        coverage: Coverage,
        /// The lines most likely to be at fault, best first. Empty unless tests failed.
        suspects: Known<Vec<Suspect>>,
        /// The JSON given by `--fact NAME=FILE`, as `facts.NAME`.
        facts: BTreeMap<String, Known<serde_json::Value>>,
    } hidden {
        /// The waivers that were given for this diff.
        waivers: Vec<Waiver>,
    }

    /// The difference between the merge base and the head.
    Change "change" {
        /// The id of the head commit.
        head: String,
        /// The changed files, binary files, links, submodules and mode changes included.
        files: Vec<File>,
        /// The commits that only the head has, oldest first.
        commits: Known<Vec<Commit>>,
    } derived {
        /// The paths of the changed files. A renamed file is there under both names.
        paths: Vec<String> = |change| Ok(change.paths().map(Value::Str).collect()),
        /// The number of lines added.
        added: Known<usize> = |change| change.total(|file| &file.added),
        /// The number of lines deleted.
        deleted: Known<usize> = |change| change.total(|file| &file.deleted),
        /// The lines added to every file.
        added_lines: Known<Vec<Line>> = |change| change.lines(|file| &file.added_lines),
        /// The lines deleted from every file.
        deleted_lines: Known<Vec<Line>> = |change| change.lines(|file| &file.deleted_lines),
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
    }

    /// An added or deleted line.
    Line "line" short text {
        /// Its number, from 1.
        number: u32,
        /// Its text, without the line ending.
        text: String,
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
        /// What `failed` counts, less the failures that evidence excuses. If left out, it is `failed`.
        new_failures: Option<Known<usize>> = |tests| Ok(tests.new_failures.clone().unwrap_or(Ok(tests.failed))?.into()),
        /// The number of tests that did not run.
        skipped: usize,
        /// The number of tests that passed on a retry.
        flaky: usize,
        /// The number of tests that failed while in quarantine.
        quarantined: usize,
        /// The names of what `failed` counts.
        failing: Vec<String>,
    }

    /// Line coverage.
    Coverage "coverage" {
        /// The share of all executable lines that ran, from 0 to 100.
        total: Known<f64>,
        /// The share of the added executable lines that ran, from 0 to 100. It is 100 if there are none.
        patch: Known<f64>,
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

impl Change {
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(File::paths)
    }

    fn total(&self, count: fn(&File) -> &Known<usize>) -> Eval<'_> {
        self.files.iter().try_fold(0, |sum: usize, file| Ok(sum.saturating_add(count(file).clone()?))).map(Value::from)
    }

    fn lines(&self, lines: fn(&File) -> &Known<Vec<Line>>) -> Eval<'_> {
        let files: Result<Vec<_>, _> = self.files.iter().map(|file| lines(file).as_ref()).collect();
        files.map_err(Clone::clone)?.into_iter().flatten().map(Line::value).collect()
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
