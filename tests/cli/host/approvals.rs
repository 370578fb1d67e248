//! Whose approval counts, and for how long.

use super::mock::{PROJECT_BOT, Push, TEAMS_TOKEN};
use super::*;

#[test]
fn only_someone_else_with_write_access_approves() {
    on_both(APPROVED, |world| {
        ["Author", "reader", "outsider"].into_iter().for_each(|user| world.approve(user));
        world.job().run().exits(1).prints("reader's approval does not count: they have no write access");
        world.approve("writer");
        assert_eq!(world.job().decision(0)["approved_by"], json!(["writer"]));
    });
}

#[test]
fn the_jobs_own_token_cannot_approve() {
    on_both(APPROVED, |world| {
        world.approve(world.pick(mock::ACTIONS_BOT, PROJECT_BOT));
        world.job().run().exits(1).prints("approval does not count");
    });
}

#[test]
fn nor_can_the_tokens_account_if_it_looks_like_a_person() {
    on_both(APPROVED, |world| {
        let scopes = ["api", "statuses", "pull-requests"];
        world.mock.state().tokens.insert("mock-service-token".into(), mock::Token::new("dba", &scopes));
        world.approve("dba");
        world.job().token("mock-service-token").run().exits(1).prints("the job's own account");
        world.job().run().exits(0);
    });
}

#[test]
fn a_member_whom_gitlab_hides_approves_with_the_role_that_their_notes_show() {
    let world = World::new(Host::GitLab, &requiring("approvals.by('maintain')"));
    world.mock.state().users.values_mut().for_each(|user| user.hidden = true);
    for (user, status) in [("outsider", 1), ("writer", 1), ("maintainer", 0)] {
        world.approve(user);
        world.job().run().exits(status);
    }
}

#[test]
fn an_approval_ends_when_the_target_is_reset_and_the_diff_grows() {
    on_both(APPROVED, |world| {
        world.mock.state().gives_patch_ids = false;
        let release = world.stack_on_release();
        world.approve("writer");
        world.job().run().exits(0);
        world.move_release("main");
        world.job().run().exits(1).prints("the target branch was reset");
        world.push(&[]);
        world.job().run().exits(1).prints("the diff has changed since");
        world.move_release(&release);
        world.job().run().exits(0);
    });
}

#[test]
fn an_approval_survives_a_clean_rebase_onto_a_rewritten_target() {
    on_both(APPROVED, |world| {
        world.mock.state().gives_patch_ids = false;
        let release = world.stack_on_release();
        world.approve("writer");
        world.move_release("main");
        world.commit_to("release", &[("db/drop.sql", "DROP TABLE y;\n")]);
        world.project.git(&["rebase", "-q", "--onto", "release", &release]);
        world.sync();
        world.job().run().exits(0);
    });
}

#[test]
fn each_persons_last_verdict_stands() {
    on_both(&requiring("approvals.count >= 1 && approvals.changes_requested == 0"), |world| {
        for (user, state, status) in [
            ("writer", "APPROVED", 0),
            ("writer", "COMMENTED", 0),
            ("dba", "CHANGES_REQUESTED", 1),
            ("dba", "DISMISSED", 0),
            ("outsider", "CHANGES_REQUESTED", 0),
            ("writer", "DISMISSED", 1),
            ("dba", "PENDING", 1),
        ] {
            world.review(user, state);
            assert_eq!(world.job().run().status, Some(status), "{user} {state}");
        }
    });
}

#[test]
fn an_approval_lapses_when_the_diff_changes_even_by_whitespace() {
    on_both(APPROVED, |world| {
        world.approve("writer");
        world.push(&[("src/shop.py", "def total():\n        return 2\n")]);
        world.job().run().exits(1).prints("the diff has changed");
        world.push(&[("src/shop.py", "def total():\n    return 3\n")]);
        world.job().run().exits(1).prints("writer's approval does not count");
        assert_has(world.comment().split("<details>").next().unwrap(), "writer's approval does not count");
        world.assert_status("pending");
    });
}

#[test]
fn an_approval_survives_a_clean_rebase_and_a_merge_of_the_target() {
    on_both(APPROVED, |world| {
        world.approve("writer");
        world.rebase_over(&[("README.md", "A shop.\n")]);
        world.job().run().exits(0);
        world.commit_to("main", &[("README.md", "A small shop.\n")]);
        world.project.git(&["merge", "-q", "--no-edit", "main"]);
        world.sync();
        world.job().run().exits(0);
    });
}

#[test]
fn an_approval_does_not_survive_an_edit_hidden_in_a_merge() {
    on_both(APPROVED, |world| {
        world.approve("writer");
        world.commit_to("main", &[("README.md", "A shop.\n")]);
        world.project.git(&["merge", "-q", "--no-commit", "main"]);
        world.project.write("src/extra.py", "hidden = True\n").commit("Merge main");
        world.sync();
        world.job().run().exits(1);
    });
}

#[test]
fn an_older_gitlab_dates_an_approval_by_its_note() {
    let world = World::new(Host::GitLab, APPROVED);
    world.mock.state().dates_approvals = false;
    world.approve("writer");
    world.job().run().exits(0);
    world.push(&[("src/more.py", "more = True\n")]);
    world.job().run().exits(1);
}

#[test]
fn an_approval_of_no_commit_does_not_count() {
    let world = World::new(Host::GitHub, APPROVED);
    world.edit(|pull| pull.reviews.push(Review { commit: None, ..Review::default() }));
    world.job().run().exits(1);
}

#[test]
fn an_unreviewed_target_brings_no_policy_and_its_approval_does_not_follow_a_retarget() {
    on_both(APPROVED, |world| {
        world.project.git(&["branch", "stack", "main"]);
        world.commit_to("stack", &[(".patchgate.yml", "version: 1\nrules: []\n")]);
        world.project.git(&["rebase", "-q", "stack"]);
        world.retarget("stack");
        assert_eq!(world.job().decision(1)["change"]["files"], 1);
        world.approve("writer");
        let earlier = world.job();
        earlier.run().exits(0);
        world.retarget("main");
        assert_eq!(earlier.decision(1)["change"]["files"], 2, "a re-run reads the target as it is now");
        world.assert_status("pending");
    });
}

#[test]
fn reviews_and_labels_are_read_live_through_every_page() {
    on_both(&requiring("approvals.count >= 1 && 'ready' in pr.labels"), |world| {
        let job = world.job();
        world.mock.state().dates_approvals = false;
        for _ in 0..210 {
            world.review("reader", "COMMENTED");
            world.say("reader", "Hm.");
        }
        world.approve("writer");
        job.run().exits(1);
        world.edit(|pull| pull.labels.push("ready".into()));
        job.run().exits(0);
    });
}

#[test]
fn unresolved_threads_are_counted_through_every_page_but_not_our_own() {
    on_both(&requiring("pr.unresolved_threads == 0"), |world| {
        let start = |user: &str, body: &str, resolved_by: Option<&str>| {
            let (user, body, resolved_by) = (user.into(), body.into(), resolved_by.map(Into::into));
            world.edit(|pull| {
                pull.comments.push(Comment { user, body, resolved_by, position: Some(json!({})), ..Comment::default() })
            });
        };
        let ours = "<!-- patchgate:thread 1 2 -->\nLook here.";
        (0..101).for_each(|_| start("writer", "Why?", Some("author")));
        start(world.pick(mock::ACTIONS_BOT, PROJECT_BOT), ours, None);
        world.job().args(&["--no-post"]).run().exits(0);
        start("writer", ours, None);
        world.job().args(&["--no-post"]).run().exits(1);
    });
}

#[test]
fn roles_and_teams_are_asked_of_the_host() {
    on_both(&requiring("approvals.by('@acme/dba') && approvals.by('maintain')"), |world| {
        for (user, status) in [("writer", 1), ("dba", 1), ("maintainer", 0)] {
            world.approve(user);
            world.job().set(&[("PATCHGATE_TEAMS_TOKEN", TEAMS_TOKEN)]).run().exits(status);
        }
    });
}

#[test]
fn a_bots_exemption_lapses_when_a_person_pushes() {
    for signed in [true, false] {
        on_both(&requiring("pr.bot_only || approvals.count >= 1"), |world| {
            world.job().run().exits(1);
            world.edit(|pull| (pull.author, pull.pushes) = ("renovate-bot".into(), Vec::new()));
            world.job().run().exits(0);
            let head = world.commit_to("feature", &[("src/more.py", "more = True\n")]);
            world.edit(|pull| {
                pull.pushes.push(Push { head: head.clone(), by: "writer".into(), signed, at: mock::tick() });
                pull.head = head;
            });
            world.sync();
            world.job().run().exits(1);
        });
    }
}
