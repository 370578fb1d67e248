//! Functions and classes, and what they are called.

use tree_sitter::Node;

use super::{Cuts, Open, Walk, Within};
use crate::dependence::marks::Mark;
use crate::dependence::names::{Lookup, Mention, Role, first_line, last_line};
use crate::dependence::{Function, Name, StatementId, StatementKind as Kind, names};

impl Walk<'_> {
    pub(super) fn open_definition(&mut self, node: Node, head: StatementId, open: &mut Open) {
        let marks = open.inherited.marks;
        if marks.has(Mark::Class) {
            open.within.class = Some(head);
        }
        if !marks.has(Mark::Function) {
            return;
        }
        let (name, is_closure) = self.next_name.take().unwrap_or(("", true));
        let id = self.outline.functions.len();
        self.outline.functions.push(Function {
            name: name.to_owned(),
            first_line: first_line(node),
            last_line: last_line(node),
            is_closure,
            head,
            parent: open.within.function,
            owner: open.within.class.and_then(|class| self.outline.statements[class].class),
            body: Vec::new(),
        });
        self.outline.statements[head].functions.push(id);
        if !is_closure && node.start_position().row < node.end_position().row {
            self.outline.statements[head].kind = Kind::Definition;
        }
        (open.within.function, open.within.class) = (Some(id), None);
        self.cuts = Cuts::default();
    }

    pub(super) fn title(&mut self, text: &str, mut mention: Mention, mut within: Within) {
        let mut segments = text.rsplit("::").map(|segment| segment.split('<').next().unwrap_or(segment).trim());
        let title = segments.next().unwrap_or(text);
        (mention.name, mention.role) = (Name::of(title), Role::Declare);
        let head = &mut self.outline.statements[mention.statement];
        if within.class == Some(mention.statement) {
            (head.class, head.kind, within.class) = (Some(mention.name), Kind::Definition, None);
        } else if let Some(function) = within.function.map(|id| &mut self.outline.functions[id])
            && function.head == mention.statement
            && function.is_closure
        {
            (function.name, function.is_closure, head.kind) = (title.to_owned(), false, Kind::Definition);
            function.owner = segments.next().map(Name::of).or(function.owner);
            mention.scope = function.parent;
            if function.owner.is_some() {
                mention.lookup = Lookup::Member;
            }
        }
        self.mention(mention, within);
    }

    /// Records what `node` says of the function around it, or of the next one.
    pub(super) fn describe(&mut self, node: Node, statement: StatementId, open: &Open) {
        let (marks, text, within) = (open.inherited.marks, self.source(node), open.within);
        if marks.has_any(&[Mark::Binding, Mark::Caption]) {
            self.next_name = Some((names::plain(text).trim_matches(['"', '\'', '`']), marks.has(Mark::Caption)));
        }
        if let Some(function) = within.function {
            if marks.has(Mark::Owner) {
                self.outline.functions[function].owner =
                    Some(Name::of(names::first_word(text.trim_start_matches('*'))));
            }
            if marks.has(Mark::Caption) && self.outline.functions[function].head == statement {
                text.clone_into(&mut self.outline.functions[function].name);
            }
            if marks.has(Mark::Receiver) {
                self.receiver = Some((function, text));
            }
        }
    }
}
