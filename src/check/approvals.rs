//! The reviews that count, and the code owners who have yet to give one.

use std::collections::BTreeMap;

use itertools::Itertools;
use patchgate_core::words::some_of;
use patchgate_core::{Known, Unknown};
use patchgate_git::{Change, Snapshot};
use patchgate_policy::facts;
use patchgate_policy::facts::Person;

use super::codeowners::{CodeOwners, Owner, Requirement};
use super::people::{JOB_ACCOUNT, People, same_login, unattached, why_outdated};
use super::target::Setting;
use crate::conversation::{Conversation, Review, ReviewState, Role};

pub struct Approvals {
    pub facts: facts::Approvals,
    /// Whose approval is missing for which files, in words.
    pub missing_owners: Vec<String>,
}

impl Approvals {
    pub fn logins(&self) -> Vec<String> {
        self.facts.users.iter().map(|person| person.login.clone()).collect()
    }
}

#[tracing::instrument(name = "approvals", skip_all)]
pub fn gather(people: &People, change: &Change, trusted: &Snapshot, warnings: &mut Vec<String>) -> Known<Approvals> {
    let mut facts = match &people.target.setting {
        _ if !people.needs.approvals() => return Err(Unknown::because("no rule reads approvals")),
        Setting::Unattached => return Err(unattached()),
        Setting::Laptop { .. } => facts::Approvals::default(),
        Setting::PullRequest(conversation) => reviews_that_count(people, conversation.as_ref(), warnings)?,
    };
    let mut missing_owners = Vec::new();
    if people.needs.codeowners() {
        facts.awaiting_owners =
            awaiting_owners(people.target.conversation(), &facts.users, change, trusted, &mut missing_owners);
    }
    Ok(Approvals { facts, missing_owners })
}

fn reviews_that_count(
    people: &People,
    conversation: &dyn Conversation,
    warnings: &mut Vec<String>,
) -> Known<facts::Approvals> {
    let author = conversation.pull_request()?.author;
    let latest: BTreeMap<String, Review> =
        conversation.reviews()?.into_iter().map(|review| (review.user.to_lowercase(), review)).collect();
    let mut approvals = facts::Approvals::default();
    for Review { user, state, commit, at } in latest.into_values() {
        if state == ReviewState::Dismissed || same_login(&user, &author) {
            continue;
        }
        let role = conversation.role(&user)?;
        if state == ReviewState::ChangesRequested {
            approvals.changes_requested_by.extend((role >= Role::Write).then_some(user));
            continue;
        }
        let objection = match commit.zip(at) {
            _ if role < Role::Write => Some("they have no write access".to_owned()),
            _ if conversation.is_job_account(&user)? => Some(JOB_ACCOUNT.to_owned()),
            None => Some("it is older than the diff".to_owned()),
            Some((commit, time)) => {
                let target_then = conversation.target_at(time)?;
                why_outdated(people.repo, people.target, &commit, target_then).unwrap_or_else(|unknown| Some(unknown.0))
            }
        };
        match objection {
            Some(why) => warnings.push(format!("{user}'s approval does not count: {why}")),
            None => approvals.users.push(Person { role: Ok(role), ..people.person(conversation, &user) }),
        }
    }
    Ok(approvals)
}

/// The touched paths, under both names, that lack their owners' approval.
fn awaiting_owners(
    conversation: Option<&dyn Conversation>,
    approvers: &[Person],
    change: &Change,
    trusted: &Snapshot,
    missing: &mut Vec<String>,
) -> Known<Vec<String>> {
    let owners = CodeOwners::read(trusted, conversation.map(Conversation::platform))?
        .ok_or_else(|| Unknown::because("the default branch has no CODEOWNERS file"))?;
    let mut needed: BTreeMap<Requirement, Vec<&str>> = BTreeMap::new();
    for file in &change.files {
        for path in file.old_path.iter().chain([&file.path]) {
            let requirements = owners.requirements(path, file.content.may_be_folder());
            requirements.for_each(|requirement| needed.entry(requirement).or_default().push(path));
        }
    }
    let (mut awaiting, mut doubt) = (Vec::new(), None);
    for (requirement, paths) in needed {
        match conversation.map_or(Ok(false), |conversation| is_met(requirement, approvers, conversation)) {
            Ok(true) => {}
            Ok(false) => {
                let several =
                    if requirement.approvals > 1 { format!("{} of ", requirement.approvals) } else { String::new() };
                missing.push(format!("{several}{} for {}", requirement.owners.iter().join(" or "), some_of(&paths, 2)));
                awaiting.extend(paths);
            }
            Err(unknown) => doubt = Some(unknown),
        }
    }
    match doubt {
        Some(unknown) => Err(unknown),
        None => Ok(awaiting.into_iter().sorted().dedup().map(str::to_owned).collect()),
    }
}

fn is_met(requirement: Requirement, approvers: &[Person], conversation: &dyn Conversation) -> Known<bool> {
    let (mut approvals, mut doubts) = (0, Vec::new());
    for approver in approvers {
        match is_among(requirement, approver, conversation) {
            Ok(is_owner) => approvals += usize::from(is_owner),
            Err(unknown) => doubts.push(unknown),
        }
    }
    let is_met = approvals >= requirement.approvals;
    let could_be_met = approvals + doubts.len() >= requirement.approvals;
    match doubts.pop() {
        Some(unknown) if could_be_met && !is_met => Err(unknown),
        _ => Ok(is_met),
    }
}

fn is_among(requirement: Requirement, person: &Person, conversation: &dyn Conversation) -> Known<bool> {
    let mut so_far = Ok(false);
    // Owners named outright come first: they cost no request.
    for owner in requirement.owners.iter().sorted() {
        match is_owner(owner, person, conversation) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(unknown) => so_far = Err(unknown),
        }
    }
    so_far
}

fn is_owner(owner: &Owner, person: &Person, conversation: &dyn Conversation) -> Known<bool> {
    match owner {
        Owner::User(login) => Ok(same_login(login, &person.login)),
        Owner::UserOrTeam(login) if same_login(login, &person.login) => Ok(true),
        Owner::Team(team) | Owner::UserOrTeam(team) => conversation.is_member(&team.to_lowercase(), &person.login),
        Owner::Role(role) => Ok(person.role.clone()? == *role),
        Owner::Email(address) => Err(Unknown::because(format_args!(
            "CODEOWNERS names {address}, and the host does not say whose address that is; use their login"
        ))),
    }
}
