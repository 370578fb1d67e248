use std::process::ExitCode;

use crate::{Error, Result};

/// Rank the lines that may have made tests fail
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`locate` is not built yet"))
    }
}
