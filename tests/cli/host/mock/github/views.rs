//! The state as GitHub's API shows it, less the fields that patchgate has no use for.

use itertools::Itertools;
use serde_json::{Value, json};

use super::super::{Comment, Pull, Review, State, timestamp};

const MOST_COMMITS: usize = 250;

pub fn user(state: &State, login: &str) -> Value {
    let is_bot = state.user(login).is_some_and(|user| user.bot);
    json!({"login": login, "type": if is_bot { "Bot" } else { "User" }})
}

pub fn pull_in_list(state: &State, pull: &Pull) -> Value {
    let (owner, name) = state.repository.split_once('/').unwrap();
    let side = |owner: &str, branch: &str, sha: &str| {
        let repository = json!({"full_name": format!("{owner}/{name}"), "owner": {"login": owner}});
        json!({"label": format!("{owner}:{branch}"), "ref": branch, "sha": sha, "repo": repository})
    };
    json!({
        "number": pull.number,
        "state": if pull.open { "open" } else { "closed" },
        "title": pull.title,
        "body": Some(&pull.body).filter(|body| !body.is_empty()),
        "user": user(state, &pull.author),
        "labels": pull.labels.iter().map(|name| json!({"name": name})).collect_vec(),
        "draft": pull.draft,
        "head": side(if pull.fork { &pull.author } else { owner }, &pull.branch, &pull.head),
        "base": side(owner, &pull.base, &pull.base_sha),
    })
}

pub fn pull(state: &State, pull: &Pull) -> Value {
    let mut whole = pull_in_list(state, pull);
    whole["comments"] = pull.comments.len().into();
    whole
}

pub fn review_node(review: &Review) -> String {
    format!("PRR_{}", review.at)
}

pub fn reviews(state: &State, pull: &Pull) -> Vec<Value> {
    let show = |review: &Review| {
        json!({
            "id": review.at,
            "node_id": review_node(review),
            "user": user(state, &review.user),
            "state": review.state,
            "body": review.body,
            "commit_id": review.commit,
            "submitted_at": timestamp(review.at),
        })
    };
    pull.reviews.iter().map(show).collect()
}

/// One commit for each push. An unsigned one claims to be the author's, as anyone's can.
pub fn commits(state: &State, pull: &Pull) -> Vec<Value> {
    let commits = pull.pushes.iter().take(MOST_COMMITS).map(|push| {
        let writer = user(state, if push.signed { &push.by } else { &pull.author });
        let commit = json!({"verification": {"verified": push.signed}});
        json!({"sha": push.head, "author": writer, "committer": writer, "commit": commit})
    });
    commits.collect()
}

pub fn comment(state: &State, comment: &Comment) -> Value {
    json!({
        "id": comment.at,
        "user": user(state, &comment.user),
        "body": comment.body,
        "created_at": timestamp(comment.at),
        "updated_at": timestamp(comment.edited_at.unwrap_or(comment.at)),
    })
}

pub fn timeline(state: &State, pull: &Pull) -> Vec<Value> {
    let comments = pull.comments.iter().map(|written| {
        let mut event = comment(state, written);
        event["event"] = "commented".into();
        (written.at, event)
    });
    let pushes = pull.pushes.iter().map(|push| (push.at, json!({"event": "committed", "sha": push.head})));
    let retargets =
        pull.retargets.iter().map(|&at| (at, json!({"event": "base_ref_changed", "created_at": timestamp(at)})));
    comments.chain(pushes).chain(retargets).sorted_by_key(|(at, _)| *at).map(|(_, event)| event).collect()
}

pub fn status(posted: &Value) -> Value {
    let mut status = posted.clone();
    status.as_object_mut().unwrap().remove("sha");
    status
}

pub fn check_run(posted: &Value) -> Value {
    let shown = ["id", "name", "head_sha", "external_id", "status", "conclusion"];
    shown.into_iter().map(|field| (field, posted[field].clone())).collect()
}
