//! Which reports a caller asks for.

use std::path::{Path, PathBuf};

/// The two kinds of report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Results,
    Coverage,
}

/// Which reports to read. Each kind that has no patterns is discovered under `workdir`.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The suite's name in the policy.
    pub suite: Option<String>,
    /// Other suites would find the same reports, so only runs that name this one count.
    pub needs_own_runs: bool,
    /// Files, folders or globs.
    pub junit: Vec<String>,
    pub coverage: Vec<String>,
    /// How many shards must have reported.
    pub shards: Option<u32>,
    /// Where relative patterns start, if not in the current folder.
    pub relative_to: Option<PathBuf>,
    /// The top of the working tree. Without one, nothing is discovered.
    pub workdir: Option<PathBuf>,
}

impl Request {
    pub(crate) fn patterns(&self, role: Role) -> &[String] {
        match role {
            Role::Results => &self.junit,
            Role::Coverage => &self.coverage,
        }
    }

    /// A report's path for people: from the repository's top, if it lies inside.
    pub fn shown(&self, path: &Path) -> String {
        self.workdir.as_ref().and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path).display().to_string()
    }
}
