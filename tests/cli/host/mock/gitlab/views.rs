//! The state as GitLab's API shows it, less the fields that patchgate has no use for.

use itertools::Itertools;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::super::{Comment, Labelling, Pull, Review, State, git, timestamp};

pub fn user(state: &State, login: &str) -> Value {
    let id = state.users.keys().position(|known| known.eq_ignore_ascii_case(login)).map_or(0, |index| index + 1);
    json!({"id": id, "username": login, "state": "active"})
}

pub fn account(state: &State, login: &str) -> Value {
    let mut account = user(state, login);
    account["bot"] = state.user(login).is_some_and(|user| user.bot).into();
    account
}

pub fn member(state: &State, login: &str, role: &str) -> Option<Value> {
    let rank = ["read", "triage", "write", "maintain", "admin"].iter().position(|known| *known == role)?;
    let mut member = user(state, login);
    member["access_level"] = (10 * (rank + 1)).into();
    Some(member)
}

fn merge_base(state: &State, pull: &Pull, head: &str) -> String {
    git::ask(state, &["merge-base", &pull.base, head]).unwrap_or_else(|| pull.base_sha.clone())
}

pub fn diff_refs(state: &State, pull: &Pull) -> Value {
    json!({"base_sha": merge_base(state, pull, &pull.head), "start_sha": pull.base_sha, "head_sha": pull.head})
}

pub fn merge_request(state: &State, pull: &Pull) -> Value {
    let reviewers = verdicts(pull).map(|review| &review.user).chain(&pull.awaited);
    json!({
        "iid": pull.number,
        "title": pull.title,
        "description": Some(&pull.body).filter(|body| !body.is_empty()),
        "author": user(state, &pull.author),
        "state": if pull.open { "opened" } else { "closed" },
        "sha": pull.head,
        "labels": pull.labels,
        "draft": pull.draft,
        "source_branch": pull.branch,
        "target_branch": pull.base,
        "source_project_id": if pull.fork { 2 } else { 1 },
        "target_project_id": 1,
        "reviewers": reviewers.unique().map(|login| user(state, login)).collect_vec(),
        "diff_refs": diff_refs(state, pull),
    })
}

/// Each person's last one. An approval outlives pushes.
fn verdicts(pull: &Pull) -> impl Iterator<Item = &Review> {
    let given = pull.reviews.iter().rev().filter(|review| !["COMMENTED", "PENDING"].contains(&review.state.as_str()));
    given.unique_by(|review| &review.user)
}

pub fn approvals(state: &State, pull: &Pull) -> Value {
    let approvals =
        verdicts(pull).filter(|review| review.state == "APPROVED").map(|review| match state.dates_approvals {
            true => json!({"user": user(state, &review.user), "approved_at": timestamp(review.at)}),
            false => json!({"user": user(state, &review.user)}),
        });
    json!({"approved_by": approvals.collect_vec()})
}

pub fn reviewers(state: &State, pull: &Pull) -> Vec<Value> {
    let standing = |review: &Review| match review.state.as_str() {
        "APPROVED" => "approved",
        "CHANGES_REQUESTED" => "requested_changes",
        _ => "unapproved",
    };
    verdicts(pull).map(|review| json!({"user": user(state, &review.user), "state": standing(review)})).collect()
}

/// Newest first. A push makes one, and so does a force push to the target.
pub fn versions(state: &State, pull: &Pull) -> Vec<Value> {
    let times = pull.pushes.iter().map(|push| push.at).chain(pull.force_pushes_to_target().map(|tip| tip.at));
    let version = |at: u64| {
        let head = &pull.pushes.iter().rfind(|push| push.at <= at).unwrap().head;
        let target = pull.targets.iter().rfind(|tip| tip.at <= at).map_or(&pull.base, |tip| &tip.commit);
        let base = git::ask(state, &["merge-base", target, head]).unwrap_or_else(|| pull.base_sha.clone());
        let patch_id = state.gives_patch_ids.then(|| patch_id(state, &base, head)).flatten();
        json!({"head_commit_sha": head, "base_commit_sha": base, "created_at": timestamp(at), "patch_id_sha": patch_id})
    };
    times.sorted().rev().map(version).collect()
}

/// Like git's, it overlooks whitespace and line numbers.
fn patch_id(state: &State, base: &str, head: &str) -> Option<String> {
    let diff = git::ask(state, &["diff", base, head])?;
    let edits = diff.lines().filter(|line| line.starts_with(['+', '-'])).flat_map(str::split_whitespace).join("");
    Some(format!("{:040x}", xxh3_64(edits.as_bytes())))
}

pub fn note(state: &State, comment: &Comment) -> Value {
    let mut note = json!({
        "id": comment.at,
        "author": user(state, &comment.user),
        "body": comment.body,
        "system": false,
        "created_at": timestamp(comment.at),
        "updated_at": timestamp(comment.edited_at.max(comment.reacted_at).unwrap_or(comment.at)),
    });
    if let Some(position) = &comment.position {
        (note["position"], note["resolved"]) = (position.clone(), comment.resolved_by.is_some().into());
        note["resolved_by"] = comment.resolved_by.as_ref().map(|login| user(state, login)).into();
    }
    note
}

/// Oldest first, with those in which GitLab records what people did.
pub fn notes(state: &State, pull: &Pull) -> Vec<Value> {
    let approvals = pull.reviews.iter().filter(|review| review.state == "APPROVED");
    let actions = itertools::chain!(
        approvals.map(|review| (review.at, &review.user, "approved this merge request")),
        pull.pushes.iter().skip(1).map(|push| (push.at, &push.by, "added 1 commit\n\n<ul><li>a commit</li></ul>")),
        pull.retargets.iter().map(|&at| (at, &pull.author, "changed target branch from `one` to `another`")),
    );
    let requests = pull.asked.iter().map(|who| format!("requested review from @{who}")).collect_vec();
    let actions = actions.chain(requests.iter().map(|text| (0, &pull.author, text.as_str())));
    let records = actions.map(|(at, user, body)| {
        let mut record = note(state, &Comment { at, user: user.clone(), body: body.into(), ..Comment::default() });
        record["system"] = true.into();
        record
    });
    let written = pull.comments.iter().map(|comment| note(state, comment));
    records.chain(written).sorted_by_key(|note| note["id"].as_u64()).collect()
}

pub fn label_events(state: &State, pull: &Pull) -> Vec<Value> {
    let event =
        |added: &Labelling| json!({"action": "add", "user": user(state, &added.by), "label": {"name": added.label}});
    pull.labelled.iter().map(event).collect()
}

pub fn discussions(state: &State, pull: &Pull) -> Vec<Value> {
    let is_reply = |note: &Value| pull.comments.iter().any(|reply| note["id"] == reply.at && reply.reply_to.is_some());
    let with_replies = |first: Value| {
        let replies = pull.comments.iter().filter(|reply| reply.reply_to == first["id"].as_u64());
        let replies = replies.map(|reply| note(state, reply)).collect_vec();
        let mut thread = discussion(first);
        thread["notes"].as_array_mut().unwrap().extend(replies);
        thread
    };
    notes(state, pull).into_iter().filter(|note| !is_reply(note)).map(with_replies).collect()
}

pub fn discussion(note: Value) -> Value {
    json!({"id": format!("{:040}", note["id"].as_u64().unwrap()), "notes": [note]})
}
