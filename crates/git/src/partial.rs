//! The files that a person's own partial clone has yet to download. git fetches them on demand, and libgit2 does not.

use git2::Oid;
use patchgate_core::Result;

use super::{Repo, program};

/// Where policies, owners and coverage settings are kept.
const SETTINGS: [&str; 5] = [":(glob)*", ":(glob)**/.*", ":(glob)**/CODEOWNERS", ":(glob)**/*.toml", ":(glob).git*/*"];

impl Repo {
    /// Has git download what `git diff` would for this change, and the settings that differ at `trusted`.
    ///
    /// It goes by the clone's own configuration, so it is not for a checkout that a stranger's code may have written.
    pub fn download_missing_files(&self, base: Oid, head: Oid, trusted: Oid) -> Result<()> {
        if !self.has_promisor() {
            return Ok(());
        }
        for (range, paths) in [(format!("{base}...{head}"), &[][..]), (format!("{head}..{trusted}"), &SETTINGS)] {
            let mut git = program::git(self);
            git.env_remove("GIT_ALLOW_PROTOCOL");
            git.args(["diff", "--numstat", "--no-ext-diff", "--no-textconv", &range, "--"]).args(paths);
            program::output(git, &[])?;
        }
        Ok(())
    }
}
