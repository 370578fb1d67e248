//! The words that policies share with the stages that gather their facts.

use serde::{Deserialize, Serialize};

/// The names that a repository's policy may have.
pub const POLICY_FILE_NAMES: [&str; 2] = [".patchgate.yml", ".patchgate.yaml"];

/// What happened to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It is new.
    Added,
    /// Its content, mode or type changed.
    Modified,
    /// It is gone.
    Deleted,
    /// It moved, with or without edits.
    Renamed,
}

/// What a changed path holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// Lines of text.
    Text,
    /// Anything else in a regular file.
    Binary,
    /// A symbolic link.
    Symlink,
    /// A pointer to another repository's commit.
    Submodule,
    /// Too large, or absent from the clone: its lines are unknown.
    Unread,
}

impl Content {
    /// Whether a pattern for the files under its path should match it too.
    pub fn may_be_folder(self) -> bool {
        matches!(self, Self::Symlink | Self::Submodule)
    }
}

/// Access to a repository, weakest first. GitLab's Guest, Reporter, Developer, Maintainer and
/// Owner are `Read` to `Admin`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// No access of their own.
    None,
    /// May read.
    Read,
    /// May label and close.
    Triage,
    /// May push.
    Write,
    /// May manage the repository, but not its access.
    Maintain,
    /// May do anything.
    Admin,
}

/// A risk in a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RiskLevel {
    /// Like most changes.
    Low,
    /// Riskier than most.
    Medium,
    /// Among the riskiest.
    High,
}
