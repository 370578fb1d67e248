//! Facts from what the other stages produce. Evaluation does not come through here.

use std::collections::HashMap;

use super::{Change, Commit, File, Line, Person, PullRequest, Risk, Suspect, Tests};
use crate::git::{self, Content};
use crate::outcome::TestSummary;
use crate::{Known, Unknown, conversation, locate, risk};

impl From<&git::Change> for Change {
    /// Leaves `head` empty and each file's risk unknown.
    fn from(change: &git::Change) -> Self {
        Self {
            head: String::new(),
            files: change.files.iter().map(File::from).collect(),
            commits: Ok(change.commits.iter().map(Commit::from).collect()),
        }
    }
}

impl Change {
    /// Gives each file its share of the change's risk.
    pub fn set_risk(&mut self, risk: &Known<risk::Risk>) {
        let files = risk.iter().flat_map(|risk| &risk.files);
        let shares: HashMap<&str, f64> = files.map(|file| (file.path.as_str(), file.share)).collect();
        for file in &mut self.files {
            let share = shares.get(file.path.as_str()).copied().unwrap_or(0.0);
            file.risk = risk.as_ref().map(|_| share).map_err(Clone::clone);
        }
    }
}

impl From<&git::FileChange> for File {
    fn from(file: &git::FileChange) -> Self {
        let read = match file.content {
            Content::Unread => Err(Unknown(format!("{} is too large to read, or absent from the clone", file.path))),
            _ => Ok(()),
        };
        let line = |(number, text): (u32, &str)| Line { number, text: text.to_owned() };
        let deleted = file.hunks.iter().flat_map(|hunk| hunk.old_lines().zip(hunk.deleted.iter().map(String::as_str)));
        Self {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            status: file.status,
            kind: file.kind,
            language: file.language,
            content: file.content,
            mode_changed: file.mode_changed,
            added: read.clone().map(|()| file.lines_added()),
            deleted: read.clone().map(|()| file.lines_deleted()),
            added_lines: read.clone().map(|()| file.added_lines().map(line).collect()),
            deleted_lines: read.map(|()| deleted.map(line).collect()),
            risk: Err(Unknown::because("the change was not scored")),
        }
    }
}

impl From<&git::Commit> for Commit {
    fn from(commit: &git::Commit) -> Self {
        Self {
            id: commit.id.to_string(),
            message: commit.message.clone(),
            author_name: commit.author_name.clone(),
            author_email: commit.author_email.clone(),
            is_merge: commit.is_merge,
        }
    }
}

impl From<&Known<conversation::PullRequest>> for PullRequest {
    /// Leaves the author's role and teams unknown, and `bot_only` too if the author is a bot.
    fn from(pr: &Known<conversation::PullRequest>) -> Self {
        let pr = || pr.as_ref().map_err(Clone::clone);
        let unchecked = || Unknown::because("the authors of the bot's commits were not checked");
        Self {
            title: pr().map(|pr| pr.title.clone()),
            body: pr().map(|pr| pr.body.clone()),
            author: pr().map(|pr| Person::named(&pr.author)),
            bot_only: pr().and_then(|pr| if pr.author_is_bot { Err(unchecked()) } else { Ok(false) }),
            labels: pr().map(|pr| pr.labels.clone()),
            draft: pr().map(|pr| pr.draft),
            base_branch: pr().map(|pr| pr.base_branch.clone()),
            head_branch: pr().map(|pr| pr.head_branch.clone()),
            from_fork: pr().map(|pr| pr.from_fork),
        }
    }
}

impl From<&risk::Risk> for Risk {
    fn from(risk: &risk::Risk) -> Self {
        Self { probability: risk.probability, percentile: risk.percentile, level: risk.level }
    }
}

impl From<&TestSummary> for Tests {
    fn from(tests: &TestSummary) -> Self {
        Self {
            not_needed: false,
            passed: tests.passed,
            failed: tests.failing.len() + tests.suite_errors.len(),
            skipped: tests.skipped,
            flaky: tests.flaky.len(),
            quarantined: tests.quarantined.len(),
            failing: [&tests.failing[..], &tests.suite_errors].concat(),
        }
    }
}

impl From<&locate::Suspect> for Suspect {
    fn from(suspect: &locate::Suspect) -> Self {
        Self { path: suspect.path.clone(), line: suspect.line, score: suspect.score, confident: suspect.confident }
    }
}
