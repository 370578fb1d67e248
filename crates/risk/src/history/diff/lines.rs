//! What each changed line holds.

use std::ops::Range;

use patchgate_core::Kind;
use patchgate_syntax::lexer::{Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{Edit, Hunk, Role, Sides, Text};

/// Something that lines of code are counted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Token,
    /// A name that the lines removed from the file did not have.
    NewName,
    Branch,
    Loop,
    Call,
    Assignment,
    Concurrency,
    Memory,
}

impl Mark {
    const COUNT: usize = Self::Memory as usize + 1;
}

#[derive(Debug, Clone, Default)]
pub struct Line {
    pub number: u32,
    /// The same for lines that differ only in spacing, comments and the style of their quotes.
    pub fingerprint: u64,
    pub role: Role,
    pub is_test: bool,
    /// See [`Text::step`]. Moving a statement out of its block is no reformatting.
    pub step: i8,
    pub marks: [u8; Mark::COUNT],
    /// If it was only moved or reformatted: the file, by its place in the change, and the line on the other side.
    pub twin: Option<(u32, u32)>,
    /// Whether its twin is elsewhere.
    pub is_moved: bool,
    /// Whether the syntactic diff found that it does what it did. It then has a twin, or counts as a comment.
    pub is_inert: bool,
    /// Whether it starts with a keyword or modifier that only a definition has.
    pub starts_definition: bool,
}

impl Line {
    /// Whether it is code that the change really writes or removes.
    pub fn is_changed_code(&self) -> bool {
        self.role == Role::Code && self.twin.is_none()
    }

    /// Whether it is such code, and no test's.
    pub fn is_product_code(&self) -> bool {
        self.is_changed_code() && !self.is_test
    }
}

/// With this many hunks and the same code as before, a file has been through a formatter.
const FORMATTER_HUNKS: usize = 6;

/// Stands for the line's own file until [`super::moves`] knows its place.
pub(super) const SAME_FILE: u32 = u32::MAX;

pub(super) fn hash(token: Token) -> u64 {
    xxh3_64(token.text) ^ token.kind as u64
}

pub(super) fn extend_fingerprint(fingerprint: u64, token: u64) -> u64 {
    (fingerprint.rotate_left(5) ^ token).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A token of a changed line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    pub hash: u64,
    pub kind: TokenKind,
    /// A parenthesis or a step in indentation.
    is_grouping: bool,
    /// Its line's place among the removed or the added ones.
    pub line: u32,
}

/// The tokens of an edit's removed and added lines.
#[derive(Debug, Default)]
pub(super) struct Pieces {
    before: Vec<Piece>,
    after: Vec<Piece>,
}

impl Pieces {
    /// Those that a hunk removes, and those that it adds.
    pub fn of_hunk(&self, hunk: &Hunk) -> (&[Piece], &[Piece]) {
        let within = |pieces: &[Piece], lines: &Range<usize>| {
            let first = |line: usize| pieces.partition_point(|piece| (piece.line as usize) < line);
            first(lines.start)..first(lines.end)
        };
        (&self.before[within(&self.before, &hunk.deleted)], &self.after[within(&self.after, &hunk.added)])
    }
}

/// Fills in an edit's removed and added lines.
pub(super) fn describe(edit: &mut Edit, sides: Sides) -> Pieces {
    let mut pieces = Pieces::default();
    for hunk in &edit.hunks {
        read(sides, sides.old, hunk.old_lines(), &mut edit.removed, &mut pieces.before);
        read(sides, sides.new, hunk.new_lines(), &mut edit.added, &mut pieces.after);
    }
    mark_new_names(edit, &pieces.before, &pieces.after);
    edit.test_tokens_lost = test_tokens_lost(edit, &pieces);
    for is_test in [false, true] {
        if edit.hunks.len() < FORMATTER_HUNKS || !pair_rewrapped(edit, &pieces.before, &pieces.after, is_test) {
            for hunk in edit.hunks.clone() {
                let (before, after) = pieces.of_hunk(&hunk);
                pair_rewrapped(edit, before, after, is_test);
            }
        }
    }
    pieces
}

fn read(sides: Sides, text: &Text, numbers: Range<u32>, lines: &mut Vec<Line>, pieces: &mut Vec<Piece>) {
    for number in numbers {
        let bytes = text.line(number);
        let is_test = sides.kind == Kind::Test || text.is_test(number);
        let (role, step) = (Role::without_tokens(bytes), text.step(number));
        let mut line = Line { number, role, is_test, step, ..Line::default() };
        if step != 0 {
            let kind = TokenKind::Punctuation;
            pieces.push(Piece { hash: step as u64, kind, is_grouping: true, line: lines.len() as u32 });
        }
        let (mut after_name, mut is_first) = (false, true);
        text.tokens(sides.lexer, number, |token| {
            let (hash, kind, mark) = (hash(token), token.kind, mark_of(token, after_name));
            line.fingerprint = extend_fingerprint(line.fingerprint, hash);
            line.role = line.role.with(token);
            for mark in (kind != TokenKind::Punctuation).then_some(Mark::Token).into_iter().chain(mark) {
                line.marks[mark as usize] = line.marks[mark as usize].saturating_add(1);
            }
            line.starts_definition |= is_first && kind == TokenKind::Word && starts_definition(token.text);
            is_first = false;
            after_name = kind == TokenKind::Word && mark.is_none() && token.text != b"return";
            let is_grouping = matches!(token.text, b"(" | b")");
            pieces.push(Piece { hash, kind, is_grouping, line: lines.len() as u32 });
        });
        line.role = line.role.or_import(bytes);
        lines.push(line);
    }
}

fn starts_definition(word: &[u8]) -> bool {
    matches!(
        word,
        b"def"
            | b"fn"
            | b"fun"
            | b"func"
            | b"function"
            | b"class"
            | b"impl"
            | b"export"
            | b"pub"
            | b"public"
            | b"protected"
            | b"private"
            | b"static"
            | b"async"
    )
}

fn mark_of(token: Token, after_name: bool) -> Option<Mark> {
    if matches!(token.kind, TokenKind::Text | TokenKind::Number) {
        return None;
    }
    Some(match token.text {
        b"if" | b"elif" | b"elsif" | b"elseif" | b"unless" | b"case" | b"when" | b"match" | b"catch" | b"except"
        | b"rescue" | b"&&" | b"||" | b"and" | b"or" => Mark::Branch,
        b"for" | b"foreach" | b"while" | b"until" | b"loop" => Mark::Loop,
        b"(" if after_name => Mark::Call,
        b"=" | b":=" | b"+=" | b"-=" | b"|=" | b"&=" | b"++" | b"--" => Mark::Assignment,
        b"synchronized" | b"volatile" | b"async" | b"await" | b"go" | b"chan" | b"lock" | b"unlock" | b"Lock"
        | b"Unlock" | b"mutex" | b"Mutex" | b"Thread" | b"thread" | b"atomic" | b"spawn" => Mark::Concurrency,
        b"new" | b"delete" | b"malloc" | b"calloc" | b"realloc" | b"free" | b"memcpy" | b"memset" | b"sizeof"
        | b"unsafe" | b"close" => Mark::Memory,
        _ => return None,
    })
}

fn mark_new_names(edit: &mut Edit, before: &[Piece], after: &[Piece]) {
    let is_name = |piece: &&Piece| piece.kind == TokenKind::Word;
    let name = |piece: &Piece, line: &Line| (piece.hash, line.is_test);
    let mut seen: FxHashSet<_> =
        before.iter().filter(is_name).map(|piece| name(piece, &edit.removed[piece.line as usize])).collect();
    for piece in after.iter().filter(is_name) {
        let line = &mut edit.added[piece.line as usize];
        if line.role == Role::Code && seen.insert(name(piece, line)) {
            line.marks[Mark::NewName as usize] = line.marks[Mark::NewName as usize].saturating_add(1);
        }
    }
}

pub(super) fn test_tokens_lost(edit: &Edit, Pieces { before, after }: &Pieces) -> u32 {
    let mut lost: FxHashMap<u64, u32> = FxHashMap::default();
    let tests = |line: &Line, piece: &Piece| line.is_test && !line.is_inert && piece.kind != TokenKind::Punctuation;
    for piece in before.iter().filter(|piece| tests(&edit.removed[piece.line as usize], piece)) {
        *lost.entry(piece.hash).or_default() += 1;
    }
    for piece in after.iter().filter(|piece| tests(&edit.added[piece.line as usize], piece)) {
        lost.entry(piece.hash).and_modify(|count| *count = count.saturating_sub(1));
    }
    lost.values().sum()
}

/// Makes twins of lines that hold the same code, broken up differently. Says whether they do.
fn pair_rewrapped(edit: &mut Edit, before: &[Piece], after: &[Piece], is_test: bool) -> bool {
    let span = |pieces: &[Piece], lines: &[Line]| {
        let lines =
            pieces.first().zip(pieces.last()).map_or(&[][..], |(a, b)| &lines[a.line as usize..=b.line as usize]);
        lines.iter().filter(|line| line.is_test == is_test && line.role > Role::Comment).count()
    };
    if before.is_empty() || after.is_empty() {
        return false;
    }
    // Formatters add and drop commas, semicolons and braces, and parentheses where they break a line.
    let same_breaks = span(before, &edit.removed) == span(after, &edit.added);
    let matters = |piece: &Piece, line: &Line| {
        line.is_test == is_test && (piece.kind != TokenKind::Punctuation || (same_breaks && piece.is_grouping))
    };
    let old = before.iter().filter(|piece| matters(piece, &edit.removed[piece.line as usize]));
    let new = after.iter().filter(|piece| matters(piece, &edit.added[piece.line as usize]));
    if !old.clone().map(|piece| piece.hash).eq(new.clone().map(|piece| piece.hash)) {
        return false;
    }
    for (old, new) in Vec::from_iter(old.zip(new)) {
        let (old, new) = (&mut edit.removed[old.line as usize], &mut edit.added[new.line as usize]);
        old.twin.get_or_insert((SAME_FILE, new.number));
        new.twin.get_or_insert((SAME_FILE, old.number));
    }
    true
}
