//! The labels and reviews that a policy asks for.

use super::mock::{GITHUB_TOKEN, GITLAB_TOKEN};
use super::*;

const LABELS: &str = "version: 1\nrules: []\nactions:\n  - when: change.touches('db/**')\n    label: needs a dba\n";

fn asking(who: &str) -> String {
    format!("version: 1\nrules: []\nactions:\n  - when: change.added > 0\n    request-review: [{who}]\n")
}

fn undo_last_push(world: &World) {
    world.project.git(&["reset", "-q", "--hard", "HEAD^"]);
    world.sync();
}

fn let_the_token_see_teams(world: &World) {
    world.mock.state().tokens.get_mut(world.pick(GITHUB_TOKEN, GITLAB_TOKEN)).unwrap().scopes.push("members".into());
}

#[test]
fn a_label_is_added_once_and_goes_when_its_condition_ends() {
    on_both(LABELS, |world| {
        world.edit(|pull| pull.add_label("bug", "writer"));
        world.push(&[("db/drop.sql", "DROP TABLE x;\n")]);
        world.job().args(&["--no-post"]).run().exits(0);
        assert_eq!(world.pull().labels, ["bug"]);
        for _ in 0..2 {
            assert_eq!(world.job().run().exits(0).stderr, "");
            assert_eq!(world.pull().labels, ["bug", "needs a dba"]);
        }
        undo_last_push(world);
        world.job().run().exits(0);
        assert_eq!(world.pull().labels, ["bug"]);
    });
}

#[test]
fn a_label_that_a_person_put_there_stays_even_if_it_once_was_ours() {
    on_both(LABELS, |world| {
        world.push(&[("db/drop.sql", "DROP TABLE x;\n")]);
        world.job().run().exits(0);
        world.edit(|pull| {
            pull.labels.clear();
            pull.add_label("needs a dba", "writer");
        });
        undo_last_push(world);
        world.job().run().exits(0);
        assert_eq!(world.pull().labels, ["needs a dba"]);
    });
}

#[test]
fn a_run_that_our_own_label_started_removes_none() {
    let world = World::new(Host::GitHub, LABELS);
    world.edit(|pull| pull.add_label("needs a dba", mock::ACTIONS_BOT));
    for (sender, labels_left) in [(mock::ACTIONS_BOT, 1), ("writer", 0)] {
        let mut event = Job::pull_payload(&world);
        (event["action"], event["sender"]) = (json!("labeled"), json!({"login": sender}));
        world.job().event("pull_request", event).run().exits(0);
        assert_eq!(world.pull().labels.len(), labels_left);
    }
}

#[test]
fn nobody_is_asked_twice_or_about_their_own_change_or_after_approving() {
    on_both(&asking("'@writer', '@Author', '@maintainer', '@acme/dba'"), |world| {
        let_the_token_see_teams(world);
        world.approve("maintainer");
        let expected = ["writer", world.pick("acme/dba", "dba")];
        assert_eq!(world.job().run().exits(0).stderr, "");
        assert_eq!(world.pull().asked, expected);
        world.job().run().exits(0);
        // Someone takes the requests away again.
        world.edit(|pull| pull.awaited.clear());
        world.job().run().exits(0);
        assert_eq!(world.pull().asked, expected);
    });
}

#[test]
fn failing_to_act_stops_nothing_else_and_changes_no_verdict() {
    on_both(&asking("'@acme/dba', '@nobody', '@writer'"), |world| {
        world
            .job()
            .run()
            .exits(0)
            .logs("acme/dba")
            .logs(world.pick("members: read", "one of the group's members"))
            .logs("nobody");
        assert_eq!(world.pull().asked, ["writer"]);
        world.assert_status("success");
    });
}

#[test]
fn a_run_for_an_older_head_does_not_act() {
    on_both(LABELS, |world| {
        world.push(&[("db/drop.sql", "DROP TABLE x;\n")]);
        let old = world.job();
        world.push(&[("README.md", "A shop.\n")]);
        old.run().exits(0);
        assert!(world.pull().labels.is_empty());
    });
}
