//! What a policy asks for on the pull request: labels and reviews.

use itertools::Itertools;

use super::expr::{Evaluator, Expr};
use super::facts::Who;
use super::{Actions, Facts, MAX_RULE_STEPS, Needs, Rule, RuleResult, RuleStatus};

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
