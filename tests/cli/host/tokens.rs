//! Tokens that may do little, and none at all.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::mock::{READ_ONLY_TOKEN, TEAMS_TOKEN};
use super::*;

#[test]
fn without_write_access_the_log_and_the_summary_carry_the_result() {
    for (token, warning) in [(READ_ONLY_TOKEN, "`statuses: write`"), ("", "GITHUB_TOKEN is not set")] {
        let world = World::new(Host::GitHub, NO_TODO);
        world.mock.state().public = true;
        world.edit(|pull| pull.fork = true);
        world.job().token(token).run().exits(0);
        world.push(&[("a,b.py", &"# TODO 100%\n".repeat(30))]);
        let job = world.job().token(token);
        let run = job.run().exits(1).logs(warning);
        let commands: Vec<_> = run.stdout.lines().filter(|line| line.starts_with("::")).collect();
        assert_eq!(commands.len(), 10);
        assert_eq!(commands[0], "::error file=a%2Cb.py,line=1,title=no-todo::Left to do: # TODO 100%25");
        assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
        assert_has(&job.read("summary"), "patchgate blocked");
        assert_eq!(job.output("verdict"), "blocked");
    }
}

#[test]
fn a_forks_wait_is_not_held_by_a_status_that_it_could_not_set() {
    let world = World::new(Host::GitHub, APPROVED);
    let job = world.job().token(READ_ONLY_TOKEN);
    job.run().exits(1);
    assert_eq!(job.output("held"), "false");
    world.approve("writer");
    job.run().exits(0);
}

#[test]
fn log_annotations_leave_json_whole() {
    let world = World::new(Host::GitHub, NO_TODO);
    world.push(&[("plan.py", "# TODO\n")]);
    let run =
        world.job().token(READ_ONLY_TOKEN).args(&["--format", "json"]).run().exits(1).logs("::error file=plan.py");
    assert_eq!(run.json()["verdict"], "blocked");
}

#[test]
fn the_job_token_gives_the_code_quality_report_and_the_same_status() {
    let world = World::new(Host::GitLab, NO_TODO);
    world.push(&[("plan.py", "# TODO\n")]);
    let job = world.job().token("");
    job.run().exits(1).logs("`api` scope in PATCHGATE_TOKEN");
    assert_eq!(job.code_quality()[0]["check_name"], "patchgate/no-todo");
    assert!(world.requests().iter().all(|request| request.status == 200));
}

#[test]
fn what_a_token_cannot_read_is_unknown_and_names_the_permission() {
    let world = World::new(Host::GitLab, APPROVED);
    world.approve("writer");
    world.job().token("").run().exits(2).prints("read_api");

    let world = World::new(Host::GitHub, APPROVED);
    world.fail("GET /reviews", 1, refusal(403, "Resource not accessible by integration", &[]));
    world.job().run().exits(2).prints("pull-requests: read");

    on_both(&requiring("approvals.by('@acme/dba')"), |world| {
        world.approve("dba");
        world.job().run().exits(2).prints(world.pick("members: read", "one of the group's members"));
        world.job().set(&[("PATCHGATE_TEAMS_TOKEN", TEAMS_TOKEN)]).run().exits(0);
    });
}

#[test]
fn an_expired_token_is_not_taken_for_a_missing_permission() {
    on_both(TESTS_PASS, |world| {
        let job = world.job().token("mock-expired-token").junit(RED);
        // actions/checkout leaves its own token behind, which still fetches.
        let login = BASE64_STANDARD.encode(format!("x-access-token:{READ_ONLY_TOKEN}"));
        job.git(&[
            "config",
            &format!("http.{}/.extraheader", world.mock.url),
            &format!("AUTHORIZATION: basic {login}"),
        ]);
        let run = job.run().exits(1).logs("401");
        assert_lacks(&run.stderr, "fork");
    });
}

#[test]
fn a_token_that_a_test_prints_reaches_no_log_report_or_comment() {
    on_both(NO_TODO, |world| {
        let token = world.pick(mock::GITHUB_TOKEN, mock::GITLAB_TOKEN);
        world.push(&[("plan.py", &format!("# TODO {token}\n"))]);
        let report = RED.replace("adds", token).replace("\"no\"", &format!("\"bad login {token}\""));
        for format in ["text", "json", "markdown", "html"] {
            let job = world.job().junit(&report).args(&["-v", "--sarif", "../out.sarif", "--format", format]);
            let run = job.run().exits(1).prints("TODO");
            let other = job.read(world.pick("summary", "checkout/gl-code-quality-report.json"));
            assert_lacks(&[run.stdout, run.stderr, job.read("out.sarif"), other].concat(), token);
        }
    });
}
