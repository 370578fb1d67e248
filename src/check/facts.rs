//! Fills in the [`Facts`] from what each stage found.

use std::collections::BTreeMap;
use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Known, Result, Status, Unknown, files};
use patchgate_git::{Change, Oid, Repo, Snapshot};
use patchgate_locate::Ranking;
use patchgate_policy::facts::Document;
use patchgate_policy::{Facts, Needs, facts};
use patchgate_risk::Risk;

use super::Request;
use super::approvals::Approvals;
use super::people::People;
use super::suites::TestResults;

const MAX_FACT_BYTES: u64 = 64 * MIB;
const MAX_TEXT_BYTES: u64 = 256 * MIB;

/// The facts that decide which suites apply, and the caller's own.
pub fn initial(change: &Change, people: &People, request: &Request) -> Result<Facts> {
    let People { repo, target, needs, .. } = *people;
    let head = repo.commit_at(target.head)?;
    let mut facts = Facts {
        change: facts::Change { head: head.to_string(), ..crate::facts::change(change, needs) },
        pr: request.pull_request.clone().unwrap_or_else(|| people.pull_request()),
        now: Ok(facts::Now { date: request.today.to_string(), time: request.time.format("%H:%M").to_string() }),
        documents: read_fact_files(request, needs)?,
        ..Facts::default()
    };
    if needs.reads("change.behind") {
        facts.change.behind = commits_behind(repo, head, target.base);
    }
    if needs.reads("file.text") {
        read_texts(&mut facts.change.files, &Snapshot::new(repo, target.head)?);
    }
    Ok(facts)
}

fn commits_behind(repo: &Repo, head: Oid, target: Oid) -> Known<usize> {
    let (_ahead, behind) = repo.raw().graph_ahead_behind(head, target).map_err(Error::from)?;
    Ok(behind)
}

fn read_texts(files: &mut [facts::File], head: &Snapshot) {
    let mut bytes_read = 0;
    for file in files {
        file.text = match file.status {
            Status::Deleted => Ok(String::new()),
            _ if bytes_read > MAX_TEXT_BYTES => {
                Err(Unknown::because(format_args!("the changed files hold over {} MiB", MAX_TEXT_BYTES / MIB)))
            }
            _ => head.text(&file.path).map(Option::unwrap_or_default).map_err(Unknown::from),
        };
        bytes_read += file.text.as_ref().map_or(0, |text| text.len() as u64);
    }
}

fn read_fact_files(request: &Request, needs: &Needs) -> Result<BTreeMap<String, Known<Document>>> {
    let mut named = BTreeMap::new();
    for (name, path) in &request.facts {
        if named.insert(name.clone(), read_fact(path)?).is_some() {
            return Err(
                Error::new(format!("--fact {name} is given twice")).with_help("give each file a name of its own")
            );
        }
    }
    for name in &needs.facts {
        let missing = || Err(Unknown::because(format_args!("facts.{name} was not given; add --fact {name}=FILE.json")));
        named.entry(name.clone()).or_insert_with(missing);
    }
    Ok(named)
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
    facts.suspects = match (&results.tests, ranking) {
        (Err(unknown), _) | (_, Err(unknown)) => Err(unknown.clone()),
        (Ok(_), Ok(ranking)) => Ok(ranking.suspects.iter().map(crate::facts::suspect).collect()),
    };
}

/// As with reports, a missing file is an unknown and a broken one is bad input.
fn read_fact(path: &Path) -> Result<Known<Document>> {
    if path != Path::new("-") && !path.exists() {
        return Ok(Err(Unknown::because(format_args!("{} is missing", path.display()))));
    }
    let json = Document::parse(&files::read_text(path, MAX_FACT_BYTES)?);
    json.map(Ok)
        .context(format_args!("{}: not JSON", path.display()))
        .map_err(|error| error.with_help("--fact takes a file with one JSON value"))
}
