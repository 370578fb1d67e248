//! Waivers and emergency overrides that were given for the current diff.

use itertools::Itertools;
use patchgate_git::Repo;
use patchgate_policy::facts::Waiver;
use patchgate_policy::{Policy, RuleResult, RuleStatus};

use super::comments::{self, Command};
use super::people::{JOB_ACCOUNT, People, is_for_current_diff, same_login};
use super::target::Target;
use crate::conversation::{Comment, Conversation};
use crate::outcome::Override;

/// An author can grind out another commit that shares a shorter prefix.
const LEAST_ID_DIGITS: usize = 12;
/// Each may cost a fetch.
const MOST_COMMANDS_PER_PERSON: usize = 20;
/// Each may cost a request, and anyone can comment.
const MOST_PEOPLE: usize = 100;

/// For each rule that did not pass, the newest waiver that counts.
pub fn find_waivers(
    people: &People,
    policy: &Policy,
    results: &[RuleResult],
    warnings: &mut Vec<String>,
) -> Vec<Waiver> {
    let is_waivable = |result: &RuleResult| {
        matches!(result.status, RuleStatus::Failed | RuleStatus::Unknown) && !result.waivable_by.is_empty()
    };
    let commands = results.iter().any(is_waivable).then(|| Commands::read(people.repo, people.target, warnings));
    let Some(commands) = commands.flatten() else { return Vec::new() };
    let conversation = commands.conversation;
    let mut waivers = Vec::new();
    for (result, rule) in results.iter().zip(policy.rules()).filter(|(result, _)| is_waivable(result)) {
        let unentitled = |user: &str| match conversation.pull_request() {
            Err(unknown) => Some(unknown.0),
            Ok(pull) if same_login(&pull.author, user) => Some("they are the author".to_owned()),
            Ok(_) => match rule.is_waivable_by(&people.person(conversation, user)) {
                Ok(may) => (!may).then(|| format!("only {} may waive it", result.waivable_by.join(" or "))),
                Err(unknown) => Some(unknown.0),
            },
        };
        let given = commands.newest_that_counts(Some(&result.id), unentitled, warnings);
        waivers.extend(given.map(|Override { by, reason }| Waiver {
            rule: result.id.clone(),
            by: people.person(conversation, &by),
            reason,
        }));
    }
    waivers
}

/// The newest override by one of `on_call`, each `@user` or `@org/team`. The author may give it.
pub fn find_override(repo: &Repo, target: &Target, on_call: &[String], warnings: &mut Vec<String>) -> Option<Override> {
    let conversation = target.conversation().filter(|_| !on_call.is_empty())?;
    Commands::read(repo, target, warnings)?.newest_that_counts(
        None,
        |user| off_call(conversation, on_call, user),
        warnings,
    )
}

/// The commands that a pull request's comments give.
struct Commands<'a> {
    repo: &'a Repo,
    target: &'a Target,
    conversation: &'a dyn Conversation,
    comments: Vec<Comment>,
}

impl<'a> Commands<'a> {
    fn read(repo: &'a Repo, target: &'a Target, warnings: &mut Vec<String>) -> Option<Self> {
        let conversation = target.conversation()?;
        let unread = |unknown| warnings.push(format!("waivers and overrides were not read: {unknown}"));
        let mut comments = conversation.comments().map_err(unread).ok()?;
        comments.retain(|comment| !comments::parse(&comment.body).is_empty());
        Some(Self { repo, target, conversation, comments })
    }

    /// Of those for `rule`, or with none the overrides. If none counts, it says why of each person's newest.
    fn newest_that_counts(
        &self,
        rule: Option<&str>,
        unentitled: impl Fn(&str) -> Option<String>,
        warnings: &mut Vec<String>,
    ) -> Option<Override> {
        let all = self
            .comments
            .iter()
            .rev()
            .flat_map(|comment| comments::parse(&comment.body).into_iter().map(move |command| (comment, command)));
        let wanted = all.filter(|(_, command)| command.rule.map(str::to_lowercase) == rule.map(str::to_lowercase));
        let wanted = wanted.collect_vec();
        let mut objections = Vec::new();
        for user in wanted.iter().map(|(comment, _)| &comment.user).unique().take(MOST_PEOPLE) {
            let mut why =
                self.conversation.is_job_account(user).then(|| JOB_ACCOUNT.to_owned()).or_else(|| unentitled(user));
            let most = if why.is_none() { MOST_COMMANDS_PER_PERSON } else { 0 };
            for (comment, command) in wanted.iter().filter(|(comment, _)| comment.user == *user).take(most) {
                let Some(objection) = objection(self.repo, self.target, comment, command) else {
                    return Some(Override { by: user.clone(), reason: command.reason.to_owned() });
                };
                why.get_or_insert(objection);
            }
            let what = rule.map_or_else(|| "override".to_owned(), |rule| format!("waiver of {rule}"));
            objections.extend(why.map(|why| format!("{user}'s {what} does not count: {why}")));
        }
        warnings.extend(objections);
        None
    }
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
    // The line that patchgate itself prints must not waive anything, whoever posts it.
    if command.reason.trim_matches(['<', '>']).eq_ignore_ascii_case("reason") {
        return Some("put a reason in place of REASON".into());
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
