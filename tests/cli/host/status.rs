//! The status to make required, and the jobs that share it.

use super::*;

const TESTED_AND_APPROVED: &str = "version: 1\nrules:\n  - id: tests-pass\n    require: tests.failed == 0\n  \
                                   - id: approved\n    require: approvals.count >= 1\n";

#[test]
fn push_approve_green() {
    on_both(TESTED_AND_APPROVED, |world| {
        let job = world.job().junit(GREEN);
        job.run().exits(1);
        world.assert_status("pending");
        assert_has(&world.comment(), "⏳ patchgate waiting for approval");
        world.approve("writer");
        if world.host == Host::GitHub {
            assert_eq!([job.output("waiting"), job.output("held")], ["true", "true"]);
            assert_eq!(world.check_run()["conclusion"], "neutral");
            // Another workflow reads the first one's reports, under its id.
            let review = world.job().event("pull_request_review", Job::pull_payload(world)).named("review");
            review.junit(GREEN).args(&["--id", "ci/test", "--tested", &job.output("tested")]).run().exits(0);
            assert_eq!(world.check_run()["conclusion"], "success");
        } else {
            assert_has(&world.comment(), "Retry this job");
            world.job().junit(GREEN).run().exits(0);
        }
        world.assert_status("success");
        assert_has(&world.comment(), "✅ patchgate passed");
    });
}

#[test]
fn an_approval_does_not_hide_failing_tests() {
    on_both(TESTED_AND_APPROVED, |world| {
        world.job().junit(RED).run().exits(1);
        world.assert_status("failure");
        world.approve("writer");
        world.job().run().exits(2);
        world.assert_status("error");
    });
}

#[test]
fn a_wait_stays_in_the_way_where_the_status_is_not_required() {
    let world = World::new(Host::GitHub, APPROVED);
    world.mock.state().required.clear();
    let job = world.job();
    job.run().exits(1);
    assert_eq!(job.output("held"), "false");
    assert_eq!(world.check_run()["conclusion"], "action_required");
}

#[test]
fn advisory_mode_passes_and_says_what_it_would_do() {
    on_both(NO_TODO, |world| {
        world.push(&[("plan.py", "# TODO\n")]);
        world.job().args(&["--advisory"]).run().exits(0);
        world.assert_status("success");
        assert_has(&world.comment(), "would block");
        assert!(world.threads().is_empty());
    });
}

#[test]
fn one_jobs_pass_never_erases_anothers_failure() {
    on_both(TESTS_PASS, |world| {
        world.job().named("linux").junit(RED).run().exits(1);
        world.job().named("windows").junit(GREEN).run().exits(0);
        world.assert_status("failure");
        assert_has(&world.comment(), "blocked");
        world.job().named("linux").junit(GREEN).run().exits(0);
        world.assert_status("success");
        assert_lacks(&world.comment(), "blocked");
    });
}

#[test]
fn nor_does_it_bring_back_the_old_pass_of_a_job_that_has_died_since() {
    let world = World::new(Host::GitHub, TESTS_PASS);
    world.job().named("linux").junit(GREEN).run().exits(0);
    let link = "http://localhost/#patchgate-stopped:linux:acme/shop/.github/workflows/ci.yml";
    let stopped =
        json!({"sha": world.pull().head, "context": "patchgate/verdict", "state": "error", "target_url": link});
    world.mock.state().statuses.push(stopped);
    for (job, status) in [("windows", "error"), ("linux", "success"), ("windows", "success")] {
        world.job().named(job).junit(GREEN).run().exits(0);
        assert_eq!(world.status(), status, "after {job}");
    }
}

#[test]
fn the_legs_of_a_matrix_stay_apart_with_or_without_their_values() {
    for matrix in [[r#"{"os": "linux"}"#, r#"{"os": "windows"}"#], ["", ""]] {
        let world = World::new(Host::GitHub, TESTS_PASS);
        let leg = |index: usize| world.job().set(&[("GITHUB_RUN_ID", "1"), ("PATCHGATE_MATRIX", matrix[index])]);
        leg(0).junit(RED).run().exits(1);
        leg(1).junit(GREEN).run().exits(0);
        assert_eq!(world.status(), "failure");
        leg(1).set(&[("GITHUB_RUN_ATTEMPT", "2")]).junit(GREEN).run().exits(0);
        assert_eq!(world.status(), if matrix[0].is_empty() { "error" } else { "failure" });
        for index in [0, 1] {
            leg(index).set(&[("GITHUB_RUN_ATTEMPT", "3")]).junit(GREEN).run().exits(0);
        }
        assert_eq!(world.status(), "success");
    }
}

#[test]
fn the_status_waits_for_every_leg() {
    let world = World::new(Host::GitHub, TESTS_PASS);
    for (leg, status) in [("1", "pending"), ("1", "pending"), ("2", "success")] {
        world.job().set(&[("PATCHGATE_MATRIX", leg), ("PATCHGATE_LEGS", "2")]).junit(GREEN).run().exits(0);
        assert_eq!(world.status(), status);
    }
}

#[test]
fn a_second_pull_request_with_the_same_head_cannot_turn_the_first_green() {
    let world = World::new(Host::GitHub, &requiring("pr.base_branch != 'main'"));
    world.job().run().exits(1);
    world.project.git(&["branch", "scratch", "main"]);
    let twin = mock::Pull { number: 8, base: "scratch".into(), ..world.pull() };
    world.mock.state().pulls.insert(0, twin);
    world.job().run().exits(0);
    assert_eq!(world.status(), "failure");
    world.mock.state().pulls[1].open = false;
    world.job().run().exits(0);
    assert_eq!(world.status(), "success");
}
