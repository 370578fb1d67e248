//! Gates a repository's last commit for a review tool that patchgate does not know.
//!
//! Run it with `cargo run --example own_host -- DIR APPROVER...`.

use patchgate::check::{self, Request};
use patchgate::policy::facts::{Approvals, Person};
use patchgate::view;

fn main() -> patchgate::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let repo = arguments.next().unwrap_or_else(|| ".".into()).into();
    let request = Request { repo, base: Some("HEAD~".into()), head: Some("HEAD".into()), ..Request::default() };

    // The stages can run alone.
    println!("risk: {:?}", check::score(&request)?.level);
    match check::locate(&request) {
        Ok(ranking) => ranking.suspects.iter().for_each(|suspect| println!("{}:{}", suspect.path, suspect.line)),
        Err(why) => println!("no suspects: {why}"),
    }

    // The caller vouches that these people approved this very diff, and that none is its author.
    let approvals = Approvals { users: arguments.map(Person::named).collect(), ..Approvals::default() };
    let outcome = check::run(&Request { approvals: Some(approvals), ..request })?;
    println!("{}", view::markdown(&outcome));
    println!("{}", serde_json::json!(outcome));
    Ok(())
}
