"""The actions' scripts alone, on the cases that would take too long under act."""

import json
import shutil
from pathlib import Path

import pytest
from front import Front, Run
from stand_ins import scope
from world import BINARY, ROOT, Ran, World, write

SHA = "a" * 40


class Step:
    """One step of a job, with the runner's variables."""

    def __init__(self, world: World, front: Front) -> None:
        self.world, self.source, self.temp = world, ROOT, world.new_folder("temp")
        self.outputs: dict[str, str] = {}
        self.variables = {
            "RUNNER_TEMP": str(self.temp),
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": world.run("uname", "-m").log.strip().replace("x86_64", "X64").replace("aarch64", "ARM64"),
            "GITHUB_API_URL": front.url,
            "GITHUB_GRAPHQL_URL": f"{front.url}/graphql",
            "GITHUB_SERVER_URL": front.url,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_WORKFLOW_REF": "acme/shop/.github/workflows/ci.yml@refs/pull/7/merge",
            "GITHUB_EVENT_NAME": "pull_request_review",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REF": "refs/pull/7/merge",
            "GITHUB_JOB": "gate",
            "GITHUB_RUN_ID": "99",
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_ENV": str(self.temp / "output"),
            "DEFAULT_BRANCH": "main",
            "ACTION_REPOSITORY": "OWNER/patchgate",
            "INPUT_TOKEN": "mock-github-token",
            **dict.fromkeys(("INPUT_WORKFLOW", "INPUT_CHECKSUM", "INPUT_PATH", "INPUT_LEGS"), ""),
        }
        write(self.temp, {"event.json": json.dumps({"pull_request": {"head": {"sha": SHA}}})})

    def run(self, script: str, **variables: str) -> Ran:
        write(self.temp, {"output": ""})
        ran = self.world.run(self.source / f"actions/scripts/{script}.sh", env=self.variables | variables)
        self.outputs = dict(line.split("=", 1) for line in (self.temp / "output").read_text().splitlines())
        return ran


@pytest.fixture
def step(world: World, front: Front) -> Step:
    return Step(world, front)


def upload(front: Front, run: Run, *names: str) -> None:
    """Each is JOB.LEG.LEGS.ATTEMPT, or a whole name."""
    for name in names:
        number = len(list(front.store.glob("artifacts/*/*"))) + 1
        name = name if name.startswith("patchgate") else f"patchgate-reports.{name}.{SHA}.whole.{number}"
        (front.store / f"artifacts/{run.id}/{number}" / name).mkdir(parents=True)


def ended_run(front: Front, *names: str) -> Run:
    run = front.start_run("ci.yml", "pull_request", SHA)
    run.status = "completed"
    upload(front, run, *names)
    return run


@pytest.mark.parametrize(
    ("names", "chosen", "gaps"),
    [
        (["test.0.2.1", "test.1.2.1", "test.1.2.2"], "1,3", ""),
        (["test.0.3.1", "lint.0.1.1"], "2,1", "2 of 3 jobs named test"),
        (["test.0.1.1", "test.0.1.1"], "1,2", ""),
        (["test.0.1.1", "test.0.1.1", "test.0.1.2"], "3", "job test"),
        ([f"patchgate-reports.test.0.1.1.{SHA}.partial.1"], "1", "job test"),
        (
            ["a.0.1.1", f"patchgate-reports.b.0.1.1.{'b' * 40}.whole.1"],
            "1,2",
            "the jobs, which tested different commits,",
        ),
        (["test.0.1.1", f"patchgate-reports.test.0.1.2.{SHA}.whole.1\nBASH_ENV=x", 'a"b.0.1.1'], "1", ""),
    ],
)
def test_the_last_attempt_of_every_leg_counts(
    step: Step, front: Front, names: list[str], chosen: str, gaps: str
) -> None:
    ended_run(front, *names)
    step.run("find-reports").exits(0)
    assert step.outputs == {"run": "1", "artifacts": chosen, "gaps": gaps, "PATCHGATE_TESTED": SHA}


@pytest.mark.parametrize(("fact", "value", "gap"), [("expired", True, "expired"), ("size_in_bytes", 3 << 30, "4 GiB")])
def test_what_cannot_be_downloaded_is_named(step: Step, front: Front, fact: str, value: int, gap: str) -> None:
    ended_run(front, "test.0.2.1", "test.1.2.1")
    front.artifact_facts[fact] = value
    step.run("find-reports").exits(0)
    assert (step.outputs["artifacts"], gap in step.outputs["gaps"]) == ("", True)


def test_reports_are_found_past_later_runs_and_the_first_page(step: Step, front: Front) -> None:
    ended_run(front, *(f"test.{leg}.120.1" for leg in range(120)))
    ended_run(front, "patchgate-judging.1")
    step.run("find-reports").exits(0)
    assert (step.outputs["run"], step.outputs["artifacts"].count(","), step.outputs["gaps"]) == ("1", 119, "")


def test_a_run_with_more_artifacts_than_can_be_downloaded_is_named(step: Step, front: Front) -> None:
    run = ended_run(front, "test.0.1.1")
    for number in range(2, 1002):
        (front.store / f"artifacts/{run.id}/{number}/other").mkdir(parents=True)
    step.run("find-reports").exits(0)
    assert "over 1,000 artifacts" in step.outputs["gaps"]


def test_the_gates_own_results_are_not_among_the_jobs(step: Step, world: World, front: Front) -> None:
    run = ended_run(front, "test.0.1.1")
    run.jobs = {"patchgate (linux)": "failure", "gate": "failure", "no-verdict": "skipped"}
    world.state("check_runs", "POST", {"name": "patchgate (ci/gate)", "head_sha": SHA, "conclusion": "neutral"})
    step.run("find-reports").exits(0)
    assert json.loads((step.temp / "patchgate/jobs.json").read_text()) == [
        {"name": "patchgate (linux)", "result": "failure"}
    ]


def test_a_job_that_died_before_it_could_upload_is_named(step: Step, front: Front) -> None:
    run = ended_run(front, "api.0.1.1")
    run.jobs = {"api": "success", "lint": "failure", 'web "1"': "failure"}
    run.lost = ['web "1"']
    step.run("find-reports").exits(0)
    assert step.outputs["gaps"] == "job web ?1?"


def test_the_sweep_starts_the_gate_for_what_it_has_not_seen(step: Step, front: Front) -> None:
    def pull(number: int, decided: str | None, review: str | None = None, event: str | None = None) -> object:
        def at(time: str | None) -> str | None:
            return time and f"2027-01-04T{time}:00Z"

        status = decided and {"context": {"createdAt": at(decided)}}
        return {
            "number": number,
            "lastEditedAt": None,
            "commits": {"nodes": [{"commit": {"status": status}}]},
            "reviews": {"nodes": [{"submittedAt": at(review), "lastEditedAt": None}]},
            "timelineItems": {"nodes": [{"createdAt": at(event)}] if event else []},
        }

    front.open_pulls = [
        pull(1, decided="12:00", review="12:10"),
        pull(2, decided="12:00", review="11:00", event="12:10"),
        pull(3, decided="12:00", event="11:59"),
        pull(4, decided="12:00", review="11:00", event="11:30"),
        pull(5, decided="12:00"),
        pull(6, decided=None, review="12:10"),
    ]
    step.run("sweep", INPUT_WORKFLOW="gate.yml", GITHUB_REF_NAME="main").exits(0)
    assert front.dispatches == [("gate.yml", {"ref": "main", "inputs": {"pull-request": number}}) for number in "123"]


def test_an_early_approval_is_left_to_the_gate_that_is_yet_to_start(step: Step, world: World, front: Front) -> None:
    run = front.start_run("ci.yml", "pull_request", SHA)
    for names in ([], ["test.0.1.1"]):
        upload(front, run, *names)
        step.run("find-reports").exits(0)
        assert step.outputs == {"wait": "true"}

    upload(front, run, "patchgate-judging.1")
    step.run("find-reports").exits(0)
    assert step.outputs["artifacts"] == "1"

    # While the tests run again, a green status is not left to stand.
    run.run_attempt = 2
    world.state("statuses", "POST", {"sha": SHA, "context": "patchgate/verdict", "state": "success"})
    step.run("find-reports").exits(0)
    assert step.outputs == {"gaps": "the tests"}


def collect(world: World, status: int, *flags: str, **variables: str) -> None:
    report = f"<testsuite><testcase name='a'>{'<failure/>' * status}</testcase></testsuite>"
    before = set(world.project.glob("patchgate-reports/*/"))
    command = (str(BINARY), "collect", *flags, "--", "sh", "-c", f"exit {status}")
    world.run(*command, env={"GITHUB_JOB": "test", **variables}).exits(status)
    (folder,) = set(world.project.glob("patchgate-reports/*/")) - before
    write(folder, {"junit.xml": report})


def test_a_retried_leg_does_not_hide_another_legs_failure(step: Step, world: World) -> None:
    collect(world, 1, RUNNER_NAME="one")
    collect(world, 0, RUNNER_NAME="two", GITHUB_RUN_ATTEMPT="2")
    step.run("finish-reports", HAS_FAILED="false", GAPS="").exits(0)
    assert '"failed":1' in world.run(BINARY, "reports", "--format", "json").log


def test_a_lost_job_makes_every_suite_unknown(step: Step, world: World) -> None:
    world.to_main({".patchgate.yml": "version: 1\nsuites: {api: {}}\nrules: [{id: a, require: tests.failed == 0}]\n"})
    collect(world, 0, "--suite", "api")
    world.run(BINARY, "check").exits(0)
    step.run("finish-reports", HAS_FAILED="false", GAPS="job web").exits(0)
    world.run(BINARY, "check").exits(2).logs("job web")


@pytest.mark.parametrize(
    ("job", "tests", "state"),
    [("success", 0, "whole"), ("failure", 1, "whole"), ("failure", 0, "partial"), ("cancelled", 1, "partial")],
)
def test_a_job_that_stopped_for_another_reason_is_partial(
    step: Step, world: World, job: str, tests: int, state: str
) -> None:
    collect(world, tests)
    step.run("name-reports", INPUT_NAME="test", LEG="2", INPUT_LEGS="3", JOB_STATUS=job).exits(0)
    assert step.outputs["name"].startswith(f"patchgate-reports.test.2.3.1.{world.base}.{state}.")


@pytest.mark.parametrize(
    ("job", "outcome", "tests", "state"),
    [
        ("success", "success", 0, "whole"),
        ("success", "failure", 1, "whole"),
        ("success", "failure", 0, "partial"),
        ("failure", "failure", 1, "partial"),
    ],
)
def test_a_step_that_may_fail_must_leave_its_run(
    step: Step, world: World, job: str, outcome: str, tests: int, state: str
) -> None:
    collect(world, tests)
    step.run("name-reports", INPUT_NAME="test", JOB_STATUS=job, INPUT_OUTCOME=outcome).exits(0)
    assert f".{state}." in step.outputs["name"]


def test_a_failed_job_with_green_reports_of_its_own_does_not_pass(step: Step, world: World) -> None:
    world.to_main({".patchgate.yml": "version: 1\nrules: [{id: a, require: tests.failed == 0}]\n"})
    write(world.project, {"junit.xml": "<testsuite><testcase name='a'/></testsuite>"})
    for job, status in (("success", 0), ("failure", 1)):
        step.run("name-reports", INPUT_NAME="test", INPUT_LEGS="1", INPUT_PATH="junit.xml", JOB_STATUS=job).exits(0)
        world.run(BINARY, "check").exits(status)


def test_a_release_must_be_of_the_actions_own_source(step: Step, world: World, front: Front) -> None:
    step.source = world.small_source()
    step.run("find-binary", INPUT_CHECKSUM="0" * 64).exits(2).logs("a checksum is given, but")
    release = front.releases / f"v{world.version()}"
    world.release(step.source, release)
    step.run("find-binary", INPUT_CHECKSUM="0" * 64).exits(2).logs("SHA256SUMS of the release has the checksum")
    step.run("find-binary", RUNNER_OS="macOS").exits(0).logs("apple-darwin.tar.gz")
    assert not Path(step.outputs["binary"]).exists()

    shutil.copytree(release, front.releases / "mirror")
    mirror = f"{front.url}/OWNER/patchgate/releases/download/mirror/"
    step.run("find-binary", ACTION_REPOSITORY="", INPUT_RELEASE_URL=mirror).exits(0)
    world.run(step.outputs.pop("binary"), "--version").exits(0).logs("the released program runs")
    assert step.outputs == {}

    write(step.source, {"src/later.rs": ""})
    step.run("find-binary").exits(0).logs("built from other source")
    assert "build-key" in step.outputs


@pytest.mark.parametrize(
    ("event", "ref", "may_look", "allowed"),
    [
        ("push", "refs/heads/main", False, {"restore", "save"}),
        ("workflow_run", "refs/heads/main", False, {"restore"}),
        ("pull_request_target", "refs/heads/main", False, {"restore"}),
        ("pull_request", "refs/heads/main", False, {"restore"}),
        ("pull_request", "refs/pull/7/merge", True, {"restore"}),
        ("pull_request", "refs/pull/7/merge", False, set()),
        ("push", "refs/tags/main", False, set()),
    ],
)
def test_who_may_use_the_cache(
    step: Step, front: Front, event: str, ref: str, may_look: bool, allowed: set[str]
) -> None:
    front.may_read_actions = may_look
    step.run("plan-cache", INPUT_CACHE="true", GITHUB_EVENT_NAME=event, GITHUB_REF=ref).exits(0)
    assert step.outputs.keys() - {"day"} == allowed


@pytest.mark.parametrize(
    ("keys", "restores"),
    [(["npm-patchgate-1"], True), (["PatchGate-model-1"], False), ([*map(str, range(101))], False)],
)
def test_a_pull_requests_own_entries_stop_the_restore(
    step: Step, front: Front, keys: list[str], restores: bool
) -> None:
    write(scope(front.store, "refs/pull/7/merge"), dict.fromkeys(keys, ""))
    step.run("plan-cache", INPUT_CACHE="true").exits(0)
    assert ("restore" in step.outputs) == restores


def test_inputs_stay_text(step: Step) -> None:
    write(step.temp, {"echo": "#!/bin/sh\nprintf '<%s>' \"$@\"\n"})
    (step.temp / "echo").chmod(0o755)
    empty = {f"INPUT_{name}": "" for name in ("COVERAGE", "POLICY", "FACTS", "OVERRIDE_BY", "ID", "SARIF")}
    inputs = empty | {"BINARY": str(step.temp / "echo"), "INPUT_JUNIT": " a b/*.xml\r\n\n$(id)\\ --help\n"}
    ran = step.run("check", **inputs, INPUT_POST="False", INPUT_ADVISORY="false").exits(0)
    assert ran.log.endswith("model><--junit=a b/*.xml><--junit=$(id)\\ --help><--no-post>")
    ran = step.run("check", **inputs, INPUT_POST="true", INPUT_ADVISORY="yes\n::stop-commands::x").exits(2)
    assert (
        ran.log
        == "::error title=patchgate::the input 'advisory' is 'yes%0A::stop-commands::x', but must be true or false\n"
    )
    step.run("find-binary", INPUT_BINARY="no/such").exits(2).logs("neither a program's path nor on the PATH")
