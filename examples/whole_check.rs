//! Runs the whole check on a repository's last commit, and prints what stands in its way.
//!
//! Run it with `cargo run --example whole_check -- DIR`.

use patchgate::check::{self, Request};

fn main() -> patchgate::Result<()> {
    let repo = std::env::args_os().nth(1).unwrap_or_else(|| ".".into()).into();
    let request = Request { repo, base: Some("HEAD~".into()), head: Some("HEAD".into()), ..Request::default() };
    let outcome = check::run(&request)?;

    println!("verdict: {:?}", outcome.verdict);
    for rule in outcome.blockers() {
        println!("{}: {:?}", rule.id, rule.status);
    }
    match &outcome.risk {
        Ok(risk) => println!("risk: {:.0}% chance of a later fix", 100.0 * risk.probability),
        Err(why) => println!("risk: unknown, because {why}"),
    }
    for suspect in outcome.ranking.suspects.iter().filter(|suspect| suspect.confident) {
        println!("suspect: {}:{}", suspect.path, suspect.line);
    }
    Ok(())
}
