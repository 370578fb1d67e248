//! Drops the tokens that formatters add and take away: last commas, semicolons and needless brackets.

use std::ops::Range;

use patchgate_core::Language;

use super::code::{Token, closer, without};
use crate::lexer::TokenKind;

/// After these, brackets around all the rest of the statement mean nothing.
const LEADS_TO_VALUE: &[&str] = &["=", "return", "import", "if", "elif", "while", "assert"];

/// Whether the line break between two tokens ends a statement that would otherwise go on.
pub(super) fn line_break_matters(previous: Option<&Token>, next: &Token, language: Language) -> bool {
    let Some(previous) = previous else { return false };
    match language {
        Language::JavaScript | Language::TypeScript => previous.is("return") && !next.closes(),
        // `pay if due` is not `pay`, then `if due`.
        Language::Ruby => next.is_any(&["if", "unless", "while", "until", "rescue"]) && !previous.is("="),
        _ => false,
    }
}

pub(super) fn strip(tokens: Vec<Token>, language: Language) -> Vec<Token> {
    let is_script = matches!(language, Language::JavaScript | Language::TypeScript);
    let has_optional_semicolons = is_script || matches!(language, Language::Go | Language::Kotlin | Language::Swift);
    let mut dropped: Vec<Range<usize>> = Vec::new();
    let mut open: Vec<Bracket> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if !matches!(token.kind, TokenKind::Punctuation | TokenKind::Operator) {
            continue;
        }
        let next = tokens.get(at + 1);
        match token.text {
            b"(" | b"[" | b"{" => open.push(Bracket { at, commas: 0 }),
            b")" | b"]" | b"}" => drop(open.pop()),
            b"," => {
                let Some(bracket) = open.last_mut() else { continue };
                bracket.commas += 1;
                if next.is_some_and(Token::closes) && !bracket.is_tuple_of_one(&tokens, language) {
                    dropped.push(at..at + 1);
                }
            }
            b";" if has_optional_semicolons && ends_statement_anyway(&tokens, at, open.last()) => {
                dropped.push(at..at + 1);
            }
            b"\\" if next.is_some_and(|next| next.line > token.line) && language == Language::Python => {
                dropped.push(at..at + 1);
            }
            _ => {}
        }
        if token.is("(") && (is_script || language == Language::Python) {
            let close = needless_bracket(&tokens, at, is_script);
            dropped.extend(close.into_iter().flat_map(|close| [at..at + 1, close..close + 1]));
        }
    }
    without(tokens, dropped)
}

struct Bracket {
    at: usize,
    /// Those directly inside it, so far.
    commas: usize,
}

impl Bracket {
    /// Whether its only comma makes a tuple, as in `(a,)` and Python's `table[a,]`.
    fn is_tuple_of_one(&self, tokens: &[Token], language: Language) -> bool {
        let is_keyword = |token: &Token| token.is_any(&["in", "return", "yield", "else", "or", "and", "if", "not"]);
        let before = self.at.checked_sub(1).map(|at| &tokens[at]);
        let follows_value = before.is_some_and(|token| token.closes() || (token.is_word() && !is_keyword(token)));
        self.commas == 1
            && match (language, tokens[self.at].text) {
                (Language::Python | Language::Rust, b"(") => !follows_value,
                (Language::Python, b"[") => follows_value,
                _ => false,
            }
    }
}

/// Whether the statement would end at this semicolon without it. A line that starts with a bracket would go on.
fn ends_statement_anyway(tokens: &[Token], at: usize, inside: Option<&Bracket>) -> bool {
    let in_block = inside.is_none_or(|bracket| tokens[bracket.at].is("{"));
    let ends_line = |next: &Token| next.is("}") || (next.line > tokens[at].line && !next.is_any(&["(", "["]));
    in_block && tokens.get(at + 1).is_none_or(ends_line)
}

/// If the round bracket at `open` can be left out, the place of the one that closes it.
fn needless_bracket(tokens: &[Token], open: usize, is_script: bool) -> Option<usize> {
    let is_lone_parameter =
        matches!(&tokens[open + 1..], [name, close, arrow, ..] if name.is_word() && close.is(")") && arrow.is("=>"));
    if is_script && is_lone_parameter {
        return Some(open + 2);
    }
    let lead = &tokens[open.checked_sub(1)?];
    if !lead.is_any(if is_script { &LEADS_TO_VALUE[..2] } else { LEADS_TO_VALUE }) {
        return None;
    }
    let close = closer(tokens, open).filter(|&close| close > open + 1)?;
    let is_last = tokens.get(close + 1).is_none_or(|next| match is_script {
        true => next.is_any(&[";", "}"]) || (next.line > tokens[close].line && next.is_word()),
        false => next.statement_depth > 0 || next.is(":"),
    });
    (is_last && (lead.is("import") || is_one_value(&tokens[open + 1..close]))).then_some(close)
}

/// Whether the tokens are no tuple and no generator.
fn is_one_value(tokens: &[Token]) -> bool {
    let mut depth = 0;
    tokens.iter().all(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        depth > 0 || !token.is_any(&[",", "for", "yield"])
    })
}
