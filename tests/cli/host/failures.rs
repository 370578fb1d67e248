//! A host that refuses, limits, breaks or hangs. The verdict outlives it.

use chrono::{TimeDelta, Utc};

use super::*;

fn failing(world: &World) -> Job<'_> {
    world.push(&[("plan.py", "# TODO\n")]);
    world.job()
}

#[track_caller]
fn assert_posted_once(world: &World) {
    assert_has(&world.comment(), "blocked");
    let posted = {
        let state = world.mock.state();
        (state.statuses.len(), state.check_runs.len())
    };
    assert_eq!((posted, world.threads().len()), world.pick(((1, 1), 0), ((0, 0), 1)));
}

fn writes(world: &World) -> Vec<&'static str> {
    world.pick(vec!["POST /statuses", "POST /check-runs", "POST /comments"], vec!["POST /notes", "POST /discussions"])
}

#[test]
fn a_lost_reply_leaves_no_duplicate() {
    on_both(NO_TODO, |world| {
        writes(world).into_iter().for_each(|write| world.fail(write, 1, Effect::LoseReply));
        assert_eq!(failing(world).run().exits(1).stderr, "");
        assert_posted_once(world);
    });
}

#[test]
fn a_server_error_is_tried_again() {
    on_both(NO_TODO, |world| {
        for request in writes(world).into_iter().chain(["GET /7"]) {
            world.fail(request, 1, refusal(502, "Bad Gateway", &[]));
        }
        assert_eq!(failing(world).run().exits(1).stderr, "");
        assert_posted_once(world);
    });
}

#[test]
fn a_request_that_hangs_is_tried_again() {
    on_both(NO_TODO, |world| {
        world.fail(world.new_comment(), 1, Effect::Hang);
        failing(world).set(&[("PATCHGATE_HTTP_TIMEOUT", "2")]).run().exits(1);
        assert_has(&world.comment(), "blocked");
    });
}

#[test]
fn a_rate_limit_is_waited_out() {
    for (host, status, header) in
        [(Host::GitHub, 403, "retry-after"), (Host::GitHub, 403, "x-ratelimit"), (Host::GitLab, 429, "retry-after")]
    {
        let world = World::new(host, NO_TODO);
        let (job, reset) = (failing(&world), Utc::now().timestamp() + 2);
        let effect = match header {
            "retry-after" => refusal(status, "Slow down", &[(header, "1")]),
            _ => refusal(status, "", &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", &reset.to_string())]),
        };
        world.fail("GET /7", 1, effect);
        job.run().exits(1);
        assert_posted_once(&world);
        let [refused, again, ..] = &world.requests()[..] else { panic!("it did not try again") };
        assert!(again.time - refused.time >= TimeDelta::seconds(1));
        assert!(header == "retry-after" || again.time.timestamp() >= reset);
    }
}

#[test]
fn a_rate_limit_that_is_too_long_ends_all_requests() {
    on_both(NO_TODO, |world| {
        world.fail(writes(world)[0], 1, refusal(429, "Too Many Requests", &[("retry-after", "3600")]));
        let run = failing(world).run().exits(1).prints("no-todo").logs("rate limited for 3600 s");
        assert_eq!(world.requests().last().unwrap().status, 429);
        assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    });
}

#[test]
fn a_secondary_limit_that_names_no_time_means_a_minute() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.fail("POST /statuses", 1, refusal(403, "You have exceeded a secondary rate limit", &[]));
    let run = failing(&world).set(&[("PATCHGATE_MAX_WAIT", "30")]).run().exits(1).logs("rate limited for 60 s");
    assert_lacks(&run.stderr, "statuses: write");
}

#[test]
fn a_host_that_is_down_changes_no_verdict_that_does_not_need_it() {
    on_both(TESTS_PASS, |world| {
        world.fail(world.pick("* /repos", "* /api"), usize::MAX, refusal(503, "Service Unavailable", &[]));
        let job = || world.job().set(&[("PATCHGATE_MAX_WAIT", "0.3")]);
        job().junit(GREEN).run().exits(0).logs("503");
        job().junit(RED).run().exits(1).prints("tests-pass");
    });
}

#[test]
fn approvals_that_cannot_be_read_are_unknown() {
    on_both(APPROVED, |world| {
        world.approve("writer");
        world.fail(world.pick("GET /reviews", "GET /approvals"), usize::MAX, refusal(500, "Server Error", &[]));
        world.job().run().exits(2).prints("500");
        world.assert_status("error");
    });
}

#[test]
fn refused_annotations_go_to_the_log() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.fail("POST /check-runs", 1, refusal(422, "Validation Failed", &[]));
    failing(&world).run().exits(1).prints("::error file=plan.py,line=1,title=no-todo::");
    assert_posted_once(&world);
}

#[test]
fn a_refused_thread_or_comment_stops_nothing_else() {
    on_both(NO_TODO, |world| {
        world.fail(world.pick("POST /comments", "POST /discussions"), 1, refusal(world.pick(422, 400), "Invalid", &[]));
        failing(world).run().exits(1);
        world.assert_status("failure");
        assert_eq!(world.comments().len(), world.pick(0, 1));
    });
}
