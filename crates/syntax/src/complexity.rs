//! Traditional complexity metrics of a file, from its tokens and its indentation.

use patchgate_core::Language;
use rustc_hash::FxHashSet;

use super::lexer::{Lexer, State, TokenKind};

const DECISIONS: &str =
    "if elif elsif elseif unless case when catch except rescue for foreach while until && || and or ?";
const TAB_WIDTH: usize = 8;

/// How complex one file is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Complexity {
    pub code_lines: usize,
    /// Lines with a comment and no code.
    pub comment_lines: usize,
    pub blank_lines: usize,
    /// McCabe's number for the whole file: one more than its decisions.
    pub cyclomatic: usize,
    /// The most levels of indentation around a line of code.
    pub nesting: usize,
    /// Halstead's length: operators and operands.
    pub length: usize,
    /// Halstead's vocabulary: distinct operators and operands.
    pub vocabulary: usize,
}

impl Complexity {
    pub fn of(language: Option<Language>, text: &str) -> Self {
        let (lexer, mut state) = (Lexer::new(language), State::default());
        let decisions: FxHashSet<&[u8]> = DECISIONS.split(' ').map(str::as_bytes).collect();
        let (mut found, mut seen) = (Self { cyclomatic: 1, ..Self::default() }, FxHashSet::default());
        let mut levels = Vec::new();
        for line in text.lines() {
            let before = found.length;
            state = lexer.line(line.as_bytes(), state, |token| {
                found.length += 1;
                found.cyclomatic += usize::from(token.kind != TokenKind::Text && decisions.contains(token.text));
                seen.insert(token.text);
            });
            if found.length > before {
                let indentation = indentation(line);
                levels.truncate(levels.partition_point(|&outer| outer < indentation));
                found.nesting = found.nesting.max(levels.len());
                levels.push(indentation);
                found.code_lines += 1;
            } else if line.trim().is_empty() {
                found.blank_lines += 1;
            } else {
                found.comment_lines += 1;
            }
        }
        Self { vocabulary: seen.len(), ..found }
    }
}

fn indentation(line: &str) -> usize {
    let width = |byte| [(b' ', 1), (b'\t', TAB_WIDTH)].iter().find(|(space, _)| *space == byte).map(|space| space.1);
    line.bytes().map_while(width).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_in_comments_and_strings_decide_nothing() {
        let text = "/* if\n   while */\nf() {\n\tif (a && a)\n\t\tg(\"if\"); // for\n\n}\n";
        let expected = Complexity {
            code_lines: 4,
            comment_lines: 2,
            blank_lines: 1,
            cyclomatic: 3,
            nesting: 2,
            length: 16,
            vocabulary: 10,
        };
        assert_eq!(Complexity::of(Some(Language::C), text), expected);
        assert_eq!(Complexity::of(Some(Language::C), &text.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn nesting_counts_levels_whatever_their_width() {
        let text = "for a in b:\n  if a:\n          c()\n  d()\ne()\n";
        assert_eq!(Complexity::of(Some(Language::Python), text).nesting, 2);
    }
}
