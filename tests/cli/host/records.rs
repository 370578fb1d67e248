//! The default branch's records, kept as the artifacts of its runs.

use std::fs;

use super::*;
use crate::support::Run;

const NO_NEW_FAILURE: &str = "version: 1\nrules:\n  - id: no-new-failure\n    require: tests.new_failures == 0\n";
const NONE_REMOVED: &str = "version: 1\nrules:\n  - id: none-removed\n    require: size(tests.removed) == 0\n";
const TWO_TESTS: &str = r#"<testsuite name="s"><testcase classname="shop" name="adds"/><testcase classname="shop" name="taxes"/></testsuite>"#;

const ONE_OF_TWO_FAILS: &str = r#"<testsuite name="s"><testcase classname="shop" name="adds"><failure message="no tax"/></testcase>
<testcase classname="shop" name="taxes"/></testsuite>"#;

/// The run of a push to `main` whose tests gave `report`, as the workflow would leave it.
pub fn record_main(world: &World, report: &str) -> mock::Run {
    let job = Job::for_push(world, "main", "").junit(report);
    Run::of(&mut job.patchgate(&["record"])).exits(0);
    let name = if world.host == Host::GitHub { job.output("artifact") } else { "test".into() };
    let file = job.checkout().join("patchgate.record");
    mock::Run {
        event: "push".into(),
        branch: "main".into(),
        commit: world.id("main"),
        name,
        file,
        ..Default::default()
    }
}

pub fn keep(world: &World, run: mock::Run) {
    world.mock.state().runs.push(run);
}

#[test]
fn a_pull_request_is_compared_with_the_record_of_its_base_and_not_a_later_one() {
    on_both(NO_NEW_FAILURE, |world| {
        world.job().junit(ONE_OF_TWO_FAILS).run().exits(1);
        keep(world, record_main(world, ONE_OF_TWO_FAILS));
        world.commit_to("main", &[("README.md", "A shop.\n")]);
        keep(world, record_main(world, GREEN));
        assert_eq!(world.job().junit(ONE_OF_TWO_FAILS).decision(0)["failures"][0]["origin"], "base");
    });
}

#[test]
fn another_job_lists_the_broken_tests_from_the_records_of_the_one_that_it_names() {
    on_both(NO_NEW_FAILURE, |world| {
        keep(world, record_main(world, ONE_OF_TWO_FAILS));
        let job =
            Job::for_push(world, "main", "").named("report").set(&[("PATCHGATE_ID", world.pick("ci/test", "test"))]);
        Run::of(&mut job.patchgate(&["tests"])).exits(0).prints("shop::adds");
    });
}

#[test]
fn only_a_push_to_the_default_branch_writes_one() {
    on_both(NO_NEW_FAILURE, |world| {
        let by_hand = Job::for_push(world, "main", "")
            .set(&[("GITHUB_EVENT_NAME", "workflow_dispatch"), ("CI_PIPELINE_SOURCE", "web")]);
        for job in [world.job(), Job::for_push(world, "feature", ""), by_hand] {
            let job = job.junit(ONE_OF_TWO_FAILS);
            Run::of(&mut job.patchgate(&["record"])).exits(2).logs("only a push to the default branch");
            assert!(!job.checkout().join("patchgate.record").exists());
        }
    });
}

#[test]
fn what_other_runs_keep_under_its_name_neither_counts_nor_hides_it() {
    on_both(NO_NEW_FAILURE, |world| {
        let (real, red) = (record_main(world, TWO_TESTS), record_main(world, ONE_OF_TWO_FAILS));
        let others = [
            mock::Run { event: world.pick("pull_request", "merge_request_event").into(), ..red.clone() },
            mock::Run { event: world.pick("issue_comment", "web").into(), ..red.clone() },
            mock::Run { branch: "feature".into(), ..red.clone() },
            mock::Run { is_tag: true, commit: world.pull().head, ..red.clone() },
            mock::Run { fork: true, ..red.clone() },
        ];
        others.iter().for_each(|run| keep(world, run.clone()));
        assert_eq!(world.job().junit(ONE_OF_TWO_FAILS).decision(1)["failures"][0]["origin"], "unknown");

        world.mock.state().runs.insert(0, real);
        (0..150).for_each(|_| keep(world, mock::Run { fork: true, ..red.clone() }));
        assert_eq!(world.job().junit(ONE_OF_TWO_FAILS).decision(1)["failures"][0]["origin"], "change");
    });
}

#[test]
fn a_forks_pull_request_finds_it_with_the_token_that_it_has() {
    on_both(NONE_REMOVED, |world| {
        keep(world, record_main(world, TWO_TESTS));
        world.edit(|pull| pull.fork = true);
        world.project.switch("main");
        let job = world.job().token(world.pick(mock::READ_ONLY_TOKEN, "")).set(&[("CI_PROJECT_PATH", "author/shop")]);
        job.junit(GREEN).run().exits(1).prints("taxes");
    });
}

#[test]
fn a_merge_queue_finds_it() {
    let world = World::new(Host::GitHub, NONE_REMOVED);
    keep(&world, record_main(&world, TWO_TESTS));
    let (commit, event) = merge_queue::enqueue(&world, false);
    Job::at(&world, &commit).event("merge_group", event).junit(GREEN).run().exits(1).prints("taxes");
}

#[test]
fn one_that_is_missing_expired_damaged_or_out_of_reach_is_unknown_and_says_why() {
    on_both(NONE_REMOVED, |world| {
        let real = record_main(world, TWO_TESTS);
        let check = || world.job().junit(GREEN);
        keep(world, mock::Run { expired: true, ..real.clone() });
        check().run().exits(2).prints("on pushes to main");
        keep(world, real.clone());
        check().named("another job").run().exits(2).prints("another job` on pushes to main");
        world.fail(world.pick("GET /artifacts", "GET /pipelines"), 1, refusal(403, "Forbidden", &[]));
        check().run().exits(2).prints(world.pick("actions: read", "read_api"));
        fs::write(&real.file, "no record").unwrap();
        check().run().exits(2).prints("cannot be used");
    });
}

#[test]
fn a_damaged_archive_does_not_stop_the_next_push_from_recording() {
    let world = World::new(Host::GitHub, NONE_REMOVED);
    keep(&world, mock::Run { is_cut_short: true, ..record_main(&world, TWO_TESTS) });
    world.job().junit(GREEN).run().exits(2).prints("cannot be used");
    world.rebase_over(&[("README.md", "A shop.\n")]);
    keep(&world, record_main(&world, TWO_TESTS));
    world.job().junit(GREEN).run().exits(1).prints("taxes");
}

#[test]
fn two_pushes_at_once_each_keep_their_own() {
    on_both(NONE_REMOVED, |world| {
        let first = record_main(world, TWO_TESTS);
        let on_first = world.job().junit(GREEN);
        world.rebase_over(&[("README.md", "A shop.\n")]);
        keep(world, record_main(world, GREEN));
        keep(world, first);
        on_first.run().exits(1).prints("taxes");
        world.job().junit(GREEN).run().exits(0);
    });
}
