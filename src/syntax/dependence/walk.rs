//! One pass over a marked syntax tree, without recursion: its statements, functions and control flow.

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use super::marks::{Mark, Marks};
use super::names::{self, Inherited, Lookup, Mention, Role, first_line, last_line};
use super::{Function, FunctionId, Name, Outline, Statement, StatementId, StatementKind as Kind};

const KINDS: &[(Mark, Kind)] = &[
    (Mark::Import, Kind::Import),
    (Mark::Throw, Kind::Throw),
    (Mark::Return, Kind::Return),
    (Mark::Yield, Kind::Return),
    (Mark::Jump, Kind::Jump),
    (Mark::Loop, Kind::Loop),
    (Mark::Condition, Kind::Condition),
    (Mark::Switch, Kind::Condition),
    (Mark::Assertion, Kind::Condition),
    (Mark::Handler, Kind::Handler),
    (Mark::Label, Kind::Label),
    (Mark::Assignment, Kind::Assignment),
    (Mark::Declaration, Kind::Declaration),
    (Mark::Call, Kind::Call),
];

/// What a node lies within.
#[derive(Clone, Copy, Default)]
struct Within {
    statement: Option<StatementId>,
    function: Option<FunctionId>,
    /// The head of the class, unless a function lies between.
    class: Option<StatementId>,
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

struct Walk<'a> {
    text: &'a str,
    outline: Outline,
    mentions: Vec<Mention>,
    cuts: Cuts,
    /// The name that waits for the next function, and whether it only describes a closure.
    next_name: Option<(&'a str, bool)>,
    /// What the latest method calls its own object.
    receiver: Option<(FunctionId, &'a str)>,
}

pub(super) fn outline(tree: &Tree, text: &str, marks: &FxHashMap<usize, Marks>) -> (Outline, Vec<Mention>) {
    let (outline, cuts) = (Outline::default(), Cuts::default());
    let mut walk = Walk { text, outline, mentions: Vec::new(), cuts, next_name: None, receiver: None };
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
        let is_named = node.is_named();
        let is_first_child = is_named && !std::mem::replace(&mut parent.has_named_child, true);
        let in_block = parent.inherited.marks.has(Mark::Block);
        let is_body = is_named && (marks.has(Mark::Body) || (in_block && !marks.has(Mark::Inline)));
        let is_statement = marks.has(Mark::Clause) || (is_body && (!marks.has(Mark::Block) || marks.has(Mark::Label)));
        let mut open = Open { within: parent.within, is_statement, cuts_before: self.cuts, ..Open::default() };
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

    fn open_statement(&mut self, node: Node, marks: Marks, parent: &mut Open) -> StatementId {
        let id = self.outline.statements.len();
        let Within { statement: around, function, .. } = parent.within;
        let earlier_clause = if marks.has(Mark::Clause) { parent.last_clause.replace(id) } else { None };
        let guards = [self.cuts.exit, self.cuts.jump, earlier_clause, parent.decorator.take()];
        let line = first_line(node);
        self.outline.statements.push(Statement {
            first_line: line,
            last_line: line,
            function,
            parent: around,
            end: id,
            dominates_to: id,
            guards: guards.into_iter().flatten().collect(),
            ..Statement::default()
        });
        if let Some(function) = function {
            self.outline.functions[function].body.push(id);
        }
        if let Some(around) = around.filter(|_| marks.has(Mark::Branch)) {
            self.outline.statements[around].values.push(id);
        }
        if !marks.has(Mark::Clause) {
            parent.statements.push(id);
            parent.tail = (!self.source(node).ends_with(';')).then_some(id);
        }
        if marks.has(Mark::Test) {
            parent.test_from.get_or_insert(line);
        }
        if marks.has(Mark::Decorator) {
            parent.decorator = Some(id);
        } else if let Some(from) = parent.test_from.take().filter(|&from| !self.outline.is_test_code(from)) {
            self.outline.test_code.push(from..=last_line(node));
        }
        self.next_name = None;
        id
    }

    fn own_lines(&mut self, token: Node, id: StatementId) {
        let (first, last) = (first_line(token), last_line(token));
        let lines = &mut self.outline.lines;
        let from = lines.last().map_or(first, |&(line, owner)| first.max(line + u32::from(owner == id)));
        lines.extend((from..=last).map(|line| (line, id)));
        if id + 1 == self.outline.statements.len() {
            self.outline.statements[id].last_line = last;
        }
    }

    /// The outermost marked node decides a statement's kind; any may make it an exit.
    fn classify(&mut self, node: Node, id: StatementId, open: &mut Open) {
        let Inherited { marks, role, .. } = open.inherited;
        let text = self.source(node);
        let statement = &mut self.outline.statements[id];
        statement.asserts |= marks.has(Mark::Assertion);
        if marks.has(Mark::Import) {
            let words = text.split(|c| !names::is_word(c) && c != '-').filter(|word| !word.is_empty());
            statement.modules.extend(words.map(Name::of));
        }
        if statement.function != open.within.function {
            return;
        }
        let kind = marks.pick(KINDS).unwrap_or_default();
        open.inherited.for_effect = kind == Kind::Call && (statement.kind == Kind::Other || role == Role::Change);
        match (statement.kind, kind) {
            (Kind::Other, _)
            | (Kind::Declaration, Kind::Assignment)
            | (Kind::Declaration | Kind::Assignment, Kind::Import) => statement.kind = kind,
            _ => {}
        }
        if marks.has(Mark::Jump) {
            self.cuts.jump = Some(id);
        }
        let exits = marks.has_any(&[Mark::Return, Mark::Throw, Mark::Exit]);
        if exits {
            self.cuts.exit = Some(id);
        }
        let is_bare_return = marks.has(Mark::Return) && node.named_child_count() == 0;
        if let Some(function) = open.within.function.filter(|_| (exits && !is_bare_return) || marks.has(Mark::Yield)) {
            self.outline.statements[self.outline.functions[function].head].values.push(id);
        }
    }

    fn open_definition(&mut self, node: Node, head: StatementId, open: &mut Open) {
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

    /// Records the names that `node` itself stands for.
    fn name(&mut self, node: Node, statement: StatementId, open: &Open) {
        let Inherited { marks, role, .. } = open.inherited;
        let (text, after, within) = (self.source(node), self.after(node), open.within);
        let mut mention =
            Mention { name: Name::COMPUTED, role, lookup: Lookup::Variable, statement, scope: within.function };
        if marks.has(Mark::Title) {
            return self.title(text, mention, within);
        }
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
        if role == Role::Ignore {
            return;
        }
        if marks.has_any(&[Mark::Words, Mark::Format]) {
            let is_format = marks.has(Mark::Format);
            let pieces = text.split(|c| if is_format { c == '{' } else { !names::is_word(c) }).skip(is_format.into());
            let words = pieces.map(names::first_word).filter(|word| !word.is_empty());
            return self.mentions.extend(words.map(|word| Mention {
                name: Name::of(word),
                role: Role::Read,
                ..mention
            }));
        }
        let is_call = matches!(role, Role::Call { .. });
        let is_part = marks.has(Mark::Call) || (marks.has(Mark::Access) && text.ends_with(']'));
        if is_call && is_part {
            return self.mentions.push(mention);
        }
        let Some(lookup) = marks.pick(&[
            (Mark::Member, Lookup::Member),
            (Mark::Loose, Lookup::VariableOrMember),
            (Mark::Name, Lookup::Variable),
            (Mark::Type, Lookup::Variable),
        ]) else {
            return;
        };
        if marks.has(Mark::Type) && !is_call && role != Role::Read {
            return;
        }
        self.outline.statements[statement].asserts |= names::is_assertion(text, lookup, after);
        mention.lookup = lookup;
        mention.name = Name::of(if lookup == Lookup::Member { names::plain(text) } else { text });
        if lookup != Lookup::Member && (names::is_own_object(text) || self.receiver.is_some_and(|own| own.1 == text)) {
            (mention.name, mention.lookup) = (Name::OBJECT, Lookup::Variable);
            // `self.a` depends on what sets `a`, not on all that is done to `self`.
            match role {
                _ if names::member_at(after).is_none() => {}
                Role::Change | Role::ChangeField => mention.role = Role::Write,
                _ => return,
            }
        }
        self.mention(mention, within);
    }

    fn title(&mut self, text: &str, mut mention: Mention, mut within: Within) {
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

    /// What the body of a class sets is a member, and what it reads may be one.
    fn mention(&mut self, mention: Mention, within: Within) {
        let lookup = match mention.role {
            _ if within.class.is_none_or(|class| class == mention.statement) => mention.lookup,
            Role::Declare | Role::Define => Lookup::Member,
            _ if mention.lookup == Lookup::Variable => Lookup::VariableOrMember,
            _ => mention.lookup,
        };
        self.mentions.push(Mention { lookup, ..mention });
    }

    fn leave(&mut self, open: Open) {
        let marks = open.inherited.marks;
        let statements = &mut self.outline.statements;
        let end = statements.len().saturating_sub(1);
        if marks.has(Mark::Block) {
            open.statements.iter().for_each(|&child| statements[child].dominates_to = end);
        }
        let Some(id) = open.within.statement else { return };
        if open.is_statement {
            (statements[id].end, statements[id].dominates_to) = (end, end);
        }
        if let Some(tail) = open.tail.filter(|_| marks.has(Mark::Valued)) {
            statements[id].values.push(tail);
            let ends_function = statements[tail].function != statements[id].function;
            if ends_function && statements[id].kind == Kind::Definition && statements[tail].kind == Kind::Other {
                statements[tail].kind = Kind::Return;
            }
        }
        if marks.has(Mark::Function) {
            self.cuts = open.cuts_before;
            self.receiver = self.receiver.filter(|own| Some(own.0) != open.within.function);
        } else if marks.has_any(&[Mark::Loop, Mark::Switch]) {
            // Whether the loop goes round again depends on the jumps and exits in it.
            let inside = [self.cuts.jump, self.cuts.exit].into_iter().flatten().filter(|&cut| cut > id);
            statements[id].guards.extend(inside.filter(|_| marks.has(Mark::Loop)));
            self.cuts.jump = open.cuts_before.jump;
        }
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
