//! What the tokens around a name say of its role.

use patchgate_core::Language;

use super::code::{Code, Token, closer};

pub(super) const FUNCTION_WORDS: &[&str] = &["def", "fn", "fun", "func", "function"];
/// The name after one of these is being defined.
const DECLARING_WORDS: &[&str] =
    &["class", "const", "enum", "for", "interface", "lambda", "let", "mut", "struct", "trait", "type", "val", "var"];
/// They are neither names nor types.
const KEYWORDS: &[&str] = &[
    "False",
    "None",
    "True",
    "and",
    "assert",
    "await",
    "break",
    "case",
    "continue",
    "delete",
    "else",
    "false",
    "from",
    "goto",
    "if",
    "import",
    "in",
    "is",
    "new",
    "nil",
    "not",
    "null",
    "or",
    "raise",
    "return",
    "self",
    "this",
    "throw",
    "true",
    "typeof",
    "undefined",
    "switch",
    "use",
    "while",
    "yield",
];
/// How far from a name the ends of its list are looked for.
const MAX_LIST_TOKENS: usize = 200;

/// Whether a programmer may have chosen this word. Python chose `__eq__`.
pub(super) fn is_name(token: &Token) -> bool {
    token.is_word() && !token.is_any(KEYWORDS) && !token.text.ends_with(b"__")
}

/// Whether a name may be a function's own variable. A member, a key or a function's name is seen from outside.
pub(super) fn is_variable(code: &Code, at: usize) -> bool {
    let (before, after) = neighbours(code, at);
    let follows_dots = at >= 2 && code.tokens[at - 2].is(".");
    let is_member = before.is_any(&["->", "::", "@"]) || (before.is(".") && !follows_dots);
    let can_be_key = match code.language {
        Some(Language::Python) => false,
        // `{ total }` is short for `{ total: total }`.
        Some(Language::JavaScript | Language::TypeScript) => after.is_any(&[":", ",", "}"]),
        _ => after.is(":"),
    };
    let in_braces = || opener(code, at).is_some_and(|open| code.tokens[open].is("{"));
    let is_key = can_be_key && before.is_any(&["{", ","]) && in_braces();
    !is_member && !is_key && !before.is_any(FUNCTION_WORDS)
}

/// Whether a name is declared or assigned here.
pub(super) fn defines(code: &Code, at: usize) -> bool {
    let (before, after) = neighbours(code, at);
    let is_declared = match code.language {
        Some(Language::C | Language::Cpp | Language::CSharp | Language::Java) => {
            let follows_type = before.line == after.line && (is_name(before) || before.is_any(&[">", "]"]));
            return before.is("class")
                || (follows_type && after.is_any(&["=", ";", ",", ")", "(", ":"]))
                || is_assigned(code, at);
        }
        // A method's name follows its receiver.
        Some(Language::Go) => before.is(")") && after.is("(") && line_start(code, at).is("func"),
        Some(Language::Python) => before.is("as"),
        Some(Language::JavaScript | Language::TypeScript) => after.is("=>") || starts_method(code, at),
        _ => false,
    };
    let follows_keyword = before.is_any(FUNCTION_WORDS) || (before.is_any(DECLARING_WORDS) && !is_borrowed(code, at));
    is_declared || follows_keyword || is_assigned(code, at) || is_parameter(code, at)
}

/// `&mut name`, or the type in `&mut Name`.
fn is_borrowed(code: &Code, at: usize) -> bool {
    at >= 2 && code.tokens[at - 2].is_any(&["&", "*"])
}

/// `name(…) {` at the start of a line.
fn starts_method(code: &Code, at: usize) -> bool {
    let (before, after) = neighbours(code, at);
    let starts_line =
        before.line < after.line || before.is_any(&["async", "get", "set", "static", "private", "public"]);
    let after_parameters = || code.tokens.get(closer(&code.tokens, at + 1)? + 1);
    starts_line && after.is("(") && after_parameters().is_some_and(|token| token.is("{"))
}

/// Whether a name is one of the targets in `a, b = …`, `self.a = …` or `for a, b in …`.
fn is_assigned(code: &Code, at: usize) -> bool {
    let line = code.tokens[at].line;
    let in_targets = |token: &Token| token.is_any(&[",", ".", "$", ")", "]"]) || is_name(token) || token.is("self");
    let rest = code.tokens[at + 1..].iter().take(MAX_LIST_TOKENS).take_while(|token| token.line == line);
    let binds = rest.into_iter().find(|token| !in_targets(token)).is_some_and(|operator| {
        let earlier = code.tokens[..at].iter().rev().take(MAX_LIST_TOKENS);
        let in_loop_head = || earlier.into_iter().find(|token| token.is_any(KEYWORDS) || token.is("for"));
        operator.is_any(&["=", ":="]) || (operator.is("in") && in_loop_head().is_some_and(|word| word.is("for")))
    });
    // `pay(total=1)` and `prices[name] = 1` define nothing.
    let follows_value = |open: usize| {
        open > 0 && code.tokens[open - 1].line == code.tokens[open].line && is_value_end(&code.tokens[open - 1])
    };
    let in_call_or_index = opener(code, at).is_some_and(|open| !code.tokens[open].is("{") && follows_value(open));
    // In `long total = 1` and `let total: u64 = 1`, the type is no target.
    let (before, after) = neighbours(code, at);
    let starts_target = at == 0 || before.line < line || before.is_any(&[",", ".", "$", "@", "(", "[", ";", "{", "if"]);
    let ends_target = !after.is(".") && !is_name(after);
    binds && starts_target && ends_target && !in_call_or_index
}

fn is_value_end(token: &Token) -> bool {
    token.closes() || (is_name(token) && !token.is_any(DECLARING_WORDS))
}

/// Whether a name starts an item in the round brackets of a function's head, or between the bars of a closure.
fn is_parameter(code: &Code, at: usize) -> bool {
    let (before, after) = neighbours(code, at);
    let in_bars = (before.is("|") && after.is_any(&["|", ",", ":"])) || (before.is(",") && after.is("|"));
    if in_bars && matches!(code.language, Some(Language::Ruby | Language::Rust)) {
        return true;
    }
    let Some(open) = opener(code, at).filter(|&open| code.tokens[open].is("(")) else { return false };
    let has_keyword = code.tokens[..open].iter().rev().take(2).any(|token| token.is_any(FUNCTION_WORDS));
    let is_head = has_keyword || line_start(code, open).is_any(&["func", "fn", "pub"]);
    let after_list = closer(&code.tokens, open).and_then(|close| code.tokens.get(close + 1));
    let has_body = after_list.is_some_and(|token| token.is("=>"))
        || (open > 0 && is_name(&code.tokens[open - 1]) && starts_method(code, open - 1));
    let is_starred = code.language == Some(Language::Python) && before.is("*");
    // A list of results holds only types.
    let has_type = match code.language {
        Some(Language::Rust) => after.is(":"),
        Some(Language::Go) if after.is(",") => !code.tokens[open.saturating_sub(1)].is(")"),
        Some(Language::Go) => !after.is(")"),
        _ => true,
    };
    (before.is_any(&["(", ",", "$"]) || is_starred) && has_type && (is_head || has_body)
}

/// The tokens before and after one. At a file's edge, the token stands in for its neighbour.
fn neighbours<'c, 'a>(code: &'c Code<'a>, at: usize) -> (&'c Token<'a>, &'c Token<'a>) {
    (&code.tokens[at.saturating_sub(1)], &code.tokens[(at + 1).min(code.tokens.len() - 1)])
}

/// The first token of a token's line.
fn line_start<'c, 'a>(code: &'c Code<'a>, at: usize) -> &'c Token<'a> {
    &code.row(code.rows.partition_point(|row| row.end <= at))[0]
}

/// The place of the innermost open bracket before a token.
fn opener(code: &Code, at: usize) -> Option<usize> {
    let mut depth = 0;
    (0..at).rev().take(MAX_LIST_TOKENS).find(|&before| {
        depth += i32::from(code.tokens[before].closes()) - i32::from(code.tokens[before].opens());
        depth < 0
    })
}
