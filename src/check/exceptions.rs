//! Waivers and emergency overrides that were given for the current diff.

use super::comments::{self, Command};
use super::people::{People, is_for_current_diff, same_login};
use super::target::Target;
use crate::conversation::{Comment, Conversation};
use crate::git::Repo;
use crate::outcome::Override;
use crate::policy::facts::Waiver;
use crate::policy::{RuleResult, RuleStatus};

/// An author can grind out another commit that shares a shorter prefix.
const LEAST_ID_DIGITS: usize = 12;
/// Each may cost requests and a fetch, and anyone can comment.
const MOST_COMMANDS_PER_PERSON: usize = 20;
const MOST_COMMANDS: usize = 100;

/// The waivers for rules that did not pass. The policy decides whose count.
pub fn find_waivers(people: &People, rules: &[RuleResult], warnings: &mut Vec<String>) -> Vec<Waiver> {
    let is_unmet = |rule: &&RuleResult| matches!(rule.status, RuleStatus::Failed | RuleStatus::Unknown);
    let waivable: Vec<&str> = rules
        .iter()
        .filter(is_unmet)
        .filter(|rule| !rule.waivable_by.is_empty())
        .map(|rule| rule.id.as_str())
        .collect();
    let Some(conversation) = people.target.conversation().filter(|_| !waivable.is_empty()) else { return Vec::new() };
    let comments = read_comments(conversation, warnings);
    let mut waivers = Vec::new();
    for (comment, command) in
        newest_commands(&comments, |command| command.rule.is_some_and(|rule| waivable.contains(&rule)))
    {
        let rule = command.rule.unwrap_or_default();
        match objection(people.repo, people.target, comment, &command) {
            Some(why) => warnings.push(format!("{}'s waiver of {rule} does not count: {why}", comment.user)),
            None => waivers.push(Waiver {
                rule: rule.to_owned(),
                by: people.person(conversation, &comment.user),
                reason: command.reason.to_owned(),
            }),
        }
    }
    waivers
}

/// The newest override by one of `on_call`, each `@user` or `@org/team`. The author may give it.
pub fn find_override(repo: &Repo, target: &Target, on_call: &[String], warnings: &mut Vec<String>) -> Option<Override> {
    let conversation = target.conversation().filter(|_| !on_call.is_empty())?;
    let comments = read_comments(conversation, warnings);
    for (comment, command) in newest_commands(&comments, |command| command.rule.is_none()) {
        match off_call(conversation, on_call, &comment.user).or_else(|| objection(repo, target, comment, &command)) {
            Some(why) => warnings.push(format!("{}'s override does not count: {why}", comment.user)),
            None => return Some(Override { by: comment.user.clone(), reason: command.reason.to_owned() }),
        }
    }
    None
}

fn read_comments(conversation: &dyn Conversation, warnings: &mut Vec<String>) -> Vec<Comment> {
    conversation.comments().unwrap_or_else(|unknown| {
        warnings.push(format!("waivers and overrides were not read: {unknown}"));
        Vec::new()
    })
}

fn newest_commands(comments: &[Comment], wanted: impl Fn(&Command) -> bool) -> Vec<(&Comment, Command<'_>)> {
    let all = comments
        .iter()
        .rev()
        .flat_map(|comment| comments::parse(&comment.body).into_iter().map(move |command| (comment, command)));
    let mut kept: Vec<(&Comment, Command)> = Vec::new();
    for (comment, command) in all.filter(|(_, command)| wanted(command)) {
        let by_same_person = kept.iter().filter(|(other, _)| other.user == comment.user).count();
        if by_same_person < MOST_COMMANDS_PER_PERSON && kept.len() < MOST_COMMANDS {
            kept.push((comment, command));
        }
    }
    kept
}

fn off_call(conversation: &dyn Conversation, on_call: &[String], user: &str) -> Option<String> {
    let mut why = "they are not on call".to_owned();
    for name in on_call.iter().map(|name| name.trim().trim_start_matches('@')) {
        let is_named = if name.contains('/') {
            conversation.is_member(&name.to_lowercase(), user)
        } else {
            Ok(same_login(name, user))
        };
        match is_named {
            Ok(true) => return None,
            Ok(false) => {}
            Err(unknown) => why = unknown.0,
        }
    }
    Some(why)
}

fn objection(repo: &Repo, target: &Target, comment: &Comment, command: &Command) -> Option<String> {
    if comment.edited {
        return Some("the comment was edited; write a new one".into());
    }
    if comment.before_retarget {
        return Some("the target branch has changed since".into());
    }
    if command.commit.len() < LEAST_ID_DIGITS {
        return Some(format!("give at least {LEAST_ID_DIGITS} digits of the commit's id"));
    }
    match is_for_current_diff(repo, target, &command.commit) {
        Ok(true) => None,
        Ok(false) => Some("the diff has changed since".into()),
        Err(unknown) => Some(unknown.0),
    }
}
