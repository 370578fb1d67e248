//! The statements that may have set a variable's value.

use patchgate_syntax::dependence::{Definition, Name, Place, StatementKind, Write};

use super::{Caller, Node, Search};
use crate::slice::program::{At, Ran, Routine};

/// Of a variable with more definitions than this, all count at every use.
const MAX_DEFINITIONS: usize = 64;

impl Search<'_> {
    /// A file's own definition of a name hides those of other files.
    pub(super) fn global(&mut self, file: usize, name: Name) {
        let (program, index, place) = (self.program, self.index, Place::Global(name));
        let own = index.own_globals.get(&(file, name)).map_or(&[][..], Vec::as_slice);
        own.iter().for_each(|&at| self.setter(at));
        let is_defined_here = own.iter().map(|&at| program.statement(at)).any(|statement| {
            !matches!(statement.kind, StatementKind::Import | StatementKind::Declaration)
                && statement.writes_to(place).any(|write| write == Write::Replace)
        });
        if is_defined_here {
            return;
        }
        self.reach(0, Node::Setters(place));
        if !index.setters.contains_key(&place) {
            let modules = own.iter().flat_map(|&import| &program.statement(import).modules);
            modules.filter_map(|module| index.default_exports.get(module)).flatten().for_each(|&at| self.setter(at));
        }
    }

    /// A function is entered by the call in hand. Shared state may have been set under any call.
    pub(super) fn setter(&mut self, at: At) {
        let statement = self.program.statement(at);
        let caller = if statement.names_function { Caller::Known } else { Caller::Any };
        let is_early = self.program.ran(at) == Ran::Before && statement.function.is_some();
        self.reach_from(caller, u32::from(is_early || self.program.ran(at) == Ran::No), Node::Value(at));
    }

    pub(super) fn definition(&mut self, length: u32, file: usize, place: Place, definition: Definition) {
        let at = At { file, statement: definition.statement };
        match (place, definition.write) {
            (Place::Local(function, _), Write::Parameter) => {
                self.reach(length, Node::Statement(at));
                self.reach(length, Node::Entry(Routine { file, function }));
            }
            _ => {
                // An inner function may have set the variable under any of its calls.
                let is_inner =
                    matches!(place, Place::Local(scope, _) if self.program.statement(at).function != Some(scope));
                let caller = if is_inner { Caller::Any } else { self.caller };
                self.reach_from(caller, length + u32::from(self.program.ran(at) == Ran::No), Node::Value(at));
            }
        }
    }

    /// The definitions of a local variable that may be the latest when `at` uses it.
    pub(super) fn local(&mut self, at: At, place: Place) {
        let program = self.program;
        let outline = &program.files[at.file].outline;
        let (statements, definitions) = (outline.statements(), outline.definitions(place));
        let scope = if let Place::Local(function, _) = place { Some(function) } else { None };
        if definitions.len() > MAX_DEFINITIONS {
            return self.reach(1, Node::Variable(at.file, place));
        }
        let hides_earlier = |definition: &&Definition| {
            let (id, by) = (definition.statement, &statements[definition.statement]);
            // A loop's or a pattern's variable holds in its body; any other holds after its statement.
            let holds = match by.kind {
                StatementKind::Loop | StatementKind::Condition => id + 1..=by.end,
                StatementKind::Assignment => by.end + 1..=by.dominates_to,
                _ => id + 1..=by.dominates_to,
            };
            let ran = program.ran(At { statement: id, ..at }) > Ran::No;
            definition.write == Write::Replace && by.function == scope && ran && holds.contains(&at.statement)
        };
        let latest = definitions.iter().rfind(hides_earlier).map(|definition| definition.statement);
        let loops = std::iter::once(at.statement).chain(outline.ancestors(at.statement)).filter(|&id| {
            statements[id].kind == StatementKind::Loop && statements[id].function == scope && Some(id) > latest
        });
        // A later definition comes round again in a loop that does not hold the latest one.
        let until = match loops.last() {
            // An inner function may run at any later time.
            _ if statements[at.statement].function != scope => usize::MAX,
            Some(id) => statements[id].end + 1,
            None => at.statement,
        };
        for &definition in definitions {
            let in_closure = statements[definition.statement].function != scope && definition.write != Write::Parameter;
            if in_closure || (latest.unwrap_or(0)..until).contains(&definition.statement) {
                self.definition(1, at.file, place, definition);
            }
        }
    }
}
