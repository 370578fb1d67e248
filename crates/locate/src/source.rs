//! One file as the ranking sees it: its statements, how they nest, their words, and what the change did to them.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use patchgate_core::words::clip;
use patchgate_core::{Kind, Language};
use patchgate_git::FileChange;
use patchgate_syntax::dependence::{Outline, StatementKind};
use patchgate_syntax::diff::Rewrite;
use patchgate_syntax::lexer::{Token, tokens_of_line};
use patchgate_syntax::lines::{self, Role};

use super::words::{self, Stem};

/// The rest of a longer line is data, not code.
pub(crate) const MAX_LINE_CHARS: usize = 400;
/// A table of thousands of lines is judged by its start.
const MAX_STATEMENT_LINES: usize = 200;
const MAX_NESTING: usize = 32;
/// Enough to get past comments and declarations, to a line that coverage lists.
const BODY_START_LINES: usize = 12;

/// What the change did to a line, from the slightest to the most telling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edit {
    /// It is only renamed, formatted or annotated, or moved with its whole definition.
    Cosmetic,
    /// The same text stood elsewhere in the file, or at another indentation.
    Moved,
    DeletionAfter,
    DeletionBefore,
    Written,
}

/// A simple statement, or the head of a compound one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Statement {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: StatementKind,
}

pub(crate) struct Function<'f> {
    /// Empty for a closure.
    pub name: &'f str,
    pub lines: RangeInclusive<u32>,
}

struct Line {
    text: String,
    role: Role,
    /// The line that opens the block around it.
    parent: Option<u32>,
}

pub(crate) struct SourceFile<'a> {
    pub path: String,
    pub kind: Kind,
    pub change: Option<&'a FileChange>,
    /// By line.
    pub edits: BTreeMap<u32, Edit>,
    /// How the added lines differ from the deleted ones, by line.
    pub rewrites: BTreeMap<u32, Rewrite>,
    language: Option<Language>,
    /// Empty if the text is not at hand.
    lines: Vec<Line>,
    outline: Option<Arc<Outline>>,
    words: OnceLock<Vec<Vec<Stem>>>,
}

impl<'a> SourceFile<'a> {
    /// A file known only by its path.
    pub fn unread(path: &str, kind: Kind, change: Option<&'a FileChange>) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            change,
            edits: BTreeMap::new(),
            rewrites: BTreeMap::new(),
            language: Language::of(path),
            lines: Vec::new(),
            outline: None,
            words: OnceLock::new(),
        }
    }

    pub fn with_text(mut self, text: &str, outline: Option<Arc<Outline>>) -> Self {
        let described = text.lines().zip(lines::of(self.language, text));
        let line = |(text, about): (&str, lines::Line)| Line {
            text: clip(text.trim_end(), MAX_LINE_CHARS).into_owned(),
            role: about.role,
            parent: None,
        };
        self.lines = described.map(line).collect();
        self.outline = outline;
        self.find_parents();
        self
    }

    pub fn is_read(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn has_outline(&self) -> bool {
        self.outline.is_some()
    }

    pub fn line_numbers(&self) -> RangeInclusive<u32> {
        1..=self.lines.len() as u32
    }

    fn get(&self, line: u32) -> Option<&Line> {
        self.lines.get((line as usize).checked_sub(1)?)
    }

    /// Without its indentation. Empty if there is no such line.
    pub fn line(&self, line: u32) -> &str {
        self.get(line).map_or("", |line| line.text.trim_start())
    }

    /// A line as a suspect quotes it, if the text is at hand.
    pub fn text_of(&self, line: u32) -> Option<String> {
        self.is_read().then(|| self.line(line).to_owned())
    }

    /// Whether a line holds more than a comment or brackets.
    pub fn is_code(&self, line: u32) -> bool {
        self.get(line).is_some_and(|line| line.role.is_code())
    }

    /// The lines of a statement, without those that hold only a comment.
    pub fn code<'f>(&'f self, statement: &Statement) -> impl Iterator<Item = &'f str> + use<'f, 'a> {
        let numbers = (statement.first_line..=statement.last_line).take(MAX_STATEMENT_LINES);
        numbers.filter(|&line| self.is_code(line)).map(|line| self.line(line))
    }

    pub fn tokens<'f>(&'f self, statement: &Statement) -> impl Iterator<Item = Token<'f>> + use<'f, 'a> {
        self.code(statement).flat_map(|line| tokens_of_line(self.language, line))
    }

    /// Whether a line was cut, as those of minified code are.
    pub fn is_overlong(&self, line: u32) -> bool {
        self.get(line).is_some_and(|line| line.text.len() >= MAX_LINE_CHARS)
    }

    /// The first few lines of code in the block that a statement opens.
    pub fn start_of_body(&self, head: &Statement) -> Option<RangeInclusive<u32>> {
        let below = (head.last_line + 1..).take(BODY_START_LINES).filter(|&line| self.is_code(line));
        let mut inside = below.take_while(|&line| self.enclosing(line).any(|above| above == head.first_line));
        let first = inside.next()?;
        Some(first..=inside.last().unwrap_or(first))
    }

    /// The lines that import or require something.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let is_in_import = |line: u32| self.statement_at(line).is_some_and(|at| at.kind == StatementKind::Import);
        let imports = move |&line: &u32| is_in_import(line) || self.line(line).contains("require");
        self.line_numbers().filter(imports).map(|line| self.line(line))
    }

    /// The statement that a line is part of. In a file without an outline, each line of code is one.
    pub fn statement_at(&self, line: u32) -> Option<Statement> {
        match &self.outline {
            Some(outline) => outline.statement_at(line).map(|found| Statement {
                first_line: found.first_line,
                last_line: found.last_line,
                kind: found.kind,
            }),
            None if self.is_read() && !self.is_code(line) => None,
            None => Some(Statement { first_line: line, last_line: line, kind: StatementKind::Other }),
        }
    }

    /// The innermost function around a line.
    pub fn function_at(&self, line: u32) -> Option<Function<'_>> {
        let function = self.outline.as_ref()?.function_at(line)?;
        Some(Function { name: &function.name, lines: function.first_line..=function.last_line })
    }

    /// The functions that are called by a name.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let all = self.outline.iter().flat_map(|outline| outline.functions());
        let named = all.filter(|function| !function.is_closure);
        named.map(|function| Function { name: &function.name, lines: function.first_line..=function.last_line })
    }

    /// For a case of a `switch`, the head of the `switch`.
    pub fn switch_of(&self, case: &Statement) -> Option<RangeInclusive<u32>> {
        let outline = self.outline.as_ref()?;
        let is_case = ["case ", "when "].iter().any(|start| self.line(case.first_line).starts_with(start));
        let head = &outline.statements()[outline.statement_at(case.first_line)?.parent?];
        (is_case && head.kind == StatementKind::Condition).then_some(head.first_line..=head.last_line)
    }

    /// The lines that open the blocks around a line, innermost first: conditions, a function, a class.
    pub fn enclosing(&self, line: u32) -> impl Iterator<Item = u32> {
        let parent = |line: &u32| self.get(*line)?.parent;
        successors(parent(&line), parent).take(MAX_NESTING)
    }

    pub fn is_test_code(&self, line: u32) -> bool {
        self.kind == Kind::Test || self.outline.as_ref().is_some_and(|outline| outline.is_test_code(line))
    }

    /// The words of each line, comments included.
    pub fn words(&self) -> &[Vec<Stem>] {
        let stems = |line: &Line| words::of(&line.text).map(|word| word.stem).collect();
        self.words.get_or_init(|| self.lines.iter().map(stems).collect())
    }

    /// Indentation tells nesting in any language, and in configuration files too.
    fn find_parents(&mut self) {
        struct Block {
            indentation: usize,
            head: u32,
        }
        let mut open: Vec<Block> = Vec::new();
        for number in self.line_numbers() {
            let starts_statement = self.statement_at(number).is_some_and(|statement| statement.first_line == number);
            let line = &mut self.lines[number as usize - 1];
            let indentation = line.text.len() - line.text.trim_start().len();
            if starts_statement {
                open.truncate(open.partition_point(|block| block.indentation < indentation));
            }
            line.parent = open.last().map(|block| block.head);
            if starts_statement {
                open.push(Block { indentation, head: number });
            }
        }
    }
}
