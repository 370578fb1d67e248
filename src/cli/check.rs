use std::process::ExitCode;

use crate::{Error, Result};

/// Decide whether a change may merge
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`check` is not built yet"))
    }
}
