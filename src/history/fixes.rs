//! Telling from a commit's message whether it fixes a bug.

use regex::{RegexSet, RegexSetBuilder};

use crate::{Error, Result};

/// A team's own words for fixes. An empty list leaves the built-in one in force.
#[derive(Debug, Clone, Default)]
pub struct FixPatterns {
    fixes: RegexSet,
    not_fixes: RegexSet,
}

impl FixPatterns {
    /// Regular expressions, blind to letter case, for the messages of fixes and of what only looks like one.
    pub fn new(fixes: &[String], not_fixes: &[String]) -> Result<Self> {
        Ok(Self { fixes: compile(fixes)?, not_fixes: compile(not_fixes)? })
    }

    /// Whether a commit with this message fixes a bug.
    pub fn is_fix(&self, message: &str) -> bool {
        self.fixes.is_match(message) && !self.not_fixes.is_match(message)
    }
}

fn compile(patterns: &[String]) -> Result<RegexSet> {
    RegexSetBuilder::new(patterns)
        .case_insensitive(true)
        .multi_line(true)
        .build()
        .map_err(|error| Error::new("a fix pattern is not a regular expression").with_details(error))
}
