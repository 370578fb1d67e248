//! Fits the built-in prior, and prints it. docs/figures/risk.md lists the repositories.
//!
//!     cargo run --release --example fit_prior -- CLONES/* > prior.json && mv prior.json crates/risk/src/

use patchgate::{Context, Error, Result};
use patchgate_git::Repo;

fn main() -> Result<()> {
    let repos: Vec<Repo> = std::env::args_os().skip(1).map(|dir| Repo::open(dir.as_ref())).collect::<Result<_>>()?;
    if repos.is_empty() {
        return Err(Error::new("name the clones to fit on"));
    }
    println!("{}", serde_json::to_string_pretty(&patchgate_risk::fit_prior(&repos)?).context("the prior")?);
    Ok(())
}
