//! One file as the ranking sees it: its statements, how they nest, and their words.

use std::iter::successors;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use patchgate_core::Kind;
use patchgate_core::words::clip;
use patchgate_git::FileChange;
use patchgate_syntax::dependence::{Outline, StatementKind};

use super::words::{self, Stem};

/// The rest of a longer line is data, not code.
const MAX_LINE_CHARS: usize = 400;
/// A table of thousands of lines is judged by its start.
const MAX_STATEMENT_LINES: usize = 200;
const MAX_NESTING: usize = 32;

/// A simple statement, or the head of a compound one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Statement {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: StatementKind,
}

pub(crate) struct SourceFile<'a> {
    pub path: String,
    pub kind: Kind,
    pub change: Option<&'a FileChange>,
    /// Empty if the text is not at hand.
    lines: Vec<String>,
    outline: Option<Arc<Outline>>,
    /// For each line, the one that opens the block around it, or 0.
    parents: Vec<u32>,
    words: OnceLock<Vec<Vec<Stem>>>,
}

impl<'a> SourceFile<'a> {
    /// A file known only by its path.
    pub fn unread(path: &str, kind: Kind, change: Option<&'a FileChange>) -> Self {
        let (lines, parents) = (Vec::new(), Vec::new());
        Self { path: path.to_owned(), kind, change, lines, outline: None, parents, words: OnceLock::new() }
    }

    pub fn with_text(mut self, text: &str, outline: Option<Arc<Outline>>) -> Self {
        self.lines = text.lines().map(|line| clip(line.trim_end(), MAX_LINE_CHARS).into_owned()).collect();
        self.outline = outline;
        self.parents = self.nesting();
        self
    }

    pub fn is_read(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn has_outline(&self) -> bool {
        self.outline.is_some()
    }

    /// Without its indentation.
    pub fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).map_or("", |line| line.trim_start())
    }

    pub fn line_numbers(&self) -> RangeInclusive<u32> {
        1..=self.lines.len() as u32
    }

    /// A line as a suspect quotes it, if the text is at hand.
    pub fn text_of(&self, line: u32) -> Option<String> {
        self.is_read().then(|| self.line(line).to_owned())
    }

    /// Whether a line holds more than a comment or brackets.
    pub fn is_code(&self, line: u32) -> bool {
        is_code(self.line(line))
    }

    /// The lines of a statement, without those that hold only a comment.
    pub fn code(&self, statement: &Statement) -> impl Iterator<Item = &str> {
        let numbers = (statement.first_line..=statement.last_line).take(MAX_STATEMENT_LINES);
        numbers.map(|number| self.line(number)).filter(|line| is_code(line))
    }

    /// The statement that a line is part of. In a file without an outline, each line of code is one.
    pub fn statement_at(&self, line: u32) -> Option<Statement> {
        match &self.outline {
            Some(outline) => outline.statement_at(line).map(|found| Statement {
                first_line: found.first_line,
                last_line: found.last_line,
                kind: found.kind,
            }),
            None if self.is_read() && !is_code(self.line(line)) => None,
            None => Some(Statement { first_line: line, last_line: line, kind: StatementKind::Other }),
        }
    }

    /// The name and the lines of the function around a line.
    pub fn function_at(&self, line: u32) -> Option<(&str, RangeInclusive<u32>)> {
        let function = self.outline.as_ref()?.function_at(line)?;
        Some((&function.name, function.first_line..=function.last_line))
    }

    /// The lines that open the blocks around a line, innermost first: conditions, a function, a class.
    pub fn enclosing(&self, line: u32) -> impl Iterator<Item = u32> {
        let parent = |line: &u32| self.parents.get((*line as usize).wrapping_sub(1)).copied().filter(|&up| up > 0);
        successors(parent(&line), parent).take(MAX_NESTING)
    }

    pub fn is_test_code(&self, line: u32) -> bool {
        self.kind == Kind::Test || self.outline.as_ref().is_some_and(|outline| outline.is_test_code(line))
    }

    /// The words of each line, comments included.
    pub fn words(&self) -> &[Vec<Stem>] {
        self.words
            .get_or_init(|| self.lines.iter().map(|line| words::of(line).map(|word| word.stem).collect()).collect())
    }

    /// Indentation tells nesting in any language, and in configuration files too.
    fn nesting(&self) -> Vec<u32> {
        let mut open: Vec<(usize, u32)> = Vec::new();
        let parent = |(text, line): (&String, u32)| {
            if self.statement_at(line).is_none_or(|statement| statement.first_line != line) {
                return open.last().map_or(0, |block| block.1);
            }
            let indent = text.len() - text.trim_start().len();
            open.truncate(open.partition_point(|block| block.0 < indent));
            let parent = open.last().map_or(0, |block| block.1);
            open.push((indent, line));
            parent
        };
        self.lines.iter().zip(1..).map(parent).collect()
    }
}

/// Whether a line holds more than a comment or brackets.
pub(crate) fn is_code(line: &str) -> bool {
    let line = line.trim_start();
    let is_comment = ["# ", "//", "/*", "* ", "-- ", "<!--"].iter().any(|mark| line.starts_with(mark));
    !is_comment && line.chars().any(char::is_alphanumeric)
}
