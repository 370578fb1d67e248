//! The check as a library.

use patchgate::check::{self, Request};
use patchgate::policy::Verdict;
use patchgate::policy::facts::{Approvals, Person, PullRequest};
use patchgate::view;
use serde_json::json;

use super::gated;
use crate::support::Project;

fn request(project: &Project, repo: &str) -> Request {
    let (cache_dir, records) = (Some(project.outside("cache")), Some(project.outside("records")));
    Request { repo: project.outside(repo), cache_dir, records, ..Request::default() }
}

#[test]
fn a_program_gets_what_the_command_prints() {
    let project = Project::new();
    project.run(&["demo", "../shop"]).exits(0);
    let request = request(&project, "shop");
    let outcome = check::run(&request).unwrap();
    let printed = |format| project.run(&["check", "--repo", "../shop", "--format", format]).exits(1);
    assert_eq!(json!(outcome), printed("json").json());
    assert_eq!(view::text(&outcome), printed("text").stdout);
    assert_eq!(view::markdown(&outcome), printed("markdown").stdout);
    assert_eq!(view::html(&outcome).unwrap(), printed("html").stdout);

    // `score` reads no report, so it cannot say which lines ran.
    let mut risk = outcome.risk.unwrap();
    assert_eq!(risk.read_first[0].lines_not_run, Some(0));
    risk.read_first.iter_mut().for_each(|passage| passage.lines_not_run = None);
    assert_eq!(check::score(&request).unwrap(), risk);
    assert_eq!(check::locate(&request).unwrap(), outcome.ranking);
    assert!(!outcome.ranking.suspects.is_empty());
}

#[test]
fn a_program_can_supply_the_pull_request_and_its_approvals() {
    let project = gated("version: 1\nrules:\n  - {id: r, require: approvals.by(\"@ann\") && pr.title != \"\"}\n");
    let pull_request = Some(PullRequest { title: Ok("Add a cart".into()), ..PullRequest::default() });
    let verdict = |approver: &str| {
        let approvals = Some(Approvals { users: vec![Person::named(approver)], ..Approvals::default() });
        let request = Request { approvals, pull_request: pull_request.clone(), ..request(&project, "repo") };
        let outcome = check::run(&request).unwrap();
        assert_eq!((outcome.approved_by, outcome.warnings), (Some(vec![approver.to_owned()]), Vec::new()));
        outcome.verdict
    };
    assert_eq!([verdict("ann"), verdict("bob")], [Verdict::Pass, Verdict::Blocked]);
}
