//! Edits of an expression's or a statement's shape.

use itertools::Itertools;
use tree_sitter::Node;

use super::{Edit, EditKind, Statement, first_line, replace};
use crate::dependence::StatementKind;

pub fn reshapings(statement: &Statement, root: Node) -> Vec<Edit> {
    // Only Python's grammar calls a file a module.
    let is_python = root.kind() == "module";
    let mut edits = Vec::new();
    for &node in &statement.nodes {
        edits.extend(operands(statement, node));
        edits.extend(arguments(statement, node));
        edits.extend(without_call(statement, node));
        edits.extend(off_by_one(statement, node));
        edits.extend(conditions(statement, node, is_python));
    }
    let is_simple = [
        StatementKind::Assignment,
        StatementKind::Call,
        StatementKind::Throw,
        StatementKind::Jump,
        StatementKind::Return,
    ];
    let whole = statement.nodes.iter().find(|node| node.is_named() && first_line(**node) == statement.line);
    if let Some(whole) = whole.filter(|_| is_simple.contains(&statement.kind)) {
        edits.push(replace(EditKind::Delete, *whole, if is_python { "pass" } else { "" }));
    }
    edits
}

/// One side of a binary expression alone, or an operand without its negation.
fn operands(statement: &Statement, node: Node) -> Vec<Edit> {
    let is_binary = node.kind().contains("binary") || node.kind() == "boolean_operator";
    let sign = node.child(0).map_or("", |first| first.kind());
    let is_comparison = node
        .child(1)
        .is_some_and(|operator| ["<", "<=", ">", ">="].contains(&operator.kind()) || operator.kind().contains("=="));
    if (is_binary && !is_comparison) || (node.child_count() == 2 && ["!", "not", "-"].contains(&sign)) {
        return node
            .named_children(&mut node.walk())
            .map(|kept| replace(EditKind::Drop, node, statement.text_of(kept)))
            .collect();
    }
    Vec::new()
}

fn listed<'a>(list: Node<'a>) -> Vec<Node<'a>> {
    list.named_children(&mut list.walk()).filter(|item| !item.kind().contains("comment")).collect()
}

fn is_argument_list(node: Node) -> bool {
    ["arguments", "argument_list", "value_arguments"].contains(&node.kind())
}

/// Two neighbouring arguments swapped, or the later one dropped.
fn arguments(statement: &Statement, node: Node) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (one, next) in listed(node).into_iter().filter(|_| is_argument_list(node)).tuple_windows() {
        if ![one, next].iter().any(|argument| argument.kind().contains("keyword")) {
            let between = &statement.text[one.end_byte()..next.start_byte()];
            let text = [statement.text_of(next), between, statement.text_of(one)].concat();
            edits.push(Edit { kind: EditKind::SwapArguments, bytes: one.start_byte()..next.end_byte(), text });
        }
        edits.push(Edit { kind: EditKind::Drop, bytes: one.end_byte()..next.end_byte(), text: String::new() });
    }
    edits
}

/// `x` for `f(x)` and for `x.f()`.
fn without_call(statement: &Statement, list: Node) -> Option<Edit> {
    let call = list.parent().filter(|_| is_argument_list(list))?;
    // Without its call, a statement that does nothing else is as good as deleted.
    call.parent().filter(|parent| {
        !["expression_statement", "block", "module", "body_statement", "program"].contains(&parent.kind())
    })?;
    let kept = match listed(list)[..] {
        [only] => only,
        [] => {
            let callee = call.named_child(0)?;
            if call.named_child_count() > 2 { callee } else { callee.named_child(0)? }
        }
        _ => return None,
    };
    Some(replace(EditKind::Drop, call, statement.text_of(kept)))
}

/// One more or less, for a variable that is an index.
fn off_by_one(statement: &Statement, node: Node) -> Vec<Edit> {
    let is_after = |kinds: &[&str]| node.prev_sibling().is_some_and(|before| kinds.contains(&before.kind()));
    let parent = node.parent().map_or("", |parent| parent.kind());
    let is_index = (["subscript", "index", "slice", "array_access"].iter().any(|word| parent.contains(word))
        && is_after(&["[", ":"]))
        || parent == "slice";
    if !is_index
        || !node.is_named()
        || !statement.text_of(node).starts_with(|first: char| first.is_alphabetic() || first == '$')
    {
        return Vec::new();
    }
    ["+", "-"].map(|sign| replace(EditKind::Add, node, format!("{} {sign} 1", statement.text_of(node)))).into()
}

/// A condition negated, or forced either way.
fn conditions(statement: &Statement, node: Node, is_python: bool) -> Vec<Edit> {
    let Some(holder) = node.parent().filter(|holder| holder.child_by_field_name("condition") == Some(node)) else {
        return Vec::new();
    };
    let is_bracketed = ["parenthesized_expression", "condition_clause"].contains(&node.kind());
    let condition = if is_bracketed { node.named_child(0).unwrap_or(node) } else { node };
    let (not, always, never) = if is_python { ("not ", "True", "False") } else { ("!", "true", "false") };
    let mut edits = Vec::new();
    // Other conditions are turned round by their operator.
    if !["binary", "operator", "unary", "let"].iter().any(|word| condition.kind().contains(word)) {
        edits.push(replace(EditKind::Add, condition, format!("{not}{}", statement.text_of(condition))));
    }
    let is_loop = ["while", "for", "do"].iter().any(|word| holder.kind().starts_with(word));
    edits.extend((!is_loop).then(|| replace(EditKind::ForceCondition, condition, always)));
    edits.push(replace(EditKind::ForceCondition, condition, never));
    edits
}
