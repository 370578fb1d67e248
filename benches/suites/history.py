"""Learning from history, cold and warm, beside `git log -p` and PyDriller."""

import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Sample, Unavailable

SMALL, LARGE, LARGEST = "pallets/click", "scrapy/scrapy", "git/git"
NEW_COMMITS = 20
# PyDriller would take many minutes, so it reads one commit in this many and its time is multiplied.
PYDRILLER_STEP = 40
GENERATED_COMMITS = 200_000


def run(bench: Bench) -> None:
    for name in (SMALL, LARGE, LARGEST):
        repo = borrow(bench, name)
        commits = int(git(repo, "rev-list", "--count", "main"))
        label, repeats = f"{name}, {commits:,} commits", 1 if name == LARGEST else None
        log = bench.measure(["git", "-C", repo, "log", "-p"], repeats=repeats)
        train = cold(bench, [bench.binary, "train", "--repo", repo], repeats)
        bench.compare(f"`train`, no cache: {label}", train, "`git log -p`", log)
        bench.compare(f"`check`, {NEW_COMMITS} new commits: {label}", warm(bench, repo), "`git log -p`", log)
        if name == LARGE:
            against_pydriller = partial(compare_with_pydriller, bench, repo, f"`train`, no cache: {label}", train)

    repo = generate(bench)
    log = bench.measure(["git", "-C", repo, "log", "-p"], repeats=1)
    label = f"`check`, no cache: {GENERATED_COMMITS:,} generated commits, past the window"
    bench.compare(label, cold(bench, check(bench, repo, "main~"), 1), "`git log -p`", log)
    against_pydriller()


def check(bench: Bench, repo: Path, base: str) -> list[str | Path]:
    return [bench.binary, "check", "--repo", repo, "--base", base, "--head", "main"]


def cold(bench: Bench, command: list[str | Path], repeats: int | None) -> Sample:
    return bench.measure(command, before=partial(shutil.rmtree, bench.cache, ignore_errors=True), repeats=repeats)


def warm(bench: Bench, repo: Path) -> Sample:
    cold(bench, check(bench, repo, f"main~{NEW_COMMITS + 1}"), 1)
    earlier = bench.scratch / f"{repo.name}-cache"
    bench.cache.rename(earlier)
    restore = partial(shutil.copytree, earlier, bench.cache, dirs_exist_ok=True)
    return bench.measure(check(bench, repo, "main~"), before=restore)


def compare_with_pydriller(bench: Bench, repo: Path, label: str, ours: Sample) -> None:
    if importlib.util.find_spec("pydriller") is None:
        raise Unavailable("PyDriller is not installed; run `pip install pydriller`")
    script = [sys.executable, str(ROOT / "benches/peers/pydriller_szz.py"), str(repo)]
    start_up = bench.measure([*script, str(sys.maxsize)], repeats=1)
    part = bench.measure([*script, str(PYDRILLER_STEP)], repeats=1)
    seconds, cpu_seconds = part.seconds - start_up.seconds, part.cpu_seconds - start_up.cpu_seconds
    whole = Sample(seconds * PYDRILLER_STEP, cpu_seconds * PYDRILLER_STEP, part.peak_mb)
    bench.compare(label, ours, f"PyDriller, from 1 commit in {PYDRILLER_STEP}", whole)


def git(repo: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", repo, *args], capture_output=True, text=True, check=True).stdout.strip()


def empty(bench: Bench, name: str) -> Path:
    repo = bench.scratch / name
    git(bench.scratch, "init", "-q", "--bare", "-b", "main", name)
    return repo


def borrow(bench: Bench, name: str) -> Path:
    """A repository with a clone's objects and its head as `main`. PyDriller writes to the one that it opens."""
    clone, repo = bench.clone(name), empty(bench, name.replace("/", "+"))
    (repo / "objects/info/alternates").write_text(f"{clone / 'objects'}\n")
    git(repo, "update-ref", "refs/heads/main", git(clone, "rev-parse", "HEAD"))
    return repo


def generate(bench: Bench) -> Path:
    repo = empty(bench, "generated")
    stream = "".join(generated_commits(GENERATED_COMMITS))
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=stream, text=True, check=True)
    return repo


def generated_commits(count: int) -> Iterator[str]:
    files = [[f"value_{line} = start({line})\n" for line in range(30)] for _ in range(400)]
    for number in range(count):
        file = number * 7919 % len(files)
        files[file][number % 29] = f"value_{number} = step({number})\n"
        message, text = "Fix a step" if number % 7 == 0 else "Add a step", "".join(files[file])
        yield f"commit refs/heads/main\ncommitter Dev <dev@example.com> {1_500_000_000 + 600 * number} +0000\n"
        yield f"data {len(message)}\n{message}\nM 644 inline part{file % 20}/file{file}.py\ndata {len(text)}\n{text}\n"
