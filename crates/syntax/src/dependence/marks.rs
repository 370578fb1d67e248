//! The captures that a query file may use. A capture whose name starts with `_` only serves a predicate.

use std::ops::BitOrAssign;

macro_rules! marks {
    ($($(#[$doc:meta])* $mark:ident $capture:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Mark { $($(#[$doc])* $mark,)+ }

        impl Marks {
            pub fn of_capture(name: &str) -> Self {
                match name {
                    $($capture => Self(1 << Mark::$mark as u8),)+
                    _ => {
                        assert!(name.starts_with('_'), "a query file has the unknown capture @{name}");
                        Self::default()
                    }
                }
            }
        }
    };
}

marks! {
    // Where statements are.
    /// Its named children are statements.
    Block "block",
    /// A block whose last statement gives its value.
    Valued "valued",
    /// A child of a block that is no statement.
    Inline "inline",
    /// As good as a comment.
    Prose "prose",
    /// A statement, unless it is a block.
    Body "body",
    /// A further part of a compound statement, tried after the parts before it: `elif`, `case`, `catch`.
    Clause "clause",
    /// A statement whose value may become that of the statement around it.
    Branch "branch",
    /// A statement that belongs to the next one.
    Decorator "decorator",
    /// Test code. On a decorator, the statement that it belongs to.
    Test "test",
    /// The statements in it only describe types, and leave nothing to run.
    Erased "erased",

    // What they do.
    Assignment "assignment",
    Assertion "assertion",
    Call "call",
    Condition "condition",
    Declaration "declaration",
    /// May return early, as Rust's `?` does.
    Exit "exit",
    Handler "handler",
    Import "import",
    Jump "jump",
    Label "label",
    Loop "loop",
    Return "return",
    /// A condition that `break` leaves.
    Switch "switch",
    Throw "throw",
    Yield "yield",

    // Definitions.
    Function "function",
    Class "class",
    /// The name of the function or class around it.
    Title "title",
    /// The name of the next function.
    Binding "binding",
    /// The text that describes a test: the next closure, or the function whose head it is in.
    Caption "caption",
    /// The type of the method around it.
    Owner "owner",
    /// The name that the method around it gives to its object.
    Receiver "receiver",

    // Names.
    Name "name",
    /// A local variable if there is one of this name, or else a member of the current object.
    Loose "loose",
    /// A name that never stands for a global in a function, unless it is declared to.
    Local "local",
    /// A field, a method or an item of a module.
    Member "member",
    /// A type: only ever read.
    Type "type",
    /// Raw text whose words are names.
    Words "words",
    /// A string with names in braces.
    Format "format",
    /// Picks a part of its first child: `a.b`, `a[i]`, `*a`.
    Access "access",
    /// The object of a call whose node holds both object and method.
    Base "base",
    Arguments "arguments",

    // What happens to the names in a node.
    Read "read",
    Ignore "ignore",
    Parameter "parameter",
    /// Parameters through which an assignment reaches the caller's variable.
    Reference "reference",
    /// Variables that a bare `return` gives back.
    Result "result",
    /// New variables.
    Declare "declare",
    /// Assigned, which makes them local to a function.
    Define "define",
    /// Assigned, wherever they were declared.
    Write "write",
    /// Read and assigned.
    Update "update",
    /// Changed in place.
    Change "change",
    /// Bound within one expression, as in a comprehension.
    Bound "bound",
    /// Declared to be of an outer scope.
    Outer "outer",
}

/// A set of marks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Marks(u64);

impl Marks {
    pub fn has(self, mark: Mark) -> bool {
        self.0 & (1 << mark as u8) != 0
    }

    pub fn has_any(self, marks: &[Mark]) -> bool {
        marks.iter().any(|&mark| self.has(mark))
    }

    /// The value of the first entry whose mark is in the set.
    pub fn pick<T: Copy>(self, table: &[(Mark, T)]) -> Option<T> {
        if self.0 == 0 {
            return None;
        }
        table.iter().find(|entry| self.has(entry.0)).map(|entry| entry.1)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
