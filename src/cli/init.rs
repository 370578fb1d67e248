use std::process::ExitCode;

use crate::{Error, Result};

/// Write a starter policy and workflow for this repository
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`init` is not built yet"))
    }
}
