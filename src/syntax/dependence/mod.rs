//! Statements and the dependences between them, from tree-sitter.

mod outline;

pub use outline::{Function, Outline, Statement, StatementKind};
