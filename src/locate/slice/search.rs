//! Shortest paths from a failure, backwards along dependences.
//!
//! The graph is never built: a node's edges are worked out when it is reached. Names are nodes too, so a field with
//! many readers and many writers costs their sum rather than their product.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Key, key_of};
use super::program::{At, Program, Ran, Routine};
use super::seeds::Seeds;
use crate::syntax::Language;
use crate::syntax::dependence::{Definition, Name, Place, StatementKind, Write};

/// The length of a dependence that is only likely, such as a call whose target is not named.
const GUESS: u32 = 2;
/// Past this many definitions of a variable before one use, all of its definitions count.
const MAX_DEFINITIONS: usize = 64;

pub(super) type Distances = FxHashMap<At, u32>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Follow {
    All,
    Data,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    /// That a statement ran, and with what inputs.
    Statement(At),
    /// That, and the nested statements that give it its value.
    Value(At),
    /// All that is nested in a statement.
    Inside(At),
    /// That a function was called, and with what arguments.
    Entry(Routine),
    /// What a function does besides returning a value.
    Effects(Routine),
    /// Every definition of a local variable.
    Variable(usize, Place),
    /// A global as one file sees it.
    Global(usize, Name),
    /// Whatever sets a global or a member, in any file.
    Setters(Place),
    /// What a class does without being asked by name.
    Class(Name),
    Callers(Key),
    Readers(Key),
    ComputedCalls,
    UnnamedFunctions,
    Throws,
}

/// Whether the search knows the call that it is in. If so it does not leave by another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Caller {
    Any,
    Known,
}

struct Search<'a> {
    program: &'a Program<'a>,
    index: &'a Index,
    follow: Follow,
    queue: BinaryHeap<Reverse<(u32, Caller, Node)>>,
    done: FxHashSet<(Caller, Node)>,
    distances: Distances,
    /// Of the node in hand.
    distance: u32,
    caller: Caller,
}

pub(super) fn run(program: &Program, index: &Index, seeds: &Seeds, follow: Follow) -> Distances {
    let (queue, done, distances) = Default::default();
    let mut search = Search { program, index, follow, queue, done, distances, distance: 0, caller: Caller::Known };
    search.start(seeds);
    while let Some(Reverse((distance, caller, node))) = search.queue.pop() {
        if !search.is_done(caller, node) {
            search.done.insert((caller, node));
            (search.distance, search.caller) = (distance, caller);
            search.expand(node);
        }
    }
    search.distances
}

impl Search<'_> {
    fn start(&mut self, seeds: &Seeds) {
        for &failed in seeds.checks.iter().chain(seeds.stack.first()) {
            self.reach(0, Node::Value(failed));
            self.reach(0, Node::Inside(failed));
        }
        for (depth, &frame) in (0..).zip(&seeds.stack) {
            let caller = if depth as usize + 1 == seeds.stack.len() { Caller::Any } else { Caller::Known };
            self.reach_from(caller, depth, Node::Statement(frame));
        }
        // A test's parameters name its fixtures.
        if let Some(test) = seeds.test {
            let parameters = self.program.statement(self.program.head(test)).writes.iter();
            for (place, _) in parameters.filter(|write| write.1 == Write::Parameter) {
                self.reach(seeds.stack.len() as u32 + 1, Node::Setters(Place::Global(place.name())));
            }
        }
    }

    fn is_done(&self, caller: Caller, node: Node) -> bool {
        self.done.contains(&(Caller::Any, node)) || self.done.contains(&(caller, node))
    }

    fn reach(&mut self, length: u32, node: Node) {
        self.reach_from(self.caller, length, node);
    }

    fn reach_from(&mut self, caller: Caller, length: u32, node: Node) {
        if !self.is_done(caller, node) {
            self.queue.push(Reverse((self.distance + length, caller, node)));
        }
    }

    fn expand(&mut self, node: Node) {
        let (program, index) = (self.program, self.index);
        match node {
            Node::Statement(at) => self.statement(at),
            Node::Value(at) => self.value(at),
            Node::Inside(at) => {
                for statement in program.files[at.file].outline.children(at.statement) {
                    let child = At { statement, ..at };
                    if program.ran(child) > Ran::No && program.statement(child).kind != StatementKind::Handler {
                        self.reach(1, Node::Value(child));
                        self.reach(0, Node::Inside(child));
                    }
                }
            }
            Node::Entry(routine) => self.entry(routine),
            Node::Effects(routine) => self.effects(routine),
            Node::Variable(file, place) => {
                for &definition in program.files[file].outline.definitions(place) {
                    self.definition(0, file, place, definition);
                }
            }
            Node::Global(file, name) => self.global(file, name),
            Node::Setters(place) => index.setters.get(&place).into_iter().flatten().for_each(|&at| self.setter(at)),
            Node::Class(name) => {
                for &routine in index.implicit.get(&name).into_iter().flatten() {
                    let length = if program.function(routine).is_constructor() { 0 } else { 1 };
                    self.reach_from(Caller::Known, length, Node::Value(program.head(routine)));
                }
            }
            Node::Callers(key) => {
                index.callers.get(&key).into_iter().flatten().for_each(|&at| self.reach(0, Node::Statement(at)));
            }
            Node::Readers(key) => {
                index.readers.get(&key).into_iter().flatten().for_each(|&at| self.reach(0, Node::Statement(at)));
            }
            Node::ComputedCalls => index.computed_calls.iter().for_each(|&at| self.reach(0, Node::Statement(at))),
            Node::Throws => index.throws.iter().for_each(|&at| self.reach(0, Node::Statement(at))),
            Node::UnnamedFunctions => {
                for &routine in &index.unnamed {
                    self.reach_from(Caller::Known, 0, Node::Value(program.head(routine)));
                }
            }
        }
    }

    /// A statement that did not run is not in the slice, but the conditions that kept it from running are.
    fn statement(&mut self, at: At) {
        let (statement, ran) = (self.program.statement(at), self.program.ran(at));
        if ran == Ran::No
            && self.program.routine_around(at).is_none_or(|around| self.program.routine_ran(around) == Ran::No)
        {
            return;
        }
        if self.follow == Follow::All {
            self.control(at, u32::from(ran > Ran::No && statement.kind != StatementKind::Label));
        }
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

    fn value(&mut self, at: At) {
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

    /// All that a function without a result does counts. Of another, only what it does to its arguments.
    fn effects(&mut self, routine: Routine) {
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
                || head.writes.binary_search(&(place, Write::Parameter)).is_ok() && place.name() != Name::OBJECT
        };
        // A field counts when it is read by name, or by a check that compares whole objects, which Python's do not.
        let compares_by_fields = Language::of(&program.files[routine.file].path) != Some(Language::Python);
        for at in function.body.iter().map(|&id| at(id)) {
            let statement = program.statement(at);
            let changes_argument =
                statement.writes.iter().any(|&(place, write)| write == Write::Change && is_argument(place));
            let is_shared =
                |write: &(Place, Write)| !matches!(write.0, Place::Local(..)) || write.0.name() == Name::OBJECT;
            let is_action = statement.kind == StatementKind::Call || statement.asserts;
            let not_run = u32::from(program.ran(at) == Ran::No);
            if changes_argument || (is_procedure && is_action) {
                self.reach(u32::from(!is_procedure) + not_run, Node::Value(at));
            } else if is_procedure && compares_by_fields && statement.writes.iter().any(is_shared) {
                self.reach(2 * GUESS + not_run, Node::Value(at));
            }
        }
    }

    fn entry(&mut self, routine: Routine) {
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
        let key = key_of(self.program, routine);
        let class = function.owner.filter(|_| function.is_constructor()).map(Key::Shared);
        let keys =
            [key].into_iter().chain(class).filter(|key| !function.is_closure && self.index.callers.contains_key(key));
        let keys: Vec<_> = keys.collect();
        keys.iter().for_each(|&key| self.reach(0, Node::Callers(key)));
        if !function.is_closure && class.is_none() {
            // It is a property, or is passed on to be called.
            self.reach(u32::from(!keys.is_empty()), Node::Readers(key));
        }
        if keys.is_empty() {
            self.reach(1, Node::ComputedCalls);
        }
    }

    /// A file's own definition of a name hides those of other files.
    fn global(&mut self, file: usize, name: Name) {
        let (program, index, place) = (self.program, self.index, Place::Global(name));
        let own = index.own_globals.get(&(file, name)).map_or(&[][..], Vec::as_slice);
        own.iter().for_each(|&at| self.setter(at));
        let is_defined_here = own.iter().map(|&at| program.statement(at)).any(|statement| {
            !matches!(statement.kind, StatementKind::Import | StatementKind::Declaration)
                && statement.writes.contains(&(place, Write::Replace))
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
    fn setter(&mut self, at: At) {
        let statement = self.program.statement(at);
        let is_named = |&function: &usize| !self.program.function(Routine { file: at.file, function }).is_closure;
        let caller = if statement.functions.iter().any(is_named) { Caller::Known } else { Caller::Any };
        let is_early = self.program.ran(at) == Ran::Before && statement.function.is_some();
        self.reach_from(caller, u32::from(is_early || self.program.ran(at) == Ran::No), Node::Value(at));
    }

    fn definition(&mut self, length: u32, file: usize, place: Place, definition: Definition) {
        let at = At { file, statement: definition.statement };
        match (place, definition.write) {
            (Place::Local(function, _), Write::Parameter) => {
                self.reach(length, Node::Statement(at));
                self.reach(length, Node::Entry(Routine { file, function }));
            }
            _ => self.reach(length + u32::from(self.program.ran(at) == Ran::No), Node::Value(at)),
        }
    }

    /// The definitions of a local variable that may be the latest when `at` uses it.
    fn local(&mut self, at: At, place: Place) {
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
