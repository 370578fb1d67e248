//! Small edits of a statement, of the kinds that undo everyday slips. They work on any grammar's tree.

mod earlier;
mod shapes;
mod tokens;

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use tree_sitter::{Node, Tree};

use crate::dependence::grammar::Grammar;
use crate::dependence::{self, Outline, StatementKind};

/// Longer statements are tables or generated, and have too many edits to try.
const MAX_NODES: usize = 600;
/// An edit that is offered to a person replaces at most this many bytes with at most as many.
const MAX_OFFERED_BYTES: usize = 120;

/// What an edit does, the likeliest to undo a slip first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EditKind {
    /// Puts back a few tokens that the statement had before the change.
    Restore,
    Operator,
    Constant,
    SwapArguments,
    /// Uses another name that is at hand, or the usual opposite of a function.
    Name,
    /// Drops an operand, an argument, a call or a negation.
    Drop,
    /// Adds a negation, or one to a number.
    Add,
    ForceCondition,
    Delete,
}

/// New text for some bytes of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub kind: EditKind,
    pub bytes: Range<usize>,
    pub text: String,
}

/// One line before and after an edit, without its line ending.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EditedLine {
    pub number: u32,
    pub before: String,
    pub after: String,
}

/// A parsed file.
pub struct Editor<'a> {
    text: &'a str,
    grammar: &'static Grammar,
    tree: Tree,
    outline: Outline,
}

impl<'a> Editor<'a> {
    /// None if the file's language has no grammar.
    pub fn new(path: &str, text: &'a str) -> Option<Self> {
        let outline = dependence::analyse(path, text)?;
        let grammar = Grammar::of(path)?;
        Some(Self { text, grammar, tree: grammar.parse(text)?, outline })
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The edits of the statement at `line`, likeliest first. `earlier` is what the change replaced there.
    /// Test code has none.
    pub fn edits(&self, line: u32, earlier: &str) -> Vec<Edit> {
        let Some(statement) = self.outline.statement_at(line).filter(|_| !self.outline.is_test_code(line)) else {
            return Vec::new();
        };
        let lines = statement.first_line..=statement.last_line;
        let nodes = self.nodes_within(&lines);
        if nodes.len() > MAX_NODES || statement.is_erased || statement.kind == StatementKind::Import {
            return Vec::new();
        }
        let function = statement.function.map(|id| &self.outline.functions()[id]);
        let scope = function.map_or(1..=u32::MAX, |function| function.first_line..=function.last_line);
        let statement = Statement { text: self.text, nodes, kind: statement.kind, line };

        let mut edits = earlier::restorations(&statement, earlier);
        edits.extend(tokens::swaps(&statement));
        edits.extend(tokens::other_names(&statement, &self.nodes_within(&scope)));
        edits.extend(shapes::reshapings(&statement, self.tree.root_node()));
        edits.retain(|edit| self.text[edit.bytes.clone()] != edit.text);
        edits.sort_by_key(|edit| edit.kind);
        edits.into_iter().unique_by(|edit| self.edited_lines(edit)).collect()
    }

    /// The whole file with the edit made, unless it no longer parses.
    pub fn apply(&self, edit: &Edit) -> Option<String> {
        let edited = [&self.text[..edit.bytes.start], &edit.text, &self.text[edit.bytes.end..]].concat();
        self.still_parses(&edited).then_some(edited)
    }

    /// Whether another version of the file parses, or else the grammar cannot even read this one.
    pub fn still_parses(&self, edited: &str) -> bool {
        self.tree.root_node().has_error()
            || self.grammar.parse(edited).is_some_and(|tree| !tree.root_node().has_error())
    }

    /// The edit as it may be put to a person: small, within one line, and neither a deletion nor a forced condition.
    pub fn as_offer(&self, edit: &Edit) -> Option<EditedLine> {
        let is_small = edit.bytes.len() <= MAX_OFFERED_BYTES && edit.text.len() <= MAX_OFFERED_BYTES;
        let (start, after) = self.edited_lines(edit);
        let before = self.text[start..].lines().next().unwrap_or_default();
        let is_one_line = edit.bytes.end <= start + before.len() && !after.contains('\n');
        let number = 1 + self.text[..start].matches('\n').count() as u32;
        let line = EditedLine { number, before: before.to_owned(), after };
        (edit.kind < EditKind::ForceCondition && is_small && is_one_line).then_some(line)
    }

    /// Where the lines that an edit touches start, and what becomes of them.
    fn edited_lines(&self, edit: &Edit) -> (usize, String) {
        let start = self.text[..edit.bytes.start].rfind('\n').map_or(0, |at| at + 1);
        let rest = self.text[edit.bytes.end..].lines().next().unwrap_or_default();
        (start, [&self.text[start..edit.bytes.start], &edit.text, rest].concat())
    }

    /// The nodes that lie wholly on these lines, in the order of the text, without comments and types.
    fn nodes_within(&self, lines: &RangeInclusive<u32>) -> Vec<Node<'_>> {
        let mut found = Vec::new();
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            let (first, last) = (first_line(node), last_line(node));
            let is_inert = node.kind().contains("comment")
                || ["type", "type_annotation", "type_arguments", "type_parameters"].contains(&node.kind());
            if is_inert || last < *lines.start() || first > *lines.end() {
                continue;
            }
            if lines.contains(&first) && lines.contains(&last) && node.parent().is_some() {
                found.push(node);
            }
            pending.extend(node.children(&mut node.walk()).collect_vec().into_iter().rev());
        }
        found
    }
}

/// The statement that is being edited.
struct Statement<'a> {
    text: &'a str,
    nodes: Vec<Node<'a>>,
    kind: StatementKind,
    line: u32,
}

impl Statement<'_> {
    fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }
}

fn replace(kind: EditKind, node: Node, text: impl Into<String>) -> Edit {
    Edit { kind, bytes: node.byte_range(), text: text.into() }
}

fn first_line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

fn last_line(node: Node) -> u32 {
    node.end_position().row as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that may be offered in place of line 2.
    fn offers(path: &str, text: &str, earlier: &str) -> Vec<String> {
        let editor = Editor::new(path, text).unwrap();
        let edits = editor.edits(2, earlier).into_iter().filter(|edit| editor.apply(edit).is_some());
        edits.filter_map(|edit| editor.as_offer(&edit)).map(|line| line.after.trim().to_owned()).collect()
    }

    #[test]
    fn every_language_gets_operators_constants_names_and_arguments() {
        let call = "pay(a + 1, b)";
        for (path, text) in [
            ("a.py", "def f(a, b):\n    return CALL\n"),
            ("a.js", "function f(a, b) {\n  return CALL;\n}\n"),
            ("a.ts", "function f(a: number, b: number) {\r\n  return CALL;\r\n}\r\n"),
            ("a.go", "package p; func f(a, b int) int {\n\treturn CALL\n}\n"),
            ("a.rs", "fn f(a: u8, b: u8) -> u8 {\n    return CALL;\n}\n"),
            ("A.java", "class A { int f(int a, int b) {\n  return CALL;\n} }\n"),
            ("a.c", "int f(int a, int b) {\n  return CALL;\n}\n"),
            ("a.cpp", "int f(int a, int b) {\n  return CALL;\n}\n"),
            ("a.rb", "def f(a, b)\n  return CALL\nend\n"),
        ] {
            let offers = offers(path, &text.replace("CALL", call), "");
            for wanted in
                ["pay(a - 1, b)", "pay(a + 2, b)", "pay(b, a + 1)", "pay(a + 1, a)", "pay(a, b)", "pay(a + 1)"]
            {
                assert!(offers.iter().any(|offer| offer.contains(wanted)), "{path}: no {wanted} in {offers:?}");
            }
        }
        let php = offers("a.php", "<?php function f($a, $b) {\n  return pay($a + 1, $b);\n}\n", "");
        assert!(php.contains(&"return pay($a + 1, $a);".to_owned()), "{php:?}");
    }

    #[test]
    fn each_token_of_the_base_is_restored_alone() {
        let offers = offers("a.py", "def f(n):\n    return load(n, 'utf8')\n", "    return read(n.strip(), 'utf-8')");
        assert_eq!(
            offers[..3],
            ["return read(n, 'utf8')", "return load(n.strip(), 'utf8')", "return load(n, 'utf-8')"]
        );
    }

    #[test]
    fn deletions_forced_conditions_and_tests_are_never_offered() {
        let text = "def f(n):\n    if n > 1:\n        go(n)\n";
        let editor = Editor::new("a.py", text).unwrap();
        let blunt =
            [2, 3].into_iter().flat_map(|line| editor.edits(line, "")).filter(|it| it.kind >= EditKind::ForceCondition);
        let blunt = blunt.collect_vec();
        assert_eq!(blunt.iter().map(|edit| edit.text.as_str()).collect_vec(), ["True", "False", "pass"]);
        assert!(blunt.iter().all(|edit| editor.as_offer(edit).is_none()));
        assert!(offers("a.rs", "#[test] fn t() {\n    let n = 1 + 2;\n}\n", "").is_empty());
    }
}
