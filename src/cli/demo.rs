use std::process::ExitCode;

use crate::{Error, Result};

/// Build a small repository with a failing pull request, and check it
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`demo` is not built yet"))
    }
}
