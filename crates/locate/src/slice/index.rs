//! What each name stands for across the files of one failure, among the code that ran.

use patchgate_syntax::dependence::{Name, Place, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::module_name;
use super::program::{At, Program, Ran, Routine};

/// A name as its users spell it. Only a local one belongs to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Local(usize, Place),
    Shared(Name),
}

impl Key {
    pub fn of(file: usize, place: Place) -> Self {
        if matches!(place, Place::Local(..)) { Self::Local(file, place) } else { Self::Shared(place.name()) }
    }
}

#[derive(Default)]
pub(super) struct Index {
    /// The statements that set a global or a member, or would have if their function had taken another path.
    pub setters: FxHashMap<Place, Vec<At>>,
    /// The same for each file's own globals, imports included.
    pub own_globals: FxHashMap<(usize, Name), Vec<At>>,
    /// What each JavaScript module exports without a name.
    pub default_exports: FxHashMap<Name, Vec<At>>,
    /// The statements that call a name, and those that read it.
    pub callers: FxHashMap<Key, Vec<At>>,
    pub readers: FxHashMap<Key, Vec<At>>,
    /// The names of functions and classes.
    pub callable: FxHashSet<Key>,

    /// Statements that call a value rather than a function's name.
    pub computed_calls: Vec<At>,
    /// Statements that threw, for a handler to catch.
    pub throws: Vec<At>,
    /// Functions that ran although nothing names them, such as visitors' methods and callbacks.
    pub unnamed: Vec<Routine>,
    /// Each class's constructors, operators and unnamed methods that ran.
    pub implicit: FxHashMap<Name, Vec<Routine>>,
}

impl Index {
    pub fn new(program: &Program, test: Option<Routine>) -> Self {
        let mut index = Self::default();
        for at in program.statements() {
            let could_run = program.routine_around(at).is_some_and(|around| program.routine_ran(around) > Ran::No);
            if program.ran(at) > Ran::No || could_run {
                index.add_definitions(program, at);
            }
            if program.ran(at) > Ran::No && program.statement(at).kind != StatementKind::Import {
                index.add_uses(program, at);
            }
        }
        // These two ask what is called and what is set, so they come last.
        for at in program.statements().filter(|&at| program.ran(at) == Ran::InTest) {
            index.add_jumps(program, at);
        }
        for routine in (0..program.files.len()).flat_map(|file| program.routines(file)) {
            if Some(routine) != test {
                index.add_if_called_implicitly(program, routine);
            }
        }
        index
    }

    /// Notes a statement that goes on at a place which it does not name.
    fn add_jumps(&mut self, program: &Program, at: At) {
        let statement = program.statement(at);
        if statement.calls.iter().any(|&callee| self.is_computed(at.file, callee)) {
            self.computed_calls.push(at);
        }
        if statement.kind == StatementKind::Throw {
            self.throws.push(at);
        }
    }

    fn add_if_called_implicitly(&mut self, program: &Program, routine: Routine) {
        let (function, ran) = (program.function(routine), program.routine_ran(routine));
        if function.is_closure || ran == Ran::No {
            return;
        }
        let key = key_of(program, routine);
        let is_unnamed = ran == Ran::InTest && !self.callers.contains_key(&key) && !self.readers.contains_key(&key);
        let is_operator = function.name.starts_with("__") && function.name != "__call__";
        let is_special = is_operator || function.is_constructor();
        if let Some(owner) = function.owner.filter(|_| is_unnamed || is_special) {
            self.implicit.entry(owner).or_default().push(routine);
        }
        if is_unnamed && !is_special {
            self.unnamed.push(routine);
        }
    }

    fn add_definitions(&mut self, program: &Program, at: At) {
        let statement = program.statement(at);
        let is_import = statement.kind == StatementKind::Import;
        let defines_function = statement.functions.iter().map(|&function| Routine { file: at.file, function });
        for routine in defines_function.filter(|&routine| !program.function(routine).is_closure) {
            self.callable.insert(key_of(program, routine));
        }
        let exports = Name::of("exports");
        let is_export = statement.uses().any(|used| used.name() == exports);
        for &(place, _) in &statement.writes {
            if statement.class == Some(place.name()) {
                self.callable.insert(Key::of(at.file, place));
            }
            if let Place::Global(name) = place {
                self.own_globals.entry((at.file, name)).or_default().push(at);
            }
            // An import that renames what it imports is the one place where the new name is defined.
            if !matches!(place, Place::Local(..)) && (!is_import || !statement.reads.is_empty()) {
                self.setters.entry(place).or_default().push(at);
            }
            if let Place::Member(name) = place
                && statement.function.is_none()
            {
                if name == exports || name == Name::of("default") {
                    let module = Name::of(module_name(&program.files[at.file].path));
                    self.default_exports.entry(module).or_default().push(at);
                } else if is_export {
                    self.setters.entry(Place::Global(name)).or_default().push(at);
                }
            }
        }
    }

    fn add_uses(&mut self, program: &Program, at: At) {
        let statement = program.statement(at);
        for &place in &statement.calls {
            self.callers.entry(Key::of(at.file, place)).or_default().push(at);
        }
        // A list of exports or a table names functions without running them.
        for &place in statement.reads.iter().filter(|_| statement.function.is_some()) {
            self.readers.entry(Key::of(at.file, place)).or_default().push(at);
        }
    }

    /// Whether `callee` holds a function that is defined under another name.
    pub fn is_computed(&self, file: usize, callee: Place) -> bool {
        let is_variable = matches!(callee, Place::Local(..)) || self.setters.contains_key(&callee);
        callee.name() == Name::COMPUTED || (is_variable && !self.callable.contains(&Key::of(file, callee)))
    }
}

/// The name by which a function is called.
pub(super) fn key_of(program: &Program, routine: Routine) -> Key {
    let (function, head) = (program.function(routine), program.statement(program.head(routine)));
    let name = Name::of(&function.name);
    let scopes =
        std::iter::successors(function.parent, |&function| program.function(Routine { function, ..routine }).parent);
    let local = scopes.map(|scope| Place::Local(scope, name)).find(|&place| head.writes_to(place).next().is_some());
    local.map_or(Key::Shared(name), |place| Key::Local(routine.file, place))
}
