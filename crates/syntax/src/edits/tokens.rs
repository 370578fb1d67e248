//! Edits of one token: an operator, a constant or a name.

use itertools::Itertools;
use tree_sitter::Node;

use super::{Edit, EditKind, Statement, first_line, replace};

/// How many other names are tried in place of each one.
const NAMES_TRIED: usize = 4;

/// What each operator is mistaken for, the commonest first.
const OPERATORS: &[(&str, &[&str])] = &[
    ("<", &["<=", ">"]),
    ("<=", &["<", ">="]),
    (">", &[">=", "<"]),
    (">=", &[">", "<="]),
    ("==", &["!="]),
    ("!=", &["=="]),
    ("===", &["!=="]),
    ("!==", &["==="]),
    ("is", &["is not"]),
    ("is not", &["is"]),
    ("in", &["not in"]),
    ("not in", &["in"]),
    ("+", &["-"]),
    ("-", &["+"]),
    ("*", &["/", "+"]),
    ("/", &["*", "//"]),
    ("//", &["*", "/"]),
    ("%", &["/"]),
    ("&&", &["||"]),
    ("||", &["&&", "??"]),
    ("??", &["||"]),
    ("and", &["or"]),
    ("or", &["and"]),
    ("&", &["|"]),
    ("|", &["&"]),
    ("<<", &[">>"]),
    (">>", &["<<"]),
    ("=", &["+="]),
    ("+=", &["-=", "="]),
    ("-=", &["+=", "="]),
    ("*=", &["/=", "="]),
    ("/=", &["*=", "="]),
    ("|=", &["&=", "="]),
    ("&=", &["|=", "="]),
    ("++", &["--"]),
    ("--", &["++"]),
    ("..", &["..="]),
    ("..=", &[".."]),
    ("break", &["continue"]),
    ("continue", &["break"]),
];

const TRUTHS: &[[&str; 2]] = &[["true", "false"], ["True", "False"]];

const OPPOSITE_FUNCTIONS: &[[&str; 2]] = &[
    ["min", "max"],
    ["any", "all"],
    ["some", "every"],
    ["floor", "ceil"],
    ["first", "last"],
    ["lower", "upper"],
    ["lstrip", "rstrip"],
    ["find", "rfind"],
    ["split", "rsplit"],
    ["append", "extend"],
    ["push", "unshift"],
    ["indexOf", "lastIndexOf"],
    ["is_some", "is_none"],
    ["startswith", "endswith"],
    ["startsWith", "endsWith"],
    ["starts_with", "ends_with"],
    ["HasPrefix", "HasSuffix"],
];

pub fn swaps(statement: &Statement) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &node in &statement.nodes {
        let text = statement.text_of(node);
        if let Some((_, others)) =
            OPERATORS.iter().find(|(operator, _)| *operator == text).filter(|_| is_operator(node))
        {
            edits.extend(others.iter().map(|other| replace(EditKind::Operator, node, *other)));
        } else if !node.is_named() || node.named_child_count() > 0 || node.kind().contains("string") {
            continue;
        } else if let Ok(number) = text.parse::<u64>() {
            let neighbours = [number.checked_sub(1), number.checked_add(1)].into_iter().flatten();
            edits.extend(neighbours.map(|other| replace(EditKind::Constant, node, other.to_string())));
        } else if let Some(other) = opposite(TRUTHS, text) {
            edits.push(replace(EditKind::Constant, node, other));
        } else if let Some(other) = opposite(OPPOSITE_FUNCTIONS, text) {
            edits.push(replace(EditKind::Name, node, other));
        }
    }
    edits
}

fn opposite(pairs: &[[&'static str; 2]], word: &str) -> Option<&'static str> {
    let [one, other] = pairs.iter().find(|pair| pair.contains(&word))?;
    Some(if *one == word { other } else { one })
}

/// The same signs also mark splats, loops, defaults and declarations.
fn is_operator(node: Node) -> bool {
    let parent = node.parent().map_or("", |parent| parent.kind());
    let computes =
        ["binary", "operator", "assignment", "update", "range", "inc_", "dec_", "break", "continue", "unary"];
    !node.is_named() && computes.iter().any(|word| parent.contains(word)) && !parent.contains("pattern")
}

/// Each variable or field that the statement reads, replaced by others of the function around it, the nearest first.
pub fn other_names(statement: &Statement, scope: &[Node]) -> Vec<Edit> {
    let at_hand = scope.iter().filter(|node| is_value_name(**node));
    let at_hand = at_hand.sorted_by_key(|node| {
        // A name that is first seen below the statement is seldom set yet.
        let line = first_line(**node);
        if line <= statement.line { statement.line - line } else { 2 * (line - statement.line) }
    });
    let at_hand = at_hand.map(|node| (owner(statement, *node), statement.text_of(*node))).unique().collect_vec();
    let choices = statement.nodes.iter().filter(|node| is_value_name(**node) && !is_object_itself(statement, **node));
    let mut edits = Vec::new();
    for &node in choices {
        let (own_owner, own_name) = (owner(statement, node), statement.text_of(node));
        let others =
            at_hand.iter().filter(|(owner, name)| *owner == own_owner && ![own_name, "self", "_"].contains(name));
        edits.extend(
            others.take(NAMES_TRIED).enumerate().map(|(rank, (_, name))| (rank, replace(EditKind::Name, node, *name))),
        );
    }
    // Each name's best replacement comes before any name's second.
    edits.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, edit)| edit).collect()
}

fn is_object_itself(statement: &Statement, node: Node) -> bool {
    ["self", "cls", "$this"].contains(&statement.text_of(node))
}

/// A variable or a field, and not the name of a function, a keyword argument or a definition.
fn is_value_name(node: Node) -> bool {
    let names = ["identifier", "variable_name", "instance_variable", "field_identifier", "property_identifier"];
    let Some(parent) = node.parent().filter(|_| names.contains(&node.kind())) else { return false };
    let is_field = |holder: Node, child: Node, field| holder.child_by_field_name(field) == Some(child);
    let is_called = |callee: Node| {
        callee.parent().is_some_and(|call| ["function", "method", "macro"].iter().any(|it| is_field(call, callee, it)))
    };
    let is_label = ["name", "key"].iter().any(|field| is_field(parent, node, field))
        && ["keyword", "pair", "function", "method", "class"].iter().any(|word| parent.kind().contains(word));
    !(is_called(node) || is_label || (is_member(node) && is_called(parent)))
}

fn is_member(node: Node) -> bool {
    node.prev_sibling().is_some_and(|before| [".", "->", "?."].contains(&before.kind()))
}

/// For a field, the text of the object that it belongs to.
fn owner<'a>(statement: &'a Statement, node: Node) -> &'a str {
    let object = node.prev_sibling().filter(|_| is_member(node)).and_then(|dot| dot.prev_sibling());
    object.map_or("", |object| statement.text_of(object))
}
