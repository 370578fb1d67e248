//! Drops the annotations that have no effect at run time. A compiled language's types have one, and stay.

use std::ops::Range;

use patchgate_core::Language;

use super::code::{Token, closer, without};
use crate::lexer::TokenKind;

/// Python's decorators that neither read a function's types nor register it.
const PLAIN_DECORATORS: &[&str] =
    &["property", "setter", "cached_property", "staticmethod", "classmethod", "abstractmethod", "overload", "override"];
const JVM_NOTES: &[&str] = &["Override", "SuppressWarnings", "Suppress", "Deprecated", "FunctionalInterface"];
const RUST_NOTES: &[&str] = &["allow", "expect", "warn", "deny", "inline", "cold", "must_use", "doc", "deprecated"];
/// A longer run of tokens is not taken for a type.
const MAX_TYPE_TOKENS: usize = 400;

type Ranges = Vec<Range<usize>>;

pub(super) fn strip(tokens: Vec<Token>, language: Language) -> Vec<Token> {
    let dropped = match language {
        Language::Python => python(&tokens),
        // With decorators, the compiler may keep the types for the program to read.
        Language::TypeScript if !tokens.iter().any(|token| token.is("@")) => typescript(&tokens),
        Language::Java | Language::Kotlin => (0..tokens.len()).filter_map(|at| jvm_note(&tokens, at)).collect(),
        Language::Rust => (0..tokens.len()).filter_map(|at| rust_note(&tokens, at)).collect(),
        _ => return tokens,
    };
    without(tokens, dropped)
}

/// Whether a decorator's line leaves its function as it is, wherever that stands.
pub(super) fn is_plain_decorator(tokens: &[Token]) -> bool {
    tokens.last().is_some_and(|name| name.is_any(PLAIN_DECORATORS))
}

fn jvm_note(tokens: &[Token], at: usize) -> Option<Range<usize>> {
    match &tokens[at..] {
        [mark, name, open, ..] if mark.is("@") && name.is_any(JVM_NOTES) => {
            Some(at..1 + if open.is("(") { closer(tokens, at + 2)? } else { at + 1 })
        }
        _ => None,
    }
}

fn rust_note(tokens: &[Token], at: usize) -> Option<Range<usize>> {
    let open = at + 1 + usize::from(tokens[at].is("#").then(|| tokens.get(at + 1))??.is("!"));
    let is_note = tokens.get(open)?.is("[") && tokens.get(open + 1)?.is_any(RUST_NOTES);
    is_note.then(|| Some(at..closer(tokens, open)? + 1))?
}

/// The first place from `start` on, outside any brackets, whose token `ends` a type or closes an outer bracket.
fn end_of_type(tokens: &[Token], start: usize, ends: impl Fn(usize) -> bool) -> usize {
    let (mut brackets, mut angles) = (0, 0);
    for (at, token) in tokens.iter().enumerate().skip(start) {
        if at > start + MAX_TYPE_TOKENS {
            return start;
        }
        if brackets == 0 && (token.closes() || (angles <= 0 && ends(at))) {
            return at;
        }
        brackets += i32::from(token.opens()) - i32::from(token.closes());
        if token.kind == TokenKind::Operator && matches!(token.text, b"<" | b"<<" | b">" | b">>" | b">>>") {
            angles += token.text.len() as i32 * if token.text[0] == b'<' { 1 } else { -1 };
        }
    }
    tokens.len()
}

/// The types in signatures and of variables, and what is imported for them. The fields of a class keep theirs, and so
/// does a decorated function, since libraries such as dataclasses and FastAPI act on them.
fn python(tokens: &[Token]) -> Ranges {
    let mut dropped = Ranges::new();
    // The blocks around a statement: their depth, and their first word.
    let mut blocks: Vec<(u8, &[u8])> = Vec::new();
    let (mut start, mut is_decorated, mut unread_depth) = (0, false, None);
    for statement in tokens.chunk_by(|_, next| next.statement_depth == 0) {
        let (first, end) = (&statement[0], start + statement.len());
        blocks.truncate(blocks.partition_point(|&(depth, _)| depth < first.statement_depth));
        unread_depth = unread_depth.filter(|&depth| depth < first.statement_depth);
        let in_class = blocks.last().is_some_and(|&(_, word)| word == b"class");
        match statement {
            _ if unread_depth.is_some() => dropped.push(start..end),
            [_, .., flag, _] if first.is("if") && flag.is("TYPE_CHECKING") && !statement[1].is("not") => {
                unread_depth = Some(first.statement_depth);
                dropped.push(start..end);
            }
            [_, module, ..] if first.is_any(&["from", "import"]) && module.is("typing") => dropped.push(start..end),
            [_, second, ..] if (first.is("def") || second.is("def")) && !is_decorated => {
                dropped.extend(python_signature(&tokens[..end], start).unwrap_or_default());
            }
            _ if in_class => {}
            _ => dropped.extend(python_variable(&tokens[..end], start)),
        }
        is_decorated = first.is("@") && (is_decorated || !is_plain_decorator(statement));
        blocks.push((first.statement_depth, first.text));
        start = end;
    }
    dropped
}

/// The type in `name: int = 1` or `self.name: int = 1`, or the whole statement if it gives no value.
fn python_variable(tokens: &[Token], start: usize) -> Option<Range<usize>> {
    let colon = start + if tokens.get(start + 1)?.is(".") { 3 } else { 1 };
    let is_keyword = tokens[start].is_any(&["else", "try", "except", "finally", "lambda"]);
    if is_keyword || !tokens.get(colon)?.is(":") {
        return None;
    }
    let value = end_of_type(tokens, colon, |at| tokens[at].is("="));
    Some(if value == tokens.len() { start..value } else { colon..value })
}

/// The types in the `def` that starts at `start`, and ends with `tokens`.
fn python_signature(tokens: &[Token], start: usize) -> Option<Ranges> {
    let open = (start..tokens.len()).find(|&at| tokens[at].is("("))?;
    let close = closer(tokens, open)?;
    let mut dropped = Ranges::new();
    let mut parameter = open + 1;
    while parameter < close {
        let name = (parameter..close).find(|&at| !tokens[at].is("*")).unwrap_or(close);
        if tokens.get(name + 1).is_some_and(|colon| colon.is(":")) {
            dropped.push(name + 1..end_of_type(tokens, name + 1, |at| tokens[at].is_any(&[",", "="])));
        }
        parameter = end_of_type(tokens, parameter, |at| tokens[at].is(",")) + 1;
    }
    if tokens.get(close + 1)?.is("->") {
        dropped.push(close + 1..end_of_type(tokens, close + 1, |at| tokens[at].is(":")));
    }
    Some(dropped)
}

/// One level of brackets in TypeScript.
#[derive(Default)]
struct Level {
    is_round: bool,
    is_class: bool,
    /// The `?` and `case` that still wait for their colon.
    open_colons: usize,
}

/// What the TypeScript compiler erases, as far as tokens can tell it from values.
fn typescript(tokens: &[Token]) -> Ranges {
    let mut dropped = Ranges::new();
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let (mut at, mut class_follows) = (0, false);
    while at < tokens.len() {
        if let Some(end) = erased_from(tokens, at, &level).filter(|&end| end > at) {
            dropped.push(at..end);
            at = end;
            continue;
        }
        let token = &tokens[at];
        if token.opens() {
            let is_class = token.is("{") && std::mem::take(&mut class_follows);
            outer.push(std::mem::replace(&mut level, Level { is_round: token.is("("), is_class, open_colons: 0 }));
        } else if token.closes() {
            level = outer.pop().unwrap_or_default();
        } else if token.is("case") || is_ternary(tokens, at) {
            level.open_colons += 1;
        } else if token.is(":") {
            level.open_colons = level.open_colons.saturating_sub(1);
        }
        class_follows |= token.is("class") && tokens.get(at + 1).is_some_and(Token::is_word);
        at += 1;
    }
    dropped
}

fn is_ternary(tokens: &[Token], at: usize) -> bool {
    let is_part_of_other =
        || tokens[at - 1].is("?") || tokens.get(at + 1).is_none_or(|next| next.is_any(&["?", ".", ":"]));
    at > 0 && tokens[at].is("?") && !is_part_of_other()
}

/// If something that is erased starts at `at`, its end.
fn erased_from(tokens: &[Token], at: usize, level: &Level) -> Option<usize> {
    let back = |steps: usize| at.checked_sub(steps).map(|before| &tokens[before]);
    let follows = |steps: usize, words: &[&str]| back(steps).is_some_and(|before| before.is_any(words));
    let type_until = |marks: &[&str]| {
        end_of_type(tokens, at + 1, |next| tokens[next].is_any(marks) || starts_statement(tokens, next))
    };
    let token = &tokens[at];
    if token.is(":") && level.open_colons == 0 {
        if follows(1, &[")"]) {
            // A type may itself start with a brace, or have one after `|`.
            let opens_body = |next: usize| tokens[next].is("{") && ends_value(&tokens[next - 1]);
            let ends = |next: usize| opens_body(next) || tokens[next].is_any(&["=>", ";"]);
            return Some(end_of_type(tokens, at + 1, |next| ends(next) || starts_statement(tokens, next)));
        }
        let is_declared = level.is_round || level.is_class || follows(2, &["const", "let", "var"]);
        return is_declared.then(|| type_until(&[",", "=", ";"]));
    }
    if token.is("?") {
        return (tokens.get(at + 1)?.is(":") && (level.is_round || level.is_class)).then_some(at + 1);
    }
    if token.is("<") && follows(2, &["function", "class"]) {
        return Some(end_of_type(tokens, at, |next| next > at));
    }
    if !token.is_word() {
        return None;
    }
    if token.is_any(&["as", "satisfies"]) && back(1).is_some_and(ends_value) && !renames_import(tokens, at) {
        return Some(type_until(&[",", ";", "?", ":", "||", "&&", "===", "!", "+", "-", "*", "/", "=", "<=", ">="]));
    }
    let keyword = at + usize::from(token.is_any(&["export", "import"]));
    let (word, name) = (tokens.get(keyword)?, tokens.get(keyword + 1)?);
    let starts_line = back(1).is_none_or(|before| before.line < token.line);
    let declares_type = word.is_any(&["type", "interface", "declare"]) && (name.is_word() || keyword > at);
    (starts_line && declares_type && name.line == word.line && !name.is_any(&["in", "instanceof"])).then(|| {
        let end = type_until(&[";"]);
        end + usize::from(tokens.get(end).is_some_and(|last| last.is(";")))
    })
}

/// Whether `as` gives a name to an import or an export, and so is no cast.
fn renames_import(tokens: &[Token], at: usize) -> bool {
    let in_list =
        |token: &&Token| token.is_any(&[",", "{", "*"]) || (token.is_word() && !token.is_any(&["import", "export"]));
    let lead = tokens[..at].iter().rev().take(MAX_TYPE_TOKENS).find(|token| !in_list(token));
    lead.is_some_and(|lead| lead.is_any(&["import", "export"]))
}

fn ends_value(token: &Token) -> bool {
    token.closes() || token.is_any(&[">", ">>"]) || !matches!(token.kind, TokenKind::Operator | TokenKind::Punctuation)
}

/// Whether a token starts a new line, and the line above does not lead up to it.
fn starts_statement(tokens: &[Token], at: usize) -> bool {
    let (before, token) = (&tokens[at - 1], &tokens[at]);
    let goes_on = token.is_any(&["|", "&", "?", ":", "extends"]) || before.is("extends");
    before.line < token.line && ends_value(before) && !goes_on
}
