//! Reviews, comments, roles and teams on GitHub.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_git::parse_id;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Repository;
use super::api::User;
use super::pull::{Pull, READ_PULLS};
use crate::conversation::{Comment, Conversation, Platform, PullRequest, Review, ReviewState, Role};
use crate::host::checkout::Checkout;
use crate::host::comment::is_marked;
use crate::host::rest::{PAGE_SIZE, Rest, segment};

const READ_TEAMS: &str = "a token with the organization's `members: read` permission in PATCHGATE_TEAMS_TOKEN";
const RETARGET_EVENTS: [&str; 2] = ["base_ref_changed", "automatic_base_change_succeeded"];
/// GitHub lists no more of a pull request's commits.
const MAX_LISTED_COMMITS: usize = 250;
/// The account that signs commits made through GitHub itself.
const WEB_COMMITTER: &str = "web-flow";
const ACTIONS_BOT: &str = "github-actions[bot]";
const EDITS_QUERY: &str = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequestReview { id lastEditedAt } } }";

pub struct PullConversation {
    repository: Rc<Repository>,
    pull: Rc<Pull>,
    checkout: Rc<Checkout>,
    reviews: OnceCell<Known<Vec<ReviewData>>>,
    timeline: OnceCell<Known<Vec<TimelineEvent>>>,
    comments: OnceCell<Known<Vec<Comment>>>,
    collaborators: OnceCell<Vec<Collaborator>>,
    roles: RefCell<HashMap<String, Known<Role>>>,
    members: RefCell<HashMap<(String, String), Known<bool>>>,
}

#[derive(Deserialize)]
struct ReviewData {
    #[serde(default)]
    node_id: String,
    user: Option<User>,
    state: String,
    body: Option<String>,
    commit_id: Option<String>,
    submitted_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct TimelineEvent {
    event: Option<String>,
    user: Option<User>,
    body: Option<String>,
    created_at: Option<DateTime<Utc>>,
    updated_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct Collaborator {
    login: String,
    role_name: Option<String>,
}

impl PullConversation {
    pub fn new(repository: &Rc<Repository>, pull: &Rc<Pull>, checkout: &Rc<Checkout>) -> Self {
        Self {
            repository: Rc::clone(repository),
            pull: Rc::clone(pull),
            checkout: Rc::clone(checkout),
            reviews: OnceCell::new(),
            timeline: OnceCell::new(),
            comments: OnceCell::new(),
            collaborators: OnceCell::new(),
            roles: RefCell::default(),
            members: RefCell::default(),
        }
    }

    fn list<T: for<'de> Deserialize<'de>>(&self, kind: &str, what: &str) -> Known<Vec<T>> {
        let route = self.repository.route(format_args!("{kind}/{}/{what}", self.pull.data.number));
        let found = self.repository.api.list(&route);
        found.map_err(|failure| failure.explain(format_args!("read the pull request's {what}"), READ_PULLS))
    }

    fn submitted_reviews(&self) -> Known<impl Iterator<Item = (&User, &ReviewData)>> {
        let all = self.reviews.get_or_init(|| self.list("pulls", "reviews")).as_ref().map_err(Unknown::clone)?;
        Ok(all.iter().filter(|review| review.state != "PENDING").filter_map(|r| Some((r.user.as_ref()?, r))))
    }

    fn events(&self, names: &[&str]) -> Known<Vec<&TimelineEvent>> {
        let all = self.timeline.get_or_init(|| self.list("issues", "timeline")).as_ref().map_err(Unknown::clone)?;
        Ok(all.iter().filter(|event| event.event.as_deref().is_some_and(|name| names.contains(&name))).collect())
    }

    /// Times are in whole seconds, so a tie counts as before.
    fn is_before_retarget(&self, time: Option<DateTime<Utc>>) -> Known<bool> {
        Ok(self.events(&RETARGET_EVENTS)?.iter().any(|retarget| time <= retarget.created_at))
    }

    fn read_comments(&self) -> Known<Vec<Comment>> {
        let mut written = Vec::new();
        if self.pull.data.comments != Some(0) {
            let events = self.events(&["commented"])?.into_iter();
            written.extend(events.filter_map(|event| {
                Some((
                    event.created_at,
                    event.user.as_ref()?,
                    event.body.as_ref()?,
                    event.updated_at != event.created_at,
                ))
            }));
        }
        let reviews = self.submitted_reviews()?.filter(|(_, review)| review.state != "DISMISSED");
        let reviews = reviews.filter_map(|(user, review)| Some((user, review, review.body.as_ref()?)));
        // Only a review that speaks to us is worth the request that tells whether it was edited.
        let reviews = reviews.filter(|(.., body)| body.to_lowercase().contains("patchgate")).collect_vec();
        let unedited = self.unedited(reviews.iter().map(|(_, review, _)| review.node_id.as_str()).collect())?;
        for (user, review, body) in reviews {
            written.push((review.submitted_at, user, body, !unedited.contains(&review.node_id)));
        }
        written.sort_by_key(|(time, ..)| *time);
        // Our own comment shows the line that waives a rule, and may be posted with a person's token.
        let by_people = written.into_iter().filter(|(_, _, body, _)| !is_marked(body));
        by_people
            .map(|(time, user, body, edited)| {
                let before_retarget = self.is_before_retarget(time)?;
                Ok(Comment { user: user.login.clone(), body: body.clone(), edited, before_retarget })
            })
            .collect()
    }

    /// The REST API does not say whether a review's text was edited.
    fn unedited(&self, reviews: Vec<&str>) -> Known<Vec<String>> {
        let mut unedited = Vec::new();
        for ids in reviews.chunks(PAGE_SIZE) {
            let reply = self.repository.query(EDITS_QUERY, &json!({"ids": ids}));
            let reply = reply.map_err(|failure| failure.explain("tell whether a review was edited", READ_PULLS))?;
            let nodes = reply["nodes"].as_array().into_iter().flatten();
            let nodes = nodes.filter(|node| node.get("lastEditedAt") == Some(&Value::Null));
            unedited.extend(nodes.filter_map(|node| node["id"].as_str().map(str::to_owned)));
        }
        Ok(unedited)
    }

    fn read_role(&self, user: &str) -> Known<Role> {
        let Repository { api, .. } = self.repository.as_ref();
        // One page of collaborators usually answers for every reviewer at once.
        let reviews = self.reviews.get().into_iter().flatten().flatten().filter(|review| review.state != "COMMENTED");
        if reviews.filter_map(|review| Some(&review.user.as_ref()?.login)).unique().count() > 1 {
            let route = self.repository.route(format_args!("collaborators?per_page={PAGE_SIZE}"));
            let listed = self.collaborators.get_or_init(|| api.get(&route).unwrap_or_default());
            let listed = listed.iter().find(|collaborator| collaborator.login.eq_ignore_ascii_case(user));
            if let Some(role) = listed.and_then(|collaborator| role_named(collaborator.role_name.as_deref()?)) {
                return Ok(role);
            }
        }
        let found =
            api.find::<Value>(&self.repository.route(format_args!("collaborators/{}/permission", segment(user))));
        let found = found.map_err(|failure| {
            failure.explain(format_args!("read the role of {user}"), "a token with `metadata: read`")
        })?;
        // A custom role has a name of its own, and the permission of the role that it extends.
        let named = |field: &str| role_named(found.as_ref()?[field].as_str()?);
        Ok(named("role_name").or_else(|| named("permission")).unwrap_or(Role::None))
    }

    fn read_membership(&self, team: &str, user: &str) -> Known<bool> {
        let api = self.repository.teams_api.as_ref().unwrap_or(&self.repository.api);
        let Some((organization, slug)) = team.trim_start_matches('@').split_once('/') else { return Ok(false) };
        let route = format!("/orgs/{}/teams/{}", segment(organization), segment(slug));
        let read = || match api.find::<Value>(&format!("{route}/memberships/{}", segment(user)))? {
            Some(membership) => Ok(membership["state"] == "active"),
            // A team that the token cannot see gives the same 404 as someone who is not in it.
            None => api.get::<Value>(&route).map(|_| false),
        };
        read().map_err(|failure| failure.explain(format_args!("read the team {team}"), READ_TEAMS))
    }
}

impl Conversation for PullConversation {
    fn platform(&self) -> Platform {
        Platform::GitHub
    }

    fn pull_request(&self) -> Known<PullRequest> {
        self.pull.facts()
    }

    fn reviews(&self) -> Known<Vec<Review>> {
        let mut reviews = Vec::new();
        for (user, review) in self.submitted_reviews()? {
            let state = match review.state.as_str() {
                "APPROVED" => ReviewState::Approved,
                "CHANGES_REQUESTED" => ReviewState::ChangesRequested,
                "DISMISSED" => ReviewState::Dismissed,
                _ => continue,
            };
            let lapsed = state == ReviewState::Approved && self.is_before_retarget(review.submitted_at)?;
            reviews.push(Review {
                user: user.login.clone(),
                state,
                commit: review.commit_id.clone().filter(|_| !lapsed),
            });
        }
        Ok(reviews)
    }

    fn comments(&self) -> Known<Vec<Comment>> {
        self.comments.get_or_init(|| self.read_comments()).clone()
    }

    fn contributors(&self) -> Known<Vec<Option<String>>> {
        let commits: Vec<Value> = self.list("pulls", "commits")?;
        // A signature vouches for the committer, and for the author only if GitHub made the commit.
        let vouched = |commit: &Value| {
            let committer = commit["committer"]["login"].as_str()?;
            let writer = if committer == WEB_COMMITTER { commit["author"]["login"].as_str()? } else { committer };
            (commit["commit"]["verification"]["verified"] == true).then(|| writer.to_owned())
        };
        let head = self.pull.head.to_string();
        let is_whole =
            commits.len() < MAX_LISTED_COMMITS && commits.iter().any(|commit| commit["sha"] == head.as_str());
        Ok(commits.iter().map(vouched).chain((!is_whole).then_some(None)).collect())
    }

    fn role(&self, user: &str) -> Known<Role> {
        self.roles.borrow_mut().entry(user.to_lowercase()).or_insert_with(|| self.read_role(user)).clone()
    }

    fn is_member(&self, team: &str, user: &str) -> Known<bool> {
        let key = (team.to_lowercase(), user.to_lowercase());
        self.members.borrow_mut().entry(key).or_insert_with(|| self.read_membership(team, user)).clone()
    }

    fn is_job_account(&self, user: &str) -> bool {
        user == ACTIONS_BOT
    }

    fn fetch_commit(&self, id: &str) -> Known<()> {
        let route = || self.repository.route(format_args!("commits/{}?per_page=1", segment(id)));
        let whole =
            parse_id(id).or_else(|| parse_id(self.repository.api.get::<Value>(&route()).ok()?["sha"].as_str()?));
        self.checkout.fetch_commit(whole.ok_or_else(|| Unknown::because(format!("GitHub has no commit {id}")))?)
    }
}

fn role_named(name: &str) -> Option<Role> {
    serde_json::from_value(name.into()).ok()
}
