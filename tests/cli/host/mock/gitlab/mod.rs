//! GitLab's routes and permissions.

mod views;
mod writes;

use serde_json::{Value, json};

use super::http::{Reply, Request, decoded};
use super::{State, Token, git};

const PAGE: usize = 20;
const PROJECT: &str = "1";

pub fn answer(state: &mut State, request: &Request, route: &[&str]) -> Reply {
    let given = |header, is_job| state.tokens.get(request.header(header)?).filter(|token| token.has("job") == is_job);
    let Some(token) = given("private-token", false).or_else(|| given("job-token", true)).cloned() else {
        return Reply::error(401, "401 Unauthorized");
    };
    let is_open_to_jobs = matches!(route, ["projects", _, "merge_requests", _] | [.., "notes"] | [_, _, "jobs", ..]);
    if token.has("job") && !(is_open_to_jobs && request.method == "GET") {
        return Reply::error(404, "404 Not Found");
    }
    let found = match (request.method.as_str(), route) {
        ("POST", ["graphql"]) => Some(graphql(state, request)),
        ("GET", _) => read(state, request, route, &token),
        _ if !token.has("api") => Some(Reply::json(403, &json!({"error": "insufficient_scope"}))),
        (_, ["projects", PROJECT, "merge_requests", number, route @ ..]) => {
            state.pull_index(number).and_then(|pull| writes::answer(state, request, pull, route, &token.user))
        }
        _ => Some(state.violation(request, 405, "no such route")),
    };
    found.unwrap_or_else(|| Reply::error(404, "404 Not Found"))
}

fn read(state: &mut State, request: &Request, route: &[&str], token: &Token) -> Option<Reply> {
    let one = |item: Value| Reply::json(200, &item);
    let list = |items: Vec<Value>| request.page(items, PAGE);
    let account = |id: &str| state.users.iter().nth(id.parse::<usize>().ok()?.checked_sub(1)?);
    Some(match route {
        ["user"] => one(views::account(state, &token.user)),
        ["users"] => {
            let name = request.query.get("username")?;
            list(Vec::from_iter(state.user(name).map(|_| views::user(state, name))))
        }
        ["users", id] => one(views::account(state, account(id)?.0)),
        // A project's token can see the project's parent group, but not who is in it.
        ["groups", group] => state.has_team(&decoded(group)).then(|| one(json!({"full_path": decoded(group)})))?,
        ["groups", ..] if !token.has("members") => return None,
        ["groups", group, "members"] if state.has_team(&decoded(group)) => {
            let members = state.users.iter().filter(|(_, user)| user.teams.contains(&decoded(group)));
            list(members.filter_map(|(login, _)| views::member(state, login, "write")).collect())
        }
        ["groups", _, "members"] => return None,
        ["groups", group, "members", id] => {
            let (login, _) = account(id).filter(|(_, user)| user.teams.contains(&decoded(group)))?;
            one(views::member(state, login, "write")?)
        }
        // Roles are given in the top group, and all below it inherit them.
        ["projects", PROJECT, "members", "all", id] | ["groups", _, "members", "all", id] => {
            let (login, user) = account(id).filter(|(_, user)| !user.hidden)?;
            one(views::member(state, login, &user.role)?)
        }
        ["projects", PROJECT, "pipelines"] => {
            let fits = |name: &str, value: &String| request.query.get(name).is_none_or(|wanted| wanted == value);
            let runs = state.numbered_runs().filter(|(_, run)| {
                !run.fork && fits("ref", &run.branch) && fits("source", &run.event) && fits("sha", &run.commit)
            });
            list(runs.map(|(id, run)| json!({"id": id, "sha": run.commit, "source": run.event})).collect())
        }
        // A job has the id of its pipeline.
        ["projects", PROJECT, "pipelines", id, "jobs"] => {
            let run = state.run(id)?;
            list(vec![json!({"id": id.parse::<u64>().ok()?, "name": run.name, "tag": run.is_tag})])
        }
        // GitLab does not tell a tag from a branch here.
        ["projects", PROJECT, "jobs", "artifacts", name, "raw", "patchgate.record"] => {
            let run =
                state.runs.iter().rfind(|run| !run.fork && run.branch == *name && request.query["job"] == run.name)?;
            Reply::file(std::fs::read(&run.file).ok()?)
        }
        ["projects", PROJECT, "jobs", id, "artifacts", "patchgate.record"] => {
            Reply::file(std::fs::read(&state.run(id).filter(|run| !run.expired)?.file).ok()?)
        }
        ["projects", PROJECT, "repository", "commits", id] => one(json!({"id": git::commit(state, id)?})),
        ["projects", PROJECT, "merge_requests", number, route @ ..] => {
            let pull = &state.pulls[state.pull_index(number)?];
            match route {
                [] => one(views::merge_request(state, pull)),
                ["approvals"] => one(views::approvals(state, pull)),
                ["reviewers"] => list(views::reviewers(state, pull)),
                ["resource_label_events"] => list(views::label_events(state, pull)),
                ["versions"] => list(views::versions(state, pull)),
                ["discussions"] => list(views::discussions(state, pull)),
                ["notes"] if request.query.get("sort").is_some_and(|order| order == "asc") => {
                    list(views::notes(state, pull))
                }
                ["notes"] => list(views::notes(state, pull).into_iter().rev().collect()),
                _ => state.violation(request, 404, "no such route"),
            }
        }
        _ => state.violation(request, 404, "no such route"),
    })
}

/// The one query that patchgate has: a note's details.
fn graphql(state: &State, request: &Request) -> Reply {
    let id = request.json()["variables"]["id"].take();
    let details = state.pulls.iter().find_map(|pull| {
        let note = views::notes(state, pull).into_iter().find(|note| id == format!("gid://gitlab/Note/{}", note["id"]))?;
        let is_edited = pull.comments.iter().any(|comment| note["id"] == comment.at && comment.edited_at.is_some());
        let role = match state.user(note["author"]["username"].as_str()?)?.role.as_str() {
            "" => None,
            "admin" => Some("Owner"),
            "maintain" => Some("Maintainer"),
            "write" => Some("Developer"),
            _ => Some("Guest"),
        };
        Some(json!({"lastEditedBy": is_edited.then(|| json!({"id": "gid://gitlab/User/1"})), "maxAccessLevelOfAuthor": role}))
    });
    Reply::json(200, &json!({"data": {"note": details}}))
}
