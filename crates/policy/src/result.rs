//! What evaluating a policy gives.

use serde::{Deserialize, Serialize};

/// What a policy says of a change.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// What follows from the blocking rules that are not advisory.
    pub verdict: Verdict,
    /// Every rule's result, in the policy's order.
    pub rules: Vec<RuleResult>,
    /// What it asks for on the pull request.
    pub actions: Actions,
}

/// What should be done on the pull request. Doing it is up to the caller, and never changes the verdict.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Actions {
    /// The labels whose condition holds.
    pub labels: Vec<String>,
    /// The labels whose every condition is known to be false. Remove one only if you put it there.
    pub ended_labels: Vec<String>,
    /// Whom to ask for a review, as `@user` or `@org/team` in lower case.
    pub reviewers: Vec<String>,
}

impl Actions {
    /// Whether it adds no label and asks nobody.
    pub fn adds_nothing(&self) -> bool {
        self.labels.is_empty() && self.reviewers.is_empty()
    }
}

/// Whether a change may merge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No blocking rule stands in the way.
    Pass,
    /// A blocking rule needs a fact that is unknown.
    Undecided,
    /// A blocking rule failed.
    Blocked,
}

/// What a failed rule does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Stops the merge.
    #[default]
    Block,
    /// Shows a warning.
    Warn,
    /// Shows a note.
    Note,
}

/// How a rule came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleStatus {
    /// Its requirement holds.
    Passed,
    /// Its requirement does not hold.
    Failed,
    /// It does not apply to this change.
    Skipped,
    /// It needs a fact that is unknown.
    Unknown,
    /// It did not pass, and someone entitled let it go.
    Waived,
}

/// One rule's result, and why.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RuleResult {
    /// The rule's id.
    pub id: String,
    /// How it came out.
    pub status: RuleStatus,
    /// What its failure does.
    pub level: Level,
    /// It only says that it would block.
    pub advisory: bool,
    /// The rule's message, filled in; for an unknown, what is missing; for a waiver, who and why.
    pub message: Option<String>,
    /// The condition that decided.
    pub source: PolicyLine,
    /// The values that decided, as an expression and its value.
    pub values: Vec<(String, String)>,
    /// What would make it pass.
    pub unblock: Option<String>,
    /// Who may waive it.
    pub waivable_by: Vec<String>,
    /// The line that one of them can paste.
    pub waiver_line: Option<String>,
    /// Approvals alone would make it pass, with no new commit.
    pub waits_for_people: bool,
    /// The files or lines that break a rule that ranges over them.
    pub offenders: Vec<Offender>,
}

impl RuleResult {
    /// The verdict if this were the only rule.
    pub fn verdict(&self) -> Verdict {
        match self.status {
            _ if self.level != Level::Block || self.advisory => Verdict::Pass,
            RuleStatus::Failed => Verdict::Blocked,
            RuleStatus::Unknown => Verdict::Undecided,
            RuleStatus::Passed | RuleStatus::Skipped | RuleStatus::Waived => Verdict::Pass,
        }
    }
}

/// A condition's place in its policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PolicyLine {
    /// The policy file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The condition with its key, on one line.
    pub text: String,
}

/// A file or an added line that breaks a rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Offender {
    /// The file's path at the head.
    pub path: String,
    /// The line at the head, for a rule over lines.
    pub line: Option<u32>,
    /// The rule's message, filled in for this offender.
    pub message: Option<String>,
}
