//! Threads on the diff: opened once for a finding or a fix, and resolved when it is gone.

use http::{Method, StatusCode};
use itertools::Itertools;
use patchgate_policy::Level;
use serde_json::{Value, json};

use super::discussions::{Discussion, Discussions};
use super::merge_request::DiffRefs;
use crate::conversation::Platform;
use crate::host::Judged;
use crate::host::comment::Comments;
use crate::host::leg::Job;
use crate::host::network::Reply;
use crate::host::remarks::{self, MAX_REMARKS, Mark, Remark};
use crate::render::findings::findings;
use crate::render::markdown;

const FINDINGS_CONSIDERED: usize = 100;

fn is_thread(body: &str) -> bool {
    Mark::of(body).is_some()
}

#[tracing::instrument(name = "threads", skip_all)]
pub fn update(discussions: &Discussions, job: &Job, judged: &Judged) -> Reply<()> {
    let owner = remarks::owner(job);
    let remarks = remarks_that_hold(judged);
    for thread in discussions.begun_by_us(is_thread)? {
        if let Some(mark) = thread.mark().filter(|mark| mark.owner == owner) {
            let holds = remarks.iter().any(|remark| remark.fingerprint == mark.fingerprint);
            resolve_or_reopen(discussions, &thread, holds)?;
        }
    }

    if judged.outcome.advisory {
        return Ok(());
    }
    let head = judged.subject.head.to_string();
    let latest_diff = discussions.request.live.as_ref().ok().and_then(|live| live.diff_refs.as_ref());
    let Some(refs) = latest_diff.filter(|refs| refs.head_sha == Some(head)) else { return Ok(()) };
    let placed = remarks.iter().filter_map(|remark| Some((remark, position(remark, judged, refs)?)));
    let mut has_opened = false;
    for (remark, position) in placed.take(MAX_REMARKS) {
        has_opened |= open(discussions, remark, &owner, &position)?;
    }
    if has_opened { remove_duplicates(discussions) } else { Ok(()) }
}

/// Fixes, and then the suspects and blocking findings on other lines.
fn remarks_that_hold(judged: &Judged) -> Vec<Remark> {
    let mut remarks = remarks::suggestions(judged, Platform::GitLab);
    let fix_count = remarks.len();
    for finding in findings(&[&judged.outcome], FINDINGS_CONSIDERED) {
        let annotation = &finding.annotation;
        let Some(line) = annotation.line else { continue };
        let has_fix = remarks[..fix_count]
            .iter()
            .any(|fix| fix.path == annotation.path && (fix.first_line..=fix.last_line).contains(&line));
        if annotation.level == Level::Block || (annotation.is_suspect && !has_fix) {
            remarks.push(Remark {
                markdown: markdown::finding(&finding),
                path: annotation.path.clone(),
                first_line: line,
                last_line: line,
                fingerprint: finding.fingerprint,
            });
        }
    }
    remarks
}

fn resolve_or_reopen(discussions: &Discussions, thread: &Discussion, remark_holds: bool) -> Reply<()> {
    let note = &thread.notes[0];
    let is_resolved = note.resolved == Some(true);
    let is_resolved_by_us = note.resolved_by.as_ref().map(|user| user.id) == Some(discussions.api.account()?.id);
    // What a person has resolved stays resolved.
    let should_be_resolved = !remark_holds || (is_resolved && !is_resolved_by_us);
    if is_resolved != should_be_resolved {
        let route = discussions.route(&format!("discussions/{}", thread.id));
        let change = json!({"resolved": should_be_resolved});
        discussions.patience().retrying(|_| discussions.api.write(Method::PUT, &route, &change))?;
    }
    Ok(())
}

/// Returns whether the thread is new. Another job's thread for the same remark will do.
fn open(discussions: &Discussions, remark: &Remark, owner: &str, position: &Value) -> Reply<bool> {
    let is_for_remark = |body: &str| Mark::of(body).is_some_and(|mark| mark.fingerprint == remark.fingerprint);
    let opened = discussions.patience().retrying(|may_be_done| {
        if may_be_done {
            discussions.refresh()?;
        }
        if !discussions.begun_by_us(is_for_remark)?.is_empty() {
            return Ok(may_be_done);
        }
        let thread = json!({"body": remark.body(owner), "position": position});
        discussions.api.write(Method::POST, &discussions.route("discussions"), &thread).map(|_| true)
    });
    match opened {
        // GitLab's diff does not show that line. The note does.
        Err(failure) if failure.is(StatusCode::BAD_REQUEST) => Ok(false),
        opened => opened,
    }
}

/// Two runs at once can both open a thread. The older stays, and any with a reply.
fn remove_duplicates(discussions: &Discussions) -> Reply<()> {
    discussions.refresh()?;
    let threads = discussions.begun_by_us(is_thread)?;
    let by_remark = threads.iter().into_group_map_by(|thread| thread.mark().map(|mark| mark.fingerprint));
    for later in by_remark.values().flat_map(|same| &same[1..]) {
        if let [only_note] = later.notes.as_slice() {
            discussions.patience().retrying(|_| discussions.delete(only_note.id))?;
        }
    }
    Ok(())
}

/// <https://docs.gitlab.com/api/discussions/#create-a-new-thread-in-the-merge-request-diff>
fn position(remark: &Remark, judged: &Judged, refs: &DiffRefs) -> Option<Value> {
    let file = remark.file_in_diff(judged)?;
    let mut position = json!({
        "position_type": "text",
        "base_sha": refs.base_sha,
        "start_sha": refs.start_sha,
        "head_sha": refs.head_sha,
        "old_path": file.old_path.as_ref().unwrap_or(&file.path),
        "new_path": file.path,
        "new_line": remark.first_line,
    });
    if let Some(unchanged) = file.old_line(remark.first_line) {
        position["old_line"] = unchanged.into();
    }
    Some(position)
}
