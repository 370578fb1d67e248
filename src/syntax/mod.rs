//! What a file is and what its text means. Knows nothing of git.

mod complexity;
pub mod dependence;
mod kind;
mod language;
pub mod lexer;

pub use complexity::Complexity;
pub use kind::{FileKinds, Kind, is_code};
pub use language::Language;
