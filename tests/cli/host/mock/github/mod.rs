//! GitHub's routes, permissions and rate limits.

mod artifacts;
mod views;
mod writes;

pub use artifacts::stored as stored_artifact;
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
pub use views::pull as pull_json;

use super::http::{Reply, Request, decoded};
use super::{State, Token, git, timestamp};

const PAGE: usize = 30;
const REQUESTS_AN_HOUR: usize = 1000;
const WRITES_A_MINUTE: usize = 80;
const NOT_ACCESSIBLE: &str = "Resource not accessible by integration";

pub fn answer(state: &mut State, request: &Request, route: &[&str]) -> Reply {
    let token = match request.header("authorization").and_then(|value| Some(value.split_once(' ')?.1)) {
        Some(token) if state.tokens.contains_key(token) => state.tokens[token].clone(),
        Some(_) => return Reply::error(401, "Bad credentials"),
        None if state.public && request.method == "GET" => Token::default(),
        None => return Reply::error(404, "Not Found"),
    };
    if request.header("user-agent").is_none() {
        return state.violation(request, 403, "Please make sure your request has a User-Agent header");
    }
    let since = |span| state.requests.iter().filter(move |earlier| Utc::now() - earlier.time < span);
    if since(TimeDelta::hours(1)).count() >= REQUESTS_AN_HOUR {
        return state.violation(request, 403, "API rate limit exceeded");
    }
    if since(TimeDelta::minutes(1)).filter(|earlier| earlier.method != "GET").count() >= WRITES_A_MINUTE {
        return state.violation(request, 403, "You have exceeded a secondary rate limit");
    }
    let found = match (request.method.as_str(), route) {
        ("POST", ["graphql"]) => Some(graphql(state, request, &token)),
        ("GET", ["orgs", organization, "teams", slug, rest @ ..]) => {
            team(state, &format!("{organization}/{slug}"), rest).filter(|_| token.has("members"))
        }
        (_, ["repos", owner, name, ..]) if format!("{owner}/{name}") != state.repository => None,
        ("GET", ["repos", _, _, route @ ..]) => read(state, request, route, &token),
        (_, ["repos", _, _, route @ ..]) => writes::answer(state, request, route, &token),
        _ => Some(state.violation(request, 404, "no such route")),
    };
    found.unwrap_or_else(|| Reply::error(404, "Not Found"))
}

fn read(state: &mut State, request: &Request, route: &[&str], token: &Token) -> Option<Reply> {
    let pull = |number| Some(&state.pulls[state.pull_index(number)?]);
    let list = |items: Vec<Value>| request.page(items, PAGE);
    Some(match route {
        ["pulls"] => {
            let label = |pull: &Value| request.query.get("head").is_none_or(|label| pull["head"]["label"] == **label);
            let open = state.pulls.iter().filter(|pull| pull.open).map(|pull| views::pull_in_list(state, pull));
            list(open.filter(label).collect())
        }
        ["pulls", number] => Reply::json(200, &views::pull(state, pull(number)?)),
        ["pulls", number, "reviews"] => list(views::reviews(state, pull(number)?)),
        ["pulls", number, "comments"] => {
            let pull = pull(number)?;
            list(pull.line_comments().map(|comment| views::line_comment(state, pull, comment)).collect())
        }
        ["actions", route @ ..] => artifacts::answer(state, request, route)?,
        ["pulls", number, "commits"] => list(views::commits(state, pull(number)?)),
        ["issues", number, "timeline"] => list(views::timeline(state, pull(number)?)),
        ["issues", number, "comments"] => {
            list(pull(number)?.plain_comments().map(|comment| views::comment(state, comment)).collect())
        }
        ["collaborators", ..] if token.user.is_empty() => Reply::error(401, "Requires authentication"),
        ["collaborators"] => {
            let members = state.users.iter().filter(|(_, user)| !user.role.is_empty());
            list(members.map(|(login, user)| json!({"login": login, "role_name": user.role})).collect())
        }
        ["collaborators", login, "permission"] => {
            let role = state.user(&decoded(login))?.role.as_str();
            let permission = match role {
                "" => "none",
                "read" | "triage" => "read",
                "admin" => "admin",
                _ => "write",
            };
            Reply::json(200, &json!({"permission": permission, "role_name": role}))
        }
        ["commits", id] => git::commit(state, id)
            .map_or_else(|| Reply::error(422, "No commit found for SHA"), |sha| Reply::json(200, &json!({"sha": sha}))),
        ["commits", sha, "statuses"] => {
            list(state.statuses.iter().rev().filter(|status| status["sha"] == *sha).map(views::status).collect())
        }
        ["commits", sha, "check-runs"] => {
            let named = |run: &&Value| request.query.get("check_name").is_none_or(|name| run["name"] == **name);
            let runs = state.check_runs.iter().rev().filter(|run| run["head_sha"] == *sha).filter(named);
            let runs: Vec<Value> = runs.map(views::check_run).collect();
            Reply::json(200, &json!({"total_count": runs.len(), "check_runs": runs}))
        }
        _ => state.violation(request, 404, "no such route"),
    })
}

fn team(state: &State, team: &str, route: &[&str]) -> Option<Reply> {
    match route {
        [] => state.has_team(team).then(|| Reply::json(200, &json!({"name": team}))),
        ["memberships", login] => {
            state.user(&decoded(login))?.teams.iter().find(|own| *own == team)?;
            Some(Reply::json(200, &json!({"state": "active", "role": "member"})))
        }
        _ => None,
    }
}

/// It knows a query by the field that it is after. `.ci/openapi` checks the rest against the schema.
fn graphql(state: &mut State, request: &Request, token: &Token) -> Reply {
    let body = request.json();
    let (query, variables) = (body["query"].as_str().unwrap_or_default(), &body["variables"]);
    let data = if query.contains("lastEditedAt") {
        let reviews = state.pulls.iter().flat_map(|pull| &pull.reviews).map(|review| (review.at, review.edited));
        let comments = state.pulls.iter().flat_map(|pull| &pull.comments);
        let mut texts = reviews.chain(comments.map(|comment| (comment.at, comment.edited_at.is_some())));
        let found = texts.find(|(at, _)| variables["id"] == views::node(*at));
        json!({"node": found.map(|(at, edited)| json!({"lastEditedAt": edited.then(|| timestamp(at + 1))}))})
    } else if query.contains("reviewThreads") {
        let pull = state.pulls.iter().find(|pull| variables["pull"] == pull.number).unwrap();
        json!({"repository": {"pullRequest": {"reviewThreads": views::threads(pull, &token.user, &variables["after"])}}})
    } else if query.contains("beforeCommit") {
        let mut pushes = state.pulls.iter().flat_map(|pull| pull.force_pushes_to_target());
        let found = pushes.find(|push| variables["id"] == views::node(push.at));
        json!({"node": found.map(|push| json!({"beforeCommit": {"oid": push.forced_over}}))})
    } else if query.contains("isRequired") {
        let is_named =
            |status: &&Value| status["sha"] == variables["commit"] && status["context"] == variables["context"];
        let is_required = state.required.iter().any(|name| variables["context"] == **name);
        let status = state.statuses.iter().find(is_named).map(|_| json!({"context": {"isRequired": is_required}}));
        json!({"repository": {"object": {"status": status}}})
    } else if query.contains("viewer") {
        json!({"viewer": {"login": token.user}})
    } else {
        return state.violation(request, 400, "no such query");
    };
    Reply::json(200, &json!({"data": data}))
}
