//! Which commit wrote a line, answered from the edits that the walk recorded. No file is read again.

use std::ops::Range;

use git2::Oid;
use patchgate_core::Result;
use patchgate_git::hunks;
use rustc_hash::FxHashSet;

use super::FilePast;
use super::diff::{FileEdit, Objects, USUAL_LIMIT, blob_at_top};
use super::store::{Node, Span, Store, VersionId};

/// In seconds.
pub const DAY: i64 = 86_400;
const YEAR: i64 = 365 * DAY;
const HALF_LIFE: f32 = YEAR as f32;

/// Where a line was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub version: VersionId,
    pub line: u32,
}

/// The commits that `.git-blame-ignore-revs` lists.
#[derive(Default)]
pub(super) struct Ignored(FxHashSet<Oid>);

impl Ignored {
    const FILE: &str = ".git-blame-ignore-revs";

    pub fn file_in(objects: &Objects, tree: Oid) -> Result<Option<Oid>> {
        blob_at_top(objects, tree, Self::FILE)
    }

    pub fn read(objects: &Objects, file: Option<Oid>) -> Self {
        let text = file.and_then(|id| objects.text(id, Self::FILE, USUAL_LIMIT).ok()).unwrap_or_default();
        let format = objects.repo.raw().object_format();
        let id = |line: &str| Oid::from_str_ext(line.split('#').next()?.trim(), format).ok();
        Self(String::from_utf8_lossy(&text).lines().filter_map(id).collect())
    }
}

/// The repository as it was just before a change.
#[derive(Clone, Copy)]
pub(super) struct Before<'a> {
    pub store: &'a Store,
    /// The change's first parent or merge base.
    pub base: Option<Node>,
    pub ignored: &'a Ignored,
}

impl<'a> Before<'a> {
    pub fn commit(store: &'a Store, commit: Node, ignored: &'a Ignored) -> Self {
        Self { store, base: store[commit].parent, ignored }
    }

    pub fn version_of(&self, file: &FileEdit) -> Option<VersionId> {
        self.store.version_at(self.base?, file.pair.old_path(), file.pair.old?)
    }

    /// Ages count back from the base, so a change's own dates move nothing.
    pub fn age(&self, commit: Node) -> i64 {
        self.base.map_or(0, |base| self.store[base].time.saturating_sub(self.store[commit].time).max(0))
    }

    /// The fixes that a file has had, each counting half after a year.
    pub fn heat(&self, version: VersionId) -> f32 {
        self.base.map_or(0.0, |base| self.store.heat_at(version, self.store[base].time))
    }

    /// What a file went through in the year before the change.
    pub fn year_of(&self, version: VersionId) -> FilePast {
        let recent = self.store.lineage(version).take_while(|&earlier| self.age(self.store[earlier].commit) < YEAR);
        recent.fold(FilePast::default(), |past, earlier| FilePast {
            changes: past.changes + 1,
            fixes: past.fixes + usize::from(self.store[earlier].is_fix),
        })
    }

    /// The version that wrote each of these lines, if it is within the window.
    pub fn origins(&self, version: VersionId, lines: Range<u32>) -> Vec<Option<VersionId>> {
        self.places(version, lines).into_iter().map(|origin| Some(origin?.version)).collect()
    }

    /// Where the line was written that this one replaced, if it replaced any.
    pub fn replaced_by(&self, origin: Origin) -> Option<Origin> {
        let spans = self.store.spans(origin.version);
        let span = spans[..spans.partition_point(|span| span.start <= origin.line)].last()?;
        let line = span.source_line + (origin.line - span.start).min(span.replaces?.checked_sub(1)?);
        self.places(span.source?, line..line + 1)[0]
    }

    /// Like [`Self::origins`], with the number that each line had there.
    pub fn places(&self, version: VersionId, lines: Range<u32>) -> Vec<Option<Origin>> {
        let mut origins = vec![None; lines.len()];
        // Each entry is a run of lines in some version, and where its answers go.
        let mut open = vec![(version, lines, 0)];
        while let Some((version, lines, answers)) = open.pop() {
            let spans = self.store.spans(version);
            let first = spans.partition_point(|span| span.start <= lines.start).saturating_sub(1);
            for (at, span) in spans.iter().enumerate().skip(first).take_while(|(_, span)| span.start < lines.end) {
                let start = span.start.max(lines.start);
                let end = spans.get(at + 1).map_or(lines.end, |next| next.start.min(lines.end));
                let (offset, length) = (start - span.start, end - start);
                let answers = answers + (start - lines.start) as usize;
                let is_ignored = || self.ignored.0.contains(&self.store[self.store[version].commit].id);
                match (span.source, span.replaces) {
                    (None, None) => {}
                    (Some(source), None) => {
                        let start = span.source_line + offset;
                        open.push((source, start..start + length, answers));
                    }
                    (Some(source), Some(replaced @ 1..)) if is_ignored() => {
                        for step in 0..length {
                            let line = span.source_line + (offset + step).min(replaced - 1);
                            open.push((source, line..line + 1, answers + step as usize));
                        }
                    }
                    (_, Some(_)) => {
                        for (answer, line) in origins[answers..].iter_mut().zip(start..end) {
                            *answer = Some(Origin { version, line });
                        }
                    }
                }
            }
        }
        origins
    }
}

impl Store {
    pub(super) fn heat_at(&self, version: VersionId, time: i64) -> f32 {
        let age = time.saturating_sub(self[self[version].commit].time).max(0);
        self[version].heat * (-(age as f32) / HALF_LIFE).exp2()
    }
}

/// A file's difference from one parent, and its version there.
pub(super) type Against<'a> = (&'a FileEdit, Option<VersionId>);

/// Where a file's new lines come from. `sources` has the old version of each file in the change, and `merged` has
/// this file against a merge's other parents.
pub(super) fn spans((file, source): Against, sources: &[Option<VersionId>], merged: &[Against]) -> Vec<Span> {
    let kept = |start, source, source_line| Span { start, source, source_line, replaces: None };
    if file.lines.unread.is_some() {
        return Vec::new();
    }
    let mut spans: Vec<Span> = Vec::with_capacity(2 * file.lines.hunks.len() + 1);
    let mut push = |span: Span| {
        spans.pop_if(|last| last.start == span.start);
        let step = |last: &Span| if last.replaces.is_some() { 0 } else { span.start - last.start };
        let continues =
            |last: &Span| Span { start: span.start, source_line: last.source_line + step(last), ..*last } == span;
        if !spans.last().is_some_and(continues) {
            spans.push(span);
        }
    };
    push(kept(0, source, 0));
    for hunk in &file.lines.hunks {
        let replaces = Some(hunk.old_lines().len() as u32);
        for (line, at) in hunk.new_lines().zip(hunk.added.clone()) {
            let twin = file.lines.added.get(at).and_then(|added| added.twin);
            let moved = twin.map(|(other, old)| kept(line, sources[other as usize], old));
            let brought = || {
                merged
                    .iter()
                    .find_map(|(other, source)| Some(kept(line, *source, hunks::old_line(&other.lines.hunks, line)?)))
            };
            push(moved.or_else(brought).unwrap_or(Span { start: line, source, source_line: hunk.old_start, replaces }));
        }
        push(kept(hunk.new_lines().end, source, hunk.old_lines().end));
    }
    spans
}
