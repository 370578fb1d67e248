//! Suspicious lines, numbered as at the head although the tests may have run on a merge commit.

use itertools::Itertools;
use patchgate_core::{FileKinds, Known, Result};
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_locate as locate;
use patchgate_locate::{Inputs, Ranking};
use patchgate_runs::Reports;

use super::target::Target;
use crate::outcome::Sources;

const MOST_FILES_SHOWN: usize = 8;

pub fn rank(
    repo: &Repo,
    target: &Target,
    reports: &Reports,
    sources: &Snapshot,
    change: &Change,
    kinds: &FileKinds,
) -> Known<Ranking> {
    let Ok(tests) = &reports.tests else { return Ok(Ranking::default()) };
    let coverage = reports.coverage.as_ref().ok();
    let inputs = Inputs { tests, coverage, sources: Some(sources), change: Some(change), kinds };
    let mut ranking = locate::locate(&inputs, &locate::Options::default())?;
    if target.tested.is_some() && !ranking.suspects.is_empty() {
        renumber(repo, target, kinds, &mut ranking)?;
    }
    Ok(ranking)
}

/// A ranking that failed stops nothing, but the reader hears why.
pub fn or_note(ranking: Known<Ranking>) -> Ranking {
    ranking.unwrap_or_else(|unknown| {
        let mut empty = Ranking::default();
        empty.notes.push(format!("No lines were ranked: {unknown}"));
        empty
    })
}

/// The files of the best suspects, for a page to show. One that cannot be read is left out.
pub fn sources_of(ranking: &Ranking, files: &Snapshot) -> Sources {
    let paths = ranking.suspects.iter().map(|suspect| &suspect.path).unique().take(MOST_FILES_SHOWN);
    paths.filter_map(|path| Some((path.clone(), files.text(path).ok()??))).collect()
}

fn renumber(repo: &Repo, target: &Target, kinds: &FileKinds, ranking: &mut Ranking) -> Result<()> {
    let tested = target.tested_revision();
    let merged_in = repo.changed_files(Some(repo.commit_at(target.head)?), tested, kinds)?;
    for suspect in &mut ranking.suspects {
        let Some(file) = merged_in.iter().find(|file| file.path == suspect.path) else { continue };
        suspect.fix = suspect.fix.take().and_then(|fix| {
            Some(locate::Fix { line: file.old_line(fix.line)?, end_line: file.old_line(fix.end_line)?, ..fix })
        });
        match file.old_line(suspect.line) {
            Some(line) => {
                (suspect.path, suspect.line) = (file.old_path.clone().unwrap_or_else(|| file.path.clone()), line)
            }
            None => {
                // The head has no such line to annotate.
                suspect.confident = false;
                suspect
                    .reasons
                    .insert(0, format!("comes from the target branch, and is numbered as in the merge {tested}"));
            }
        }
    }
    Ok(())
}
