//! `check` in CI, against mocks of GitHub and GitLab.

mod actions;
mod annotations;
mod approvals;
mod clones;
mod codeowners;
mod comment;
mod events;
mod exceptions;
mod failures;
mod job;
mod merge_queue;
mod mock;
mod network;
mod outside_text;
mod races;
mod records;
mod requests;
mod status;
mod suggestions;
mod tokens;
mod world;

use job::Job;
use mock::{Comment, Effect, Review};
use serde_json::{Value, json};
use world::{Host, World};

use crate::check::{GREEN, RED, TESTS_PASS, requiring};

const HOSTS: [Host; 2] = [Host::GitHub, Host::GitLab];
const APPROVED: &str = "version: 1\nrules:\n  - id: approved\n    require: approvals.count >= 1\n";
const NO_TODO: &str = "version: 1\nrules:\n  - id: no-todo\n    each: line\n    require: '!line.text.contains(\"TODO\")'\n    \
                       message: 'Left to do: {{ line.text }}'\n";

/// Runs `scenario` on each host, with a pull request open under `policy`.
fn on_both(policy: &str, scenario: impl Fn(&World)) {
    HOSTS.into_iter().for_each(|host| scenario(&World::new(host, policy)));
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} in:\n{text}");
}

fn refusal(status: u16, message: &str, headers: &[(&str, &str)]) -> Effect {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Effect::Refuse { status, message: message.into(), headers }
}
