use std::process::ExitCode;

use crate::{Error, Result};

/// Validate or test a policy, or print its schema
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`policy` is not built yet"))
    }
}
