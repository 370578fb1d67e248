"""The example workflows and those of `init`, run under act."""

import hashlib
import re

import pytest
from front import Front
from github import MAIN, PULL, READ_TOKEN, WRITE_TOKEN, GitHub
from stand_ins import scope
from world import BINARY, FAULTY_LINE, POLICY, REMOVES_A_TEST, ROOT, World, example, write

TESTS_RAN = "test session starts"
GATE_ONLY = """on: [pull_request, push]
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/patchgate@vVERSION
        id: gate
        with: {INPUTS}
      - run: echo "verdict ${{ steps.gate.outputs.verdict }} on ${{ steps.gate.outputs.pull-request }}"
"""


def add_gate_only(world: World, github: GitHub, inputs: str = "") -> None:
    world.to_main({".patchgate.yml": "version: 1\nrules: []\n"})
    github.add("gate.yml", GATE_ONLY.replace("VERSION", world.version()).replace("INPUTS", inputs))


def test_one_job_points_at_the_fault_and_passes_in_the_queue(world: World, github: GitHub) -> None:
    github.add("ci.yml", example("one-job.yml"))
    world.push(passing=False)
    github.fire("ci.yml", "pull_request", "opened").exits(1)
    assert (github.status(), github.first_annotation()) == ("failure", FAULTY_LINE)
    (comment,) = world.comments()
    assert "shop.py" in comment

    github.add("ci.yml", example("merge-queue.yml"))
    world.push(passing=True)
    world.approve()
    github.fire("ci.yml", "merge_group", "checks_requested").exits(0)
    assert github.status(world.merge) == "success"


def test_push_approve_green_without_running_the_tests_again(world: World, github: GitHub) -> None:
    world.run(BINARY, "init", "--host", "github").exits(0)
    world.to_main({})
    world.push(passing=True)
    github.fire("patchgate.yml", "pull_request", "opened").exits(0).logs(TESTS_RAN).logs("holds the merge")
    assert github.status() == "pending"

    world.approve()
    assert TESTS_RAN not in github.fire("patchgate.yml", "pull_request_review", "submitted").exits(0).log
    assert github.status() == "success"
    assert len(world.comments()) == 1

    world.state("pulls/0/reviews/0/state", "PUT", "DISMISSED")
    github.fire("patchgate.yml", "pull_request_review", "dismissed").exits(0)
    assert github.status() == "pending"


def test_an_approval_does_not_pass_failed_tests_but_a_waiver_does(world: World, github: GitHub) -> None:
    world.to_main({".patchgate.yml": POLICY.replace("== 0", "== 0, waivable-by: [maintain]")})
    github.add("ci.yml", example("approvals.yml"))
    forged = {"patchgate-reports/junit.xml": "<testsuite><testcase name='forged'/></testsuite>"}
    world.push(passing=False, files=forged)
    github.fire("ci.yml", "pull_request", "opened").exits(1)
    world.approve()
    github.fire("ci.yml", "pull_request_review", "submitted").exits(1)
    assert (github.status(), github.first_annotation()) == ("failure", FAULTY_LINE)

    waiver = {"user": "maintainer", "body": f"patchgate waive tests-pass {world.head}: the test is outdated"}
    world.state("pulls/0/comments", "POST", waiver)
    assert TESTS_RAN not in github.fire("ci.yml", "issue_comment", "created").exits(0).log
    assert github.status() == "success"


def test_a_fork_gets_its_verdict_from_a_job_that_runs_none_of_its_code(
    world: World, github: GitHub, front: Front
) -> None:
    world.run(BINARY, "init", "--host", "github", "--forks").exits(0)
    world.to_main({})
    world.state("pulls/0/fork", "PUT", True)
    trace = world.folder / "the-fork-ran"
    world.push(
        passing=True,
        files={"conftest.py": f"open('{trace}', 'w').close()\n", ".patchgate.yml": "version: 1\nrules: []\n"},
    )
    github.fire("patchgate-tests.yml", "pull_request", "opened", token=READ_TOKEN).exits(0)
    trace.unlink()
    assert github.status() is None

    github.fire("patchgate-gate.yml", "workflow_run", "completed", after=front.runs[-1]).exits(0)
    assert github.status() == "pending"
    world.approve()
    github.fire("patchgate-review.yml", "pull_request_review", "submitted", token=READ_TOKEN).exits(0)
    github.fire("patchgate-gate.yml", "workflow_run", "completed", after=front.runs[-1]).exits(0)
    assert github.status() == "success"

    # The sweep's dispatch stands in for a relay that never ran.
    world.state("pulls/0/reviews/0/state", "PUT", "DISMISSED")
    github.fire("patchgate-gate.yml", "workflow_dispatch").exits(0).logs("tests: 2 passed")
    assert github.status() == "pending"

    # Reports that cannot be read must not leave the earlier verdict standing.
    world.approve()
    front.may_read_actions = False
    github.fire("patchgate-gate.yml", "workflow_dispatch").exits(1).logs("downloads the reports")
    assert github.status() == "error"
    assert not trace.exists()
    assert not (front.store / "caches").exists()


@pytest.mark.parametrize("forks", [False, True])
def test_a_push_is_recorded_and_a_pull_request_is_compared_with_it(
    world: World, github: GitHub, front: Front, forks: bool
) -> None:
    world.start_from_red_main("github", *(["--forks"] if forks else []))
    tests = "patchgate-tests.yml" if forks else "patchgate.yml"
    github.fire(tests, "push").exits(1)
    assert len(front.artifact_folders(name="patchgate-record-*")) == 1

    world.push(passing=True, files=REMOVES_A_TEST, main_moves=False)
    world.approve()
    github.fire(tests, "pull_request", "opened", token=READ_TOKEN if forks else WRITE_TOKEN).exits(0)
    if forks:
        github.fire("patchgate-gate.yml", "workflow_run", "completed", after=front.runs[-1]).exits(0)
    assert github.status() == "success"
    world.assert_compared_with_red_main()
    assert len(front.artifact_folders(name="patchgate-record-*")) == 1


def test_a_gate_that_dies_leaves_no_green_status(world: World, github: GitHub) -> None:
    workflow = example("approvals.yml")
    dies_early = workflow.replace(
        "      - uses: OWNER/patchgate/actions/download",
        "      - run: exit 1\n      - uses: OWNER/patchgate/actions/download",
    )
    github.add("early.yml", dies_early)
    add_gate_only(world, github, "binary: no-such-program")
    world.push(passing=True)
    world.state("pulls/0/comments", "POST", {"body": "patchgate check"})
    for name, event in (("early.yml", "issue_comment"), ("gate.yml", "pull_request")):
        world.state("statuses", "POST", {"sha": world.head, "context": "patchgate/verdict", "state": "success"})
        github.fire(name, event, "created").exits(1)
        assert github.status() == "error", name


def test_the_gates_own_comment_starts_no_job(world: World, github: GitHub) -> None:
    github.add("ci.yml", example("approvals.yml"))
    world.push(passing=True)
    world.state("pulls/0/comments", "POST", {"body": "<!-- patchgate:comment -->\n### patchgate passed"})
    assert "Job" not in github.fire("ci.yml", "issue_comment", "created").exits(0).log
    assert world.state("requests") == []


def test_the_split_set_ups_decide_in_the_queue(world: World, github: GitHub, front: Front) -> None:
    github.add("ci.yml", example("approvals.yml"))
    for name in ("patchgate-tests.yml", "patchgate-gate.yml"):
        github.add(name, example(f"forks/{name}"))
    world.push(passing=True)
    world.approve()
    github.fire("ci.yml", "merge_group", "checks_requested").exits(0).logs("tests: 2 passed")
    assert (github.status(world.merge), github.status()) == ("success", None)

    world.push(passing=False)
    github.fire("patchgate-tests.yml", "merge_group", "checks_requested", token=READ_TOKEN).exits(0)
    github.fire("patchgate-gate.yml", "workflow_run", "completed", after=front.runs[-1]).exits(1).logs("1 of 2 failed")
    assert github.status(world.merge) == "failure"


def test_the_last_job_sees_every_shard_and_the_other_jobs(world: World, github: GitHub, front: Front) -> None:
    rule = '  - {id: jobs-pass, require: \'facts.jobs.all(job, job.result in ["success", "skipped"])\'}\n'
    world.to_main({".patchgate.yml": POLICY + rule})
    github.add("ci.yml", example("shards.yml").replace("pipx run ruff check", "echo lint"))
    world.push(passing=True)
    world.approve()
    github.fire("ci.yml", "pull_request", "opened", jobs={"lint": "failure"}).exits(1).logs("jobs-pass")
    assert github.status() == "failure"

    front.runs[0].jobs = {"lint": "success", "gate": "failure"}
    github.fire("ci.yml", "pull_request", "labeled").exits(0).logs("tests: 2 passed")
    assert github.status() == "success"

    lost = next(front.store.glob("artifacts/1/*/*/*2of2*")).parent
    lost.rename(lost.with_name("lost"))
    github.fire("ci.yml", "pull_request_review", "submitted").exits(1).logs("shard 2/2")
    assert github.status() == "error"


def test_the_six_lines_of_the_docs_give_a_verdict_with_a_read_only_token(world: World, github: GitHub) -> None:
    lines = (ROOT / "docs/github.md").read_text().split("```yaml\n")[1].split("```")[0]
    lines = re.sub("#.*", "- uses: actions/checkout@v7", lines)
    github.add("ci.yml", f"on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n{lines}")
    world.push(passing=False)
    github.fire("ci.yml", "pull_request", "opened", token=READ_TOKEN).exits(1).logs("file=shop.py,line=4")
    assert (github.status(), world.comments()) == (None, [])


def test_a_release_is_used_only_if_its_checksums_fit(world: World, github: GitHub, front: Front) -> None:
    release = front.releases / f"v{world.version()}"
    world.release(github.source, release)
    github.binary = ""
    add_gate_only(world, github, f"checksum: '{hashlib.sha256((release / 'SHA256SUMS').read_bytes()).hexdigest()}'")
    world.push(passing=True)
    github.fire("gate.yml", "pull_request", "opened").exits(0).logs("the released program runs").logs(
        "verdict pass on 7"
    )

    with next(release.glob("*.tar.gz")).open("ab") as archive:
        archive.write(b"\0")
    ran = github.fire("gate.yml", "pull_request", "opened").exits(1).logs("of the release has the checksum")
    assert "the released program runs" not in ran.log and "Compiling" not in ran.log


def test_only_the_default_branch_writes_the_caches_that_a_gate_reads(
    world: World, github: GitHub, front: Front
) -> None:
    github.binary = ""
    add_gate_only(world, github)
    # On a push this rule has no approvals to count, and must not turn the default branch red.
    world.to_main({".patchgate.yml": "version: 1\nrules: [{id: reviewed, require: approvals.count >= 1}]\n"})
    world.push(passing=True)
    world.approve()
    github.fire("gate.yml", "push").exits(0).logs("Compiling patchgate")
    binary_key, model_key = front.cache_keys(MAIN)

    ran = github.fire("gate.yml", "pull_request", "opened").exits(0)
    assert "Compiling" not in ran.logs(f"restored {binary_key} of {MAIN}").logs(f"restored {model_key} of {MAIN}").log
    assert front.cache_keys(PULL) == []

    write(scope(front.store, PULL), {binary_key: "planted by the pull request"})
    ran = github.fire("gate.yml", "pull_request", "synchronize").exits(0).logs("no cache is used")
    assert "restored patchgate" not in ran.logs("Compiling patchgate").log
