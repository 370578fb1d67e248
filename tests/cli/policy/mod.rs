//! `policy`, and the engine as a library.

mod actions;
mod cases;
mod combining;
mod conditions;
mod errors;
mod limits;
mod named;
mod properties;
mod rules;

use std::path::{Path, PathBuf};

use patchgate::policy::facts::{Approvals, File, Line, Person};
use patchgate::policy::{Facts, Policy, RuleResult};
use patchgate::{Known, Unknown};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn policy(body: &str) -> Policy {
    let parsed = Policy::parse("p.yml", &format!("version: 1\n{body}"));
    parsed.unwrap_or_else(|error| panic!("{}", error.details().unwrap_or(error.message())))
}

/// The text of a policy with one rule, `r`, that has these lines.
fn one_rule(lines: &str) -> String {
    format!("rules:\n  - id: r\n    {}\n", lines.replace('\n', "\n    "))
}

fn requiring(condition: &str) -> String {
    format!("require: >-\n  {condition}")
}

#[track_caller]
fn judge(lines: &str, facts: &Facts) -> RuleResult {
    policy(&one_rule(lines)).evaluate(facts).rules.remove(0)
}

fn unknown<T>() -> Known<T> {
    Err(Unknown::because("it is missing"))
}

fn file(path: &str, lines: &[&str]) -> File {
    let added_lines =
        lines.iter().zip(1..).map(|(text, number)| Line { number, text: text.to_string(), covered: None }).collect();
    File { path: path.into(), added: Ok(lines.len()), deleted: Ok(0), added_lines: Ok(added_lines), ..File::default() }
}

fn changing(files: impl IntoIterator<Item = File>) -> Facts {
    let mut facts = Facts::default();
    facts.change.head = "3f9c2ab41d".repeat(4);
    facts.change.files.extend(files);
    facts.change.is_empty = facts.change.files.is_empty();
    facts.pr.author = Ok(Person::named("author"));
    facts
}

fn approved_by(users: Vec<Person>) -> Known<Approvals> {
    Ok(Approvals { users, changes_requested_by: Vec::new(), awaiting_owners: Ok(Vec::new()) })
}
