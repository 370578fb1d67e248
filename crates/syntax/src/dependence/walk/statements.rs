//! Where each statement lies, what kind it is, and what may keep it from running.

use tree_sitter::Node;

use super::{Open, Walk, Within};
use crate::dependence::marks::{Mark, Marks};
use crate::dependence::names::{Inherited, Mention, Role, first_line, last_line};
use crate::dependence::{Name, Statement, StatementId, StatementKind as Kind, names};

/// A bare `return` reads at most so many named results.
const MAX_RESULTS: usize = 16;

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

impl Walk<'_> {
    pub(super) fn open_statement(&mut self, node: Node, marks: Marks, parent: &mut Open) -> StatementId {
        let id = self.outline.statements.len();
        let Within { statement: around, function, .. } = parent.within;
        let earlier_clause = if marks.has(Mark::Clause) { parent.last_clause.replace(id) } else { None };
        let guards = [self.cuts.exit, self.cuts.jump, earlier_clause, parent.decorator.take()];
        let line = first_line(node);
        self.outline.statements.push(Statement {
            first_line: line,
            last_line: line,
            is_erased: parent.within.is_erased || marks.has(Mark::Erased),
            is_unparsed: parent.within.is_unparsed || node.is_error(),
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

    pub(super) fn own_lines(&mut self, token: Node, id: StatementId) {
        let (first, last) = (first_line(token), last_line(token));
        let lines = &mut self.outline.lines;
        let from = lines.last().map_or(first, |&(line, owner)| first.max(line + u32::from(owner == id)));
        lines.extend((from..=last).map(|line| (line, id)));
        if id + 1 == self.outline.statements.len() {
            self.outline.statements[id].last_line = last;
        }
    }

    /// The outermost marked node decides a statement's kind; any may make it an exit.
    pub(super) fn classify(&mut self, node: Node, id: StatementId, open: &mut Open) {
        let Inherited { marks, role, .. } = open.inherited;
        let text = self.source(node);
        let statement = &mut self.outline.statements[id];
        statement.asserts |= marks.has(Mark::Assertion);
        if marks.has(Mark::Import) && node.start_byte() >= self.import_end {
            self.import_end = node.end_byte();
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
        let Some(function) = open.within.function else { return };
        let mut gives_value = exits || marks.has(Mark::Yield);
        if marks.has(Mark::Return) && node.named_child_count() == 0 {
            let results = self.results.get(&function).into_iter().flatten().take(MAX_RESULTS);
            self.mentions.extend(results.map(|&result| Mention { role: Role::Read, statement: id, ..result }));
            gives_value = self.results.contains_key(&function);
        }
        if gives_value {
            self.outline.statements[self.outline.functions[function].head].values.push(id);
        }
    }

    pub(super) fn leave(&mut self, open: Open) {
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
}
