"""What the action's own steps add to the bare `patchgate check`, on the demo's repository.

Needs bash, curl and tar. The release comes from loopback, and GitHub's cache action is not timed.
The cost does not grow with the repository, so read it as the difference between the two times.
"""

import functools
import json
import os
import shutil
import subprocess
import threading
import tomllib
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from harness import ROOT, Bench, Unavailable

SCRIPTS = ROOT / "actions/scripts"
# As action.yml runs them: each in a shell of its own, with the first one's output.
STEPS = """
: >"$GITHUB_OUTPUT"
bash "$0/find-binary.sh"
bash "$0/plan-cache.sh"
BINARY=$(sed -n 's/^binary=//p' "$GITHUB_OUTPUT") bash "$0/check.sh"
"""
EMPTY_INPUTS = ("CHECKSUM", "JUNIT", "COVERAGE", "POLICY", "FACTS", "OVERRIDE_BY", "ID", "LEGS", "SARIF")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def run(bench: Bench) -> None:
    if missing := [tool for tool in ("bash", "curl", "tar") if not shutil.which(tool)]:
        raise Unavailable(f"{', '.join(missing)} not on PATH")
    repo, release, event = (bench.scratch / name for name in ("shop", "release", "event.json"))
    subprocess.run([bench.binary, "demo", repo], check=True, capture_output=True)
    event.write_text(json.dumps({"repository": {"default_branch": "main"}}))
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    target = f"{os.uname().machine}-unknown-linux-musl"
    program = shutil.copy(bench.binary, bench.scratch / "patchgate")
    subprocess.run([SCRIPTS / "package.sh", "archive", release, target, program], check=True)
    subprocess.run([SCRIPTS / "package.sh", "checksums", release, f"v{version}"], check=True)
    job = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_EVENT_NAME": "workflow_dispatch",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_REF": "refs/heads/main",
        "GITHUB_SHA": subprocess.check_output(["git", "-C", repo, "rev-parse", "HEAD"], text=True).strip(),
        "GITHUB_OUTPUT": str(bench.scratch / "output"),
        "RUNNER_TEMP": str(bench.scratch / "runner"),
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": os.uname().machine,
        "DEFAULT_BRANCH": "main",
        "INPUT_CACHE": "true",
        "INPUT_POST": "false",
        "INPUT_ADVISORY": "false",
        **{f"INPUT_{name}": "" for name in EMPTY_INPUTS},
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=str(release))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        job |= {"GITHUB_API_URL": url, "no_proxy": "127.0.0.1"}
        # The demo is blocked, and only `check` exits 1. The first run of each fills its cache.
        measure = functools.partial(bench.measure, cwd=repo, status=1, repeats=bench.repeats + 4)
        bare = measure([bench.binary, "check", "--no-post"], env=job)
        for way, inputs in (("given", {"INPUT_BINARY": str(bench.binary)}), ("downloaded", {"INPUT_RELEASE_URL": url})):
            steps = measure(["bash", "-ec", STEPS, SCRIPTS], env=job | inputs)
            if "verdict=blocked" not in (bench.scratch / "output").read_text():
                raise Unavailable(f"the action's steps did not reach a verdict with the binary {way}")
            bench.compare(f"the action's steps, binary {way}", steps, "bare check", bare)
        server.shutdown()
