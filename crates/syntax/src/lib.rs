//! What a source file's text means: its tokens, complexity and dependences. Knows nothing of git.

mod complexity;
pub mod dependence;
pub mod diff;
pub mod edits;
pub mod imports;
pub mod istanbul;
pub mod lexer;
pub mod lines;

pub use complexity::Complexity;
