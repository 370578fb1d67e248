//! The one dialect of globs, for policies, CODEOWNERS, attributes and the settings of other tools.

pub use globset::{Candidate, Error, Glob, GlobSet};

/// `*` stays within one folder, `**` spans any number, and a backslash escapes on every system.
pub fn compile(pattern: &str) -> Result<Glob, Error> {
    globset::GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build()
}
