"""Times whole processes, and prints patchgate beside a peer as ratios from one run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
ROOT = Path(__file__).resolve().parent.parent


class Unavailable(Exception):
    """A suite lacks a tool or an input. The run reports it and fails."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    binary: Path
    scratch: Path
    clones: Path | None
    repeats: int

    def clone(self, name: str) -> Path:
        """The repository OWNER/NAME in the folder given by --clones."""
        top = (self.clones or Path()) / name.replace("/", "+")
        for objects in (*top.glob("objects"), *top.glob("*/objects")):
            return objects.parent
        raise Unavailable(f"no clone of {name} at {top}; see --clones")

    def measure(
        self,
        command: Command,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        status: int = 0,
        before: Callable[[], object] | None = None,
        repeats: int | None = None,
    ) -> Sample:
        """The fastest of several runs. `before` runs ahead of each, untimed. A wrong exit status is an error."""
        outside_ci = {
            key: value for key, value in os.environ.items() if not key.startswith(("CI", "GITHUB_", "GITLAB_"))
        }
        environment = {**outside_ci, "XDG_CACHE_HOME": str(self.cache), **(env or {})}
        samples = []
        for _ in range(repeats or self.repeats):
            if before:
                before()
            samples.append(run_once(command, cwd or self.scratch, environment, status))
        return min(samples, key=lambda sample: sample.seconds)

    @property
    def cache(self) -> Path:
        return self.scratch / "cache"

    def compare(self, work: str, ours: Sample, peer_name: str, peer: Sample) -> None:
        speed, cpu = peer.seconds / ours.seconds, peer.cpu_seconds / ours.cpu_seconds
        cells = (work, describe(ours), f"{peer_name}: {describe(peer)}", f"{speed:.2f}x", f"{cpu:.2f}x")
        print(f"| {' | '.join(cells)} |", flush=True)

    def report(self, work: str, ours: Sample) -> None:
        """A row for work that has no peer."""
        print(f"| {work} | {describe(ours)} | none | | |", flush=True)


HEADER = "| Work | patchgate | Peer | Speed-up | By CPU time |\n| --- | --- | --- | --- | --- |"


def describe(sample: Sample) -> str:
    return f"{sample.seconds:.3g} s, {sample.peak_mb:.0f} MB"


def run_once(command: Command, cwd: Path, env: Mapping[str, str], status: int) -> Sample:
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as memory:
        # A child's peak memory starts at its parent's size, so GNU time, which is small, starts it.
        timed = ["time", "--quiet", "--format=%M", f"--output={memory.name}", *command]
        started = time.perf_counter()
        child = subprocess.Popen(timed, cwd=cwd, env=env, stdout=subprocess.DEVNULL, stderr=log)
        _, wait_status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(wait_status)
        if child.returncode != status:
            log.seek(0)
            sys.exit(
                f"{command} exited {child.returncode}, not {status}:\n{log.read()[-2000:].decode(errors='replace')}"
            )
        return Sample(seconds, max(usage.ru_utime + usage.ru_stime, 1e-3), int(memory.read()) * 1024 / 1e6)
