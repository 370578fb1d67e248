use std::process::ExitCode;

use crate::{Error, Result};

/// Print the bug risk of changes
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`score` is not built yet"))
    }
}
