//! GitHub's merge queue, with pull request 6 ahead of 7.

use super::mock::Pull;
use super::*;

const POLICY: &str = "version: 1\nrules:\n  - id: tests-pass\n    require: tests.failed == 0\n  - id: small\n    \
                      require: size(change.files) == 1\n  - id: approved\n    require: approvals.count >= 1\n";

/// Gives the queue's commit and the event.
pub fn enqueue(world: &World, squashed: bool) -> (String, Value) {
    let (main, git) = (world.id("main"), |args: &[&str]| world.project.git(args));
    git(&["branch", "ahead", "main"]);
    let head = world.commit_to("ahead", &[("src/ahead.py", "ahead = True\n")]);
    let ahead =
        Pull { number: 6, branch: "ahead".into(), head: head.clone(), base_sha: main.clone(), ..Pull::default() };
    world.mock.state().pulls.push(ahead);
    let (mut tip, mut event) = (main, Value::Null);
    for (number, head) in [(6, head), (7, world.pull().head)] {
        let mut commit = world.merge(&tip, &head, &format!("Merge pull request #{number} from acme/branch"));
        if squashed {
            commit = git(&["commit-tree", "-p", &tip, "-m", "Change the shop", &format!("{commit}^{{tree}}")]);
        }
        let branch = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{tip}");
        git(&["update-ref", &branch, &commit]);
        event = json!({"merge_group": {"head_sha": commit, "base_sha": tip, "head_ref": branch}});
        tip = commit;
    }
    (tip, event)
}

#[test]
fn each_pull_request_is_judged_on_its_own_diff_and_approvals_with_the_queues_tests() {
    for squashed in [false, true] {
        let world = World::new(Host::GitHub, POLICY);
        world.approve("writer");
        let risk = world.job().junit(GREEN).decision(0)["risk"].take();
        let (commit, event) = enqueue(&world, squashed);
        let queued = |report| Job::at(&world, &commit).event("merge_group", event.clone()).junit(report);

        queued(GREEN).run().exits(1).prints("main..ahead (#6)");
        assert_eq!(world.status_of(&commit), "failure", "nobody can approve a queue's commit");
        world.mock.state().pulls[1].reviews.push(Review::default());
        let decisions = queued(GREEN).args(&["--format", "json"]).run().exits(0).stdout;
        assert_eq!(world.status_of(&commit), "success");
        assert_eq!(serde_json::from_str::<Value>(decisions.lines().nth(1).unwrap()).unwrap()["risk"], risk);

        queued(RED).run().exits(1);
        assert_eq!([world.status_of(&commit), world.status()], ["failure", "success"]);
        assert_has(&world.comment(), "in the merge queue");
    }
}

#[test]
fn untested_lines_ahead_in_the_queue_are_not_this_pull_requests() {
    let world = World::new(Host::GitHub, "version: 1\nrules:\n  - id: covered\n    require: coverage.patch >= 80\n");
    let own = world.project.git(&["diff", "--name-only", "main", &world.pull().head]);
    let (commit, event) = enqueue(&world, false);
    let job = Job::at(&world, &commit).event("merge_group", event).junit(GREEN);
    let lcov = format!("SF:src/ahead.py\nDA:1,0\nend_of_record\nSF:{own}\nDA:1,1\nDA:2,1\nend_of_record\n");
    std::fs::write(job.checkout().join("lcov.info"), lcov).unwrap();
    let decisions = job.args(&["--format", "json"]).run().exits(1).stdout;
    let patch = |line| serde_json::from_str::<Value>(line).unwrap()["coverage"]["patch"].take();
    assert_eq!(decisions.lines().map(patch).collect::<Vec<_>>(), [0.0, 100.0]);
}
