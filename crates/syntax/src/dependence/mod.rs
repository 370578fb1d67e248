//! Statements and the dependences between them, from tree-sitter.
//!
//! A query file for each language marks the nodes of a syntax tree (`marks` lists the captures). One walk, which
//! knows no language, turns the marked tree into an [`Outline`].

mod aliases;
pub(crate) mod grammar;
mod marks;
mod names;
mod outline;
mod scopes;
mod walk;

pub use outline::{
    Definition, Function, FunctionId, Name, Outline, Place, Statement, StatementId, StatementKind, Write,
};

/// Larger files are generated or minified, and are not analysed.
pub const MAX_SOURCE_BYTES: usize = 2 << 20;

/// Whether there is a query file for the language of the file at `path`.
pub fn is_supported(path: &str) -> bool {
    grammar::Grammar::of(path).is_some()
}

/// The outline of a file, unless its language has no query file or it is past a limit.
pub fn analyse(path: &str, text: &str) -> Option<Outline> {
    let grammar = grammar::Grammar::of(path).filter(|_| text.len() <= MAX_SOURCE_BYTES)?;
    let _span = tracing::debug_span!("analyse", path).entered();
    let tree = grammar.parse(text)?;
    let marks = grammar.mark(&tree, text)?;
    let (mut outline, mentions) = walk::outline(&tree, text, &marks);
    scopes::resolve(&mut outline, &mentions);
    Some(outline)
}
