//! What a file is and what its text means. Knows nothing of git.

pub mod dependence;
mod kind;
mod language;
pub mod lexer;

pub use kind::{FileKinds, Kind};
pub use language::Language;
