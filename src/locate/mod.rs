//! Ranks the lines that may have made tests fail.

pub mod cgan;
mod ranking;
pub mod slice;

pub use ranking::{Cause, Ranking, Suspect};

use crate::git::{Change, Repo, Snapshot};
use crate::reports::{Coverage, TestRun};
use crate::syntax::FileKinds;
use crate::{Error, Result};

/// What is known about a failing run. Every part but the verdicts may be missing.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub tests: &'a TestRun,
    pub coverage: Option<&'a Coverage>,
    /// The tree that the tests ran on.
    pub sources: Option<&'a Snapshot>,
    /// The change that leads to that tree.
    pub change: Option<&'a Change>,
    pub kinds: &'a FileKinds,
    pub repo: Option<&'a Repo>,
}

/// How to rank.
#[derive(Debug, Clone)]
pub struct Options {
    /// How many suspects to return, 0 for all. Confident ones are always returned.
    pub top: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { top: 10 }
    }
}

/// Ranks the lines that may have made tests fail. With no failure, the ranking is empty.
pub fn locate(_inputs: &Inputs, _options: &Options) -> Result<Ranking> {
    Err(Error::new("`locate` is not built yet"))
}
