//! The state as GitHub's API shows it, less the fields that patchgate has no use for.

use itertools::Itertools;
use serde_json::{Value, json};

use super::super::{Comment, Pull, Review, State, TargetTip, git, timestamp};

const MOST_COMMITS: usize = 250;
const UNUSED_LINK: &str = "http://localhost/";

pub fn user(state: &State, login: &str) -> Value {
    let is_bot = state.user(login).is_some_and(|user| user.bot);
    let kind = if is_bot { "Bot" } else { "User" };
    let mut user =
        json!({"login": login, "type": kind, "id": 1, "node_id": "U", "gravatar_id": "", "site_admin": false});
    // octocrab's model of an account demands these.
    let lists = ["followers", "following", "gists", "starred", "subscriptions", "organizations", "repos", "events"];
    for link in lists.into_iter().chain(["received_events", "avatar", "html"]) {
        user[format!("{link}_url")] = UNUSED_LINK.into();
    }
    user["url"] = UNUSED_LINK.into();
    user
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
    whole["comments"] = pull.plain_comments().count().into();
    whole["review_comments"] = pull.line_comments().count().into();
    whole
}

/// The GraphQL id of whatever happened at this tick.
pub fn node(at: u64) -> String {
    format!("N_{at}")
}

pub fn reviews(state: &State, pull: &Pull) -> Vec<Value> {
    let show = |review: &Review| {
        json!({
            "id": review.at,
            "node_id": node(review.at),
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
        "node_id": node(comment.at),
        "url": UNUSED_LINK,
        "html_url": UNUSED_LINK,
        "user": user(state, &comment.user),
        "body": comment.body,
        "created_at": timestamp(comment.at),
        "updated_at": timestamp(comment.edited_at.unwrap_or(comment.at)),
    })
}

/// A push that changes its line makes it outdated, and it then has none.
pub fn line_comment(state: &State, pull: &Pull, written: &Comment) -> Value {
    let position = written.position.clone().unwrap();
    let text_at = |commit: &str| {
        let file = git::ask(state, &["show", &format!("{commit}:{}", position["path"].as_str()?)])?;
        Some(file.lines().nth(position["line"].as_u64()? as usize - 1)?.to_owned())
    };
    let mut comment = comment(state, written);
    if position["commit_id"].as_str().is_some_and(|commit| text_at(commit) == text_at(&pull.head)) {
        comment["line"] = position["line"].clone();
    }
    if let Some(first) = written.reply_to {
        comment["in_reply_to_id"] = first.into();
    }
    comment
}

/// A page of GraphQL's `reviewThreads`. A cursor is the number of threads before it.
pub fn threads(pull: &Pull, viewer: &str, after: &Value) -> Value {
    let start = after.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let mut rest = pull.line_comments().filter(|comment| comment.reply_to.is_none()).skip(start);
    let thread = |first: &Comment| {
        let comment = json!({"body": first.body, "viewerDidAuthor": first.user == viewer});
        json!({"isResolved": first.resolved_by.is_some(), "comments": {"nodes": [comment]}})
    };
    let nodes = rest.by_ref().take(100).map(thread).collect_vec();
    json!({"nodes": nodes, "pageInfo": {"hasNextPage": rest.next().is_some(), "endCursor": (start + 100).to_string()}})
}

pub fn timeline(state: &State, pull: &Pull) -> Vec<Value> {
    let comments = pull.plain_comments().map(|written| {
        let mut event = comment(state, written);
        event["event"] = "commented".into();
        (written.at, event)
    });
    let pushes = pull.pushes.iter().map(|push| (push.at, json!({"event": "committed", "sha": push.head})));
    let retargets =
        pull.retargets.iter().map(|&at| (at, json!({"event": "base_ref_changed", "created_at": timestamp(at)})));
    let resets = pull.force_pushes_to_target().map(|&TargetTip { at, .. }| {
        (at, json!({"event": "base_ref_force_pushed", "node_id": node(at), "created_at": timestamp(at)}))
    });
    let labels = pull
        .labelled
        .iter()
        .map(|added| json!({"event": "labeled", "actor": user(state, &added.by), "label": {"name": added.label}}));
    let requests = pull.asked.iter().map(|who| match who.split_once('/') {
        Some((_, slug)) => json!({"event": "review_requested", "requested_team": {"slug": slug}}),
        None => json!({"event": "review_requested", "requested_reviewer": user(state, who)}),
    });
    let dated = comments.chain(pushes).chain(retargets).chain(resets).sorted_by_key(|(at, _)| *at);
    dated.map(|(_, event)| event).chain(labels).chain(requests).collect()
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
