"""Runs a workflow under act, with the event that GitHub would send."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from front import Front, Run
from stand_ins import action_yml
from world import BINARY, ROOT, Ran, World, write

WRITE_TOKEN, READ_TOKEN = "mock-github-token", "mock-read-only-token"
MAIN, PULL = "refs/heads/main", "refs/pull/7/merge"
QUEUE = "refs/heads/gh-readonly-queue/main/pr-7-0"
STAND_INS = {
    "actions/cache": {"restore/action.yml": "restore", "save/action.yml": "save"},
    "actions/upload-artifact": {"action.yml": "upload"},
    "actions/download-artifact": {"action.yml": "download"},
    "actions/setup-python": {"action.yml": "nothing"},
}
NOISE = re.compile("⭐|✅|⚙|LocalRepositoryCache")
ACT = (
    "act --platform ubuntu-latest=-self-hosted --no-cache-server --cache-server-addr 127.0.0.1"
    " --artifact-server-addr 127.0.0.1 --container-daemon-socket - --action-offline-mode --use-gitignore=false"
)


class GitHub:
    def __init__(self, world: World, front: Front) -> None:
        self.world, self.front = world, front
        self.source = world.small_source()
        self.binary = str(BINARY)
        self.actions = {f"OWNER/patchgate@v{world.version()}": self.source}
        pins = "".join(
            path.read_text() for path in [*ROOT.glob("actions/*/*.yml"), *ROOT.glob("examples/workflows/*.yml")]
        )
        for name, files in STAND_INS.items():
            (pin,) = set(re.findall(rf"{name}[\w/]*@(\w+)", pins))
            self.actions[f"{name}@{pin}"] = world.new_folder("stand-in")
            write(self.actions[f"{name}@{pin}"], {file: action_yml(command) for file, command in files.items()})

    def add(self, workflow: str, text: str) -> None:
        self.world.to_main({f".github/workflows/{workflow}": text})

    def fire(
        self,
        workflow: str,
        event: str,
        action: str = "",
        *,
        after: Run | None = None,
        token: str = WRITE_TOKEN,
        jobs: Mapping[str, str] | None = None,
    ) -> Ran:
        """`after` is the run behind a `workflow_run`, and `jobs` what the API says of this run's jobs."""
        world, url = self.world, self.front.url
        ref, commit = {
            "pull_request": (PULL, world.merge),
            "pull_request_review": (PULL, world.merge),
            "merge_group": (QUEUE, world.merge),
        }.get(event, (MAIN, world.base))
        run = self.front.start_run(workflow, event, world.head if ref == PULL else commit)
        run.head_branch = "main" if ref == MAIN else "feature"
        run.jobs.update(jobs or {})
        payload = world.new_folder("event") / "event.json"
        payload.write_text(json.dumps({"action": action, **self.payload(event, after)}))
        variables = {
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_SERVER_URL": url,
            "GITHUB_API_URL": url,
            "GITHUB_GRAPHQL_URL": f"{url}/graphql",
            "GITHUB_REF": ref,
            "SHA_REF": commit,
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_WORKFLOW_REF": f"acme/shop/.github/workflows/{workflow}@{ref}",
            "STAND_IN_STORE": str(self.front.store),
            "PATCHGATE_BINARY": self.binary,
        }
        ran = world.run(
            *ACT.split(),
            event,
            *("--eventpath", payload, "--workflows", f".github/workflows/{workflow}"),
            f"--secret=GITHUB_TOKEN={token}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(f"--local-repository={name}={folder}" for name, folder in self.actions.items()),
            cwd=world.checkout(commit, f"{url}/acme/shop.git"),
            env={"ACT_DISABLE_VERSION_CHECK": "1", "XDG_CONFIG_HOME": str(self.settings())},
        )
        run.status = "completed"
        return Ran(ran.status, "".join(line for line in ran.log.splitlines(True) if not NOISE.search(line)))

    def settings(self) -> Path:
        """Without a file of settings, act asks which image to use."""
        folder = self.world.new_folder("settings")
        write(folder, {"act/actrc": ""})
        return folder

    def payload(self, event: str, after: Run | None) -> dict[str, object]:
        world = self.world
        payload: dict[str, object] = {"repository": {"default_branch": "main"}}
        if event.startswith("pull_request"):
            sides = {"head": {"sha": world.head, "ref": "feature"}, "base": {"sha": world.base, "ref": "main"}}
            payload |= {"number": 7, "pull_request": {"number": 7, **sides}}
        elif event == "issue_comment":
            payload |= {"issue": {"number": 7, "pull_request": {"url": "7"}}, "comment": {"body": world.comments()[-1]}}
        elif event == "workflow_dispatch":
            payload["inputs"] = {"pull-request": "7"}
        elif event == "merge_group":
            payload["merge_group"] = {"head_sha": world.merge, "base_sha": world.base, "head_ref": QUEUE}
        elif event == "push":
            payload |= {"ref": MAIN, "after": world.base, "before": world.git("rev-parse", "main^")}
        elif after:
            branch = QUEUE.removeprefix("refs/heads/") if after.event == "merge_group" else "feature"
            source = {"head_branch": branch, "head_repository": {"owner": {"login": "author"}}}
            payload["workflow_run"] = {**vars(after), **source, "path": f".github/workflows/{after.workflow}"}
        return payload

    def status(self, commit: str | None = None) -> str | None:
        """The state of patchgate/verdict, by default on the pull request's head."""
        statuses = [status for status in self.world.state("statuses") if status["sha"] == (commit or self.world.head)]
        assert all(status["context"] == "patchgate/verdict" for status in statuses)
        return statuses[-1]["state"] if statuses else None

    def first_annotation(self) -> tuple[str, int]:
        first = self.world.state("check_runs")[-1]["output"]["annotations"][0]
        return first["path"], first["start_line"]
