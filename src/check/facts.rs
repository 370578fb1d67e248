//! Fills in the [`Facts`] from what each stage found.

use std::collections::BTreeMap;
use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Known, Result, Unknown, files};
use patchgate_git::Change;
use patchgate_locate::Ranking;
use patchgate_policy::{Facts, facts};
use patchgate_risk::Risk;

use super::Request;
use super::approvals::Approvals;
use super::people::People;
use super::suites::TestResults;

const MAX_FACT_BYTES: u64 = 64 * MIB;

/// The facts that decide which suites apply, and the caller's own.
pub fn initial(change: &Change, head: &str, people: &People, request: &Request) -> Result<Facts> {
    let mut named = BTreeMap::new();
    for (name, path) in &request.facts {
        if named.insert(name.clone(), read_fact(path)?).is_some() {
            return Err(
                Error::new(format!("--fact {name} is given twice")).with_help("give each file a name of its own")
            );
        }
    }
    for name in &people.needs.facts {
        let missing = || Err(Unknown::because(format_args!("facts.{name} was not given; add --fact {name}=FILE.json")));
        named.entry(name.clone()).or_insert_with(missing);
    }
    let change = facts::Change { head: head.to_owned(), ..crate::facts::change(change) };
    Ok(Facts { change, pr: people.pull_request(), facts: named, ..Facts::default() })
}

pub fn complete(
    facts: &mut Facts,
    approvals: &Known<Approvals>,
    risk: &Known<Risk>,
    results: &TestResults,
    ranking: &Known<Ranking>,
) {
    facts.approvals = approvals.as_ref().map(|approvals| approvals.facts.clone()).map_err(Unknown::clone);
    facts.risk = risk.as_ref().map(crate::facts::risk).map_err(Unknown::clone);
    crate::facts::share_risk(&mut facts.change, risk);
    facts.tests = results.tests.clone();
    facts.suites = results.suites.clone();
    facts.coverage = results.coverage();
    facts.suspects = match (&results.tests, ranking) {
        (Err(unknown), _) | (_, Err(unknown)) => Err(unknown.clone()),
        (Ok(_), Ok(ranking)) => Ok(ranking.suspects.iter().map(crate::facts::suspect).collect()),
    };
}

/// As with reports, a missing file is an unknown and a broken one is bad input.
fn read_fact(path: &Path) -> Result<Known<serde_json::Value>> {
    if path != Path::new("-") && !path.exists() {
        return Ok(Err(Unknown::because(format_args!("{} is missing", path.display()))));
    }
    let json = serde_json::from_str(&files::read_text(path, MAX_FACT_BYTES)?);
    json.map(Ok)
        .context(format_args!("{}: not JSON", path.display()))
        .map_err(|error| error.with_help("--fact takes a file with one JSON value"))
}
