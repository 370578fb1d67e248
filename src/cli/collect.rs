use std::process::ExitCode;

use crate::{Error, Result};

/// Run a test command so that it leaves per-test coverage
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`collect` is not built yet"))
    }
}
