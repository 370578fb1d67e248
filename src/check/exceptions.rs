//! Waivers and emergency overrides that were given for the current diff.

use itertools::Itertools;
use patchgate_core::Known;
use patchgate_git::Repo;
use patchgate_policy::facts::Waiver;
use patchgate_policy::{Policy, RuleResult, RuleStatus};

use super::comments::{self, Command};
use super::people::{JOB_ACCOUNT, People, same_login, why_outdated};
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
        let given = self.given_for(rule);
        let what = rule.map_or_else(|| "override".to_owned(), |rule| format!("waiver of {rule}"));
        let mut objections = Vec::new();
        for user in given.iter().map(|given| &given.comment.user).unique().take(MOST_PEOPLE) {
            let mut why_not = unentitled(user).or_else(|| self.as_job_account(user));
            if why_not.is_none() {
                for given in given.iter().filter(|given| given.comment.user == *user).take(MOST_COMMANDS_PER_PERSON) {
                    match self.objection(given).unwrap_or_else(|unknown| Some(unknown.0)) {
                        None => return Some(Override { by: user.clone(), reason: given.command.reason.to_owned() }),
                        Some(objection) => why_not.get_or_insert(objection),
                    };
                }
            }
            objections.extend(why_not.map(|why| format!("{user}'s {what} does not count: {why}")));
        }
        warnings.extend(objections);
        None
    }

    /// Newest first.
    fn given_for(&self, rule: Option<&str>) -> Vec<Given<'_>> {
        let mut all = Vec::new();
        for comment in self.comments.iter().rev() {
            all.extend(comments::parse(&comment.body).into_iter().map(|command| Given { comment, command }));
        }
        all.retain(|given| given.command.rule.map(str::to_lowercase) == rule.map(str::to_lowercase));
        all
    }

    fn as_job_account(&self, user: &str) -> Option<String> {
        match self.conversation.is_job_account(user) {
            Ok(is_job_account) => is_job_account.then(|| JOB_ACCOUNT.to_owned()),
            Err(unknown) => Some(unknown.0),
        }
    }

    fn objection(&self, Given { comment, command }: &Given) -> Known<Option<String>> {
        if comment.may_be_edited && self.conversation.is_edited(comment)? {
            return Ok(Some("the comment was edited; write a new one".into()));
        }
        // The line that patchgate itself prints must not waive anything, whoever posts it.
        if command.reason.trim_matches(['<', '>']).eq_ignore_ascii_case("reason") {
            return Ok(Some("put a reason in place of REASON".into()));
        }
        if command.commit.len() < LEAST_ID_DIGITS {
            return Ok(Some(format!("give at least {LEAST_ID_DIGITS} digits of the commit's id")));
        }
        why_outdated(self.repo, self.target, &command.commit, self.conversation.target_at(comment.at)?)
    }
}

/// A command, and the comment that gave it.
struct Given<'a> {
    comment: &'a Comment,
    command: Command<'a>,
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
