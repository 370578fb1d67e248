//! Runs that overlap, or finish out of order.

use super::*;

#[test]
fn two_runs_that_both_create_the_comment_leave_one_with_both_results() {
    on_both(TESTS_PASS, |world| {
        let other = world.job().named("windows");
        let status =
            world.job().named("linux").junit(RED).interrupted(world.new_comment(), || drop(other.run().exits(2)));
        assert_eq!(status, Some(1));
        assert_has(&world.comment(), "blocked");
        assert_has(&world.comment(), "undecided");
    });
}

#[test]
fn two_runs_that_both_open_a_thread_leave_one() {
    let world = World::new(Host::GitLab, NO_TODO);
    world.push(&[("plan.py", "# TODO\n")]);
    world.job().interrupted("POST /discussions", || drop(world.job().run().exits(1)));
    assert_eq!(world.threads().len(), 1);
}

#[test]
fn a_pass_that_lands_on_a_fresh_failure_puts_it_back() {
    let world = World::new(Host::GitHub, TESTS_PASS);
    let failing = world.job().named("linux").junit(RED);
    world.job().named("windows").junit(GREEN).interrupted("POST /statuses", || drop(failing.run().exits(1)));
    assert_eq!(world.status(), "failure");
}

#[test]
fn a_slow_wait_does_not_undo_the_approval_that_overtook_it() {
    let world = World::new(Host::GitHub, APPROVED);
    for request in ["POST /statuses", "GET /statuses"] {
        world.push(&[("step.txt", request)]);
        world.job().interrupted(request, || {
            world.approve("writer");
            world.job().run().exits(0);
        });
        assert_eq!(world.status(), "success", "{request}");
        assert_eq!(world.check_run()["conclusion"], "success", "{request}");
        assert!(world.comments().iter().all(|comment| !comment.contains("waiting")), "{request}");
    }
}

#[test]
fn a_run_for_an_older_head_leaves_the_newer_result() {
    on_both(TESTS_PASS, |world| {
        let old = world.job().junit(GREEN);
        world.push(&[("src/more.py", "broken = True\n")]);
        world.job().junit(RED).run().exits(1);
        old.run().exits(0);
        assert_has(&world.comment(), "blocked");
        world.assert_status("failure");
    });
}

#[test]
fn a_run_that_a_push_overtakes_leaves_the_newer_result() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(RED).run().exits(1);
        world.job().junit(RED).interrupted(world.pick("GET /comments", "GET /discussions"), || {
            world.push(&[("src/fix.py", "fixed = True\n")]);
            world.job().junit(GREEN).run().exits(0);
        });
        assert_has(&world.comment(), "passed");
        world.assert_status("success");
    });
}

#[test]
fn an_overtaken_failure_starts_no_comment_on_a_clean_pull_request() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(RED).interrupted(world.pick("POST /check-runs", "GET /discussions"), || {
            world.push(&[("src/fix.py", "fixed = True\n")]);
        });
        assert!(world.comments().is_empty());
    });
}
