use std::process::ExitCode;

use crate::{Error, Result};

/// Find the commit whose bug a fix repairs
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`trace` is not built yet"))
    }
}
