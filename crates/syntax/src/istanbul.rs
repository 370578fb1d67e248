//! The statements of JavaScript and TypeScript as istanbul counts them, and with it Jest, Vitest and nyc.
//!
//! The kinds are those of `istanbul-lib-instrument`'s `visitor.js`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Tree};

use crate::dependence::grammar::Grammar;

const STATEMENTS: &[&str] = &[
    "break_statement",
    "continue_statement",
    "debugger_statement",
    "do_statement",
    "expression_statement",
    "for_in_statement",
    "for_statement",
    "if_statement",
    "labeled_statement",
    "return_statement",
    "switch_statement",
    "throw_statement",
    "try_statement",
    "while_statement",
    "with_statement",
];

/// What counts as a statement by its value, if it has one.
const DEFINITIONS: &[&str] = &["field_definition", "public_field_definition", "variable_declarator"];

static HINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^/[/*]+\s*(?:(?:istanbul|c8|v8) ignore|node:coverage(?: ignore)?) (\w+)(?: (\d+))?")
        .expect("the pattern is valid")
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub bytes: Range<usize>,
    /// A comment such as `istanbul ignore next` leaves it out of totals.
    pub is_ignored: bool,
}

/// Every statement, in the order of their starts. None for other languages.
pub fn statements(path: &str, text: &str) -> Option<Vec<Statement>> {
    let tree = parse(path, text)?;
    let (mut found, mut ignored) = (Vec::new(), Ignored::default());
    let mut waiting = vec![tree.root_node()];
    let mut cursor = tree.walk();
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "ambient_declaration" => continue,
            "comment" => ignored.note(node, text),
            _ => found.extend(counted_part(node).map(|part| part.byte_range())),
        }
        let children: Vec<Node> = node.named_children(&mut cursor).collect();
        waiting.extend(children.into_iter().rev());
    }
    found.sort_by_key(|bytes| bytes.start);
    let is_ignored = ignored.finish(text.len());
    Some(found.into_iter().map(|bytes| Statement { is_ignored: is_ignored[bytes.start], bytes }).collect())
}

fn parse(path: &str, text: &str) -> Option<Tree> {
    let ending = path.rsplit('.').next()?;
    if !["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"].contains(&ending) {
        return None;
    }
    let tree = Grammar::of(path)?.parse(text)?;
    // Most of Flow's annotations are also TypeScript's.
    let typed = || Grammar::of("flow.tsx")?.parse(text).filter(|typed| !typed.root_node().has_error());
    Some(if tree.root_node().has_error() { typed().unwrap_or(tree) } else { tree })
}

fn counted_part(node: Node) -> Option<Node> {
    match node.kind() {
        "expression_statement" if is_no_expression(node) => None,
        kind if STATEMENTS.contains(&kind) => Some(node),
        kind if DEFINITIONS.contains(&kind) => node.child_by_field_name("value").map(without_parentheses),
        "arrow_function" => {
            node.child_by_field_name("body").filter(|body| body.kind() != "statement_block").map(without_parentheses)
        }
        _ => None,
    }
}

/// A directive such as `"use strict"`, or a namespace, which the grammar takes for an expression.
fn is_no_expression(statement: Node) -> bool {
    statement.named_child(0).is_some_and(|only| ["string", "internal_module"].contains(&only.kind()))
}

fn without_parentheses(mut node: Node) -> Node {
    while node.kind() == "parenthesized_expression"
        && let Some(inner) = node.named_children(&mut node.walk()).find(|inner| inner.kind() != "comment")
    {
        node = inner;
    }
    node
}

/// The parts of a file that its comments leave out.
#[derive(Default)]
struct Ignored {
    ranges: Vec<Range<usize>>,
    /// Where an `ignore start` stands that has had no `stop`.
    open: Option<usize>,
}

impl Ignored {
    fn note(&mut self, comment: Node, text: &str) {
        let Some(hint) = HINT.captures(&text[comment.byte_range()]) else { return };
        let next = std::iter::successors(comment.next_named_sibling(), Node::next_named_sibling)
            .find(|node| node.kind() != "comment");
        let branch = |name| next?.child_by_field_name(name);
        let line_count = hint.get(2).and_then(|count| count.as_str().parse::<usize>().ok());
        let range = match (&hint[1], line_count) {
            ("file", _) => Some(0..text.len()),
            ("if", _) => branch("consequence").map(|node| node.byte_range()),
            ("else", _) => branch("alternative").map(|node| node.byte_range()),
            ("next", None) => next.map(|node| node.byte_range()),
            ("next", Some(count)) => {
                let lines = text[comment.end_byte()..].split_inclusive('\n').take(count.saturating_add(1));
                Some(comment.end_byte()..comment.end_byte() + lines.map(str::len).sum::<usize>())
            }
            ("start" | "disable", _) => {
                self.open.get_or_insert(comment.start_byte());
                None
            }
            ("stop" | "end" | "enable", _) => self.open.take().map(|start| start..comment.end_byte()),
            _ => None,
        };
        self.ranges.extend(range);
    }

    /// For each byte, whether it is left out.
    fn finish(self, length: usize) -> Vec<bool> {
        let mut is_ignored = vec![false; length + 1];
        for range in self.ranges.into_iter().chain(self.open.map(|start| start..length)) {
            is_ignored[range].fill(true);
        }
        is_ignored
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
        let found = statements(path, text).unwrap();
        found.into_iter().filter(|it| !it.is_ignored).map(|it| text[it.bytes].lines().next().unwrap()).collect()
    }

    #[test]
    fn values_and_arrow_bodies_count_and_declarations_do_not() {
        let text = "'use strict';\nimport a from 'a';\nlet b;\nconst c = (d) => (\n  d + 1\n);\n\
                    function e() {\n  // f\n  return 2;\n}\nclass G { h = 3; i; }\n";
        assert_eq!(counted("a.js", text), ["(d) => (", "d + 1", "return 2;", "3"]);
    }

    #[test]
    fn types_do_not_count() {
        let text = "interface A { b: 1 }\ndeclare const c = 1;\nnamespace D {\n  export const e: number = 2;\n}\n";
        assert_eq!(counted("a.ts", text), ["2"]);
    }

    #[test]
    fn hints_leave_code_out() {
        let text = "/* istanbul ignore next */\nfunction a() { b(); }\n// istanbul ignore else\nif (c) d(); else e();\n\
                    /* v8 ignore start */\nf();\n/* v8 ignore stop */\n/* c8 ignore next 2 */\ng();\nh();\ni();\n";
        assert_eq!(counted("a.js", text), ["if (c) d(); else e();", "d();", "i();"]);
        assert!(counted("a.js", "/* istanbul ignore file */\na();\n").is_empty());
    }
}
