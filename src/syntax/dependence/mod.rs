//! Statements and the dependences between them, from tree-sitter.
