//! Which facts a policy reads, so that only those are fetched.

use std::collections::BTreeSet;

/// The facts that a rule, or a whole policy, may read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Needs {
    /// Each fact and function by its name in the manual, such as `pr`, `pr.labels` and `file.risk`.
    pub names: BTreeSet<String>,
    /// The teams whose members matter, as `org/team` in lower case.
    pub teams: BTreeSet<String>,
    /// The `NAME` of each `facts.NAME`.
    pub facts: BTreeSet<String>,
    /// Whether people's roles matter.
    pub roles: bool,
    /// Whether anything can be waived.
    pub waivers: bool,
}

impl Needs {
    /// Whether the fact or function of this name in the manual is read.
    pub fn reads(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether anything of the pull request itself is read. Waivers need its author.
    pub fn pr(&self) -> bool {
        self.waivers || self.reads("pr")
    }

    /// Whether the author's role or teams are read.
    pub fn author(&self) -> bool {
        self.reads("pr.author_is")
    }

    /// Whether `pr.bot_only` is read.
    pub fn bot_only(&self) -> bool {
        self.reads("pr.bot_only")
    }

    /// Whether reviews are read.
    pub fn approvals(&self) -> bool {
        self.reads("approvals")
    }

    /// Whether CODEOWNERS matters.
    pub fn codeowners(&self) -> bool {
        self.reads_any(&["approvals.codeowners", "approvals.awaiting_owners"])
    }

    /// Whether the text of added or deleted lines is read.
    pub fn lines(&self) -> bool {
        self.reads_any(&["change.added_lines", "change.deleted_lines", "file.added_lines", "file.deleted_lines"])
    }

    /// Whether the change's commits are read.
    pub fn commits(&self) -> bool {
        self.reads("change.commits")
    }

    /// Whether the risk of the change, or of a file, is read.
    pub fn risk(&self) -> bool {
        self.reads("risk") || self.file_risk()
    }

    /// Whether a file's share of the risk is read.
    pub fn file_risk(&self) -> bool {
        self.reads("file.risk")
    }

    /// Whether tests' verdicts are read.
    pub fn tests(&self) -> bool {
        self.reads_any(&["tests", "suites"])
    }

    /// Whether coverage is read.
    pub fn coverage(&self) -> bool {
        self.reads_any(&["coverage", "file.coverage", "line.covered"])
    }

    /// Whether coverage is read for some of the files, by `coverage.total_of` and the like.
    pub fn coverage_by_path(&self) -> bool {
        self.reads_any(&["coverage.total_of", "coverage.patch_of", "coverage.base_of", "coverage.delta_of"])
    }

    /// Whether anything is compared with the default branch's run.
    pub fn record(&self) -> bool {
        self.reads_any(&["tests.removed", "tests.newly_skipped", "tests.slower", "coverage.lost"])
            || self.reads_any(&["coverage.base", "coverage.base_of", "coverage.delta", "coverage.delta_of"])
            || self.reads("coverage.branch_delta")
    }

    /// Whether `pr.unresolved_threads` is read.
    pub fn unresolved_threads(&self) -> bool {
        self.reads("pr.unresolved_threads")
    }

    /// Whether the time is read.
    pub fn now(&self) -> bool {
        self.reads("now")
    }

    /// Whether suspects are read.
    pub fn suspects(&self) -> bool {
        self.reads("suspects")
    }

    /// Adds what `other` needs.
    pub fn add(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        self.teams.extend(other.teams.iter().cloned());
        self.facts.extend(other.facts.iter().cloned());
        self.roles |= other.roles;
        self.waivers |= other.waivers;
    }

    pub(crate) fn names_author(&self) -> bool {
        self.reads_any(&["pr.author", "pr.author_is"])
    }

    /// Whether the results of tests are all that is read.
    pub(crate) fn are_about_tests(&self) -> bool {
        let about_tests = |name: &String| name.starts_with("tests") || name.starts_with("coverage");
        !self.names.is_empty() && self.names.iter().all(about_tests) && !self.reads("tests.not_needed")
    }

    fn reads_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.reads(name))
    }
}
