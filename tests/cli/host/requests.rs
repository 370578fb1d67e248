//! A usual run makes at most 14 API requests.

use itertools::Itertools;

use super::*;

const USUAL: &str = "version: 1\nrules:\n  - id: tests-pass\n    require: tests.failed == 0\n  - id: approved\n    \
                     require: approvals.count >= 2 && !pr.draft\n";

/// `GITHUB_TOKEN`, in the form that GitHub gives it.
const APP_TOKEN: &str = "ghs_mock-github-token";

#[track_caller]
fn count(world: &World, what: &str, job: Job, status: i32) {
    let token = world.mock.state().tokens[mock::GITHUB_TOKEN].clone();
    world.mock.state().tokens.insert(APP_TOKEN.into(), token);
    let before = world.requests().len();
    job.token(world.pick(APP_TOKEN, mock::GITLAB_TOKEN)).run().exits(status);
    let made =
        world.requests()[before..].iter().map(|request| format!("{} {}", request.method, request.path)).collect_vec();
    println!("{:?}, {what}: {} requests", world.host, made.len());
    assert!(made.len() <= 14, "{what}: {made:#?}");
}

#[test]
fn from_the_first_push_to_the_last_approval() {
    on_both(USUAL, |world| {
        records::keep(world, records::record_main(world, GREEN));
        count(world, "failing tests", world.job().junit(RED), 1);
        world.say("writer", "That test looks right to me.");
        world.push(&[("src/fix.py", "fixed = True\n")]);
        count(world, "waiting", world.job().junit(GREEN), 1);
        world.approve("writer");
        count(world, "one approval of two", world.job().junit(GREEN), 1);
        world.approve("maintainer");
        count(world, "approved", world.job().junit(GREEN), 0);
    });
}

#[test]
fn a_first_run() {
    on_both(TESTS_PASS, |world| count(world, "clean", world.job().junit(GREEN), 0));
    on_both(USUAL, |world| {
        world.say("writer", "I will look tomorrow.");
        count(world, "waiting at once", world.job().junit(GREEN), 1);
    });
    for host in HOSTS {
        let world = World::demo(host);
        count(&world, "suspects", world.job().with_demo_reports(), 1);
    }
}
