use std::process::ExitCode;

use crate::{Error, Result};

/// Replay the policy and the risk model over past merges
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`backtest` is not built yet"))
    }
}
