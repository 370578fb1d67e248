//! One pass over a marked syntax tree, without recursion: its statements, functions and control flow.

mod definitions;
mod mentions;
mod statements;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use super::marks::{Mark, Marks};
use super::names::{self, Inherited, Mention, Role};
use super::{FunctionId, Outline, StatementId};

/// What a node lies within.
#[derive(Clone, Copy, Default)]
struct Within {
    statement: Option<StatementId>,
    function: Option<FunctionId>,
    /// The head of the class, unless a function lies between.
    class: Option<StatementId>,
    is_erased: bool,
    is_unparsed: bool,
}

/// The latest statements that may have cut the flow short. Each is guarded in turn by the one before it.
#[derive(Clone, Copy, Default)]
struct Cuts {
    exit: Option<StatementId>,
    jump: Option<StatementId>,
}

/// A node whose children are being visited.
#[derive(Default)]
struct Open {
    inherited: Inherited,
    within: Within,
    is_statement: bool,
    has_named_child: bool,
    cuts_before: Cuts,
    /// The statements among its children.
    statements: Vec<StatementId>,
    last_clause: Option<StatementId>,
    /// The last child statement, if it may give a block its value.
    tail: Option<StatementId>,
    /// The decorator that waits for the next child statement, and the line at which one marked it as a test.
    decorator: Option<StatementId>,
    test_from: Option<u32>,
}

#[derive(Default)]
struct Walk<'a> {
    text: &'a str,
    outline: Outline,
    mentions: Vec<Mention>,
    cuts: Cuts,
    /// The name that waits for the next function, and whether it only describes a closure.
    next_name: Option<(&'a str, bool)>,
    /// What the latest method calls its own object.
    receiver: Option<(FunctionId, &'a str)>,
    /// What a bare `return` gives back.
    results: FxHashMap<FunctionId, Vec<Mention>>,
    /// The byte at which the latest import ends.
    import_end: usize,
}

pub(super) fn outline(tree: &Tree, text: &str, marks: &FxHashMap<usize, Marks>) -> (Outline, Vec<Mention>) {
    let mut walk = Walk { text, ..Walk::default() };
    let mut cursor = tree.walk();
    let mut stack = vec![Open::default()];
    loop {
        let node = cursor.node();
        let marks = marks.get(&node.id()).copied().unwrap_or_default();
        // Extras are comments, but also the parts that did not parse, and Ruby's here-documents.
        let is_comment = marks.has(Mark::Prose) || (node.is_extra() && node.kind().contains("comment"));
        if !is_comment {
            let open = walk.enter(node, marks, stack.last_mut().expect("the root's parent stays"));
            if cursor.goto_first_child() {
                stack.push(open);
                continue;
            }
            walk.leave(open);
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return (walk.outline, walk.mentions);
            }
            walk.leave(stack.pop().expect("each parent was pushed"));
        }
    }
}

impl<'a> Walk<'a> {
    fn enter(&mut self, node: Node, marks: Marks, parent: &mut Open) -> Open {
        // To its grammar, C#'s `this` is a mere keyword.
        let is_named = node.is_named() || marks.has(Mark::Name);
        let is_first_child = is_named && !std::mem::replace(&mut parent.has_named_child, true);
        let in_block = parent.inherited.marks.has(Mark::Block);
        let is_body = is_named && (marks.has(Mark::Body) || (in_block && !marks.has(Mark::Inline)));
        let is_statement = marks.has(Mark::Clause) || (is_body && (!marks.has(Mark::Block) || marks.has(Mark::Label)));
        let mut open = Open { within: parent.within, is_statement, cuts_before: self.cuts, ..Open::default() };
        open.within.is_erased |= marks.has(Mark::Erased);
        open.within.is_unparsed |= node.is_error();
        if is_statement {
            open.within.statement = Some(self.open_statement(node, marks, parent));
        }
        let from = if is_statement { Inherited::default() } else { parent.inherited };
        let has_role = is_named || marks.has(Mark::Member);
        let role = if has_role { names::role(marks, from, is_first_child, self.after(node)) } else { Role::Read };
        open.inherited = Inherited { marks, role, for_effect: false, has_one_child: node.named_child_count() == 1 };
        let Some(id) = open.within.statement else { return open };

        let is_delimiter = !is_named && ((in_block && !parent.is_statement) || node.kind() == "end");
        if !is_delimiter
            && (node.child_count() == 0 || node.kind() == "string_content")
            && !node.byte_range().is_empty()
        {
            self.own_lines(node, id);
        }
        if has_role {
            self.classify(node, id, &mut open);
            self.open_definition(node, id, &mut open);
            self.name(node, id, &open);
        }
        open
    }

    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Enough of the text after `node` to see a member's name.
    fn after(&self, node: Node) -> &'a str {
        let rest = self.text.get(node.end_byte()..).unwrap_or_default();
        &rest[..rest.floor_char_boundary(120)]
    }
}
