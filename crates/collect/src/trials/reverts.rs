//! Finds the least of the change that, put back as on the base, makes the failing tests pass.

use std::collections::BTreeMap;

use itertools::Itertools;
use patchgate_core::{Kind, Result, Status};
use patchgate_locate::Suspect;
use patchgate_locate::pieces::{self, Piece};
use patchgate_runs::trials::{Effect, Revert};
use patchgate_syntax::edits::Editor;

use super::copy::Overlay;
use super::probe::Probe;
use super::subject::{Subject, is_setup};

/// The best suspects are reverted one by one, before the whole change is searched.
const TRIED_ALONE: usize = 5;
const MAX_SEARCH_TRIALS: usize = 24;
/// A revert of more statements than this points nowhere.
const MAX_REPORTED: usize = 4;

/// The changed statements of the product.
pub struct Reverter<'s> {
    subject: &'s Subject,
    texts: &'s BTreeMap<String, String>,
    editors: BTreeMap<&'s str, Editor<'s>>,
    /// Each is all the pieces of one statement.
    parts: Vec<Part<'s>>,
}

struct Part<'s> {
    path: &'s str,
    line: u32,
    pieces: Vec<Piece>,
    /// It only renames, moves, formats or comments. Reverted alone, it does nothing or breaks the build.
    is_cosmetic: bool,
}

/// The texts of the files whose changes can be reverted in part.
pub fn revertible_texts(subject: &Subject) -> BTreeMap<String, String> {
    let edited = subject.telling_files().filter(|file| matches!(file.status, Status::Modified | Status::Renamed));
    let own = edited.filter(|file| matches!(file.kind, Kind::Source | Kind::Other) && !is_setup(file));
    own.filter_map(|file| Some((file.path.clone(), String::from_utf8(subject.sources.read(&file.path).ok()??).ok()?)))
        .collect()
}

impl<'s> Reverter<'s> {
    pub fn new(subject: &'s Subject, texts: &'s BTreeMap<String, String>) -> Self {
        let editors: BTreeMap<_, _> =
            texts.iter().filter_map(|(path, text)| Some((path.as_str(), Editor::new(path, text)?))).collect();
        let mut parts = Vec::new();
        let files =
            texts.iter().filter_map(|(path, text)| Some((subject.change.file(path)?, text.clone()))).collect_vec();
        for (&(file, _), real) in files.iter().zip(pieces::really_changed(&files)) {
            let outline = editors.get(file.path.as_str()).map(Editor::outline);
            let in_product = pieces::of(file, outline)
                .into_iter()
                .filter(|piece| !outline.is_some_and(|it| it.is_test_code(piece.line)));
            // Deleted lines are a part of their own, although they bear the number of the statement after them.
            for ((line, _), pieces) in &in_product.chunk_by(|piece| (piece.line, piece.new_lines.end <= piece.line)) {
                let pieces = pieces.collect_vec();
                let is_cosmetic = pieces.iter().all(|piece| piece.is_cosmetic(&real));
                parts.push(Part { path: &file.path, line, pieces, is_cosmetic });
            }
        }
        Self { subject, texts, editors, parts }
    }

    /// Reverts the best suspects one by one, and says whether that made the tests pass.
    pub fn try_alone(&self, probe: &mut Probe, suspects: &[&Suspect]) -> Result<bool> {
        let rank =
            |part: &Part| suspects.iter().position(|suspect| suspect.path == part.path && suspect.line == part.line);
        let ranked = self.real_parts().filter_map(|at| Some((rank(&self.parts[at])?, at))).sorted();
        for (_, at) in ranked.take(TRIED_ALONE) {
            if self.passes_without(probe, &[at])? {
                self.report(probe, &[at]);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn real_parts(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().positions(|part| !part.is_cosmetic)
    }

    /// Searches the whole change.
    pub fn search(&self, probe: &mut Probe) -> Result<()> {
        let (real, all) = (self.real_parts().collect_vec(), (0..self.parts.len()).collect_vec());
        // The base's statements may need the base's names, and the syntactic diff can be wrong.
        for parts in [real, all].into_iter().dedup().filter(|parts| !parts.is_empty()) {
            if let Some(overlay) = self.overlay(&parts)
                && probe.narrow_to_passing(&overlay)?
            {
                let least = self.minimise(probe, parts)?;
                self.report(probe, &least);
                break;
            }
        }
        Ok(())
    }

    /// Delta debugging (Zeller and Hildebrandt, 2002): keeps a share, or else drops one, in ever smaller shares.
    fn minimise(&self, probe: &mut Probe, mut needed: Vec<usize>) -> Result<Vec<usize>> {
        let last_trial = probe.trials + MAX_SEARCH_TRIALS;
        let mut shares = 2;
        'smaller: while needed.len() > 1 {
            let chunks = needed.chunks(needed.len().div_ceil(shares)).map(<[usize]>::to_vec).collect_vec();
            let rests =
                chunks.iter().map(|chunk| needed.iter().copied().filter(|at| !chunk.contains(at)).collect_vec());
            for candidate in chunks.iter().cloned().chain(rests).unique().collect_vec() {
                if probe.trials >= last_trial {
                    return Ok(needed);
                }
                if self.passes_without(probe, &candidate)? {
                    shares = if chunks.contains(&candidate) { 2 } else { (shares - 1).max(2) };
                    needed = candidate;
                    continue 'smaller;
                }
            }
            if shares >= needed.len() {
                break;
            }
            shares = (2 * shares).min(needed.len());
        }
        Ok(needed)
    }

    fn passes_without(&self, probe: &mut Probe, parts: &[usize]) -> Result<bool> {
        let Some(overlay) = self.overlay(parts) else { return Ok(false) };
        let effect = probe.effect_of(&overlay)?;
        if let ([only], Some(effect)) = (parts, effect) {
            probe.note(self.parts[*only].path, self.parts[*only].line, effect);
        }
        Ok(effect == Some(Effect::Passed))
    }

    /// None if a file would not parse.
    fn overlay(&self, parts: &[usize]) -> Option<Overlay> {
        // The base's code may use files that the change removed.
        let removed = self.subject.change.files.iter().filter(|file| file.kind != Kind::Test && parts.len() > 1);
        let removed = removed.filter(|file| file.status == Status::Deleted).map(|file| &file.path);
        let mut overlay: Overlay =
            removed.filter_map(|path| Some((path.clone(), self.subject.to_base.get(path)?.clone()))).collect();
        for (path, own) in &parts.iter().map(|at| &self.parts[*at]).chunk_by(|part| part.path) {
            let own = own.flat_map(|part| &part.pieces).collect_vec();
            let text = pieces::revert(&self.texts[path], 1, own.into_iter());
            if self.editors.get(path).is_some_and(|editor| !editor.still_parses(&text)) {
                return None;
            }
            overlay.insert(path.to_owned(), Some(text.into_bytes()));
        }
        Some(overlay)
    }

    fn report(&self, probe: &mut Probe, parts: &[usize]) {
        let statements = parts.iter().map(|at| (self.parts[*at].path, self.parts[*at].line)).unique().collect_vec();
        for (path, line) in statements.iter().filter(|_| statements.len() <= MAX_REPORTED) {
            let revert = Revert { base: self.subject.base_name.clone(), others: statements.len() - 1 };
            probe.note(path, *line, Effect::Passed).revert = Some(revert);
        }
    }
}
