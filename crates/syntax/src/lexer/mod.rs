//! Splits code into tokens a line at a time. It is rough where a parser would be exact, and fast enough for
//! every version of every file.

mod blocks;
mod dialect;
mod inline_tests;

use blocks::Blocks;
use dialect::Dialect;
use inline_tests::InlineTests;
use memchr::memmem;
use patchgate_core::Language;

/// What a token is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    Number,
    /// What stands between quotes, or one line's part of it.
    Text,
    Operator,
    /// A bracket, a comma or a semicolon.
    Punctuation,
}

/// A piece of code. Comments and white space are not tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a [u8],
}

impl<'a> Token<'a> {
    /// Empty if it is not UTF-8.
    pub fn as_str(&self) -> &'a str {
        std::str::from_utf8(self.text).unwrap_or_default()
    }

    /// Whether it is this word or mark, and not a string that holds it.
    pub fn is(&self, text: &str) -> bool {
        self.kind != TokenKind::Text && self.text == text.as_bytes()
    }
}

/// The tokens of a line by itself, as if no string or comment were open before it.
pub fn tokens_of_line(language: Option<Language>, line: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    Lexer::new(language).line(line.as_bytes(), State::default(), |token| tokens.push(token));
    tokens
}

/// What one line leaves open for the next. A file starts with the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct State {
    open: Open,
    tests: InlineTests,
    blocks: Blocks,
}

impl State {
    /// Whether the line that led to this state is test code inside a source file.
    pub fn follows_test_line(self) -> bool {
        self.tests.holds_line()
    }

    /// Whether the next line starts inside a string that is no docstring.
    pub fn in_string(self) -> bool {
        matches!(self.open, Open::Quote(_) | Open::Triple(_) | Open::Raw(_))
    }

    /// Whether the next line starts inside a string, a docstring or a comment.
    pub fn in_text(self) -> bool {
        self.open != Open::Nothing
    }

    /// Whether the next line goes on with the same statement, where line breaks end statements.
    pub fn continues_statement(self) -> bool {
        self.blocks.is_unfinished()
    }

    /// How deep in blocks the last statement is, where indentation alone says so.
    pub fn depth(self) -> i8 {
        self.blocks.depth()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Open {
    #[default]
    Nothing,
    Comment,
    Quote(u8),
    Triple(u8),
    Docstring(u8),
    /// A Rust raw string with this many `#`.
    Raw(u8),
}

/// The lexer for one language.
#[derive(Debug, Clone, Copy)]
pub struct Lexer(Dialect);

impl Lexer {
    /// Without a language nothing is a comment, and no string outlasts its line.
    pub fn new(language: Option<Language>) -> Self {
        Self(Dialect::of(language))
    }

    /// The state in the middle of a `/* */` comment, if the language has them.
    pub fn inside_comment(&self) -> State {
        let has_them = self.0.block_comment.is_some_and(|(start, _)| start == b"/*");
        State { open: if has_them { Open::Comment } else { Open::Nothing }, ..State::default() }
    }

    /// Calls `visit` on each token of a line, given without its ending, and returns the state after it.
    pub fn line<'a>(&self, line: &'a [u8], mut state: State, mut visit: impl FnMut(Token<'a>)) -> State {
        let mut column = (state.open == Open::Nothing).then(|| line.len() - line.trim_ascii_start().len());
        let line = line.trim_ascii();
        if self.0.inline_tests {
            state.tests.start_line(line, state.open == Open::Nothing);
        }
        let mut rest = line;
        let mut after_value = false;
        while !rest.is_empty() {
            let token = match state.open {
                Open::Nothing => self.next(&mut rest, &mut state.open, line.len(), after_value),
                _ => self.close(&mut rest, &mut state.open),
            };
            if let (Open::Docstring(quote), true) = (state.open, state.continues_statement()) {
                // It is an argument or an operand.
                state.open = Open::Triple(quote);
            }
            let Some(token) = token else { continue };
            if self.0.inline_tests && token.kind == TokenKind::Punctuation {
                state.tests.see(token.text[0], rest.is_empty());
            }
            if self.0.indented_blocks {
                state.blocks.see(token, column.take());
            }
            after_value = match token.kind {
                TokenKind::Operator => token.text == b"<",
                TokenKind::Punctuation => matches!(token.text, b")" | b"]" | b"}"),
                _ => token.text != b"return",
            };
            visit(token);
        }
        if matches!(state.open, Open::Quote(quote) if !self.0.long_quotes.contains(&quote)) {
            state.open = Open::Nothing;
        }
        state
    }

    /// Takes a token, some white space or the start of a comment or string from `rest`.
    fn next<'a>(&self, rest: &mut &'a [u8], open: &mut Open, whole: usize, after_value: bool) -> Option<Token<'a>> {
        let (text, dialect) = (*rest, &self.0);
        let first = text[0];
        let (kind, length) = if first.is_ascii_whitespace() {
            (None, 1)
        } else if is_word(first) {
            let length = text.iter().position(|&byte| !is_word(byte)).unwrap_or(text.len());
            match raw_string_hashes(text, length).filter(|_| dialect.rust) {
                Some(hashes) => {
                    *open = Open::Raw(hashes);
                    (None, length + usize::from(hashes) + 1)
                }
                None => (Some(if first.is_ascii_digit() { TokenKind::Number } else { TokenKind::Word }), length),
            }
        } else if let Some((start, _)) = dialect.block_comment.filter(|(start, _)| text.starts_with(start)) {
            *open = Open::Comment;
            (None, start.len())
        } else if dialect.starts_line_comment(text) {
            (None, dialect.line_comment_length(text))
        } else if b"()[]{},;".contains(&first) {
            (Some(TokenKind::Punctuation), 1)
        } else if dialect.triple_quotes && matches!(first, b'"' | b'\'') && text.starts_with(&[first; 3]) {
            // Two bytes leave room for a prefix such as `r`.
            let documents = dialect.docstrings && whole - text.len() <= 2;
            *open = if documents { Open::Docstring(first) } else { Open::Triple(first) };
            (None, 3)
        } else if dialect.starts_string(text) {
            *open = Open::Quote(first);
            (None, 1)
        } else if let Some(end) = (first == b'/' && dialect.regexes && !after_value).then(|| regex_end(text)).flatten()
        {
            (Some(TokenKind::Text), end)
        } else {
            let joins = |byte: &&u8| b"=&|<>+-:".contains(byte) && (**byte == first || b"=>".contains(byte));
            (Some(TokenKind::Operator), 1 + text[1..].iter().take(2).take_while(joins).count())
        };
        *rest = &text[length..];
        kind.map(|kind| Token { kind, text: &text[..length] })
    }

    /// Takes the rest of an open comment or string, as far as this line has it.
    fn close<'a>(&self, rest: &mut &'a [u8], open: &mut Open) -> Option<Token<'a>> {
        let text = *rest;
        let find = |end: &[u8]| memmem::find(text, end).map(|at| (at, end.len()));
        let found = match *open {
            Open::Nothing | Open::Comment => self.0.block_comment.and_then(|(_, end)| find(end)),
            Open::Quote(b'`') if self.0.raw_backticks => find(b"`"),
            Open::Quote(quote) => unescaped(text, &[quote]).map(|at| (at, 1)),
            Open::Triple(quote) | Open::Docstring(quote) => unescaped(text, &[quote; 3]).map(|at| (at, 3)),
            Open::Raw(hashes) => find(&[b"\"", &b"#".repeat(hashes.into())[..]].concat()),
        };
        let is_code = !matches!(open, Open::Comment | Open::Docstring(_));
        let (end, closer) = found.inspect(|_| *open = Open::Nothing).unwrap_or((text.len(), 0));
        *rest = &text[end + closer..];
        is_code.then(|| Token { kind: TokenKind::Text, text: &text[..end] })
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn raw_string_hashes(text: &[u8], word: usize) -> Option<u8> {
    if !matches!(&text[..word], b"r" | b"br" | b"cr") {
        return None;
    }
    let hashes = text[word..].iter().take_while(|&&byte| byte == b'#').count();
    u8::try_from(hashes).ok().filter(|_| text.get(word + hashes) == Some(&b'"'))
}

fn regex_end(text: &[u8]) -> Option<usize> {
    const LONGEST: usize = 400;
    unescaped(&text[1..text.len().min(LONGEST)], b"/").map(|at| at + 2)
}

fn unescaped(text: &[u8], end: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr2(end[0], b'\\', text.get(at..)?)?;
        if text[at..].starts_with(end) {
            return Some(at);
        }
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    /// Each line's tokens, with `T:` before test code.
    fn lex(language: Language, source: &str) -> Vec<String> {
        let mut state = State::default();
        let describe = |line: &str| {
            let mut tokens = Vec::new();
            state = Lexer::new(Some(language)).line(line.as_bytes(), state, |token| tokens.push(token.text));
            let mark = if state.follows_test_line() { "T:" } else { "" };
            format!("{mark}{}", tokens.into_iter().map(String::from_utf8_lossy).join(" "))
        };
        source.lines().map(describe).collect()
    }

    #[test]
    fn comments_are_not_tokens_and_strings_hide_them() {
        assert_eq!(
            lex(Language::C, "a /* b\nc */ *p >= 1; // d\nf(\"/*\", '\"');"),
            ["a", "* p >= 1 ;", "f ( /* , \" ) ;"]
        );
        assert_eq!(lex(Language::Python, "'''doc\nmore'''\nx = '''a\n# b''' # c"), ["", "", "x = a", "# b"]);
        assert_eq!(lex(Language::JavaScript, "x = /[`*]/; a / b\ny"), ["x = /[`*]/ ; a / b", "y"]);
        assert_eq!(lex(Language::Go, "s := `a\\`\nb"), ["s := a\\", "b"]);
        assert_eq!(lex(Language::Rust, "f::<'a>(r#\"\"\n\"#, '{')"), ["f :: < ' a > ( \"", " , { )"]);
    }

    #[test]
    fn rust_test_items_end_where_their_braces_do() {
        let source =
            "#[cfg(test)]\nuse a::b;\nfn f() {}\n#[cfg(test)]\nmod t {\n\"}\";\n}\nfn g() {}\n#[cfg(not(test))]";
        let marks = lex(Language::Rust, source).iter().map(|line| u8::from(line.starts_with("T:"))).join("");
        assert_eq!(marks, "110111100");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_token_is_invented(source in r##"([ -~é\n]|"""|/\*|\*/|r#"|#\[test\]|\\){0,60}"##) {
            for &language in Language::ALL {
                for (line, tokens) in source.lines().zip(lex(language, &source)) {
                    let mut given = line.chars();
                    let mut found = tokens.trim_start_matches("T:").chars().filter(|&c| c != ' ');
                    prop_assert!(found.all(|c| given.any(|other| other == c)));
                }
            }
        }
    }
}
