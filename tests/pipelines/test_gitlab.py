"""The component, as `init` sets it up, run under gitlab-ci-local."""

import hashlib
import json
from pathlib import Path

from front import Front
from world import BINARY, FAULTY_LINE, REMOVES_A_TEST, Ran, World

# Checking the schema takes it seconds each time, and test_lint.py does that.
RUNNER = (
    "gitlab-ci-local --force-shell-executor --shell-isolation --no-color --no-artifacts-to-source"
    " --no-json-schema-validation"
)
PUSH_TO_MAIN = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"}
MERGE_REQUEST = {
    "CI_PIPELINE_SOURCE": "merge_request_event",
    "CI_MERGE_REQUEST_IID": "7",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "feature",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
}


def set_up(world: World, **inputs: str) -> None:
    world.run(BINARY, "init", "--host", "gitlab").exits(0)
    set_inputs(world, **inputs)


def set_inputs(world: World, **inputs: str) -> None:
    pipeline = (world.project / ".gitlab-ci.yml").read_text()
    lines = "\n      ".join(f"{name.replace('_', '-')}: {json.dumps(value)}" for name, value in inputs.items())
    world.to_main({".gitlab-ci.yml": pipeline.replace("repository: https://github.com/OWNER/patchgate", lines)})


def checkout(world: World) -> Path:
    return world.checkout(world.head, f"{world.url}/acme/shop.git")


def run(world: World, folder: Path, *jobs: str, token: str = "mock-gitlab-token", on_main: bool = False) -> Ran:
    variables = {
        "GITLAB_CI": "true",
        "CI_API_V4_URL": f"{world.url}/api/v4",
        "CI_PROJECT_ID": "1",
        "CI_PROJECT_PATH": "acme/shop",
        "CI_PROJECT_URL": f"{world.url}/acme/shop",
        # For a job with an image, gitlab-ci-local names the container's folder, even in a shell.
        "CI_PROJECT_DIR": f"{folder}/.gitlab-ci-local/builds/$CI_JOB_NAME",
        "CI_DEFAULT_BRANCH": "main",
        **(PUSH_TO_MAIN if on_main else MERGE_REQUEST),
        "CI_JOB_TOKEN": "mock-job-token",
        "PATCHGATE_TOKEN": token,
    }
    options = [f"--variable={name}={value}" for name, value in variables.items()]
    return world.run(*RUNNER.split(), *jobs, f"--ignore-predefined-vars={','.join(variables)}", *options, cwd=folder)


def test_failed_tests_get_a_note_a_thread_and_a_report(world: World) -> None:
    set_up(world, binary=str(BINARY))
    world.push(passing=False)
    folder = checkout(world)
    run(world, folder).exits(1)
    (note,) = world.comments()
    assert "shop.py" in note
    thread = next(comment["position"] for comment in world.state("pulls/0/comments") if comment["position"])
    assert (thread["new_path"], thread["new_line"]) == FAULTY_LINE
    (report,) = folder.glob(".gitlab-ci-local/builds/patchgate/gl-code-quality-report.json")
    place = json.loads(report.read_text())[0]["location"]
    assert (place["path"], place["lines"]["begin"]) == FAULTY_LINE


def test_push_approve_retry_green_with_a_checked_release(world: World, front: Front) -> None:
    release = front.releases / f"v{world.version()}"
    world.release(world.small_source(), release)
    checksum = hashlib.sha256((release / "SHA256SUMS").read_bytes()).hexdigest()
    set_up(world, repository=f"{front.url}/OWNER/patchgate", checksum=checksum)
    world.push(passing=True)
    folder = checkout(world)
    run(world, folder).exits(1).logs("the released program runs")
    assert "Retry this job" in world.comments()[0]

    world.approve()
    assert "test session starts" not in run(world, folder, "patchgate").exits(0).log
    (note,) = world.comments()
    assert "Retry this job" not in note

    with next(release.glob("*.tar.gz")).open("ab") as archive:
        archive.write(b"\0")
    ran = run(world, folder, "patchgate").exits(1).logs("of the release has the checksum")
    assert "the released program runs" not in ran.log


def test_a_push_is_recorded_and_a_merge_request_is_compared_with_it(world: World) -> None:
    world.start_from_red_main("gitlab")
    set_inputs(world, binary=str(BINARY))
    folder = world.checkout(world.base, f"{world.url}/acme/shop.git")
    run(world, folder, on_main=True).exits(1)
    (record,) = folder.glob(".gitlab-ci-local/artifacts/patchgate/patchgate.record")
    pipeline = {"event": "push", "branch": "main", "commit": world.base, "name": "patchgate", "file": str(record)}
    world.state("runs", "POST", pipeline)

    world.push(passing=True, files=REMOVES_A_TEST)
    world.approve()
    folder = checkout(world)
    run(world, folder).exits(0).logs("The gate decides")
    world.assert_compared_with_red_main()
    assert not list(folder.glob(".gitlab-ci-local/artifacts/*/patchgate.record"))


def test_a_test_job_that_leaves_no_run_fails_by_itself(world: World) -> None:
    set_up(world, binary=str(BINARY))
    pipeline = (world.project / ".gitlab-ci.yml").read_text()
    world.to_main(
        {".gitlab-ci.yml": pipeline + "    - patchgate collect --no-such-flag -- pytest || leave_to_patchgate\n"}
    )
    world.push(passing=False)
    assert run(world, checkout(world), "test").exits(1).log.count("The gate decides") == 1


def test_a_build_from_source_is_shared_through_no_cache(world: World) -> None:
    source = world.small_source()
    for command in ("init", "add --all", "commit --message=Release", f"tag v{world.version()}"):
        world.git(*command.split(), cwd=source)
    set_up(world, repository=f"file://{source}", arguments="--advisory --id from-source")
    world.push(passing=True)
    folder = checkout(world)
    ran = run(world, folder, token="").exits(0).logs("would").logs("nothing was posted")
    assert ran.log.count("Compiling patchgate") == 2
    assert not list(folder.glob(".gitlab-ci-local/cache/*"))
