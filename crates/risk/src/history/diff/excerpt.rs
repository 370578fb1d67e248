//! Cuts out the parts of a file in which a change may only rename something or annotate it.
//!
//! The syntactic diff takes some twenty times as long as the line diff, and most edits give it nothing to find. So it
//! is shown only the functions around hunks that look like its business.

use std::ops::Range;

use itertools::Itertools;
use patchgate_core::{Kind, Language};
use patchgate_git::hunks;
use patchgate_syntax::diff::{Versions, changed_lines};
use patchgate_syntax::lexer::TokenKind;
use rustc_hash::FxHashMap;

use super::lines::{self, Piece, Pieces};
use super::{Edit, Hunk, Line, Mark, Outline, Sides, Text};

/// In lines. A larger excerpt would take much memory as tokens, so its lines count as changed.
const LONGEST: usize = 50_000;
/// Each costs a search of the file. An edit with more different ones is a rewrite.
const MOST_SUBSTITUTIONS: usize = 500;
/// How lines start that may be nothing but a note to a compiler or a type checker.
const TYPESCRIPT_NOTES: &[&str] = &["interface ", "type ", "declare ", "export interface ", "export type "];
const PYTHON_NOTES: &[&str] = &["if TYPE_CHECKING", "if t.TYPE_CHECKING", "if typing.TYPE_CHECKING"];
const JVM_NOTES: &[&str] = &["@Override", "@Suppress", "@Deprecated", "@FunctionalInterface"];

/// One name standing where another stood, each by its hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Substitution {
    from: u64,
    to: u64,
}

/// The same parts of two versions of a file.
#[derive(Debug)]
pub(super) struct Excerpt {
    pub old: Cutting,
    pub new: Cutting,
    /// One for each place.
    pub substitutions: Vec<Substitution>,
    pub may_annotate: bool,
    /// The tokens of the whole edit.
    pub pieces: Pieces,
}

/// Some lines of one version.
#[derive(Debug, Default)]
pub(super) struct Cutting {
    pub text: Vec<u8>,
    /// For each line of `text`, its number in the file. Lines that are there only for context have none.
    pub numbers: Vec<Option<u32>>,
}

impl Cutting {
    fn push(&mut self, line: &[u8], number: Option<u32>) {
        self.text.extend(line);
        self.text.push(b'\n');
        self.numbers.push(number);
    }

    fn copy(&mut self, text: &Text, lines: Range<u32>) {
        lines.for_each(|number| self.push(text.line(number), Some(number)));
    }
}

/// Whole functions or statements of the new version.
struct Region {
    lines: Range<u32>,
    containers: Vec<u32>,
    /// Its places among the edit's hunks.
    hunks: Range<usize>,
}

/// A substitution, and the lines on which it was seen, by their places in the edit.
struct Sighting {
    substitution: Substitution,
    removed: u32,
    added: u32,
}

pub(super) fn cut(edit: &Edit, pieces: Pieces, sides: Sides, path: &str) -> Option<Excerpt> {
    let language = sides.language.filter(|_| matches!(sides.kind, Kind::Source | Kind::Test) && sides.new.len() > 0)?;
    let holds_only_types = matches!(language, Language::Python | Language::TypeScript) && holds_only_types(path);
    let (mut sightings, mut may_annotate, mut is_wanted) = (Vec::new(), false, Vec::new());
    for hunk in &edit.hunks {
        let (before, after) = pieces.of_hunk(hunk);
        let seen = sightings_in(before, after);
        let is_annotated = holds_only_types || may_only_annotate(edit, hunk, sides, language);
        is_wanted.push(is_annotated || !seen.is_empty());
        may_annotate |= is_annotated;
        sightings.extend(seen);
    }
    if !is_wanted.contains(&true) || sightings.iter().unique_by(|seen| seen.substitution).count() > MOST_SUBSTITUTIONS {
        return None;
    }
    let outline = Outline { text: sides.new, language: sides.language };
    let mut regions = regions(edit, outline);
    regions.retain(|region| is_wanted[region.hunks.clone()].contains(&true));
    let substitutions = sightings.iter().map(|seen| seen.substitution).collect();
    let mut excerpt = Excerpt { old: <_>::default(), new: <_>::default(), substitutions, may_annotate, pieces };
    let size = |region: &Region| region.lines.len() + old_lines(edit, region).len();
    if regions.iter().map(size).sum::<usize>() > LONGEST {
        return None;
    }
    let mut open_containers: &[u32] = &[];
    for (at, region) in regions.iter().enumerate() {
        let still_open = region.containers.iter().zip(open_containers).take_while(|(a, b)| a == b).count();
        for line in region.containers[still_open..].iter().flat_map(|&head| outline.statement_at(head)) {
            excerpt.push_context(sides.new.line(line));
        }
        open_containers = &region.containers;
        // It stands for the lines left out, so that a statement which moved past them has moved.
        let first = sides.new.line(region.lines.start);
        let margin = &first[..first.len() - first.trim_ascii_start().len()];
        excerpt.push_context(&[margin, format!("{at}").as_bytes()].concat());
        excerpt.old.copy(sides.old, old_lines(edit, region));
        excerpt.new.copy(sides.new, region.lines.clone());
    }
    for name in names_used_elsewhere(edit, sides, &sightings, &regions) {
        excerpt.push_context(name);
    }
    Some(excerpt)
}

impl Excerpt {
    /// The memory that it takes, in changed lines that take as much.
    pub fn weight(&self) -> usize {
        3 * (self.old.numbers.len() + self.new.numbers.len())
    }

    fn push_context(&mut self, line: &[u8]) {
        self.old.push(line, None);
        self.new.push(line, None);
    }
}

/// Whether the syntactic diff finds nothing in such a file, as in a `.d.ts`.
fn holds_only_types(path: &str) -> bool {
    changed_lines(&[Versions { path, old: b"", new: b"name" }])[0].is_empty()
}

/// The places where a hunk's new code is its old code with another name, as a whole or line by line.
fn sightings_in(before: &[Piece], after: &[Piece]) -> Vec<Sighting> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    if shape(before) == shape(after) {
        return differing_names(before, after).collect();
    }
    let mut removed: FxHashMap<u64, Vec<&[Piece]>> = FxHashMap::default();
    for line in before.chunk_by(|a, b| a.line == b.line).rev() {
        removed.entry(shape(line)).or_default().push(line);
    }
    let alike =
        after.chunk_by(|a, b| a.line == b.line).filter_map(|line| Some((removed.get_mut(&shape(line))?.pop()?, line)));
    alike.flat_map(|(old, new)| differing_names(old, new)).collect()
}

fn without_punctuation(pieces: &[Piece]) -> impl Iterator<Item = &Piece> {
    pieces.iter().filter(|piece| piece.kind != TokenKind::Punctuation)
}

/// The same for code that differs only in names, strings and punctuation. A string may interpolate a name.
fn shape(pieces: &[Piece]) -> u64 {
    let blanked = |piece: &Piece| match piece.kind {
        TokenKind::Word | TokenKind::Text => piece.kind as u64 + 1,
        _ => piece.hash,
    };
    without_punctuation(pieces).map(blanked).fold(0, lines::extend_fingerprint)
}

fn differing_names<'a>(before: &'a [Piece], after: &'a [Piece]) -> impl Iterator<Item = Sighting> + 'a {
    let pairs = without_punctuation(before).zip(without_punctuation(after));
    pairs.filter(|(old, new)| old.kind == TokenKind::Word && old.hash != new.hash).map(|(old, new)| Sighting {
        substitution: Substitution { from: old.hash, to: new.hash },
        removed: old.line,
        added: new.line,
    })
}

fn may_only_annotate(edit: &Edit, hunk: &Hunk, sides: Sides, language: Language) -> bool {
    let (removed, added) = (&edit.removed[hunk.deleted.clone()], &edit.added[hunk.added.clone()]);
    let changed = || code_lines(sides.old, removed).chain(code_lines(sides.new, added));
    let starts_with = |line: &[u8], notes: &[&str]| notes.iter().any(|note| line.starts_with(note.as_bytes()));
    let has_type =
        |line: &[u8]| [": ", "->", " as "].iter().any(|sign| memchr::memmem::find(line, sign.as_bytes()).is_some());
    let marks = |lines: &[Line], mark: Mark| lines.iter().map(|line| u32::from(line.marks[mark as usize])).sum::<u32>();
    let does_as_much =
        [Mark::Call, Mark::Assignment, Mark::Branch].iter().all(|&mark| marks(removed, mark) == marks(added, mark));
    let may_be_typing = |notes| changed().any(|line| starts_with(line, notes) || (does_as_much && has_type(line)));
    match language {
        _ if changed().next().is_none() => false,
        Language::Python => may_be_typing(PYTHON_NOTES),
        Language::TypeScript => may_be_typing(TYPESCRIPT_NOTES),
        Language::Java | Language::Kotlin => changed().all(|line| starts_with(line, JVM_NOTES)),
        Language::Rust => changed().all(|line| line.starts_with(b"#")),
        _ => false,
    }
}

fn code_lines<'a>(text: &'a Text, lines: &'a [Line]) -> impl Iterator<Item = &'a [u8]> {
    lines.iter().filter(|line| line.is_changed_code()).map(|line| text.line(line.number).trim_ascii_start())
}

/// The units that the hunks touch. Those that overlap are joined, so no hunk is cut in two.
fn regions(edit: &Edit, outline: Outline) -> Vec<Region> {
    let mut regions: Vec<Region> = Vec::new();
    for (at, hunk) in edit.hunks.iter().enumerate() {
        let lines = hunk.new_lines();
        // A deletion belongs to the line before it.
        let last = lines.end.saturating_sub(1);
        if let Some(around) = regions.last_mut().filter(|region| lines.end < region.lines.end) {
            around.hunks.end = at + 1;
            continue;
        }
        let unit = outline.unit_at(lines.start.min(last));
        let end = if last < unit.lines.end { unit.lines.end } else { outline.unit_at(last).lines.end };
        let mut region = Region { lines: unit.lines.start..end, containers: unit.containers, hunks: at..at + 1 };
        while let Some(earlier) = regions.pop_if(|earlier| earlier.lines.end >= region.lines.start) {
            if earlier.lines.start <= region.lines.start {
                (region.lines.start, region.containers) = (earlier.lines.start, earlier.containers);
            }
            region.lines.end = region.lines.end.max(earlier.lines.end);
            region.hunks.start = earlier.hunks.start;
        }
        regions.push(region);
    }
    regions
}

/// Where a region was in the old version.
fn old_lines(edit: &Edit, region: &Region) -> Range<u32> {
    let (first, last) = (&edit.hunks[region.hunks.start], &edit.hunks[region.hunks.end - 1]);
    let (lines_before, lines_after) = (first.new_start - region.lines.start, region.lines.end - last.new_lines().end);
    first.old_start - lines_before..last.old_lines().end + lines_after
}

/// The substituted names that the rest of the file uses. With one of those, a rename of the whole file is half done.
fn names_used_elsewhere<'a>(
    edit: &Edit,
    sides: Sides<'a>,
    sightings: &[Sighting],
    regions: &[Region],
) -> Vec<&'a [u8]> {
    let is_cut_out = |line: u32| {
        let next = regions.partition_point(|region| region.lines.end <= line);
        regions.get(next).is_some_and(|region| region.lines.contains(&line))
    };
    let uses = |name| sides.new.lines_with_name(sides.lexer, name).filter(|&line| !is_cut_out(line));
    let mut names = Vec::new();
    for seen in sightings.iter().unique_by(|seen| seen.substitution) {
        let old = name_on(sides, sides.old, &edit.removed[seen.removed as usize], seen.substitution.from);
        let new = name_on(sides, sides.new, &edit.added[seen.added as usize], seen.substitution.to);
        names.extend(old.filter(|&name| uses(name).next().is_some()));
        // The new name may be used by other hunks, but not by lines that were there before.
        names.extend(new.filter(|&name| uses(name).any(|line| hunks::old_line(&edit.hunks, line).is_some())));
    }
    names
}

fn name_on<'a>(sides: Sides, text: &'a Text, line: &Line, hash: u64) -> Option<&'a [u8]> {
    let mut name = None;
    text.tokens(sides.lexer, line.number, |token| name = name.or((lines::hash(token) == hash).then_some(token.text)));
    name
}
