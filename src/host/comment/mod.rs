//! The one comment that all jobs share. Neither host can edit a comment only if it is unchanged,
//! so a job that may have raced another reads it again, and mends it.

mod page;

use std::thread;
use std::time::Duration;

use page::Page;
pub use page::{Entry, is_marked};
use patchgate_policy::{RuleStatus, Verdict};
use patchgate_risk::RiskLevel;

use super::leg::Job;
use super::network::{Patience, Reply};
use crate::outcome::Outcome;

/// One result's share of the comment.
pub const MAX_SECTION_BYTES: usize = 20_000;
/// How often a job reads and mends the comment before it leaves it to the others.
const MAX_ROUNDS: usize = 5;
/// Long enough for another job that read the comment before our write to make its own.
const TIME_TO_SETTLE: Duration = Duration::from_secs(1);

/// A comment of ours.
pub struct Posted {
    pub id: u64,
    pub body: String,
}

/// One pull request's comments. Writes are single attempts.
pub trait Comments {
    const MAX_BYTES: usize;

    fn patience(&self) -> &Patience;
    /// Those that this token wrote and that carry our marker, oldest first, as they are now.
    fn own(&self) -> Reply<Vec<Posted>>;
    /// Whether the pull request's head is still the one that was judged.
    fn is_current(&self) -> Reply<bool>;
    fn create(&self, body: &str) -> Reply<()>;
    fn edit(&self, id: u64, body: &str) -> Reply<()>;
    fn delete(&self, id: u64) -> Reply<()>;
    fn log_url(&self, job: &Job) -> Option<String>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Current,
    /// A newer head or a later run has the say.
    Outdated,
}

enum Step {
    Ended(Ending),
    CheckAfter(Duration),
}

/// Whether an outcome deserves a new comment, which notifies everyone.
pub fn is_news(outcome: &Outcome) -> bool {
    outcome.verdict != Verdict::Pass
        || outcome.rules.iter().any(|rule| matches!(rule.status, RuleStatus::Failed | RuleStatus::Waived))
        || outcome.tests.as_ref().is_ok_and(|tests| !tests.failing.is_empty() || !tests.suite_errors.is_empty())
        || outcome.risk.as_ref().is_ok_and(|risk| risk.level == RiskLevel::High)
        || outcome.comparison.as_ref().is_ok_and(|lost| !lost.removed.is_empty() || !lost.newly_skipped.is_empty())
        || outcome.preview.is_some()
}

/// Puts `entry` into the comment. Without `is_news`, only into one that exists.
#[tracing::instrument(name = "comment", skip_all)]
pub fn post(comments: &impl Comments, entry: &Entry, is_news: bool) -> Reply<Ending> {
    for _ in 0..MAX_ROUNDS {
        // Each try reads afresh, so neither a lost reply nor a long wait leads to a stale write.
        match comments.patience().retrying(|_| step(comments, entry, is_news))? {
            Step::Ended(ending) => return Ok(ending),
            Step::CheckAfter(pause) => thread::sleep(pause),
        }
    }
    Ok(Ending::Current)
}

fn step<C: Comments>(comments: &C, entry: &Entry, is_news: bool) -> Reply<Step> {
    let own = comments.own()?;
    let mut page = Page::parse(own.iter().map(|comment| comment.body.as_str()));
    if !page.add(entry.clone()) {
        return Ok(Step::Ended(Ending::Outdated));
    }
    let body = page.render(C::MAX_BYTES, |job| comments.log_url(job));
    let Some((oldest, duplicates)) = own.split_first() else {
        if !is_news {
            return Ok(Step::Ended(Ending::Current));
        }
        if !comments.is_current()? {
            return Ok(Step::Ended(Ending::Outdated));
        }
        comments.create(&body)?;
        return Ok(Step::CheckAfter(Duration::ZERO));
    };
    let differs = body != oldest.body;
    if differs {
        comments.edit(oldest.id, &body)?;
    }
    duplicates.iter().try_for_each(|duplicate| comments.delete(duplicate.id))?;
    Ok(if differs && page.is_shared() { Step::CheckAfter(TIME_TO_SETTLE) } else { Step::Ended(Ending::Current) })
}
