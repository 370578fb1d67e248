//! How to rank.

use clap::ValueEnum;

use super::{Weights, cgan};

/// How to rank.
#[derive(Debug, Clone)]
pub struct Options {
    /// How many suspects to return, 0 for all. Confident ones are always returned.
    pub top: usize,
    pub preset: Preset,
    pub context: Context,
    /// The most groups that failures are split into.
    pub causes: usize,
    /// The default preset heeds only whether the balance is the GAN's.
    pub method: cgan::Options,
    pub weights: Weights,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            top: 10,
            preset: Preset::Default,
            context: Context::Slice,
            causes: 5,
            method: cgan::Options::default(),
            weights: Weights::default(),
        }
    }
}

impl Options {
    pub(crate) fn most(&self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }
}

/// A whole method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Preset {
    /// Fuse coverage with the diff, stack traces, the slice and words shared with the test
    Default,
    /// CGAN4FL as published, on coverage alone
    Paper,
}

/// The lines that the GAN and the ranker look at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Context {
    /// A backward slice from the failure
    Slice,
    /// The lines of the failing test that ran the fewest
    Executed,
    /// Every line that a test ran
    None,
}
