"""Serves what only the workflows ask for (runs, artifacts, caches, releases), and passes the rest to the mock."""

import http.client
import io
import json
import threading
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from stand_ins import scope
from world import World


@dataclass
class Run:
    id: int
    workflow: str
    event: str
    head_sha: str
    head_branch: str = "feature"
    status: str = "in_progress"
    run_attempt: int = 1
    jobs: dict[str, str] = field(default_factory=dict)
    # The jobs whose runners died.
    lost: list[str] = field(default_factory=list)


class Front:
    def __init__(self, world: World) -> None:
        self.world = world
        self.store = world.new_folder("store")
        self.releases = world.new_folder("releases")
        self.runs: list[Run] = []
        self.may_read_actions = True
        # What the sweep's query is to answer, and the runs that it asked for.
        self.open_pulls: list[object] = []
        self.dispatches: list[object] = []
        self.artifact_facts = {"expired": False, "size_in_bytes": 1000}
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def start_run(self, workflow: str, event: str, head: str) -> Run:
        self.runs.append(Run(len(self.runs) + 1, workflow, event, head))
        return self.runs[-1]

    def cache_keys(self, ref: str) -> list[str]:
        return sorted(entry.name for entry in scope(self.store, ref).glob("*"))

    def artifact_folders(self, number: str = "*", name: str = "*") -> list[Path]:
        """Newest first."""
        return sorted(self.store.glob(f"artifacts/*/{number}/{name}"), key=lambda folder: -int(folder.parent.name))

    def listed_artifact(self, folder: Path) -> object:
        run = self.runs[int(folder.parent.parent.name) - 1]
        of_run = {"id": run.id, "head_branch": run.head_branch, "head_sha": run.head_sha}
        repositories = {"repository_id": 1, "head_repository_id": 1}
        return {"id": int(folder.parent.name), "expired": False, "workflow_run": of_run | repositories}

    def zipped_artifact(self, number: str) -> bytes:
        (folder,) = self.artifact_folders(number)
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in folder.iterdir():
                archive.write(file, file.name)
        return content.getvalue()

    def jobs_of(self, run: Run) -> list[object]:
        """A check run that the job's token made is listed among the jobs, with no steps and no runner."""
        steps = [{"name": name, "conclusion": "success"} for name in ("Set up job", "Complete job")]
        jobs = [
            {"name": name, "conclusion": result, "labels": ["linux"], "steps": steps[:1] if name in run.lost else steps}
            for name, result in run.jobs.items()
        ]
        check_runs = (check for check in self.world.state("check_runs") if check["head_sha"] == run.head_sha)
        return [
            *jobs,
            *({"name": c["name"], "conclusion": c["conclusion"], "labels": [], "steps": []} for c in check_runs),
        ]

    def api(self, route: list[str], query: dict[str, str]) -> object:
        def page(key: str, items: Iterable[object]) -> object:
            everything, size = list(items), int(query.get("per_page", 30))
            return {"total_count": len(everything), key: everything[(int(query.get("page", 1)) - 1) * size :][:size]}

        match route:
            case ["actions", "workflows", workflow, "runs"]:
                wanted = (workflow, query["event"], query["head_sha"])
                return page(
                    "workflow_runs", (vars(r) for r in self.runs if (r.workflow, r.event, r.head_sha) == wanted)
                )
            case ["actions", "runs", run, "artifacts"]:
                folders = sorted(self.store.glob(f"artifacts/{run}/*/*"))
                facts = self.artifact_facts
                return page("artifacts", ({"id": int(f.parent.name), "name": f.name, **facts} for f in folders))
            case ["actions", "runs", run, "jobs"]:
                return page("jobs", self.jobs_of(self.runs[int(run) - 1]))
            case ["actions", "runs", run]:
                return vars(self.runs[int(run) - 1])
            case ["actions", "artifacts"]:
                return page("artifacts", map(self.listed_artifact, self.artifact_folders(name=query["name"])))
            case ["actions", "caches"]:
                return page("actions_caches", ({"key": key} for key in self.cache_keys(query["ref"])))
            case ["commits", commit, "status"]:
                statuses = [status for status in self.world.state("statuses") if status["sha"] == commit]
                return page("statuses", statuses[-1:])
        return None


def handler(front: Front) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            route = url.path.split("/")[1:]
            if route[:4] == ["OWNER", "patchgate", "releases", "download"]:
                file = front.releases.joinpath(*route[4:])
                is_served = file.is_file() and "Authorization" not in self.headers
                return self.reply(200, file.read_bytes()) if is_served else self.reply(404, b"")
            if route[3:5] == ["actions", "artifacts"] and route[-1] == "zip":
                return self.reply(200, front.zipped_artifact(route[5]), "application/zip")
            if route[-1] == "dispatches":
                front.dispatches.append((route[-2], json.loads(self.body)))
                return self.reply(204, b"")
            if b"pullRequests(" in self.body:
                pulls = {"data": {"repository": {"pullRequests": {"nodes": front.open_pulls}}}}
                return self.reply(200, json.dumps(pulls).encode())
            found = front.api(route[3:], dict(parse_qsl(url.query))) if route[:3] == ["repos", "acme", "shop"] else None
            if found is None:
                return self.pass_on()
            is_allowed = front.may_read_actions and self.headers.get("Authorization", "").startswith("Bearer mock-")
            return self.reply(200, json.dumps(found).encode()) if is_allowed else self.reply(403, b"{}")

        def pass_on(self) -> None:
            mock = http.client.HTTPConnection(urlsplit(front.world.url).netloc)
            mock.request(self.command, self.path, self.body, dict(self.headers))
            reply = mock.getresponse()
            self.reply(reply.status, reply.read(), reply.getheader("Content-Type", "application/json"))
            mock.close()

        def reply(self, status: int, body: bytes, kind: str = "application/json") -> None:
            self.send_response_only(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = do_DELETE = answer

    return Handler
