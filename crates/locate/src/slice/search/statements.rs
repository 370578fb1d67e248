//! What one statement depends on: the names that it uses, what decides whether it runs, and what is nested in it.

use patchgate_syntax::dependence::{Place, StatementKind};

use super::{Caller, GUESS, Node, Search};
use crate::slice::index::Key;
use crate::slice::program::{At, Ran, Routine};

impl Search<'_> {
    /// A statement that did not run is not in the slice, but the conditions that kept it from running are.
    pub(super) fn statement(&mut self, at: At) {
        let (statement, ran) = (self.program.statement(at), self.program.ran(at));
        if ran == Ran::No
            && self.program.routine_around(at).is_none_or(|around| self.program.routine_ran(around) == Ran::No)
        {
            return;
        }
        self.control(at, u32::from(ran > Ran::No && statement.kind != StatementKind::Label));
        if ran == Ran::No {
            return;
        }
        self.distances.entry(at).or_insert(self.distance);
        for place in statement.uses() {
            match place {
                Place::Local(..) => self.local(at, place),
                Place::Global(name) => self.reach_from(Caller::Known, 1, Node::Global(at.file, name)),
                Place::Member(name) => {
                    self.reach_from(Caller::Known, 1, Node::Setters(place));
                    self.reach_from(Caller::Known, 1, Node::Setters(Place::Global(name)));
                }
            }
        }
        for &callee in &statement.calls {
            if self.index.is_computed(at.file, callee) {
                self.reach_from(Caller::Known, GUESS, Node::UnnamedFunctions);
            } else if !self.index.callable.contains(&Key::of(at.file, callee)) {
                // A library may call back.
                self.reach_from(Caller::Known, 2 * GUESS, Node::UnnamedFunctions);
            }
        }
    }

    fn control(&mut self, at: At, length: u32) {
        let statement = self.program.statement(at);
        for &guard in &statement.guards {
            self.reach(length, Node::Statement(At { statement: guard, ..at }));
        }
        let Some(parent) = statement.parent.map(|statement| At { statement, ..at }) else { return };
        match self.program.routine_around(at) {
            Some(routine) if self.program.head(routine) == parent => self.reach(length, Node::Entry(routine)),
            _ if self.program.statement(parent).class.is_some() => {}
            _ => self.reach(length, Node::Statement(parent)),
        }
        if statement.kind == StatementKind::Handler && self.program.ran(at) > Ran::No {
            self.reach(0, Node::Inside(parent));
            self.reach_from(Caller::Any, 1, Node::Throws);
        }
    }

    pub(super) fn inside(&mut self, at: At) {
        let program = self.program;
        for statement in program.files[at.file].outline.children(at.statement) {
            let child = At { statement, ..at };
            if program.ran(child) > Ran::No && program.statement(child).kind != StatementKind::Handler {
                self.reach(1, Node::Value(child));
                self.reach(0, Node::Inside(child));
            }
        }
    }

    pub(super) fn value(&mut self, at: At) {
        let statement = self.program.statement(at);
        let is_definition = statement.kind == StatementKind::Definition;
        // Calling a function reaches its results first, and its head only through its parameters.
        self.reach(u32::from(is_definition), Node::Statement(at));
        for &value in &statement.values {
            let value = At { statement: value, ..at };
            self.reach(u32::from(self.program.ran(value) == Ran::No), Node::Value(value));
        }
        for routine in statement.functions.iter().map(|&function| Routine { file: at.file, function }) {
            self.reach(0, Node::Effects(routine));
        }
        if let Some(class) = statement.class {
            self.reach(0, Node::Class(class));
            for child in self.program.files[at.file].outline.children(at.statement) {
                let child = At { statement: child, ..at };
                let attribute = self.program.statement(child);
                // Fields that a framework collects, such as `name = Column()`, are read by no name.
                if attribute.kind == StatementKind::Assignment && !attribute.calls.is_empty() {
                    self.reach(GUESS, Node::Value(child));
                }
            }
        }
    }
}
