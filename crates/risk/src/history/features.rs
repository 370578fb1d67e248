//! The things that a change is measured by.
//!
//! None of them sees a message, an author, a date or an added test, and each is 0 for an empty change.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

macro_rules! features {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// One measure of a change. "Code" is the product's: no tests, comments, imports, moved or reformatted lines.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Feature { $($(#[$doc])+ $name,)+ }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$name,)+];
        }
    };
}

features! {
    /// Tokens of code written.
    Code,
    /// Names that the code written has and the code removed did not.
    NewNames,
    /// Calls written.
    Calls,
    /// Assignments written.
    Assignments,
    /// Branches gained, file by file.
    Branches,
    /// Loops written.
    Loops,
    /// Uses of locks, threads and `async`.
    Concurrency,
    /// Uses of allocation, copying and `unsafe`.
    Memory,
    /// Places where code is inserted.
    Insertions,
    /// Lines of code removed from files that remain.
    Removed,
    /// Lines of code moved.
    Moved,
    /// Commits that wrote the removed code.
    Origins,
    /// Fixes among those commits.
    FixOrigins,
    /// Removed lines of code that were under 90 days old.
    YoungLines,
    /// Code written in files that are often fixed: the sum of the square root of lines times recent fixes.
    FixedFiles,
    /// Lines of configuration and build files written.
    ConfigLines,
    /// Configuration and build files changed.
    ConfigFiles,
    /// Files whose tests lose a name or a value.
    TestFiles,
    /// The names and values that they lose.
    TestTokens,
    /// Recent fixes that touched the most fixed of those files.
    FixedTests,
}

/// A value for each [`Feature`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    values: [f32; Feature::ALL.len()],
    /// No feature, but the baseline that a model has to beat. Generated and vendored files do not count.
    pub lines_added: u32,
}

impl Features {
    /// Whether the change does nothing that could bring a bug.
    pub fn is_empty(&self) -> bool {
        self.values.iter().all(|&value| value == 0.0)
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.values.iter_mut().zip(other.values).for_each(|(sum, value)| *sum += value);
        self.lines_added = self.lines_added.saturating_add(other.lines_added);
    }
}

impl Index<Feature> for Features {
    type Output = f32;

    fn index(&self, feature: Feature) -> &f32 {
        &self.values[feature as usize]
    }
}

impl IndexMut<Feature> for Features {
    fn index_mut(&mut self, feature: Feature) -> &mut f32 {
        &mut self.values[feature as usize]
    }
}
