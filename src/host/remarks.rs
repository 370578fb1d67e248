//! Comments on lines of the diff, and the fixes that they offer.

use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_git::{FileChange, Hunk};
use xxhash_rust::xxh3::xxh3_64;

use super::Judged;
use super::leg::{self, Job};
use crate::conversation::Platform;
use crate::outcome::Suspect;

/// Followed by the two words of a [`Mark`].
const MARKER: &str = "<!-- patchgate:thread ";
/// Each one notifies people, and can stand in the way of the merge until it is resolved.
pub const MAX_REMARKS: usize = 3;
/// The unchanged lines that both hosts show around a change, as git does.
const CONTEXT_LINES: u32 = 3;

/// Something to say about whole lines of the head.
pub struct Remark {
    /// The same from one push to the next while the remark holds.
    pub fingerprint: String,
    pub path: String,
    pub first_line: u32,
    pub last_line: u32,
    pub markdown: String,
}

/// The hidden first line of a remark that was posted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark<'a> {
    pub fingerprint: &'a str,
    /// Only the job that made a remark can tell that it no longer holds.
    pub owner: &'a str,
}

impl<'a> Mark<'a> {
    pub fn of(body: &'a str) -> Option<Self> {
        let mut words = body.strip_prefix(MARKER)?.split(' ');
        Some(Self { fingerprint: words.next()?, owner: words.next()? })
    }

    pub fn above(self, markdown: &str) -> String {
        format!("{MARKER}{} {} -->\n{markdown}", self.fingerprint, self.owner)
    }
}

/// A job as the owner in a [`Mark`].
pub fn owner(job: &Job) -> String {
    format!("{:08x}", leg::digest(&job.id))
}

impl Remark {
    pub fn body(&self, owner: &str) -> String {
        Mark { fingerprint: &self.fingerprint, owner }.above(&self.markdown)
    }

    /// Its file, if the diff shows all of its lines. Both hosts refuse a comment anywhere else.
    pub fn file_in_diff<'a>(&self, judged: &'a Judged) -> Option<&'a FileChange> {
        let file = judged.change.file(&self.path)?;
        let shows = |hunk: &Hunk, line: u32| {
            line + CONTEXT_LINES >= hunk.new_start && line < hunk.new_lines().end + CONTEXT_LINES
        };
        let is_shown = |line| file.hunks.iter().any(|hunk| shows(hunk, line));
        (self.first_line..=self.last_line).all(is_shown).then_some(file)
    }
}

/// The fixes that can be applied with a click, the best suspect's first.
pub fn suggestions(judged: &Judged, platform: Platform) -> Vec<Remark> {
    let all = judged.outcome.ranking.suspects.iter().filter_map(|suspect| suggestion(judged, suspect, platform));
    all.filter(|remark| remark.file_in_diff(judged).is_some()).take(MAX_REMARKS).collect()
}

fn suggestion(judged: &Judged, suspect: &Suspect, platform: Platform) -> Option<Remark> {
    let fix = suspect.fix.as_ref()?;
    let lines: Vec<&str> = fix.text.lines().map(|line| line.trim_end_matches('\r')).collect();
    // The tests may have run on a merge, whose lines are not the head's.
    let file_at_head = judged.outcome.sources.get(&suspect.path)?;
    let lines_at_head = file_at_head.lines().take(fix.end_line as usize).skip(fix.line.checked_sub(1)? as usize);
    if !lines_at_head.eq(fix.replaces.trim_end_matches('\r').lines())
        || !lines.iter().all(|line| can_be_posted(line, platform))
    {
        return None;
    }
    let text = lines.join("\n");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    // On GitHub the comment itself spans the lines. <https://docs.gitlab.com/user/project/merge_requests/reviews/suggestions/>
    let span = match platform {
        Platform::GitHub => String::new(),
        Platform::GitLab => format!(":-0+{}", fix.end_line.checked_sub(fix.line)?),
    };
    let edit = [suspect.path.as_str(), &fix.replaces, &text].join("\0");
    Some(Remark {
        fingerprint: format!("{:016x}:fix", xxh3_64(edit.as_bytes())),
        path: suspect.path.clone(),
        first_line: fix.line,
        last_line: fix.end_line,
        markdown: format!(
            "**patchgate:** With this edit, all the tests passed.\n\n{fence}suggestion{span}\n{text}\n{fence}"
        ),
    })
}

/// A suggestion is committed as it is, so what would need escaping is not offered at all.
fn can_be_posted(line: &str, platform: Platform) -> bool {
    let hides_something =
        line.chars().any(|character| character != '\t' && inert(&character.to_string()) != character.to_string());
    // Older GitLabs end a code block at any fence, and would then run such a line as a quick action.
    let may_be_quick_action = platform == Platform::GitLab && line.starts_with('/');
    !hides_something && !may_be_quick_action && redact(line) == line
}
