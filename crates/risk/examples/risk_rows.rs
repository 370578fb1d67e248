//! Prints one clone's fixes and lines as JSON, with what became of them. `benches/fit_risk.py` runs it.

use patchgate_core::{Context, Error, Result};
use patchgate_git::Repo;

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).ok_or_else(|| Error::new("name a clone"))?;
    let study = patchgate_risk::study(&Repo::open(folder.as_ref())?)?;
    println!("{}", serde_json::to_string(&study).context("the rows")?);
    Ok(())
}
