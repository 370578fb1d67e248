//! Running git itself in a checkout, for the little that libgit2 cannot do.

use std::io::{Seek, Write};
use std::process::Command;

use patchgate_core::{Context, Error, Result, secrets};

use super::Repo;

/// git at the top of the checkout. It starts no file monitor, fetches nothing and sees none of our tokens.
pub(crate) fn git(repo: &Repo) -> Command {
    let mut git = Command::new("git");
    git.current_dir(repo.workdir().unwrap_or(repo.raw().path()));
    git.args(["-c", "core.fsmonitor=false"]).env("GIT_ALLOW_PROTOCOL", "none").env("GIT_OPTIONAL_LOCKS", "0");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"].iter().chain(&secrets::TOKEN_VARIABLES)
    {
        git.env_remove(name);
    }
    git
}

/// What git prints when given `input`.
pub(crate) fn output(mut git: Command, input: &[u8]) -> Result<Vec<u8>> {
    // A pipe could fill up while git waits for us to read.
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    file.write_all(input).and_then(|()| file.rewind()).context("cannot write a temporary file")?;
    let output = git.stdin(file).output().context("cannot run git")?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::new(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
    }
}
