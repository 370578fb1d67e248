//! Fits the built-in prior on the clones named, and prints it. `benches/fit_risk.py` runs it.

use patchgate_core::{Context, Error, Result};
use patchgate_git::Repo;

fn main() -> Result<()> {
    let folders = std::env::args_os().skip(1);
    if folders.len() == 0 {
        return Err(Error::new("name the clones to fit on"));
    }
    let prior = patchgate_risk::fit_prior(folders.map(|folder| Repo::open(folder.as_ref())))?;
    println!("{}", serde_json::to_string_pretty(&prior).context("the prior")?);
    Ok(())
}
