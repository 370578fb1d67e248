//! Threads on the diff: opened once for a finding, and resolved when it is gone.

use http::{Method, StatusCode};
use itertools::Itertools;
use patchgate_git::{Change, Hunk};
use patchgate_policy::Level;
use serde_json::{Value, json};

use super::discussions::{Discussion, Discussions};
use super::merge_request::DiffRefs;
use crate::host::comment::Comments;
use crate::host::leg::Job;
use crate::host::network::Reply;
use crate::host::{Judged, leg};
use crate::render::findings::{Finding, findings};
use crate::render::markdown;

/// Followed by the finding's fingerprint and a digest of the job's id.
const MARKER: &str = "<!-- patchgate:thread ";
/// Each one notifies people, and can stand in the way of the merge until it is resolved.
const MAX_THREADS: usize = 3;
const FINDINGS_CONSIDERED: usize = 100;
/// The unchanged lines that a diff shows around a change.
const CONTEXT_LINES: u32 = 3;

pub fn is_thread(body: &str) -> bool {
    body.starts_with(MARKER)
}

#[tracing::instrument(name = "threads", skip_all)]
pub fn update(discussions: &Discussions, job: &Job, judged: &Judged) -> Reply<()> {
    let owner = format!("{:08x}", leg::digest(&job.id));
    let mut standing = findings(&[&judged.outcome], FINDINGS_CONSIDERED);
    standing.retain(|Finding { annotation, .. }| annotation.rule == "suspect" || annotation.level == Level::Block);
    for thread in discussions.begun_by_us(is_thread)?.iter().filter(|thread| marks(thread).1 == owner) {
        let (note, stands) = (&thread.notes[0], standing.iter().any(|finding| finding.fingerprint == marks(thread).0));
        let is_resolved = note.resolved == Some(true);
        // What a person has resolved stays resolved.
        let we_resolved = note.resolved_by.as_ref().map(|user| user.id) == Some(discussions.api.account()?.id);
        if if stands { is_resolved && we_resolved } else { !is_resolved } {
            let route = discussions.route(&format!("discussions/{}", thread.id));
            discussions
                .patience()
                .retrying(|_| discussions.api.write(Method::PUT, &route, &json!({"resolved": !stands})))?;
        }
    }

    let head = judged.subject.head.to_string();
    let refs = discussions.request.live.as_ref().ok().and_then(|live| live.diff_refs.as_ref());
    let Some(refs) = refs.filter(|refs| refs.head_sha == Some(head) && !judged.outcome.advisory) else { return Ok(()) };
    let placed = standing.iter().filter_map(|finding| Some((finding, position(finding, &judged.change, refs)?)));
    let mut opened = false;
    for (finding, position) in placed.take(MAX_THREADS) {
        opened |= open(discussions, finding, &owner, &position)?;
    }
    if opened { remove_duplicates(discussions) } else { Ok(()) }
}

/// Returns whether the thread is new. Another job's thread for the same finding will do.
fn open(discussions: &Discussions, finding: &Finding, owner: &str, position: &Value) -> Reply<bool> {
    let body = format!("{MARKER}{} {owner} -->\n{}", finding.fingerprint, markdown::finding(finding));
    let opened = discussions.patience().retrying(|may_exist| {
        if may_exist {
            discussions.refresh()?;
        }
        if discussions.begun_by_us(is_thread)?.iter().any(|thread| marks(thread).0 == finding.fingerprint) {
            return Ok(may_exist);
        }
        let thread = json!({"body": body, "position": position});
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
    let by_finding = threads.iter().into_group_map_by(|thread| marks(thread).0);
    let mut later = by_finding.values().flat_map(|same| &same[1..]).filter(|thread| thread.notes.len() == 1);
    later.try_for_each(|thread| discussions.patience().retrying(|_| discussions.delete(thread.notes[0].id)))
}

/// A thread's fingerprint and its job.
fn marks(thread: &Discussion) -> (&str, &str) {
    thread.notes[0].body.trim_start_matches(MARKER).split(' ').next_tuple().unwrap_or_default()
}

/// `None` outside the diff, where a thread cannot stand.
fn position(finding: &Finding, change: &Change, refs: &DiffRefs) -> Option<Value> {
    let (file, line) = (change.file(&finding.annotation.path)?, finding.annotation.line?);
    let shows = |hunk: &Hunk| line + CONTEXT_LINES >= hunk.new_start && line < hunk.new_lines().end + CONTEXT_LINES;
    let mut position = json!({
        "position_type": "text",
        "base_sha": refs.base_sha,
        "start_sha": refs.start_sha,
        "head_sha": refs.head_sha,
        "old_path": file.old_path.as_ref().unwrap_or(&file.path),
        "new_path": file.path,
        "new_line": line,
    });
    if let Some(unchanged) = file.old_line(line) {
        position["old_line"] = unchanged.into();
    }
    file.hunks.iter().any(shows).then_some(position)
}
