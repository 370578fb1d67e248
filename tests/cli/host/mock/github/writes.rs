//! What can be posted to GitHub, and its limits.

use serde_json::{Value, json};

use super::super::http::{Reply, Request, decoded};
use super::super::{Comment, Pull, State, Token, git, tick};
use super::{NOT_ACCESSIBLE, views};

const COMMENT_CHARS: usize = 65_536;
const SUMMARY_BYTES: usize = 65_535;
const ANNOTATIONS: usize = 50;
const ANNOTATION_BYTES: usize = 64 * 1024;
const TITLE_CHARS: usize = 255;
const DESCRIPTION_CHARS: usize = 140;
const STATUSES: usize = 1000;

pub fn answer(state: &mut State, request: &Request, route: &[&str], token: &Token) -> Option<Reply> {
    let mut body = request.json();
    let (scope, problem) = match route {
        ["statuses", sha] => ("statuses", status_problem(state, sha, &body)),
        ["check-runs"] => ("checks", check_run_problem(&body)),
        [.., "labels" | "requested_reviewers"] => ("pull-requests", None),
        _ if request.method == "DELETE" => ("pull-requests", None),
        _ => ("pull-requests", first([(!(1..=COMMENT_CHARS).contains(&chars(&body["body"])), "the body's length")])),
    };
    if !token.has(scope) || scope == "checks" && !token.user.ends_with("[bot]") {
        return Some(Reply::error(403, NOT_ACCESSIBLE));
    }
    if let Some(problem) = problem {
        return Some(state.violation(request, 422, &format!("Validation Failed: {problem}")));
    }
    let text = text(&body["body"]).to_owned();
    state.note_mentions(&text);
    Some(match (request.method.as_str(), route) {
        ("POST", ["statuses", sha]) => {
            (body["id"], body["sha"], body["creator"]) =
                (tick().into(), (*sha).into(), views::user(state, &token.user));
            state.statuses.push(body.clone());
            Reply::json(201, &views::status(&body))
        }
        ("POST", ["check-runs"]) => {
            body["id"] = tick().into();
            state.check_runs.push(body.clone());
            Reply::json(201, &views::check_run(&body))
        }
        ("POST", ["issues", number, "comments"]) => {
            let (pull, comment) =
                (state.pull_index(number)?, Comment { user: token.user.clone(), body: text, ..Comment::default() });
            state.pulls[pull].comments.push(comment.clone());
            Reply::json(201, &views::comment(state, &comment))
        }
        ("POST", ["pulls", number, "comments"]) => {
            let pull = state.pull_index(number)?;
            if !is_in_diff(state, &state.pulls[pull], &body) {
                return Some(state.violation(request, 422, "the line must be part of the diff"));
            }
            let comment = Comment { user: token.user.clone(), body: text, position: Some(body), ..Comment::default() };
            state.pulls[pull].comments.push(comment.clone());
            Reply::json(201, &views::comment(state, &comment))
        }
        ("POST", ["issues", number, "labels"]) => {
            let pull = state.pull_index(number)?;
            for label in body["labels"].as_array()? {
                state.pulls[pull].add_label(label.as_str()?, &token.user);
            }
            Reply::json(200, &json!([]))
        }
        ("DELETE", ["issues", number, "labels", label]) => {
            let pull = state.pull_index(number)?;
            state.pulls[pull].labels.retain(|name| !name.eq_ignore_ascii_case(&decoded(label)));
            Reply::json(200, &json!([]))
        }
        ("POST", ["pulls", number, "requested_reviewers"]) => {
            request_reviews(state, request, state.pull_index(number)?, token)?
        }
        // Write access is enough to edit or delete anyone's comment.
        ("PATCH", ["issues" | "pulls", "comments", id]) => {
            let mut comments = state.pulls.iter_mut().flat_map(|pull| &mut pull.comments);
            let comment = comments.find(|comment| comment.at.to_string() == *id)?;
            (comment.body, comment.edited_at) = (text, Some(tick()));
            let comment = comment.clone();
            Reply::json(200, &views::comment(state, &comment))
        }
        ("DELETE", ["issues" | "pulls", "comments", id]) => {
            let is_it = |comment: &Comment| comment.at.to_string() == *id;
            let pull = state.pulls.iter_mut().find(|pull| pull.comments.iter().any(is_it))?;
            pull.comments.retain(|comment| !is_it(comment));
            Reply::empty()
        }
        _ => state.violation(request, 404, "no such route"),
    })
}

fn request_reviews(state: &mut State, request: &Request, pull: usize, token: &Token) -> Option<Reply> {
    let body = request.json();
    let users = body["reviewers"].as_array()?.iter().map(|user| text(user).to_owned());
    let teams = body["team_reviewers"].as_array()?.iter().map(|slug| format!("acme/{}", text(slug)));
    for who in users.chain(teams) {
        if who.eq_ignore_ascii_case(&state.pulls[pull].author) {
            return Some(state.violation(request, 422, "Review cannot be requested from pull request author."));
        }
        let is_collaborator = state.user(&who).is_some_and(|user| !user.role.is_empty());
        let is_visible_team = state.has_team(&who) && token.has("members");
        if !is_collaborator && !is_visible_team {
            return Some(Reply::error(422, "Reviews may only be requested from collaborators."));
        }
        state.pulls[pull].ask(&who);
    }
    Some(Reply::json(201, &views::pull_in_list(state, &state.pulls[pull])))
}

fn is_in_diff(state: &State, pull: &Pull, comment: &Value) -> bool {
    let range = format!("{}...{}", pull.base, text(&comment["commit_id"]));
    let diff = git::ask(state, &["diff", &range, "--", text(&comment["path"])]).unwrap_or_default();
    git::shown_lines(&diff).iter().any(|(_, new)| new.is_some() && *new == comment["line"].as_u64())
}

fn status_problem(state: &State, sha: &str, status: &Value) -> Option<&'static str> {
    let earlier = state.statuses.iter().filter(|old| old["sha"] == sha && old["context"] == status["context"]);
    first([
        (!["error", "failure", "pending", "success"].contains(&text(&status["state"])), "the state"),
        (chars(&status["description"]) > DESCRIPTION_CHARS, "the description's length"),
        (text(&status["description"]).chars().any(|c| c.len_utf8() == 4), "4-byte Unicode in the description"),
        (!text(&status["target_url"]).starts_with("http"), "the target's scheme"),
        (earlier.count() >= STATUSES, "the number of statuses"),
    ])
}

fn check_run_problem(run: &Value) -> Option<&'static str> {
    let output = &run["output"];
    let annotations = output["annotations"].as_array().map_or(&[][..], Vec::as_slice);
    let any = |is_bad: fn(&Value) -> bool| annotations.iter().any(is_bad);
    first([
        (text(&run["name"]).is_empty() || text(&run["head_sha"]).is_empty(), "a name and a head"),
        (run["status"] == "completed" && run["conclusion"].is_null(), "a conclusion"),
        (["summary", "text"].iter().any(|part| text(&output[part]).len() > SUMMARY_BYTES), "the summary's length"),
        (annotations.len() > ANNOTATIONS, "the number of annotations"),
        (any(|note| !(1..=ANNOTATION_BYTES).contains(&text(&note["message"]).len())), "a message's length"),
        (any(|note| chars(&note["title"]) > TITLE_CHARS), "a title's length"),
        (any(|note| note["start_line"].as_u64() < Some(1)), "a start line"),
        (any(|note| !["notice", "warning", "failure"].contains(&text(&note["annotation_level"]))), "a level"),
    ])
}

fn first<const N: usize>(checks: [(bool, &'static str); N]) -> Option<&'static str> {
    checks.into_iter().find(|(is_bad, _)| *is_bad).map(|(_, what)| what)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn chars(value: &Value) -> usize {
    text(value).chars().count()
}
