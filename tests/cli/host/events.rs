//! What starts a job, other than a plain pull request.

use super::*;

fn after_workflow<'a>(world: &'a World, cause: &str) -> Job<'a> {
    let run = json!({
        "event": cause,
        "head_sha": world.pull().head,
        "head_branch": "feature",
        "head_repository": {"owner": {"login": "author"}},
        "pull_requests": [],
    });
    Job::at(world, &world.id("main")).event("workflow_run", json!({"workflow_run": run}))
}

#[test]
fn privileged_events_judge_a_forks_head_without_checking_it_out() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.edit(|pull| pull.fork = true);
    for event in ["pull_request_target", "workflow_run", "issue_comment"] {
        let (head, main) = (world.push(&[("plan.py", &format!("# TODO {event}\n"))]), world.id("main"));
        let job = match event {
            "workflow_run" => after_workflow(&world, "pull_request"),
            "issue_comment" => Job::at(&world, &main).event(event, json!({"issue": {"number": 7, "pull_request": {}}})),
            _ => Job::at(&world, &main).event(event, Job::pull_payload(&world)),
        };
        job.run().exits(1);
        assert_eq!([world.status_of(&head), world.status_of(&main)], ["failure", "none"], "{event}");
        assert_has(&world.comment(), &event.replace('_', r"\_"));
        assert_eq!((job.git(&["rev-parse", "HEAD"]), job.git(&["status", "--porcelain"])), (main, String::new()));
    }
}

#[test]
fn a_forks_approval_turns_green_through_a_privileged_workflow() {
    let world = World::new(Host::GitHub, APPROVED);
    world.edit(|pull| pull.fork = true);
    after_workflow(&world, "pull_request").run().exits(1);
    assert_eq!(world.status(), "pending");
    world.approve("writer");
    after_workflow(&world, "pull_request_review").run().exits(0);
    assert_eq!(world.status(), "success");
}

#[test]
fn a_run_that_could_not_find_its_pull_request_is_replaced_by_one_that_can() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.fail("GET /pulls", 1, refusal(403, "Resource not accessible by integration", &[]));
    after_workflow(&world, "pull_request").run().exits(2).logs("pull-requests: read");
    assert_eq!(world.status(), "error");
    after_workflow(&world, "pull_request").run().exits(0);
    assert_eq!(world.status(), "success");
}

#[test]
fn a_push_is_judged_against_the_default_branch_and_sets_no_status() {
    on_both(NO_TODO, |world| {
        world.push(&[("plan.py", "# TODO\n")]);
        let before = world.id("feature");
        world.push(&[("more.py", "more = True\n")]);
        assert_eq!(Job::for_push(world, "feature", &before).decision(1)["change"]["files"], 3);
        Job::for_push(world, "feature", &"0".repeat(40)).run().exits(1);
        assert_eq!((world.status().as_str(), world.comments().len()), ("none", 0));
    });
}

#[test]
fn a_push_to_the_default_branch_is_judged_against_what_it_replaced() {
    on_both(NO_TODO, |world| {
        let before = world.id("main");
        world.commit_to("main", &[("plan.py", "# TODO\n")]);
        world.commit_to("main", &[("more.py", "more = True\n")]);
        assert_eq!(Job::for_push(world, "main", &before).decision(1)["change"]["files"], 2);
    });
}

#[test]
fn a_push_has_no_approvals_to_count() {
    on_both(APPROVED, |world| drop(Job::for_push(world, "feature", "").run().exits(2).prints("no pull request")));
}

#[test]
fn a_lagging_base_brings_in_nobody_elses_commits() {
    on_both(NO_TODO, |world| {
        let lagging = world.pull().base_sha;
        world.rebase_over(&[("plan.py", "# TODO of someone else\n")]);
        world.edit(|pull| pull.base_sha.clone_from(&lagging));
        assert_eq!(world.job().set(&[("CI_MERGE_REQUEST_DIFF_BASE_SHA", &lagging)]).decision(0)["change"]["files"], 1);
    });
}

#[test]
fn a_rule_that_is_newer_than_the_branch_applies() {
    on_both(NO_TODO, |world| {
        let job = world.job();
        world.commit_to("main", &[(".patchgate.yml", APPROVED)]);
        job.run().exits(1).prints("approved");
    });
}

#[test]
fn another_head_named_by_flag_gets_neither_the_approvals_nor_the_status() {
    on_both(APPROVED, |world| {
        world.approve("writer");
        world.job().args(&["--head", "main"]).run().exits(2);
        assert!(world.requests().iter().all(|request| request.method == "GET"));
    });
}

#[test]
fn a_run_that_our_own_comment_started_does_not_edit_it() {
    let world = World::new(Host::GitHub, APPROVED);
    world.job().run().exits(1);
    let ours = world.comment();
    for (body, is_edited) in [(ours.as_str(), false), ("patchgate check", true)] {
        let event = json!({"issue": {"number": 7, "pull_request": {}}, "comment": {"body": body}});
        Job::at(&world, &world.id("main")).event("issue_comment", event).run().exits(1);
        assert_eq!(world.comment() != ours, is_edited);
    }
}

#[test]
fn a_dispatched_run_decides_on_the_pull_request_that_it_names() {
    let world = World::new(Host::GitHub, APPROVED);
    let dispatch = |number: &str| {
        Job::at(&world, &world.id("main")).event("workflow_dispatch", json!({"inputs": {"pull-request": number}})).run()
    };
    dispatch("7").exits(1);
    assert_eq!(world.status(), "pending");
    dispatch("seven").exits(2).logs("the input `pull-request`");
}

#[test]
fn a_broken_event_is_bad_input() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.job().event("pull_request", json!({})).run().exits(2).logs("event.json");
}
