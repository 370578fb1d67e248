//! How each language writes comments and strings.

use patchgate_core::Language;

type Marker = &'static [u8];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Dialect {
    line_comments: &'static [Marker],
    pub block_comment: Option<(Marker, Marker)>,
    quotes: Marker,
    /// The quotes whose strings may span lines. Ending the others with their line keeps a misreading small.
    pub long_quotes: Marker,
    pub triple_quotes: bool,
    pub docstrings: bool,
    pub indented_blocks: bool,
    pub raw_backticks: bool,
    pub regexes: bool,
    /// U+2028 and U+2029 end a line, and so its comment.
    line_separators: bool,
    pub inline_tests: bool,
    pub rust: bool,
}

impl Dialect {
    pub fn of(language: Option<Language>) -> Self {
        use Language::*;
        let plain = Self { quotes: b"\"", ..Self::default() };
        let c = Self { line_comments: &[b"//"], block_comment: Some((b"/*", b"*/")), ..plain };
        let script = Self { line_comments: &[b"#"], quotes: b"\"'", ..plain };
        let Some(language) = language else { return plain };
        match language {
            Assembly | C | Cpp | Haxe | ObjectiveC | Solidity | Verilog | Zig => c,
            CSharp | Java | Kotlin | Scala | Swift => Self { triple_quotes: true, ..c },
            Dart | Groovy => Self { quotes: b"\"'", triple_quotes: true, ..c },
            Go => Self { quotes: b"\"`", long_quotes: b"`", raw_backticks: true, ..c },
            Astro | JavaScript | TypeScript | Svelte | Vue => Self {
                quotes: b"\"'`",
                long_quotes: b"`",
                regexes: true,
                line_separators: true,
                inline_tests: true,
                ..c
            },
            Php => Self { line_comments: &[b"//", b"#"], quotes: b"\"'", ..c },
            Rust => Self { long_quotes: b"\"", inline_tests: true, rust: true, ..c },
            GdScript | Nim | Python => Self { triple_quotes: true, docstrings: true, indented_blocks: true, ..script },
            Julia => Self { triple_quotes: true, docstrings: true, ..script },
            Elixir => Self { triple_quotes: true, ..script },
            Ruby => Self { block_comment: Some((b"=begin", b"=end")), regexes: true, ..script },
            Crystal | Perl | R | Shell | Tcl => script,
            PowerShell => Self { block_comment: Some((b"<#", b"#>")), ..script },
            Sql => Self { line_comments: &[b"--"], quotes: b"\"'", ..c },
            Lua => Self { line_comments: &[b"--"], block_comment: Some((b"--[[", b"]]")), ..script },
            Elm | Haskell => Self { line_comments: &[b"--"], block_comment: Some((b"{-", b"-}")), ..plain },
            FSharp | OCaml | Pascal => Self { block_comment: Some((b"(*", b"*)")), ..c },
            Clojure | Lisp => Self { line_comments: &[b";"], ..plain },
            Ada | Vhdl => Self { line_comments: &[b"--"], ..plain },
            Cobol => Self { line_comments: &[b"*>"], ..plain },
            Fortran => Self { line_comments: &[b"!"], ..plain },
            VisualBasic => Self { line_comments: &[b"'"], ..plain },
            Erlang => Self { line_comments: &[b"%"], ..plain },
        }
    }

    pub fn starts_line_comment(&self, text: &[u8]) -> bool {
        self.line_comments.iter().any(|marker| text.starts_with(marker))
    }

    pub fn line_comment_length(&self, text: &[u8]) -> usize {
        if !self.line_separators {
            return text.len();
        }
        let is_separator = |&at: &usize| matches!(text[at..], [0xe2, 0x80, 0xa8 | 0xa9, ..]);
        memchr::memchr_iter(0xe2, text).find(is_separator).unwrap_or(text.len())
    }

    /// Where `'` quotes no string it still quotes a character, unless it marks a lifetime or a prime.
    pub fn starts_string(&self, text: &[u8]) -> bool {
        self.quotes.contains(&text[0]) || matches!(text, [b'\'', b'\\', ..] | [b'\'', _, b'\'', ..])
    }
}
