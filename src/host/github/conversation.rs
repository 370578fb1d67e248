//! Reviews, comments, roles and teams on GitHub.

use std::cell::OnceCell;
use std::rc::Rc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_git::parse_id;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::User;
use super::pull::{Pull, READ_PULLS};
use super::repository::Repository;
use super::timeline::{COMMENTED, RETARGETS, TARGET_FORCE_PUSHED};
use crate::conversation::{Comment, Conversation, Platform, PullRequest, Review, ReviewState, Role, TargetThen};
use crate::host::checkout::Checkout;
use crate::host::comment::is_marked;
use crate::host::memo::Memo;
use crate::host::network::{Failure, MAX_PAGES, PAGE_SIZE, Reply, none_if_missing, segment};
use crate::host::remarks::Mark;

const READ_TEAMS: &str = "a token with the organization's `members: read` permission in PATCHGATE_TEAMS_TOKEN";
/// <https://docs.github.com/en/rest/pulls/pulls#list-commits-on-a-pull-request>
const MAX_LISTED_COMMITS: usize = 250;
/// The account that signs commits made through GitHub itself.
const WEB_COMMITTER: &str = "web-flow";
const ACTIONS_BOT: &str = "github-actions[bot]";
/// How an App's token starts, as `GITHUB_TOKEN` does.
/// <https://docs.github.com/en/authentication/keeping-your-account-and-data-secure/about-authentication-to-github#githubs-token-formats>
const APP_TOKEN_PREFIX: &str = "ghs_";
/// The REST API does not say whether a review's text was edited.
const EDIT_QUERY: &str = "query($id: ID!) { node(id: $id) { ... on Comment { lastEditedAt } } }";
/// Nor does it say what a force push replaced.
const FORCE_PUSH_QUERY: &str =
    "query($id: ID!) { node(id: $id) { ... on BaseRefForcePushedEvent { beforeCommit { oid } } } }";

const THREADS_QUERY: &str = "query($owner: String!, $name: String!, $pull: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $pull) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { isResolved comments(first: 1) { nodes { body viewerDidAuthor } } } } } } }";

pub struct PullConversation {
    repository: Rc<Repository>,
    pull: Rc<Pull>,
    checkout: Rc<Checkout>,
    collaborators: OnceCell<Vec<Collaborator>>,
    roles: Memo<Known<Role>>,
    members: Memo<Known<bool>>,
    nodes: Memo<Reply<Value>>,
}

#[derive(Deserialize)]
struct Collaborator {
    login: String,
    role_name: Option<String>,
}

#[derive(Deserialize)]
struct CommitData {
    sha: String,
    author: Option<Value>,
    committer: Option<Value>,
    commit: Value,
}

impl CommitData {
    /// A signature vouches for the committer, and for the author only if GitHub made the commit.
    fn vouched_writer(&self) -> Option<String> {
        let login = |account: &Option<Value>| Some(User::deserialize(account.as_ref()?).ok()?.login);
        if self.commit["verification"]["verified"] != true {
            return None;
        }
        let committer = login(&self.committer)?;
        if committer == WEB_COMMITTER { login(&self.author) } else { Some(committer) }
    }
}

impl PullConversation {
    pub fn new(repository: &Rc<Repository>, pull: &Rc<Pull>, checkout: &Rc<Checkout>) -> Self {
        Self {
            repository: Rc::clone(repository),
            pull: Rc::clone(pull),
            checkout: Rc::clone(checkout),
            collaborators: OnceCell::new(),
            roles: Memo::default(),
            members: Memo::default(),
            nodes: Memo::default(),
        }
    }

    fn plain_comments(&self) -> Known<Vec<Comment>> {
        if self.pull.data.comments == Some(0) {
            return Ok(Vec::new());
        }
        let events = self.pull.events(&self.repository, &[COMMENTED])?;
        let comments = events.into_iter().filter_map(|event| {
            Some(Comment {
                id: event.node_id.clone().unwrap_or_default(),
                user: event.user.as_ref()?.login.clone(),
                body: event.body.clone()?,
                at: event.created_at?,
                may_be_edited: event.updated_at != event.created_at,
            })
        });
        Ok(comments.collect())
    }

    fn review_texts(&self) -> Known<Vec<Comment>> {
        let standing = self.pull.reviews(&self.repository)?.iter().filter(|review| review.state != "DISMISSED");
        let texts = standing.filter_map(|review| {
            Some(Comment {
                id: review.node_id.clone(),
                user: review.user.as_ref()?.login.clone(),
                body: review.body.clone()?,
                at: review.submitted_at?,
                may_be_edited: true,
            })
        });
        Ok(texts.collect())
    }

    /// What `query` says of the GraphQL node with this id.
    fn node(&self, query: &str, id: &str) -> Reply<Value> {
        self.nodes
            .get_or(id.to_owned(), || Ok(self.repository.graphql.query(query, &json!({"id": id}))?["node"].clone()))
    }

    /// With several reviewers, one page of collaborators usually answers for them all at once.
    fn listed_role(&self, user: &str) -> Option<Role> {
        let verdicts = self.pull.reviews_if_read().iter().filter(|review| review.state != "COMMENTED");
        let reviewers = verdicts.filter_map(|review| Some(&review.user.as_ref()?.login)).unique();
        if reviewers.count() < 2 {
            return None;
        }
        let route = self.repository.route(format_args!("collaborators?per_page={PAGE_SIZE}"));
        let listed = self.collaborators.get_or_init(|| self.repository.api.get(&route).unwrap_or_default());
        let collaborator = listed.iter().find(|collaborator| collaborator.login.eq_ignore_ascii_case(user))?;
        role_named(collaborator.role_name.as_deref()?)
    }

    fn read_role(&self, user: &str) -> Reply<Role> {
        if let Some(role) = self.listed_role(user) {
            return Ok(role);
        }
        let route = self.repository.route(format_args!("collaborators/{}/permission", segment(user)));
        let Some(found) = none_if_missing(self.repository.api.get::<Value>(&route))? else { return Ok(Role::None) };
        // A custom role has a name of its own, and the permission of the role that it extends.
        let named = |field: &str| role_named(found[field].as_str()?);
        Ok(named("role_name").or_else(|| named("permission")).unwrap_or(Role::None))
    }

    fn count_unresolved(&self) -> Reply<usize> {
        let Repository { owner, name, graphql, .. } = self.repository.as_ref();
        let is_ours = |thread: &Value| {
            let first = &thread["comments"]["nodes"][0];
            first["viewerDidAuthor"] == true && first["body"].as_str().and_then(Mark::of).is_some()
        };
        let (mut unresolved, mut after) = (0, Value::Null);
        for _ in 0..MAX_PAGES {
            let variables = json!({"owner": owner, "name": name, "pull": self.pull.data.number, "after": after});
            let data = graphql.query(THREADS_QUERY, &variables)?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let threads = page["nodes"].as_array().ok_or_else(|| Failure::unexpected_reply("it lists no threads"))?;
            unresolved += threads.iter().filter(|thread| thread["isResolved"] != true && !is_ours(thread)).count();
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(unresolved);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(Failure::too_many_pages())
    }

    fn read_membership(&self, team: &str, user: &str) -> Reply<bool> {
        let api = self.repository.teams_api.as_ref().unwrap_or(&self.repository.api);
        let Some((organization, slug)) = team.trim_start_matches('@').split_once('/') else { return Ok(false) };
        let route = format!("/orgs/{}/teams/{}", segment(organization), segment(slug));
        match none_if_missing(api.get::<Value>(&format!("{route}/memberships/{}", segment(user))))? {
            Some(membership) => Ok(membership["state"] == "active"),
            // A team that the token cannot see gives the same 404 as someone who is not in it.
            None => api.get::<Value>(&route).map(|_| false),
        }
    }
}

impl Conversation for PullConversation {
    fn platform(&self) -> Platform {
        Platform::GitHub
    }

    fn pull_request(&self) -> Known<PullRequest> {
        self.pull.facts()
    }

    fn is_by_bot(&self) -> Known<bool> {
        self.pull.facts().map(|_| self.pull.data.user.as_ref().is_some_and(|author| author.kind == "Bot"))
    }

    fn reviews(&self) -> Known<Vec<Review>> {
        let verdicts = self.pull.reviews(&self.repository)?.iter().filter_map(|review| {
            let state = match review.state.as_str() {
                "APPROVED" => ReviewState::Approved,
                "CHANGES_REQUESTED" => ReviewState::ChangesRequested,
                "DISMISSED" => ReviewState::Dismissed,
                _ => return None,
            };
            let user = review.user.as_ref()?.login.clone();
            Some(Review { user, state, commit: review.commit_id.clone(), at: review.submitted_at })
        });
        Ok(verdicts.collect())
    }

    fn comments(&self) -> Known<Vec<Comment>> {
        let mut comments = [self.plain_comments()?, self.review_texts()?].concat();
        // Our own comment shows the line that waives a rule, and may be posted with a person's token.
        comments.retain(|comment| !is_marked(&comment.body));
        comments.sort_by_key(|comment| comment.at);
        Ok(comments)
    }

    fn is_edited(&self, comment: &Comment) -> Known<bool> {
        let node = self.node(EDIT_QUERY, &comment.id);
        let node = node.map_err(|failure| failure.explain("tell whether the comment was edited", READ_PULLS))?;
        Ok(node.get("lastEditedAt") != Some(&Value::Null))
    }

    fn target_at(&self, time: DateTime<Utc>) -> Known<TargetThen> {
        let events_since = |kinds: &[&str]| {
            let events = self.pull.events(&self.repository, kinds)?;
            Known::Ok(events.into_iter().find(|event| event.is_after(time)))
        };
        if events_since(&RETARGETS)?.is_some() {
            return Ok(TargetThen::Other);
        }
        let Some(first_rewrite) = events_since(&[TARGET_FORCE_PUSHED])? else { return Ok(TargetThen::Contained) };
        let node = self.node(FORCE_PUSH_QUERY, first_rewrite.node_id.as_deref().unwrap_or_default());
        let node = node.map_err(|failure| failure.explain("read the target branch's force push", READ_PULLS))?;
        Ok(node["beforeCommit"]["oid"].as_str().map_or(TargetThen::Other, |commit| TargetThen::At(commit.to_owned())))
    }

    fn unresolved_threads(&self) -> Known<usize> {
        self.count_unresolved().map_err(|failure| failure.explain("read the review threads", READ_PULLS))
    }

    fn contributors(&self) -> Known<Vec<Option<String>>> {
        let commits: Vec<CommitData> = self.pull.list(&self.repository, "pulls", "commits")?;
        let mut writers = commits.iter().map(CommitData::vouched_writer).collect_vec();
        let head = self.pull.head.to_string();
        let is_whole = commits.len() < MAX_LISTED_COMMITS && commits.iter().any(|commit| commit.sha == head);
        if !is_whole {
            writers.push(None);
        }
        Ok(writers)
    }

    fn role(&self, user: &str) -> Known<Role> {
        self.roles.get_or(user.to_lowercase(), || {
            let role = self.read_role(user);
            role.map_err(|failure| {
                failure.explain(format_args!("read the role of {user}"), "a token with `metadata: read`")
            })
        })
    }

    fn is_member(&self, team: &str, user: &str) -> Known<bool> {
        self.members.get_or(format!("{team} {user}").to_lowercase(), || {
            let is_member = self.read_membership(team, user);
            is_member.map_err(|failure| failure.explain(format_args!("read the team {team}"), READ_TEAMS))
        })
    }

    fn is_job_account(&self, user: &str) -> Known<bool> {
        let Some(token) = &self.repository.token else { return Ok(user == ACTIONS_BOT) };
        if user == ACTIONS_BOT {
            return Ok(true);
        }
        // An App's account is named so, which saves asking about people.
        if token.starts_with(APP_TOKEN_PREFIX) && !user.ends_with("[bot]") {
            return Ok(false);
        }
        let account = self.repository.account();
        Ok(account
            .map_err(|failure| failure.explain("tell whose the token is", READ_PULLS))?
            .eq_ignore_ascii_case(user))
    }

    fn fetch_commit(&self, id: &str) -> Known<()> {
        let look_up = || {
            let route = self.repository.route(format_args!("commits/{}?per_page=1", segment(id)));
            parse_id(self.repository.api.get::<Value>(&route).ok()?["sha"].as_str()?)
        };
        let whole_id = parse_id(id).or_else(look_up);
        self.checkout.fetch_commit(whole_id.ok_or_else(|| Unknown::because(format!("GitHub has no commit {id}")))?)
    }
}

fn role_named(name: &str) -> Option<Role> {
    serde_json::from_value(name.into()).ok()
}
