//! What can be posted to a merge request, and its limits.

use serde_json::Value;

use super::super::http::{Reply, Request};
use super::super::{Comment, Pull, State, git, tick};
use super::views;

const NOTE_CHARS: usize = 1_000_000;

pub fn answer(state: &mut State, request: &Request, pull: usize, route: &[&str], user: &str) -> Option<Reply> {
    let body = request.json();
    if route.is_empty() {
        return update(state, request, pull, user);
    }
    let text = body["body"].as_str().unwrap_or_default().to_owned();
    if text.chars().count() > NOTE_CHARS {
        return Some(state.violation(request, 400, "the note is too long"));
    }
    if let Some(action) = text.replace('\r', "").lines().find(|line| line.starts_with('/')) {
        state.violations.push(format!("a quick action: {action}"));
    }
    state.note_mentions(&text);
    let position = body.get("position").cloned();
    if position.as_ref().is_some_and(|position| !is_in_diff(state, &state.pulls[pull], position)) {
        return Some(state.violation(request, 400, "line_code must be a valid line code"));
    }
    let comments = &mut state.pulls[pull].comments;
    let index = |id: &str| comments.iter().position(|comment| id.parse() == Ok(comment.at));
    let (status, index) = match (request.method.as_str(), route) {
        ("POST", ["notes" | "discussions"]) => {
            comments.push(Comment { user: user.into(), body: text, position, ..Comment::default() });
            (201, comments.len() - 1)
        }
        ("PUT" | "DELETE", ["notes", id]) if comments[index(id)?].user != user => {
            return Some(state.violation(request, 403, "403 Forbidden"));
        }
        ("PUT", ["notes", id]) => {
            let index = index(id)?;
            (comments[index].body, comments[index].edited_at) = (text, Some(tick()));
            (200, index)
        }
        ("DELETE", ["notes", id]) => {
            comments.remove(index(id)?);
            return Some(Reply::empty());
        }
        ("PUT", ["discussions", id]) => {
            let index = index(id)?;
            comments[index].resolved_by = (body["resolved"] == true).then(|| user.into());
            (200, index)
        }
        _ => return Some(state.violation(request, 404, "no such route")),
    };
    let note = views::note(state, &state.pulls[pull].comments[index]);
    Some(Reply::json(status, &if route[0] == "notes" { note } else { views::discussion(note) }))
}

/// The labels and the reviewers of the merge request itself.
fn update(state: &mut State, request: &Request, index: usize, user: &str) -> Option<Reply> {
    let body = request.json();
    let names = |field: &str| body[field].as_str().unwrap_or_default().split_terminator(',');
    let login = |id: &Value| state.users.keys().nth(id.as_u64()? as usize - 1).cloned();
    let reviewers: Option<Vec<String>> =
        body["reviewer_ids"].as_array().map(|ids| ids.iter().filter_map(login).collect());
    let pull = &mut state.pulls[index];
    names("add_labels").for_each(|label| pull.add_label(label, user));
    pull.labels.retain(|label| !names("remove_labels").any(|name| name == label));
    if let Some(reviewers) = reviewers {
        pull.awaited.retain(|who| reviewers.contains(who));
        for who in reviewers {
            if !pull.awaited.contains(&who) && pull.reviews.iter().all(|review| review.user != who) {
                pull.ask(&who);
            }
        }
    }
    Some(Reply::json(200, &views::merge_request(state, &state.pulls[index])))
}

/// An added line has only a new number, and an unchanged one needs both.
fn is_in_diff(state: &State, pull: &Pull, position: &Value) -> bool {
    let refs = views::diff_refs(state, pull);
    let text = |name: &str| position[name].as_str().unwrap_or_default();
    let diff =
        git::ask(state, &["diff", "-M", text("base_sha"), text("head_sha"), "--", text("old_path"), text("new_path")]);
    let line = (position["old_line"].as_u64(), position["new_line"].as_u64());
    text("position_type") == "text"
        && ["base_sha", "start_sha", "head_sha"].iter().all(|name| position[name] == refs[name])
        && diff.map_or(state.git.is_none(), |diff| git::shown_lines(&diff).contains(&line))
}
