use std::process::ExitCode;

use crate::{Error, Result};

/// Fit a risk model on the repository's history
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`train` is not built yet"))
    }
}
