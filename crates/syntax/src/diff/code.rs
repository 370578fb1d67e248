//! One version of a file, as the tokens that bear on what it does.

use std::ops::Range;

use itertools::Itertools;
use patchgate_core::Language;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::definitions::{self, Definition};
use super::{annotations, formatting};
use crate::lexer::{Lexer, State, TokenKind};

/// Comments that a compiler or an interpreter obeys.
const DIRECTIVES: &[&str] =
    &["#!", "#[", "# frozen_string_literal", "# encoding", "# -*-", "//go:", "// +build", "//export "];
/// Files that only a type checker reads.
const TYPES_ONLY: &[&str] = &[".d.ts", ".d.mts", ".d.cts", ".pyi", ".rbs"];
/// The indentation of a line inside a string, which belongs to whatever holds the string.
const INSIDE_STRING: u16 = u16::MAX;

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a [u8],
    pub kind: TokenKind,
    /// A hash of what it says. A rename replaces it.
    pub id: u64,
    pub line: u32,
    /// That of its line.
    pub indentation: u16,
    /// Not 0 if a line break before it ends a statement. In Python it is the depth of its block.
    pub statement_depth: u8,
}

impl Token<'_> {
    /// Whether it is this keyword, name or mark, and not a string that spells it.
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes() && self.kind != TokenKind::Text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }

    pub fn opens(&self) -> bool {
        self.kind == TokenKind::Punctuation && matches!(self.text, b"(" | b"[" | b"{")
    }

    pub fn closes(&self) -> bool {
        self.kind == TokenKind::Punctuation && matches!(self.text, b")" | b"]" | b"}")
    }

    /// Equal for tokens that mean the same.
    pub fn key(&self) -> u64 {
        self.id.wrapping_add(self.statement_depth.into())
    }
}

/// The tokens of one line, as places in [`Code::tokens`].
pub(super) type Row = Range<usize>;

pub(super) struct Code<'a> {
    /// `None` if white space may matter anywhere, so that each line is one token.
    pub language: Option<Language>,
    pub tokens: Vec<Token<'a>>,
    /// The lines that have tokens.
    pub rows: Vec<Row>,
    /// Classes and functions, without what lies inside a function. Outer ones come first.
    pub definitions: Vec<Definition>,
}

impl<'a> Code<'a> {
    pub fn read(path: &str, text: &'a [u8]) -> Self {
        let language = Language::of(path).filter(|&language| is_free_form(language));
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let tokens = match language {
            _ if TYPES_ONLY.iter().any(|ending| path.ends_with(ending)) => Vec::new(),
            Some(language) => formatting::strip(annotations::strip(lex(language, text), language), language),
            None => whole_lines(Language::of(path), text),
        };
        let mut code = Self { language, rows: rows(&tokens), tokens, definitions: Vec::new() };
        code.definitions = definitions::find(&code);
        code
    }

    pub fn row(&self, row: usize) -> &[Token<'a>] {
        &self.tokens[self.rows[row].clone()]
    }

    /// The places of the tokens of some rows, of which there is at least one.
    pub fn span(&self, rows: &Range<usize>) -> Range<usize> {
        self.rows[rows.start].start..self.rows[rows.end - 1].end
    }
}

/// A hash of what the tokens say, in their order.
pub(super) fn fingerprint(tokens: &[Token], seed: u64) -> u64 {
    const ODD_MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    tokens.iter().fold(seed, |hash, token| (hash.rotate_left(23) ^ token.key()).wrapping_mul(ODD_MIXER))
}

/// The place of the bracket that closes the one at `open`.
pub(super) fn closer(tokens: &[Token], open: usize) -> Option<usize> {
    /// Unbalanced brackets must not make the search quadratic.
    const MAX_TOKENS: usize = 4000;
    let mut depth = 0;
    (open..tokens.len()).take(MAX_TOKENS).find(|&at| {
        depth += i32::from(tokens[at].opens()) - i32::from(tokens[at].closes());
        depth == 0
    })
}

/// The tokens without those in any of the ranges.
pub(super) fn without(mut tokens: Vec<Token>, ranges: Vec<Range<usize>>) -> Vec<Token> {
    let mut is_dropped = vec![false; tokens.len()];
    ranges.into_iter().for_each(|range| is_dropped[range].fill(true));
    let mut is_dropped = is_dropped.into_iter();
    tokens.retain(|_| is_dropped.next() == Some(false));
    tokens
}

/// Whether the white space between tokens means nothing, or no more than is handled here.
fn is_free_form(language: Language) -> bool {
    use Language::*;
    matches!(
        language,
        C | Cpp | CSharp | Dart | Go | Java | JavaScript | Kotlin | Php | Python | Ruby | Rust | Swift | TypeScript
    )
}

fn numbered_lines(text: &[u8]) -> impl Iterator<Item = (&[u8], u32)> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    let lines = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).zip(1..)
}

fn token(text: &[u8], kind: TokenKind, line: u32, indentation: u16) -> Token<'_> {
    Token { text, kind, id: xxh3_64(text), line, indentation, statement_depth: 0 }
}

/// One token for each line that holds more than a comment.
fn whole_lines(language: Option<Language>, text: &[u8]) -> Vec<Token<'_>> {
    let (lexer, mut state) = (Lexer::new(language), State::default());
    let mut tokens = Vec::new();
    for (line, number) in numbered_lines(text) {
        let mut has_code = is_directive(line);
        state = lexer.line(line, state, |_| has_code = true);
        if has_code {
            tokens.push(token(line.trim_ascii_end(), TokenKind::Text, number, 0));
        }
    }
    tokens
}

fn is_directive(line: &[u8]) -> bool {
    DIRECTIVES.iter().any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
}

fn lex(language: Language, text: &[u8]) -> Vec<Token<'_>> {
    let (lexer, mut state) = (Lexer::new(Some(language)), State::default());
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 5);
    for (line, number) in numbered_lines(text) {
        let (first, before) = (tokens.len(), state);
        let margin = line.len() - line.trim_ascii_start().len();
        let indentation = if before.in_string() { INSIDE_STRING } else { margin.min(1000) as u16 };
        if before.in_string() {
            // The lexer trims each line, but here its margin is part of the string.
            tokens.push(token(&line[..margin], TokenKind::Text, number, indentation));
        }
        state = lexer.line(line, state, |found| {
            let plain = token(found.text, found.kind, number, indentation);
            match found.kind {
                TokenKind::Text => push_string(&mut tokens, plain, opening_quote(line, found.text), language),
                _ => tokens.push(plain),
            }
        });
        let trailing_space = &line[line.trim_ascii_end().len()..];
        if state.in_string() && !trailing_space.is_empty() {
            tokens.push(token(trailing_space, TokenKind::Text, number, indentation));
        }
        if tokens.len() == first && is_directive(line) {
            tokens.push(token(line.trim_ascii(), TokenKind::Text, number, indentation));
        }
        if tokens.len() > first && !before.in_string() {
            let previous = first.checked_sub(1).map(|at| &tokens[at]);
            tokens[first].statement_depth = match language {
                Language::Python if before.continues_statement() => 0,
                Language::Python => state.depth() as u8,
                _ => formatting::line_break_matters(previous, &tokens[first], language).into(),
            };
        }
    }
    tokens
}

/// The byte before `part`, which is a slice of `line`.
fn opening_quote(line: &[u8], part: &[u8]) -> u8 {
    let offset = part.as_ptr().addr() - line.as_ptr().addr();
    offset.checked_sub(1).map_or(b' ', |before| line[before])
}

/// A string's names between braces become words, since it may interpolate them and a rename then has to follow.
fn push_string<'a>(tokens: &mut Vec<Token<'a>>, string: Token<'a>, quote: u8, language: Language) {
    let quotes_differ = match language {
        Language::Python | Language::Dart => false,
        Language::JavaScript | Language::TypeScript => quote == b'`' && string.text.contains(&b'$'),
        Language::Ruby | Language::Php => string.text.iter().any(|byte| b"#$\\".contains(byte)),
        _ => true,
    };
    let seed = if quotes_differ { quote.into() } else { 1 };
    let piece = |text: &'a [u8], is_name: bool| match is_name {
        true => token(text, TokenKind::Word, string.line, string.indentation),
        false => Token { text, id: xxh3_64_with_seed(text, seed), ..string },
    };
    let (text, mut start) = (string.text, 0);
    if text.contains(&b'{') {
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let (mut at, mut in_braces) = (0, false);
        for run in text.chunk_by(|one, next| is_name_byte(one) && is_name_byte(next)) {
            in_braces = run == b"{" || (in_braces && run != b"}");
            if in_braces && is_name_byte(&run[0]) {
                tokens.extend([piece(&text[start..at], false), piece(run, true)]);
                start = at + run.len();
            }
            at += run.len();
        }
    }
    tokens.push(piece(&text[start..], false));
}

fn rows(tokens: &[Token]) -> Vec<Row> {
    let mut start = 0;
    let rows = tokens.chunk_by(|one, next| one.line == next.line).map(|row| {
        start += row.len();
        start - row.len()..start
    });
    rows.collect_vec()
}
