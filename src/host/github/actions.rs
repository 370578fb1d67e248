//! The labels and reviews that the policy asks for.

use octocrab::Octocrab;
use patchgate_core::{Known, Unknown};
use patchgate_policy::Actions;

use super::api::{Api, User};
use super::pull::{Pull, READ_PULLS};
use super::repository::Repository;
use super::timeline::{LABELED, REVIEW_REQUESTED, TimelineEvent};
use crate::host::network::{Reply, none_if_missing};

const WRITE_PULLS: &str = "a token with `pull-requests: write`";
const ASK_TEAMS: &str = "a token with `pull-requests: write` and the organization's `members: read`";

impl Repository {
    /// Gives a warning for each thing that could not be done.
    #[tracing::instrument(name = "actions", skip_all)]
    pub fn act(&self, pull: &Pull, actions: &Actions) -> Vec<String> {
        let mut results = vec![self.add_labels(pull, &actions.labels)];
        results.extend(actions.ended_labels.iter().map(|label| self.remove_own_label(pull, label)));
        results.extend(actions.reviewers.iter().map(|who| self.request_review(pull, who.trim_start_matches('@'))));
        results.into_iter().filter_map(Result::err).map(|unknown| unknown.0).collect()
    }

    fn add_labels(&self, pull: &Pull, wanted: &[String]) -> Known<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let present = pull.facts()?.labels;
        let missing: Vec<String> = wanted.iter().filter(|label| !has_label(&present, label)).cloned().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let add =
            async |crab: &Octocrab| crab.issues(&self.owner, &self.name).add_labels(pull.data.number, &missing).await;
        let added = self.api.patience().retrying(|_| self.api.write(add));
        added.map(drop).map_err(|failure| failure.explain("add labels", WRITE_PULLS))
    }

    /// A label that someone else put there stays.
    fn remove_own_label(&self, pull: &Pull, label: &str) -> Known<()> {
        if !has_label(&pull.facts()?.labels, label) {
            return Ok(());
        }
        let is_of_label =
            |event: &&TimelineEvent| event.label.as_ref().is_some_and(|added| added.name.eq_ignore_ascii_case(label));
        let last_added = pull.events(self, &[LABELED])?.into_iter().rfind(is_of_label);
        let Some(added_by) = last_added.and_then(|event| event.actor.as_ref()) else { return Ok(()) };
        if added_by.login != self.account().map_err(|failure| failure.explain("tell whose the token is", READ_PULLS))? {
            return Ok(());
        }
        let remove =
            async |crab: &Octocrab| crab.issues(&self.owner, &self.name).remove_label(pull.data.number, label).await;
        let removed = self.api.patience().retrying(|_| none_if_missing(self.api.write(remove)));
        removed.map(drop).map_err(|failure| failure.explain(format_args!("remove the label {label}"), WRITE_PULLS))
    }

    /// One at a time, since GitHub refuses a whole request for one name that it will not ask.
    fn request_review(&self, pull: &Pull, who: &str) -> Known<()> {
        let action = format!("ask {who} for a review");
        let Some((_organization, team)) = who.split_once('/') else {
            if self.needs_no_request(pull, who)? {
                return Ok(());
            }
            return self.ask(&self.api, pull, &[who], &[]).map_err(|failure| failure.explain(action, WRITE_PULLS));
        };
        let is_for_team = |event: &&TimelineEvent| {
            event.requested_team.as_ref().is_some_and(|asked| asked.slug.eq_ignore_ascii_case(team))
        };
        if pull.events(self, &[REVIEW_REQUESTED])?.iter().any(is_for_team) {
            return Ok(());
        }
        // `GITHUB_TOKEN` cannot see teams.
        let asked = match (self.ask(&self.api, pull, &[], &[team]), &self.teams_api) {
            (Err(_), Some(teams_api)) => self.ask(teams_api, pull, &[], &[team]),
            (asked, _) => asked,
        };
        asked.map_err(|failure| Unknown::because(format!("cannot {action}: {failure}; it needs {ASK_TEAMS}")))
    }

    /// Whether `user` is the author, has ever been asked, or has reviewed unasked.
    fn needs_no_request(&self, pull: &Pull, user: &str) -> Known<bool> {
        let is_them = |account: &Option<User>| account.as_ref().is_some_and(|it| it.login.eq_ignore_ascii_case(user));
        Ok(is_them(&pull.data.user)
            || pull.events(self, &[REVIEW_REQUESTED])?.iter().any(|event| is_them(&event.requested_reviewer))
            || pull.reviews(self)?.iter().any(|review| is_them(&review.user) && review.state != "COMMENTED"))
    }

    /// Asking again while a request is open changes nothing, so it is safe to try again.
    fn ask(&self, api: &Api, pull: &Pull, users: &[&str], teams: &[&str]) -> Reply<()> {
        let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect::<Vec<_>>();
        let request = async |crab: &Octocrab| {
            crab.pulls(&self.owner, &self.name).request_reviews(pull.data.number, owned(users), owned(teams)).await
        };
        api.patience().retrying(|_| api.write(request)).map(drop)
    }
}

/// GitHub ignores the case of a label.
fn has_label(labels: &[String], wanted: &str) -> bool {
    labels.iter().any(|label| label.to_lowercase() == wanted.to_lowercase())
}
