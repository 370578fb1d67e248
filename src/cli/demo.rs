use std::path::PathBuf;
use std::process::ExitCode;

use patchgate_core::{Context, Result};

use super::output;
use crate::check::Request;
use crate::scaffold::demo;
use crate::{check, render};

/// Build a small repository with a failing pull request, and check it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  patchgate demo\n  patchgate demo shop && cd shop && patchgate check")]
pub struct Args {
    /// Keep the repository in this new folder [default: a temporary one]
    folder: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let repo = self.folder.clone().unwrap_or_else(|| scratch.path().join("shop"));
        demo::build(&repo)?;
        output::note("a pull request adds coupons to a small shop, and its tests have run. `patchgate check` says:");
        let outcome =
            check::run(&Request { repo, cache_dir: Some(scratch.path().join("cache")), ..Request::default() })?;
        output::print(&format!("\n{}\n", render::text::outcome(&outcome)))?;
        output::note(&match self.folder {
            Some(folder) => {
                format!("try `patchgate check` in {}, and `patchgate init` in a repository of yours", folder.display())
            }
            None => "`patchgate demo DIR` keeps this repository; `patchgate init` sets up one of yours".to_owned(),
        });
        Ok(ExitCode::SUCCESS)
    }
}
