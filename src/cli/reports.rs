use std::process::ExitCode;

use crate::{Error, Result};

/// Show what was read from test and coverage reports
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`reports` is not built yet"))
    }
}
