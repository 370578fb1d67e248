"""Serves what only the workflows ask for (runs, artifacts, caches, releases), and passes the rest to the mock."""

import http.client
import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from stand_ins import scope
from world import World


@dataclass
class Run:
    id: int
    workflow: str
    event: str
    head_sha: str
    status: str = "in_progress"
    run_attempt: int = 1
    jobs: dict[str, str] = field(default_factory=dict)


class Front:
    def __init__(self, world: World) -> None:
        self.world = world
        self.store = world.new_folder("store")
        self.releases = world.new_folder("releases")
        self.runs: list[Run] = []
        self.may_read_actions = True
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
                jobs = self.runs[int(run) - 1].jobs.items()
                return page("jobs", ({"name": name, "conclusion": result} for name, result in jobs))
            case ["actions", "caches"]:
                return page("actions_caches", ({"key": key} for key in self.cache_keys(query["ref"])))
            case ["commits", commit, "status"]:
                statuses = [status for status in self.world.state("statuses") if status["sha"] == commit]
                return page("statuses", statuses[-1:])
        return None


def handler(front: Front) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            url = urlsplit(self.path)
            route = url.path.split("/")[1:]
            if route[:4] == ["OWNER", "patchgate", "releases", "download"]:
                file = front.releases.joinpath(*route[4:])
                is_served = file.is_file() and "Authorization" not in self.headers
                return self.reply(200, file.read_bytes()) if is_served else self.reply(404, b"")
            found = front.api(route[3:], dict(parse_qsl(url.query))) if route[:3] == ["repos", "acme", "shop"] else None
            if found is None:
                return self.pass_on()
            is_allowed = front.may_read_actions and self.headers.get("Authorization", "").startswith("Bearer mock-")
            return self.reply(200, json.dumps(found).encode()) if is_allowed else self.reply(403, b"{}")

        def pass_on(self) -> None:
            mock = http.client.HTTPConnection(urlsplit(front.world.url).netloc)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            mock.request(self.command, self.path, body, dict(self.headers))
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
