//! What a policy asks for on the pull request: labels and reviews.

use itertools::Itertools;
use serde::Serialize;

use super::expr::{Evaluator, Expr};
use super::facts::Who;
use super::{Facts, MAX_RULE_STEPS, Needs, Rule, RuleResult, RuleStatus};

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

/// One entry of `actions`.
#[derive(Debug, Clone)]
pub(crate) struct Action {
    pub when: Expr,
    pub labels: Vec<String>,
    pub reviewers: Vec<Who>,
    pub needs: Needs,
}

/// `results` are those of `rules`. An unknown condition neither starts nor ends anything.
pub(crate) fn plan(actions: &[Action], rules: &[Rule], results: &[RuleResult], facts: &Facts) -> Actions {
    let (mut labels, mut ended, mut in_doubt) = (Vec::new(), Vec::new(), Vec::new());
    let mut reviewers: Vec<&Who> = Vec::new();
    for action in actions {
        match Evaluator::new(facts, None, MAX_RULE_STEPS / actions.len()).test(&action.when) {
            Ok(true) => {
                labels.extend(&action.labels);
                reviewers.extend(&action.reviewers);
            }
            Ok(false) => ended.extend(&action.labels),
            Err(_) => in_doubt.extend(&action.labels),
        }
    }
    for (rule, result) in rules.iter().zip(results) {
        if result.status == RuleStatus::Failed {
            reviewers.extend(rule.reviewers.iter().filter(|who| !has_approved(who, facts)));
        }
    }
    // GitHub ignores the case of a label.
    ended.retain(|label| !labels.iter().chain(&in_doubt).any(|other| other.eq_ignore_ascii_case(label)));
    reviewers.retain(|who| !is_author(who, facts));
    let once_each =
        |labels: Vec<&String>| labels.into_iter().unique_by(|label| label.to_lowercase()).cloned().collect();
    Actions {
        labels: once_each(labels),
        ended_labels: once_each(ended),
        reviewers: reviewers.into_iter().map(Who::to_string).unique().collect(),
    }
}

fn has_approved(who: &Who, facts: &Facts) -> bool {
    facts.approvals.iter().flat_map(|approvals| &approvals.users).any(|user| who.includes(user) == Ok(true))
}

fn is_author(who: &Who, facts: &Facts) -> bool {
    matches!(who, Who::User(_)) && facts.pr.author.as_ref().is_ok_and(|author| who.includes(author) == Ok(true))
}
