//! Dependences across a call: into what a function does, and out to its callers.

use patchgate_core::Language;
use patchgate_syntax::dependence::{Name, Place, StatementKind, Write};

use super::{Caller, GUESS, Node, Search};
use crate::slice::index::{Key, key_of};
use crate::slice::program::{At, Ran, Routine};

impl Search<'_> {
    /// All that a function without a result does counts. Of another, only what it does to its arguments.
    pub(super) fn effects(&mut self, routine: Routine) {
        let (program, function) = (self.program, self.program.function(routine));
        if program.routine_ran(routine) == Ran::No {
            return;
        }
        let at = |statement| At { file: routine.file, statement };
        let head = program.statement(at(function.head));
        let is_result = |&value: &usize| {
            program.ran(at(value)) > Ran::No && program.statement(at(value)).kind != StatementKind::Throw
        };
        let is_procedure = function.is_constructor() || !head.values.iter().any(is_result);
        let is_argument = |place: Place| {
            matches!(place, Place::Local(scope, _) if scope != routine.function)
                || head.writes_to(place).any(|write| write == Write::Parameter) && place.name() != Name::OBJECT
        };
        // A field counts when it is read by name, or by a check that compares whole objects, which Python's do not.
        let compares_by_fields = Language::of(&program.files[routine.file].path) != Some(Language::Python);
        for at in function.body.iter().map(|&id| at(id)) {
            let statement = program.statement(at);
            let changes_argument =
                statement.writes.iter().any(|&(place, write)| write == Write::Change && is_argument(place));
            let is_shared =
                |(place, _): &(Place, Write)| !matches!(place, Place::Local(..)) || place.name() == Name::OBJECT;
            let is_action = statement.kind == StatementKind::Call || statement.asserts;
            let not_run = u32::from(program.ran(at) == Ran::No);
            if changes_argument || (is_procedure && is_action) {
                self.reach(u32::from(!is_procedure) + not_run, Node::Value(at));
            } else if is_procedure && compares_by_fields && statement.writes.iter().any(is_shared) {
                self.reach(2 * GUESS + not_run, Node::Value(at));
            }
        }
    }

    pub(super) fn entry(&mut self, routine: Routine) {
        let (function, head) = (self.program.function(routine), self.program.head(routine));
        if function.is_closure {
            self.reach(0, Node::Statement(head));
        }
        for &guard in &self.program.statement(head).guards {
            self.reach(0, Node::Statement(At { statement: guard, ..head }));
        }
        if let Some(owner) = function.owner {
            self.reach_from(Caller::Known, GUESS, Node::Class(owner));
        }
        if self.caller == Caller::Known {
            return;
        }
        let class = function.owner.filter(|_| function.is_constructor()).map(Key::Shared);
        let key = key_of(self.program, routine);
        let is_called = |key: &Key| !function.is_closure && self.index.callers.contains_key(key);
        let called_as: Vec<Key> = [key].into_iter().chain(class).filter(is_called).collect();
        called_as.iter().for_each(|&key| self.reach(0, Node::Callers(key)));
        if !function.is_closure && class.is_none() {
            // It is a property, or is passed on to be called.
            self.reach(u32::from(!called_as.is_empty()), Node::Readers(key));
        }
        if called_as.is_empty() {
            self.reach(1, Node::ComputedCalls);
        }
    }
}
