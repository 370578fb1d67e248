//! What reverting or editing a statement did to the failing tests.

use serde::{Deserialize, Serialize};

/// A statement that was reverted or edited.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tried {
    pub path: String,
    /// Its first line.
    pub line: u32,
    /// One of the failing tests that were run.
    pub test: String,
    /// How many were.
    pub tests: usize,
    /// The most that any change of it did to them.
    pub effect: Effect,
    /// With this statement as on the base, they passed.
    pub revert: Option<Revert>,
    /// With this edit they passed, in words that can follow "with".
    pub edit: Option<String>,
    /// With an edit that made them pass, the passing tests beside them still passed.
    pub spares_neighbours: bool,
    pub fix: Option<Fix>,
}

/// What changing a statement did to the failing tests, least first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    FailedAlike,
    FailedOtherwise,
    /// They passed, but only with the statement deleted or its condition forced.
    PassedWithout,
    Passed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revert {
    /// The base, as people know it.
    pub base: String,
    /// How many other statements had to be reverted with it.
    pub others: usize,
}

/// Whole lines to put in place of others, with which the whole suite passed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    /// The first line to replace.
    pub line: u32,
    /// The last line to replace.
    pub end_line: u32,
    /// The new lines, with their indentation and without a final line break.
    pub text: String,
    /// The lines as they are now.
    pub replaces: String,
    /// How many tests passed with it.
    pub passed: usize,
}
