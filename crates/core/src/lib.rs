//! What every part of patchgate shares: errors, reading and writing files, wording, and the kinds of files.

pub mod ci;
mod error;
#[cfg(feature = "system")]
pub mod files;
pub mod globs;
mod kind;
mod language;
pub mod paths;
mod pattern;
#[cfg(feature = "system")]
pub mod progress;
pub mod secrets;
pub mod terminal;
mod terms;
#[cfg(feature = "system")]
pub mod text;
pub mod words;

pub use error::{Context, Error, Known, Result, Unknown};
pub use kind::{FileKinds, Kind, Precedent, is_code};
pub use language::Language;
pub use terms::{Content, POLICY_FILE_NAMES, RiskLevel, Role, Status};
