//! What is known of one source file.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

/// An index into [`Outline::statements`], which are in the order of the text.
pub type StatementId = usize;
/// An index into [`Outline::functions`].
pub type FunctionId = usize;

/// An identifier, hashed, so that files analysed apart agree on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u64);

impl Name {
    /// A method's own object, however the language spells it.
    pub const OBJECT: Self = Self(0);
    /// A function that is computed rather than named, as in `table[key]()`.
    pub const COMPUTED: Self = Self(1);

    pub fn of(text: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }
}

/// Where a value is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Local(FunctionId, Name),
    /// A name at the top of this file or another.
    Global(Name),
    /// A field or a method of any object, or an item of any module.
    Member(Name),
}

impl Place {
    pub fn name(self) -> Name {
        let (Self::Local(_, name) | Self::Global(name) | Self::Member(name)) = self;
        name
    }
}

/// How a statement sets a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    Parameter,
    /// The old value is gone.
    Replace,
    /// The old value may live on in part.
    Change,
}

/// What a statement does, roughly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum StatementKind {
    Assignment,
    /// Also `yield`, and the last expression of a function in Rust and Ruby.
    Return,
    /// The head of an `if`, a `switch` or a case.
    Condition,
    Loop,
    Call,
    Throw,
    /// `break`, `continue` and the like.
    Jump,
    /// The head of a function or a class.
    Definition,
    Import,
    /// A name without a value.
    Declaration,
    /// A keyword that only opens a block: `else`, `try`, `finally`.
    Label,
    /// The head of a `catch`, `except` or `rescue`.
    Handler,
    #[default]
    Other,
}

/// A simple statement, or the head of a compound one.
#[derive(Debug, Clone, Default)]
pub struct Statement {
    pub first_line: u32,
    /// Of a compound statement, the last line before its body.
    pub last_line: u32,
    pub kind: StatementKind,
    /// It looks like a test's check.
    pub asserts: bool,
    /// It only describes types, and leaves nothing to run.
    pub is_erased: bool,
    /// The grammar could not read it, so its kind and its function may be wrong.
    pub is_unparsed: bool,
    /// The function that it runs in. A function's head is outside the function.
    pub function: Option<FunctionId>,
    /// The statement that it is nested in.
    pub parent: Option<StatementId>,
    /// The last statement nested in it, or itself.
    pub end: StatementId,
    /// Every path to a later statement up to this one passes through it.
    pub dominates_to: StatementId,
    /// What decides, beside its parent, whether it runs: early exits, earlier clauses and decorators.
    pub guards: Vec<StatementId>,
    /// The nested statements that give it its value, such as the returns under a function's head.
    pub values: Vec<StatementId>,
    /// The functions and closures that it is the head of.
    pub functions: Vec<FunctionId>,
    /// One of those functions has a name to be called by.
    pub names_function: bool,
    /// The class that it is the head of.
    pub class: Option<Name>,
    /// This and the next two are sorted.
    pub reads: Vec<Place>,
    pub calls: Vec<Place>,
    pub writes: Vec<(Place, Write)>,
    /// Of an import, the words that may name a file.
    pub modules: Vec<Name>,
}

impl Statement {
    /// What it reads or calls.
    pub fn uses(&self) -> impl Iterator<Item = Place> + '_ {
        self.reads.iter().chain(&self.calls).copied()
    }

    /// The ways in which it sets `place`. One statement of minified code may set thousands of places.
    pub fn writes_to(&self, place: Place) -> impl Iterator<Item = Write> + '_ {
        let from = self.writes.partition_point(|write| write.0 < place);
        self.writes[from..].iter().take_while(move |write| write.0 == place).map(|write| write.1)
    }
}

/// A function, a method or a closure.
#[derive(Debug, Clone, Default)]
pub struct Function {
    /// Of a closure, the text that describes it, as in `it("adds", ...)`, or else empty.
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    /// It is not called by a name of its own.
    pub is_closure: bool,
    pub head: StatementId,
    pub parent: Option<FunctionId>,
    /// The class or type that it is a method of.
    pub owner: Option<Name>,
    /// Its statements, without those of the functions in it.
    pub body: Vec<StatementId>,
}

impl Function {
    pub fn is_constructor(&self) -> bool {
        const NAMES: &[&str] = &["__init__", "__new__", "__post_init__", "__construct", "constructor", "initialize"];
        self.owner.is_some_and(|owner| NAMES.contains(&self.name.as_str()) || owner == Name::of(&self.name))
    }
}

/// A statement that sets a local variable.
#[derive(Debug, Clone, Copy)]
pub struct Definition {
    pub statement: StatementId,
    pub write: Write,
}

/// The statements and functions of one file. Lines count from 1.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub(super) statements: Vec<Statement>,
    pub(super) functions: Vec<Function>,
    /// Each line with the statements that have text on it, in the order of the text.
    pub(super) lines: Vec<(u32, StatementId)>,
    /// Ascending and disjoint.
    pub(super) test_code: Vec<RangeInclusive<u32>>,
    pub(super) definitions: FxHashMap<Place, Vec<Definition>>,
}

impl Outline {
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// In the order of their first lines.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The statements that have text on `line`, from the left.
    pub fn statements_on(&self, line: u32) -> impl Iterator<Item = StatementId> + '_ {
        let from = self.lines.partition_point(|entry| entry.0 < line);
        self.lines[from..].iter().take_while(move |entry| entry.0 == line).map(|entry| entry.1)
    }

    /// The statement that `line` is part of. Blank lines, comments and closing braces have none.
    pub fn statement_at(&self, line: u32) -> Option<&Statement> {
        let mut statements = self.statements_on(line).map(|id| &self.statements[id]).peekable();
        let leftmost = statements.peek().copied();
        // `} else if (x) {` is the condition's line.
        statements.find(|statement| statement.kind != StatementKind::Label).or(leftmost)
    }

    /// The innermost named function around `line`, or else the innermost closure.
    pub fn function_at(&self, line: u32) -> Option<&Function> {
        let latest = self.functions.partition_point(|function| function.first_line <= line).checked_sub(1);
        let outwards = std::iter::successors(latest, |&id| self.functions[id].parent).map(|id| &self.functions[id]);
        let mut around = outwards.filter(|function| function.last_line >= line).peekable();
        let innermost = around.peek().copied();
        around.find(|function| !function.name.is_empty()).or(innermost)
    }

    /// Whether `line` is test code inside a source file, as under Rust's `#[cfg(test)]`.
    pub fn is_test_code(&self, line: u32) -> bool {
        let at = self.test_code.partition_point(|range| *range.end() < line);
        self.test_code.get(at).is_some_and(|range| range.contains(&line))
    }

    /// Every statement that sets a local variable, in order.
    pub fn definitions(&self, variable: Place) -> &[Definition] {
        self.definitions.get(&variable).map_or(&[], Vec::as_slice)
    }

    /// The statements that `id` is nested in, from the inside out.
    pub fn ancestors(&self, id: StatementId) -> impl Iterator<Item = StatementId> + '_ {
        std::iter::successors(self.statements[id].parent, |&id| self.statements[id].parent)
    }

    /// The statements nested directly in `id`.
    pub fn children(&self, id: StatementId) -> impl Iterator<Item = StatementId> + '_ {
        let inside = move |child: StatementId| (child <= self.statements[id].end).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self.statements[child].end + 1))
    }
}
