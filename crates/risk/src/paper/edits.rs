//! Splits a change into the paper's units: one change to one file of code.

use std::path::Path;

use chrono::{DateTime, FixedOffset};
use git2::Tree;
use itertools::Itertools;
use patchgate_core::{Kind, Result, files};
use patchgate_git::{Change, FileChange, Repo, Snapshot, Status};
use rayon::prelude::*;

use super::terms::{self, Log};
use crate::history::{FilePast, History};

/// People do not write larger files by hand.
const MAX_FILE_BYTES: usize = 4 * files::MIB as usize;
/// Files held in memory at once.
const BATCH: usize = 64;

/// What `judge` makes of each edited file of code and its terms. The change's base must have been reached.
pub(super) fn map<T: Send>(
    history: &History,
    change: &Change,
    judge: impl Fn(&FileChange, Vec<String>) -> T + Sync,
) -> Result<Vec<T>> {
    let repo = history.repo();
    let (base, head) = (repo.tree(change.base)?, Snapshot::new(repo, change.head)?);
    let (log, mut judged) = (log(repo, change)?, Vec::new());
    for batch in &change.files.iter().filter(|file| is_edited_code(file)).chunks(BATCH) {
        let mut loaded = Vec::new();
        for file in batch {
            let text = head.text(&file.path)?.filter(|text| text.len() < MAX_FILE_BYTES);
            loaded.extend(text.map(|text| (file, text, past(history, change, &base, file).unwrap_or_default())));
        }
        judged.par_extend(loaded.par_iter().map(|(file, text, past)| judge(file, terms::of(file, text, *past, &log))));
    }
    Ok(judged)
}

/// [`map`] passes over files that are too large. A change that is being judged may not score lower for having one.
pub(super) fn refuse_unread(history: &History, change: &Change) -> Result<()> {
    let head = Snapshot::new(history.repo(), change.head)?;
    let is_unread = |file: &&FileChange| {
        head.read(&file.path).map_or(true, |bytes| bytes.is_some_and(|bytes| bytes.len() >= MAX_FILE_BYTES))
    };
    let unread = change.files.iter().filter(|file| file.kind == Kind::Source).filter(is_unread);
    crate::history::refuse_unread(&unread.map(|file| &file.path).collect_vec())
}

fn is_edited_code(file: &FileChange) -> bool {
    let is_code = file.language.is_some() && matches!(file.kind, Kind::Source | Kind::Test);
    is_code && file.status != Status::Deleted && !file.hunks.is_empty()
}

fn past(history: &History, change: &Change, base: &Tree, file: &FileChange) -> Option<FilePast> {
    let path = file.old_path.as_ref().unwrap_or(&file.path);
    Some(history.file_past(history.node(change.base)?, path, base.get_path(Path::new(path)).ok()?.id()))
}

/// A change of several commits has all their messages, and the author and time of the last.
fn log(repo: &Repo, change: &Change) -> Result<Log> {
    let written = change.commits.iter().filter(|commit| !commit.is_merge).collect_vec();
    let Some(last) = written.last() else { return Ok(Log::default()) };
    let when = repo.raw().find_commit(last.id)?.author().when();
    let time = DateTime::from_timestamp(when.seconds(), 0).zip(FixedOffset::east_opt(60 * when.offset_minutes()));
    Ok(Log {
        message: written.iter().map(|commit| &commit.message).join("\n"),
        author: time.map(|(time, zone)| (last.author_email.clone(), time.with_timezone(&zone))),
    })
}
