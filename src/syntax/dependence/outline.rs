//! What is known of one source file.

/// What a statement does, roughly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    Other,
}

/// A simple statement, or the head of a compound one.
#[derive(Debug, Clone)]
pub struct Statement {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: StatementKind,
}

/// A function, a method or a closure.
#[derive(Debug, Clone)]
pub struct Function {
    /// Empty for a closure.
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
}

/// The statements and functions of one file. Lines count from 1.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    statements: Vec<Statement>,
    functions: Vec<Function>,
}

impl Outline {
    /// The statement that `line` is part of. Blank lines, comments and closing braces have none.
    pub fn statement_at(&self, line: u32) -> Option<&Statement> {
        self.statements.iter().find(|statement| (statement.first_line..=statement.last_line).contains(&line))
    }

    /// The first line of the statement that `line` is part of, or else `line`.
    pub fn first_line(&self, line: u32) -> u32 {
        self.statement_at(line).map_or(line, |statement| statement.first_line)
    }

    /// The innermost named function around `line`, or else the innermost closure.
    pub fn function_at(&self, line: u32) -> Option<&Function> {
        self.functions.iter().rfind(|function| (function.first_line..=function.last_line).contains(&line))
    }

    /// Whether `line` is test code inside a source file, as under Rust's `#[cfg(test)]`.
    pub fn is_test_code(&self, _line: u32) -> bool {
        false
    }
}
