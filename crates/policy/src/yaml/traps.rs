//! The places where YAML reads a condition, a glob or a message as something else.

use std::ops::Range;

use crate::problem::{Code, Problem};

const QUOTE: &str = "put the whole value in single quotes, or on its own line under `>-`";

pub fn tag(span: Range<usize>) -> Problem {
    Problem::new(Code::YamlTrap, span, "YAML reads a value that starts with `!` as a tag").help(QUOTE)
}

/// A no-break space, as pasted from a web page, where YAML needs a plain one.
pub fn odd_space(source: &str) -> Option<Problem> {
    let is_structural = |&(at, _): &(usize, &str)| at == 0 || source[..at].ends_with([':', '-', '\n']);
    let (at, space) = source.match_indices('\u{a0}').find(is_structural)?;
    Some(
        Problem::new(Code::YamlSyntax, at..at + space.len(), "this is a no-break space")
            .help("type a plain space in its place"),
    )
}

/// The trap in the value on the line that holds the byte `at`, if there is one.
pub fn on_line(text: &str, at: usize) -> Option<Problem> {
    let start = text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next()?.trim_end();
    let item = line.trim_start_matches(' ');
    if item.starts_with('\t') {
        return None;
    }
    let rest = item.strip_prefix("- ").unwrap_or(item).trim_start();
    let after_key = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "-_".contains(c)).strip_prefix(": ");
    let value = after_key.unwrap_or(rest).trim_start();
    let span = start + line.len() - value.len()..start + line.len();
    // Without a key or a dash, the fault is more likely one of indentation.
    let is_value = after_key.is_some() || rest.len() < item.len() || value.starts_with('!');
    (is_value && at >= span.start).then(|| in_value(value, span))?
}

/// The trap in `value`, which was meant as text, if there is one.
pub fn in_value(value: &str, span: Range<usize>) -> Option<Problem> {
    let in_list =
        |sign: char| value.starts_with('[') && value.split(['[', ',']).any(|item| item.trim().starts_with(sign));
    let (message, help) = match value.chars().next()? {
        '!' => return Some(tag(span)),
        '{' if value.starts_with("{{") => ("YAML reads a value that starts with `{{` as a mapping", QUOTE),
        sign if sign == '@' || in_list('@') => {
            ("YAML does not allow `@` at the start of a value", "put it in quotes, as in \"@org/team\"")
        }
        sign if sign == '*' || in_list('*') => {
            ("YAML reads a value that starts with `*` as an alias", "put it in quotes, as in \"**/*.xml\"")
        }
        '`' | '%' => ("YAML does not allow this character at the start of a value", QUOTE),
        '"' if value.ends_with('"') && value.contains('\\') && !value.contains("\" ") => {
            ("in double quotes, YAML reads `\\` as an escape", QUOTE)
        }
        quote @ ('"' | '\'') if value[1..].contains(quote) => ("YAML ends a quoted value at its closing quote", QUOTE),
        '[' if value.contains(']') && !value.ends_with(']') => {
            ("YAML reads a value that starts with `[` as a list", QUOTE)
        }
        '[' | '{' | '"' | '\'' => return None,
        _ if value.contains(": ") || value.ends_with(':') => ("YAML reads `: ` as the end of a key", QUOTE),
        _ => return None,
    };
    Some(Problem::new(Code::YamlTrap, span, message).help(help))
}

/// The trap of a plain value that ` #` has cut short, as in `see #12` or `title.contains(" #")`.
pub fn cut_short(source: &str, value: &Range<usize>) -> Option<Problem> {
    let comment = source.get(value.end..)?.trim_start_matches([' ', '\t']);
    let at = source.len() - comment.len();
    let touches_a_word = comment.strip_prefix('#')?.starts_with(|c: char| !c.is_whitespace() && c != '#');
    let inside_quotes = source.get(value.clone())?.matches('"').count() % 2 == 1;
    let problem = Problem::new(
        Code::YamlTrap,
        at..at + 1,
        "YAML reads ` #` as the start of a comment, and drops the rest of the line",
    );
    (touches_a_word || inside_quotes).then(|| problem.help(format_args!("{QUOTE}; for a comment, write `# `")))
}
