//! The labels and reviews that the policy asks for.

use http::Method;
use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_policy::Actions;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, READ_TOKEN, User, WRITE_TOKEN};
use super::members::Members;
use super::merge_request::{MergeData, MergeRequest};
use crate::host::network::Failure;

/// GitLab cannot ask a group, so its members are asked. A larger group would be a mailing list.
const MAX_ASKED_OF_A_GROUP: usize = 10;

/// <https://docs.gitlab.com/api/resource_label_events/#merge-requests>
#[derive(Deserialize)]
struct LabelEvent {
    action: String,
    user: Option<User>,
    label: Option<Value>,
}

pub struct Actor<'a> {
    pub api: &'a Api,
    pub members: &'a Members,
    pub request: &'a MergeRequest,
}

impl Actor<'_> {
    /// Gives a warning for each thing that could not be done.
    #[tracing::instrument(name = "actions", skip_all)]
    pub fn act(&self, actions: &Actions) -> Vec<String> {
        let Ok(live) = &self.request.live else { return Vec::new() };
        let mut problems = Vec::from_iter(self.set_labels(live, actions).err());
        let mut to_ask = Vec::new();
        for who in &actions.reviewers {
            match self.whom_to_ask(live, who.trim_start_matches('@')) {
                Ok(users) => to_ask.extend(users),
                Err(unknown) => problems.push(unknown),
            }
        }
        problems.extend(self.add_reviewers(&to_ask).err());
        problems.into_iter().map(|unknown| unknown.0).collect()
    }

    fn set_labels(&self, live: &MergeData, actions: &Actions) -> Known<()> {
        let (unfit, to_add): (Vec<&String>, Vec<&String>) =
            actions.labels.iter().filter(|label| !live.labels.contains(label)).partition(|label| label.contains(','));
        let to_remove =
            self.added_by_us(actions.ended_labels.iter().filter(|label| live.labels.contains(label)).collect())?;
        if !to_add.is_empty() || !to_remove.is_empty() {
            let change = json!({"add_labels": to_add.iter().join(","), "remove_labels": to_remove.iter().join(",")});
            self.update(&change, "change the labels")?;
        }
        match unfit.first() {
            Some(label) => {
                Err(Unknown::because(format!("cannot add the label `{label}`: on GitLab it may hold no comma")))
            }
            None => Ok(()),
        }
    }

    fn added_by_us<'l>(&self, mut labels: Vec<&'l String>) -> Known<Vec<&'l String>> {
        if labels.is_empty() {
            return Ok(labels);
        }
        let read =
            || Ok((self.api.list(&format!("{}/resource_label_events", self.request.route))?, self.api.account()?));
        let (events, own): (Vec<LabelEvent>, &User) =
            read().map_err(|failure: Failure| failure.explain("read who added the labels", READ_TOKEN))?;
        labels.retain(|name| {
            let adds_it = |event: &&LabelEvent| {
                event.action == "add" && event.label.as_ref().is_some_and(|label| label["name"] == **name)
            };
            events.iter().rfind(adds_it).and_then(|event| event.user.as_ref()).is_some_and(|user| user.id == own.id)
        });
        Ok(labels)
    }

    /// Nobody, once any of those whom `who` stands for has been asked or has approved.
    fn whom_to_ask(&self, live: &MergeData, who: &str) -> Known<Vec<User>> {
        let is_involved = |name: &str| {
            Known::Ok(live.reviewers.iter().flatten().any(|user| user.is(name)) || self.was_involved(name)?)
        };
        if is_involved(who)? {
            return Ok(Vec::new());
        }
        let mut users = self.members.named_by(self.api, who)?;
        users.retain(|user| user.id != live.author.id);
        for user in &users {
            if is_involved(&user.username)? {
                return Ok(Vec::new());
            }
        }
        users.truncate(MAX_ASKED_OF_A_GROUP);
        Ok(users)
    }

    /// GitLab records a request in a note such as "requested review from @ann and @bob".
    fn was_involved(&self, name: &str) -> Known<bool> {
        let names_them = |text: &str| {
            let mut mentions = text.split([' ', ',']).filter_map(|word| word.strip_prefix('@'));
            mentions.any(|mentioned| mentioned.eq_ignore_ascii_case(name))
        };
        let mut records = self.request.notes(self.api)?.iter().filter(|note| note.system);
        Ok(records.any(|note| {
            (note.body.starts_with("requested review from") && names_them(&note.body))
                || (note.is_approval() && note.author.is(name))
        }))
    }

    fn add_reviewers(&self, users: &[User]) -> Known<()> {
        if users.is_empty() {
            return Ok(());
        }
        // The list is replaced whole, so it is read again at the last moment.
        let now: MergeData =
            self.api.get(&self.request.route).map_err(|failure| failure.explain("read the reviewers", READ_TOKEN))?;
        // GitLab's free tier keeps only the first, who must be the one that a person chose.
        let ids = now.reviewers.iter().flatten().chain(users).map(|user| user.id).unique().collect_vec();
        self.update(&json!({"reviewer_ids": ids}), "request reviews")
    }

    /// <https://docs.gitlab.com/api/merge_requests/#update-mr>
    fn update(&self, change: &Value, action: &str) -> Known<()> {
        let updated = self.api.patience().retrying(|_| self.api.write(Method::PUT, &self.request.route, change));
        updated.map(drop).map_err(|failure| failure.explain(action, WRITE_TOKEN))
    }
}
