//! Facts from what the other stages produce.

use std::collections::HashMap;

use patchgate_core::{Known, Unknown};
use patchgate_git as git;
use patchgate_git::Content;
use patchgate_locate as locate;
use patchgate_policy::Needs;
use patchgate_policy::facts::{Change, Commit, File, Line, Person, PullRequest, Risk, Suspect, Tests};
use patchgate_risk as risk;
use patchgate_runs::{TestCase, TestRun, TestStatus};

use crate::conversation;

/// Leaves `head` empty, and unknown whatever the diff does not tell. Lines are copied only if they are needed.
pub fn change(change: &git::Change, needs: &Needs) -> Change {
    let with_lines = needs.lines();
    Change {
        files: change.files.iter().map(|changed| file(changed, with_lines)).collect(),
        is_empty: change.files.is_empty(),
        commits: Ok(change.commits.iter().map(commit).collect()),
        ..Change::default()
    }
}

/// Gives each file its share of the change's risk.
pub fn share_risk(change: &mut Change, risk: &Known<risk::Risk>) {
    let files = risk.iter().flat_map(|risk| &risk.files);
    let shares: HashMap<&str, f64> = files.map(|file| (file.path.as_str(), file.share)).collect();
    for file in &mut change.files {
        let share = shares.get(file.path.as_str()).copied().unwrap_or(0.0);
        file.risk = risk.as_ref().map(|_| share).map_err(Clone::clone);
    }
}

fn file(file: &git::FileChange, with_lines: bool) -> File {
    let read = match file.content {
        Content::Unread => Err(Unknown(format!("{} is too large to read, or absent from the clone", file.path))),
        _ => Ok(()),
    };
    let copied = if with_lines { read.clone() } else { Err(Unknown::because("no rule reads lines")) };
    let line = |(number, text): (u32, &str)| Line { number, text: text.to_owned(), covered: None };
    let deleted = file.hunks.iter().flat_map(|hunk| hunk.old_lines().zip(hunk.deleted.iter().map(String::as_str)));
    File {
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        status: file.status,
        kind: file.kind,
        language: file.language,
        content: file.content,
        mode_changed: file.mode_changed,
        added: read.clone().map(|()| file.lines_added()),
        deleted: read.map(|()| file.lines_deleted()),
        added_lines: copied.clone().map(|()| file.added_lines().map(line).collect()),
        deleted_lines: copied.map(|()| deleted.map(line).collect()),
        ..File::default()
    }
}

fn commit(commit: &git::Commit) -> Commit {
    Commit {
        id: commit.id.to_string(),
        message: commit.message.clone(),
        author_name: commit.author_name.clone(),
        author_email: commit.author_email.clone(),
        is_merge: commit.is_merge,
    }
}

/// Leaves the author's role and teams unknown, and `bot_only` too.
pub fn pull_request(pr: &Known<conversation::PullRequest>) -> PullRequest {
    let pr = || pr.as_ref().map_err(Clone::clone);
    let unchecked = || Unknown::because("the authors of the commits were not checked");
    PullRequest {
        title: pr().map(|pr| pr.title.clone()),
        body: pr().map(|pr| pr.body.clone()),
        author: pr().map(|pr| Person::named(&pr.author)),
        bot_only: pr().and_then(|_| Err(unchecked())),
        labels: pr().map(|pr| pr.labels.clone()),
        draft: pr().map(|pr| pr.draft),
        base_branch: pr().map(|pr| pr.base_branch.clone()),
        head_branch: pr().map(|pr| pr.head_branch.clone()),
        from_fork: pr().map(|pr| pr.from_fork),
        unresolved_threads: pr().and(Err(Unknown::because("the review threads were not read"))),
    }
}

pub fn risk(risk: &risk::Risk) -> Risk {
    Risk { probability: risk.probability, percentile: risk.percentile, level: risk.level }
}

pub fn tests(run: &TestRun) -> Tests {
    let failed_tests = || run.cases.iter().filter(|case| case.status == TestStatus::Failed);
    let is_excused = |case: &&TestCase| case.failure.as_ref().is_some_and(|failure| failure.attribution.excused);
    let errors = run.suite_errors.iter().map(|error| error.name.clone());
    let failing: Vec<String> = failed_tests().map(|case| case.id.to_string()).chain(errors).collect();
    let excused = failed_tests().filter(is_excused).count();
    let new_failures = match &run.cut_short {
        Some(why) if excused > 0 => Err(Unknown::because(format_args!(
            "an excused failure may hide new ones, since the run was not whole: {why}"
        ))),
        _ => Ok(failing.len() - excused),
    };
    Tests {
        not_needed: false,
        passed: run.count(TestStatus::Passed),
        failed: failing.len(),
        new_failures: Some(new_failures),
        skipped: run.count(TestStatus::Skipped),
        flaky: run.count(TestStatus::Flaky),
        quarantined: run.count(TestStatus::Quarantined),
        failing,
        ..Tests::default()
    }
}

pub fn suspect(suspect: &locate::Suspect) -> Suspect {
    Suspect { path: suspect.path.clone(), line: suspect.line, score: suspect.score, confident: suspect.confident }
}
