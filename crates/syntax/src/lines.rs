//! What each line of a file holds: the one answer to "is this line code".

use patchgate_core::Language;

use crate::lexer::{Lexer, State, Token, TokenKind};

const IMPORT_STARTS: &[&str] = &["import ", "from ", "#include", "use ", "package ", "require ", "require_relative "];
/// How comments start in settings and markup, which have no language.
const PLAIN_COMMENT_STARTS: &[&str] = &["# ", "//", "/*", "<!--"];

/// The most telling thing on a line, least first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Blank,
    /// Also a docstring.
    Comment,
    /// Brackets and the like, alone.
    Punctuation,
    Import,
    Code,
}

impl Role {
    /// Whether the line holds more than a comment or brackets.
    pub fn is_code(self) -> bool {
        self >= Self::Import
    }

    /// The role of a line before any of its tokens is seen. Follow with [`Self::with`] and [`Self::or_import`].
    pub fn without_tokens(line: &[u8]) -> Self {
        if line.trim_ascii_end().is_empty() { Self::Blank } else { Self::Comment }
    }

    #[must_use]
    pub fn with(self, token: Token) -> Self {
        self.max(if token.kind == TokenKind::Punctuation { Self::Punctuation } else { Self::Code })
    }

    #[must_use]
    pub fn or_import(self, line: &[u8]) -> Self {
        let line = line.trim_ascii_start();
        let imports = self == Self::Code && IMPORT_STARTS.iter().any(|start| line.starts_with(start.as_bytes()));
        if imports { Self::Import } else { self }
    }
}

/// What is known of a line without parsing its file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Line {
    pub role: Role,
    /// It is test code inside a source file, as under Rust's `#[cfg(test)]`.
    pub is_test: bool,
    /// It starts inside the round or square brackets of an earlier line.
    pub continues: bool,
}

/// How much white space a line starts with.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Each line of a whole file.
pub fn of(language: Option<Language>, text: &str) -> Vec<Line> {
    read(language, text.lines(), State::default())
}

/// Each of some lines that were cut from a file, and so may start inside a block comment.
pub fn of_fragment<'a>(language: Option<Language>, lines: impl IntoIterator<Item = &'a str>) -> Vec<Line> {
    let lines: Vec<&str> = lines.into_iter().collect();
    // `*p = 1` is code. A comment's margin has a space after the star, and ends no statement.
    let is_margin = |line: &str| line == "*" || (line.starts_with("* ") && !line.ends_with([';', '{']));
    let closes_comment = |line: &str| line.ends_with("*/") && !line.contains("/*");
    let mut after_margin =
        lines.iter().map(|line| line.trim()).skip_while(|line| is_margin(line) && !closes_comment(line));
    let in_comment = after_margin.next().is_none_or(closes_comment);
    let start = if in_comment { Lexer::new(language).inside_comment() } else { State::default() };
    read(language, lines, start)
}

fn read<'a>(language: Option<Language>, lines: impl IntoIterator<Item = &'a str>, mut state: State) -> Vec<Line> {
    let lexer = Lexer::new(language);
    let mut open_brackets = Vec::new();
    let describe = |line: &str| {
        if language.is_none() && PLAIN_COMMENT_STARTS.iter().any(|start| line.trim_start().starts_with(start)) {
            return Line { role: Role::Comment, ..Line::default() };
        }
        let continues = matches!(open_brackets.last(), Some(b'(' | b'['));
        let mut role = Role::without_tokens(line.as_bytes());
        state = lexer.line(line.as_bytes(), state, |token| {
            role = role.with(token);
            match (token.kind, token.text) {
                (TokenKind::Punctuation, &[bracket @ (b'(' | b'[' | b'{')]) => open_brackets.push(bracket),
                (TokenKind::Punctuation, b")" | b"]" | b"}") => drop(open_brackets.pop()),
                _ => {}
            }
        });
        Line { role: role.or_import(line.as_bytes()), is_test: state.follows_test_line(), continues }
    };
    lines.into_iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::Role::{Blank, Code, Comment, Import, Punctuation};
    use super::*;

    fn roles(lines: Vec<Line>) -> Vec<Role> {
        lines.iter().map(|line| line.role).collect()
    }

    #[test]
    fn a_star_starts_a_comment_only_inside_one() {
        let text = "#include <a.h>\n/*\n * note\n */\n\nn = a\n    * b;\n*p = 1;\n}";
        let expected = [Import, Comment, Comment, Comment, Blank, Code, Code, Code, Punctuation];
        assert_eq!(roles(of(Some(Language::C), text)), expected);
    }

    #[test]
    fn a_fragment_may_start_in_a_comment() {
        let java = Some(Language::Java);
        assert_eq!(roles(of_fragment(java, [" * one", " * two"])), [Comment, Comment]);
        assert_eq!(roles(of_fragment(java, [" * one", " */", "f();"])), [Comment, Comment, Code]);
        assert_eq!(roles(of_fragment(java, [" * rate;"])), [Code]);
        assert_eq!(roles(of_fragment(Some(Language::Python), ["* rate"])), [Code]);
    }

    #[test]
    fn javascript_ends_a_comment_at_a_line_separator() {
        assert_eq!(roles(of(Some(Language::JavaScript), "// note\u{2028}run()")), [Code]);
    }
}
