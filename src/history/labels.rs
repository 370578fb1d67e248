//! A team's own list of fixes and bad commits.

use crate::{Context, Result};

/// Commits that a team knows to be fixes, or to have brought a bug.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    pub rows: Vec<Vec<String>>,
}

impl Labels {
    /// Reads CSV text. `name` is the file's, for errors.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize().collect::<Result<_, _>>();
        Ok(Self { rows: rows.context(name)? })
    }
}
