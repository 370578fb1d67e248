//! Shortest paths from a failure, backwards along dependences.
//!
//! The graph is never built: a node's edges are worked out when it is reached. Names are nodes too, so a field with
//! many readers and many writers costs their sum rather than their product.

mod calls;
mod statements;
mod variables;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use patchgate_syntax::dependence::{Name, Place, Write};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Key};
use super::program::{At, Program, Routine};
use super::seeds::Seeds;

/// The length of a dependence that is only likely, such as a call whose target is not named.
const GUESS: u32 = 2;

pub(super) type Distances = FxHashMap<At, u32>;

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

/// A node that has been reached. Visits are ordered by distance first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    distance: u32,
    caller: Caller,
    node: Node,
}

struct Search<'a> {
    program: &'a Program<'a>,
    index: &'a Index,
    queue: BinaryHeap<Reverse<Visit>>,
    done: FxHashSet<(Caller, Node)>,
    distances: Distances,
    /// Of the node in hand.
    distance: u32,
    caller: Caller,
}

pub(super) fn run(program: &Program, index: &Index, seeds: &Seeds) -> Distances {
    let (queue, done, distances) = Default::default();
    let mut search = Search { program, index, queue, done, distances, distance: 0, caller: Caller::Known };
    search.start(seeds);
    while let Some(Reverse(Visit { distance, caller, node })) = search.queue.pop() {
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
            for (place, _) in parameters.filter(|(_, write)| *write == Write::Parameter) {
                self.reach(seeds.stack.len() as u32 + 1, Node::Setters(Place::Global(place.name())));
            }
        }
    }

    fn is_done(&self, caller: Caller, node: Node) -> bool {
        self.done.contains(&(Caller::Any, node)) || self.done.contains(&(caller, node))
    }

    /// Follows an edge of this length from the node in hand.
    fn reach(&mut self, length: u32, node: Node) {
        self.reach_from(self.caller, length, node);
    }

    fn reach_from(&mut self, caller: Caller, length: u32, node: Node) {
        if !self.is_done(caller, node) {
            self.queue.push(Reverse(Visit { distance: self.distance + length, caller, node }));
        }
    }

    fn reach_statements<'s>(&mut self, statements: impl IntoIterator<Item = &'s At>) {
        statements.into_iter().for_each(|&at| self.reach(0, Node::Statement(at)));
    }

    /// Follows the edges that leave a node.
    fn expand(&mut self, node: Node) {
        let (program, index) = (self.program, self.index);
        match node {
            Node::Statement(at) => self.statement(at),
            Node::Value(at) => self.value(at),
            Node::Inside(at) => self.inside(at),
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
            Node::Callers(key) => self.reach_statements(index.callers.get(&key).into_iter().flatten()),
            Node::Readers(key) => self.reach_statements(index.readers.get(&key).into_iter().flatten()),
            Node::ComputedCalls => self.reach_statements(&index.computed_calls),
            Node::Throws => self.reach_statements(&index.throws),
            Node::UnnamedFunctions => {
                for &routine in &index.unnamed {
                    self.reach_from(Caller::Known, 0, Node::Value(program.head(routine)));
                }
            }
        }
    }
}
